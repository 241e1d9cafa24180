"""Several parsers' answers for a text as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from absa_jax.schema import Opinion, Record, Term

_OTHER_EDGES = 0.5
"""How much an opinion counts for the same one with other edges to a term."""


def average(answers: Sequence[Record]) -> Record:
    """Each opinion with its mean confidence, which counts 0 from a parser that lacks it.

    Where the parsers disagree on a term's edges or on a pair's label, the likelier reading stands.
    """
    aspects, opinions = (_readings(answers, part) for part in ("aspect", "opinion"))
    means: dict[Opinion, float] = defaultdict(float)
    given: list[set[Opinion]] = []
    for answer in answers:
        given.append(set())
        for one in answer.opinions:
            read = Opinion(aspects[one.aspect], one.category, opinions[one.opinion], one.polarity)
            agrees = (read.aspect, read.opinion) == (one.aspect, one.opinion)
            means[read] += (one.confidence or 0) / len(answers) * (1 if agrees else _OTHER_EDGES)
            given[-1].add(read)

    def are_rivals(one: Opinion, other: Opinion) -> bool:
        is_same_pair = (one.aspect, one.opinion) == (other.aspect, other.opinion)
        return is_same_pair and not any({one, other} <= some for some in given)

    kept: list[Opinion] = []
    for opinion in sorted(means, key=means.__getitem__, reverse=True):
        if not any(are_rivals(opinion, other) for other in kept):
            kept.append(opinion)
    return replace(answers[0], opinions=[replace(o, confidence=min(means[o], 1)) for o in kept])


def _readings(answers: Sequence[Record], part: str) -> dict[Term, Term]:
    """For each term, the likeliest that overlaps it and that no parser gave beside it."""
    weights: dict[Term, float] = defaultdict(float)
    for opinion in (opinion for answer in answers for opinion in answer.opinions):
        weights[getattr(opinion, part)] += opinion.confidence or 0
    given = [{getattr(opinion, part) for opinion in answer.opinions} for answer in answers]
    readings: dict[Term, Term] = {}
    for term in sorted(weights, key=weights.__getitem__, reverse=True):
        rivals = (
            other
            for other in readings.values()
            if term
            and other
            and term.overlaps(other)
            and not any({term, other} <= some for some in given)
        )
        readings[term] = next(rivals, term)
    return readings
