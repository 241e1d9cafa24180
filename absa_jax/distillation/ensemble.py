"""Several parsers' answers for a text as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from absa_jax.schema import Opinion, Record, Term


def average(answers: Sequence[Record]) -> Record:
    """Each opinion with its mean confidence, which counts 0 from a parser that lacks it.

    Where the parsers disagree on a term's edges or on a label, the likelier reading stands.
    """
    means: dict[Opinion, float] = defaultdict(float)
    for answer in answers:
        for opinion in answer.opinions:
            means[replace(opinion, confidence=None)] += (opinion.confidence or 0) / len(answers)
    given = [{replace(one, confidence=None) for one in answer.opinions} for answer in answers]

    def are_rivals(one: Opinion, other: Opinion) -> bool:
        return _clash(one, other) and not any({one, other} <= opinions for opinions in given)

    kept: list[Opinion] = []
    for opinion in sorted(means, key=means.__getitem__, reverse=True):
        if not any(are_rivals(opinion, other) for other in kept):
            kept.append(opinion)
    return replace(answers[0], opinions=[replace(one, confidence=means[one]) for one in kept])


def _clash(one: Opinion, other: Opinion) -> bool:
    terms = (one.aspect, other.aspect), (one.opinion, other.opinion)
    return all(a == b for a, b in terms) or any(a != b and _overlap(a, b) for a, b in terms)


def _overlap(one: Term, other: Term) -> bool:
    if not one or not other:
        return False
    return (one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0)
