"""Opinions, which count characters, to quads, which count words, and back."""

from absa_jax.opinion_tree.grammar import Extent, Quad
from absa_jax.schema import TASK_PARTS, TERM_PARTS, Opinion, Record, Span, TaskName, Term, Words


def align(record: Record, words: Words, task: TaskName) -> dict[Quad, Opinion]:
    """The record's distinct quads, each with its opinion.

    A term takes in all of each word that it touches. An opinion whose term touches none is left
    out, as is a role of terms that only some of the opinions have.
    """
    parts, roles = TASK_PARTS[task], record.labelled(TERM_PARTS)
    quads = {}
    for one in record.opinions:
        terms = [getattr(one, role) if role in roles else None for role in TERM_PARTS]
        aspect, opinion = extents = [_extent(term, words) for term in terms]
        if all(extent or not term for term, extent in zip(terms, extents, strict=True)):
            category = one.category if "category" in parts else None
            polarity = one.polarity if "polarity" in parts else None
            quads[Quad(aspect, category or "", opinion, polarity or "")] = one
    return quads


def to_opinion(quad: Quad, text: str, words: Words, confidence: float | None = None) -> Opinion:
    def span(extent: Extent | None) -> Span | None:
        if extent is None:
            return None
        start, end = words[extent[0]][0], words[extent[1] - 1][1]
        return Span(text[start:end], start, end)

    category, polarity = quad.category or None, quad.polarity or None
    return Opinion(span(quad.aspect), category, span(quad.opinion), polarity, confidence)


def _extent(term: Term, words: Words) -> Extent | None:
    touched = term.touches(words) if term else []
    return (touched[0], touched[-1] + 1) if touched else None
