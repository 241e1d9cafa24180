"""What the head learns from a sentence's quads: its terms, and the labels of each pair of them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float, Int

from absa_jax.opinion_tree.grammar import Extent, Quad
from absa_jax.schema import TERM_PARTS, Parts

MOST_LABELS = 4
"""Of one pair of terms."""
ROWS_PER_PAIR = 2
"""Pairs are fewer than words, so only the first half of their rows is used."""
_SIZES = (32, 64, 128, 256, 520)
"""Few, since a training step compiles the head once for each."""
_MOST_PAIRS = _SIZES[-1] // ROWS_PER_PAIR
_IMPLICIT: Extent = (0, 0)


@dataclass(frozen=True)
class LinkLabels:
    """Every category with every polarity. A part outside the schema is the empty string."""

    categories: tuple[str, ...]
    polarities: tuple[str, ...]
    roles: Parts = TERM_PARTS
    """The terms that are labelled at all."""

    def __getitem__(self, number: int) -> tuple[str, str]:
        category, polarity = divmod(number, len(self.polarities))
        return self.categories[category], self.polarities[polarity]

    def number(self, quad: Quad) -> int:
        """Its place in a table whose last row and column are for a part that it lacks."""
        row, column = (
            names.index(name) if name in names else len(names)
            for names, name in ((self.categories, quad.category), (self.polarities, quad.polarity))
        )
        return row * (len(self.polarities) + 1) + column

    def parts(self) -> dict[tuple[str, ...], list[int]]:
        """The labels that have each part: a label itself, its category, a word, its polarity."""
        members = defaultdict(list)
        labels = itertools.product(self.categories, self.polarities)
        for number, (category, polarity) in enumerate(labels):
            words = [("word", word) for word in category.replace("#", " ").split()]
            whole = ("label", category, polarity), ("category", category), ("polarity", polarity)
            for part in (*whole, *words):
                members[part].append(number)
        return dict(members)

    def membership(self) -> Float[np.ndarray, "parts labels"]:
        parts = self.parts()
        matrix = np.zeros((len(parts), len(self.categories) * len(self.polarities)), np.float32)
        for row, members in enumerate(parts.values()):
            matrix[row, members] = 1
        return matrix


class Targets(NamedTuple):
    """Batching pads the first axis with -1."""

    terms: Int[ArrayLike, "*batch size 2 widths"]
    """1 for each term, by its first word, its role and its width."""
    nestings: Int[ArrayLike, "*batch"]
    pairs: Int[ArrayLike, "*batch size 2 2"]
    """Each aspect with each opinion, as starts and ends. An empty term is implicit."""
    labels: Int[ArrayLike, "*batch size most_labels"]
    has_aspects: Int[ArrayLike, "*batch"]
    has_opinions: Int[ArrayLike, "*batch"]
    """0 if the sentence's opinion terms were not annotated, so that it may have any."""


def hold(quads: Iterable[Quad], widths: int) -> list[Quad]:
    """Those that one tree and its links can hold. Of two that clash, the first stays."""
    held: list[Quad] = []
    terms: set[Extent] = set()
    for quad in sorted(quads, key=lambda quad: (*_pair(quad), quad.category, quad.polarity)):
        own = set(_pair(quad))
        if (
            len(held) < _MOST_PAIRS
            and all(end - start <= widths for start, end in own)
            and not any(_cross(*both) for both in itertools.product(own, own | terms))
            and sum(_pair(other) == _pair(quad) for other in held) < MOST_LABELS
        ):
            held.append(quad)
            terms |= own
    return held


def to_targets(
    quads: Sequence[Quad], words: int, widths: int, labels: LinkLabels, roles: Parts = TERM_PARTS
) -> Targets:
    """For quads that `hold` keeps, of a sentence whose terms of `roles` are annotated."""
    by_pair = defaultdict(list)
    for quad in quads:
        by_pair[_pair(quad)].append(labels.number(quad))
    aspects, opinions = ({pair[role] for pair in by_pair} - {_IMPLICIT} for role in (0, 1))
    candidates = list(
        itertools.product(sorted({_IMPLICIT, *aspects}), sorted({_IMPLICIT, *opinions}))
    )
    # Of a great many pairs, those left out are unlinked and far apart, which teach the least.
    candidates.sort(key=lambda pair: (pair not in by_pair, _distance(*pair)))
    del candidates[_MOST_PAIRS:]

    size = next(size for size in _SIZES if size >= max(words, ROWS_PER_PAIR * len(candidates)))
    terms = np.zeros((size, 2, widths), np.int8)
    for role, extents in enumerate((aspects, opinions)):
        for start, end in extents:
            terms[start, role, end - start - 1] = 1
    pairs, numbers = np.full((size, 2, 2), -1, np.int32), np.full((size, MOST_LABELS), -1, np.int32)
    for row, pair in enumerate(candidates):
        pairs[row], numbers[row, : len(by_pair[pair])] = pair, by_pair[pair]
    nestings = np.array(count_nestings(aspects, opinions), np.int32)
    has_roles = (np.array(role in roles, np.int32) for role in TERM_PARTS)
    return Targets(terms, nestings, pairs, numbers, *has_roles)


def count_nestings(aspects: set[Extent], opinions: set[Extent]) -> int:
    """The spans that have a term strictly inside them, and those that are a term in both roles."""
    nested = itertools.permutations(aspects | opinions, 2)
    parents = {outer for outer, inner in nested if outer[0] <= inner[0] and inner[1] <= outer[1]}
    return len(parents) + len(aspects & opinions)


def _pair(quad: Quad) -> tuple[Extent, Extent]:
    return quad.aspect or _IMPLICIT, quad.opinion or _IMPLICIT


def _distance(one: Extent, other: Extent) -> int:
    return 0 if _IMPLICIT in (one, other) else abs(one[0] - other[0])


def _cross(one: Extent, other: Extent) -> bool:
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]
