"""Opinions, which count characters, to quads, which count words, and back."""

from collections.abc import Sequence

from absa_jax.opinion_tree.grammar import Extent, Quad
from absa_jax.schema import TASK_PARTS, Opinion, Record, Span, TaskName, Term
from absa_jax.text import Sentence


def align(record: Record, sentence: Sentence, task: TaskName) -> tuple[set[Quad], list[str]]:
    """The record's distinct quads, and a message for each that is not made of whole words."""
    parts = TASK_PARTS[task]
    quads, problems = set(), []
    for opinion in dict.fromkeys(record.opinions):
        category = opinion.category if "category" in parts else None
        polarity = opinion.polarity if "polarity" in parts else None
        try:
            aspect, words = (
                _extent(t, sentence.offsets) for t in (opinion.aspect, opinion.opinion)
            )
        except ValueError as error:
            problems.append(f"{record.origin}: {error}, so its opinion is not trained on.")
        else:
            quads.add(Quad(aspect, category or "", words, polarity or ""))
    return quads, problems


def to_opinion(quad: Quad, text: str, sentence: Sentence) -> Opinion:
    def span(extent: Extent | None) -> Span | None:
        if extent is None:
            return None
        start, end = sentence.offsets[extent[0]][0], sentence.offsets[extent[1] - 1][1]
        return Span(text[start:end], start, end)

    return Opinion(
        span(quad.aspect), quad.category or None, span(quad.opinion), quad.polarity or None
    )


def _extent(term: Term, offsets: Sequence[tuple[int, int]]) -> Extent | None:
    if not term:
        return None
    if term.start is None or term.end is None:
        raise ValueError(f"the term {term.text!r} is not in the text")
    words = [at for at, (start, end) in enumerate(offsets) if start < term.end and term.start < end]
    if not words:
        raise ValueError(f"the term {term.text!r} holds no word")
    if offsets[words[0]][0] < term.start or term.end < offsets[words[-1]][1]:
        raise ValueError(f"the term {term.text!r} starts or ends inside a word")
    return words[0], words[-1] + 1
