"""The opinion grammar: quads to a pruned tree, and back.

A tree is a list of labelled spans. Qs are siblings, and each either holds aspect and opinion
terms, tightly from the first to the last, or is a lone term whose partner is implicit.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from absa_jax.config import GrammarConfig

Extent = tuple[int, int]
FAKE_ASPECT: Extent = (0, 1)
FAKE_OPINION: Extent = (1, 2)
FAKE_WORDS = 2


class Quad(NamedTuple):
    """An opinion in word offsets. `None` is implicit; a part outside the schema is empty."""

    aspect: Extent | None
    category: str
    opinion: Extent | None
    polarity: str


class Role(IntEnum):
    QUAD = 0
    ASPECT = 1
    OPINION = 2
    LONE_ASPECT = 3
    """Q over polarity over category: the opinion is implicit."""
    LONE_OPINION = 4
    """Q over category over polarity: the aspect is implicit."""


class Label(NamedTuple):
    """A collapsed unary chain. More than one category or polarity is a cross-mapping."""

    role: Role
    categories: tuple[str, ...] = ()
    polarities: tuple[str, ...] = ()


class Node(NamedTuple):
    """A labelled span. Its offsets count the fake words."""

    start: int
    end: int
    label: Label


@dataclass(frozen=True)
class Grammar:
    """The basic rules, and the conditional ones that `rules` leaves on."""

    rules: GrammarConfig = field(default_factory=GrammarConfig)

    @property
    def fake_words(self) -> int:
        """How many fake words stand before every sentence."""
        return FAKE_WORDS if self.rules.bi_implicit else 0

    def to_tree(self, quads: Iterable[Quad]) -> list[Node]:
        """The tree of `quads`. If no tree holds them all, larger groups are kept first."""
        held: list[Quad] = []
        for group in sorted(_linked_groups(quads), key=len, reverse=True):
            if self._holds(held + group):
                held += group
                continue
            for quad in group:
                if self._holds([*held, quad]):
                    held.append(quad)
        return self._build(held)

    def to_quads(self, tree: Iterable[Node]) -> list[Quad]:
        """The distinct quads of a well-formed tree, in text order."""
        quads = (quad for top, terms in _clauses(tree) for quad in self._read(top, terms))
        return list(dict.fromkeys(quads))

    def is_well_formed(self, tree: Sequence[Node]) -> bool:
        clauses = _clauses(tree)
        return (
            sum(1 + len(terms) for _, terms in clauses) == len(tree)
            and _disjoint([top for top, _ in clauses])
            and all(map(self._allows_node, tree))
            and all(self._allows_clause(top, terms) for top, terms in clauses)
        )

    def _holds(self, quads: Sequence[Quad]) -> bool:
        tree = self._build(quads)
        return self.is_well_formed(tree) and set(self.to_quads(tree)) == set(quads)

    def _build(self, quads: Iterable[Quad]) -> list[Node]:
        return sorted(node for group in _linked_groups(quads) for node in self._build_q(group))

    def _build_q(self, group: Sequence[Quad]) -> list[Node]:
        first = group[0]
        if first.aspect is None and first.opinion is None:
            terms = [
                _term(FAKE_ASPECT, Role.ASPECT, group),
                _term(FAKE_OPINION, Role.OPINION, group),
            ]
        elif first.opinion is None and first.aspect is not None:
            return [_term(self._shift(first.aspect), Role.LONE_ASPECT, group)]
        elif first.aspect is None and first.opinion is not None:
            return [_term(self._shift(first.opinion), Role.LONE_OPINION, group)]
        else:
            terms = [
                _term(self._shift(extent), role, [q for q in group if getattr(q, part) == extent])
                for role, part in ((Role.ASPECT, "aspect"), (Role.OPINION, "opinion"))
                for extent in {getattr(quad, part) for quad in group}
            ]
        start, end = min(term.start for term in terms), max(term.end for term in terms)
        return [Node(start, end, Label(Role.QUAD)), *terms]

    def _read(self, top: Node, terms: Sequence[Node]) -> Iterator[Quad]:
        if top.label.role is not Role.QUAD:
            extent = self._unshift(top)
            aspect, opinion = (
                (extent, None) if top.label.role is Role.LONE_ASPECT else (None, extent)
            )
            for category, polarity in _zip_stacks(top.label.categories, top.label.polarities):
                yield Quad(aspect, category, opinion, polarity)
            return
        aspects = [term for term in terms if term.label.role is Role.ASPECT]
        opinions = [term for term in terms if term.label.role is Role.OPINION]
        for (i, one), (j, other) in itertools.product(enumerate(aspects), enumerate(opinions)):
            categories = _share(one.label.categories, j, len(opinions))
            polarities = _share(other.label.polarities, i, len(aspects))
            for category, polarity in _zip_stacks(categories, polarities):
                yield Quad(self._unshift(one), category, self._unshift(other), polarity)

    def _allows_node(self, node: Node) -> bool:
        role, categories, polarities = node.label
        if not self.rules.cross_mapping and max(len(categories), len(polarities)) > 1:
            return False
        if node.start < self.fake_words:
            return (role, (node.start, node.end)) in FAKE_NODES
        return node.start < node.end

    def _allows_clause(self, top: Node, terms: Sequence[Node]) -> bool:
        if top.label.role is not Role.QUAD:
            return self.rules.mono_implicit and not terms
        return (
            {term.label.role for term in terms} == {Role.ASPECT, Role.OPINION}
            and (self.rules.one_to_many or len(terms) == 2)
            and (terms[0].start, terms[-1].end) == (top.start, top.end)
            and _disjoint(terms)
        )

    def _shift(self, extent: Extent) -> Extent:
        return extent[0] + self.fake_words, extent[1] + self.fake_words

    def _unshift(self, node: Node) -> Extent | None:
        if node.start < self.fake_words:
            return None
        return node.start - self.fake_words, node.end - self.fake_words


FAKE_NODES = {
    (Role.ASPECT, FAKE_ASPECT),
    (Role.OPINION, FAKE_OPINION),
    (Role.QUAD, (0, FAKE_WORDS)),
}
"""The only nodes that may touch the fake words."""


def _linked_groups(quads: Iterable[Quad]) -> list[list[Quad]]:
    """The quads that must share a Q, each group in text order."""

    def linked(one: Quad, other: Quad) -> bool:
        same_aspect, same_opinion = one.aspect == other.aspect, one.opinion == other.opinion
        if None in (one.aspect, one.opinion, other.aspect, other.opinion):
            return same_aspect and same_opinion
        return same_aspect or same_opinion

    def order(quad: Quad) -> tuple[object, ...]:
        return quad.aspect or (), quad.opinion or (), quad.category, quad.polarity

    groups: list[list[Quad]] = []
    for quad in sorted(set(quads), key=order):
        joined = [group for group in groups if any(linked(quad, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append(sorted(itertools.chain([quad], *joined), key=order))
    return groups


def _term(extent: Extent, role: Role, quads: Sequence[Quad]) -> Node:
    categories = _stack([quad.category for quad in quads]) if role is not Role.OPINION else ()
    polarities = _stack([quad.polarity for quad in quads]) if role is not Role.ASPECT else ()
    return Node(*extent, Label(role, categories, polarities))


def _stack(names: list[str]) -> tuple[str, ...]:
    """Drops repeats from the end: a stack's last name serves all further partners."""
    while len(names) > 1 and names[-1] == names[-2]:
        names.pop()
    return tuple(names)


def _share(stack: tuple[str, ...], partner: int, partners: int) -> tuple[str, ...]:
    """The k-th partner in text order gets the k-th name, and the last gets all that remain."""
    start = min(partner, len(stack) - 1)
    return stack[start:] if partner == partners - 1 else stack[start : start + 1]


def _zip_stacks(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[str, str]]:
    for k in range(max(len(one), len(other))):
        yield one[min(k, len(one) - 1)], other[min(k, len(other) - 1)]


def _clauses(tree: Iterable[Node]) -> list[tuple[Node, list[Node]]]:
    """Each child of the root, with the terms inside it."""
    nodes = sorted(tree)
    terms = [node for node in nodes if node.label.role in (Role.ASPECT, Role.OPINION)]
    return [
        (top, [term for term in terms if top.start <= term.start and term.end <= top.end])
        for top in nodes
        if top.label.role not in (Role.ASPECT, Role.OPINION)
    ]


def _disjoint(nodes: Sequence[Node]) -> bool:
    return all(left.end <= right.start for left, right in itertools.pairwise(nodes))
