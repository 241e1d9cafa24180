"""The labels seen in training, numbered, and trees as arrays of those numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from jaxtyping import Float

from absa_jax.opinion_tree.chart import EMPTY, ChartGrammar, Tree
from absa_jax.opinion_tree.grammar import Grammar, Label, Node, Role


class LabelSet:
    """Labels sorted by role, which is the order that `ChartGrammar` expects."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self.labels = sorted({Label(Role.QUAD), *labels})
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    @classmethod
    def from_json(cls, entries: Iterable[dict[str, Any]]) -> LabelSet:
        return cls(
            Label(Role[entry["role"]], tuple(entry["categories"]), tuple(entry["polarities"]))
            for entry in entries
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [label._asdict() | {"role": label.role.name} for label in self.labels]

    def chart_grammar(self, grammar: Grammar) -> ChartGrammar:
        roles = Counter(label.role for label in self.labels)
        return ChartGrammar(
            aspect_labels=roles[Role.ASPECT],
            opinion_labels=roles[Role.OPINION],
            lone_labels=roles[Role.LONE_ASPECT] + roles[Role.LONE_OPINION],
            one_to_many=grammar.rules.one_to_many,
            bi_implicit=grammar.rules.bi_implicit,
        )

    def to_arrays(self, nodes: Iterable[Node], words: int) -> Tree:
        """A well-formed tree over `words` words, the fake ones included."""
        start, label = np.full((2, words, 2), EMPTY, np.int32)
        for node in nodes:
            slot = node.end - 1, int(node.label.role in (Role.ASPECT, Role.OPINION))
            start[slot], label[slot] = node.start, self._numbers[node.label]
        return Tree._make((start, label))

    def to_nodes(self, tree: Tree) -> list[Node]:
        """The labelled spans of one sentence's tree."""
        start, label = np.asarray(tree.start), np.asarray(tree.label)
        return sorted(
            Node(int(start[word, slot]), int(word) + 1, self.labels[label[word, slot]])
            for word, slot in zip(*np.nonzero(label != EMPTY), strict=True)
        )

    def shared_parts(self) -> Float[np.ndarray, "parts labels"]:
        """Which labels contain each role, category, category word and polarity."""
        members = [_parts(label) for label in self.labels]
        parts = sorted({part for some in members for part in some})
        return np.array([[some.get(part, 0) for some in members] for part in parts], np.float32)


def _parts(label: Label) -> dict[tuple[str, str], float]:
    parts: dict[tuple[str, str], float] = defaultdict(float, {("role", label.role.name): 1.0})
    for category in label.categories:
        for piece in category.replace("#", " ").split():
            parts["piece", piece] += 1 / len(label.categories)
        parts["category", category] += 1 / len(label.categories)
    for polarity in label.polarities:
        parts["polarity", polarity] += 1 / len(label.polarities)
    return parts
