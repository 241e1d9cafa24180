"""Draws DPGCN's attention: arcs weighted by each graph layer, and words weighted by SemFE."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from absa_jax.report.templates import render
from absa_jax.schema import Explanation

_LETTER_WIDTH, _WORD_MARGIN, _NARROWEST_WORD = 9, 22, 74


class _Word(NamedTuple):
    text: str
    tag: str
    x: float
    width: float
    is_aspect: bool


class _Arc(NamedTuple):
    reader: int
    """The end that is nearer to the aspect in the tree."""
    source: int
    relation: str
    level: int


@dataclass(frozen=True)
class _Figure:
    explanation: Explanation
    words: list[_Word]
    arcs: list[_Arc]


def render_explanations(explanations: Sequence[Explanation]) -> str:
    """One self-contained HTML page."""
    figures = [_Figure(one, _place_words(one), _stack_arcs(one)) for one in explanations]
    return render("explanation.html", figures=figures)


def _place_words(explanation: Explanation) -> list[_Word]:
    texts = [explanation.text[start:end] for start, end in explanation.parse.words]
    widths = [max(_LETTER_WIDTH * len(text) + _WORD_MARGIN, _NARROWEST_WORD) for text in texts]
    ends, tags = list(itertools.accumulate(widths)), explanation.parse.tags
    return [
        _Word(text, tags[at], ends[at] - widths[at] / 2, widths[at], at in explanation.aspect)
        for at, text in enumerate(texts)
    ]


def _stack_arcs(explanation: Explanation) -> list[_Arc]:
    """The shortest first, each one level above those that it spans."""
    heads, relations = explanation.parse.heads, explanation.parse.relations
    above_aspect: set[int] = set()
    for word in explanation.aspect:
        while word >= 0 and word not in above_aspect:
            above_aspect.add(word)
            word = heads[word]

    arcs, gaps = [], [0] * len(heads)
    edges = [(word, head) for word, head in enumerate(heads) if head >= 0]
    for word, head in sorted(edges, key=lambda edge: abs(edge[0] - edge[1])):
        left, right = sorted((word, head))
        level = 1 + max(gaps[left:right])
        gaps[left:right] = [level] * (right - left)
        ends = (word, head) if word in above_aspect else (head, word)
        arcs.append(_Arc(*ends, relations[word], level))
    return arcs
