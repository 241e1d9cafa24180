"""Opinions, which count characters, to quads, which count words, and back."""

from absa_jax.opinion_tree.grammar import Extent, Quad
from absa_jax.schema import TASK_PARTS, Opinion, Record, Span, TaskName, Term, Words


def align(record: Record, words: Words, task: TaskName) -> tuple[set[Quad], list[str]]:
    """The record's distinct quads, and a message for each that is not made of whole words."""
    parts = TASK_PARTS[task]
    quads, problems = set(), []
    for opinion in dict.fromkeys(record.opinions):
        category = opinion.category if "category" in parts else None
        polarity = opinion.polarity if "polarity" in parts else None
        try:
            extents = _extent(opinion.aspect, words), _extent(opinion.opinion, words)
        except ValueError as error:
            problems.append(f"{record.origin}: {error}, so its opinion is not trained on.")
        else:
            quads.add(Quad(extents[0], category or "", extents[1], polarity or ""))
    return quads, problems


def to_opinion(quad: Quad, text: str, words: Words, confidence: float | None = None) -> Opinion:
    def span(extent: Extent | None) -> Span | None:
        if extent is None:
            return None
        start, end = words[extent[0]][0], words[extent[1] - 1][1]
        return Span(text[start:end], start, end)

    category, polarity = quad.category or None, quad.polarity or None
    return Opinion(span(quad.aspect), category, span(quad.opinion), polarity, confidence)


def _extent(term: Term, words: Words) -> Extent | None:
    if not term:
        return None
    if not term.text:
        raise ValueError("a term is empty")
    if term.start is None or term.end is None:
        raise ValueError(f"the term {term.text!r} is not in the text")
    inside = [at for at, (start, end) in enumerate(words) if start < term.end and term.start < end]
    if not inside:
        raise ValueError(f"the term {term.text!r} holds no word")
    if words[inside[0]][0] < term.start or term.end < words[inside[-1]][1]:
        raise ValueError(f"the term {term.text!r} starts or ends inside a word")
    return inside[0], inside[-1] + 1
