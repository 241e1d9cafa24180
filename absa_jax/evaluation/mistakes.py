"""Sorts the differences between gold and predicted opinions into kinds."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from absa_jax.metrics import identify, keyed
from absa_jax.schema import TERM_PARTS, Opinion, Parts, Record, Span, Term

KINDS = {
    "polarity": "The terms are right, and the polarity is not.",
    "category": "The terms are right, and the category is not.",
    "boundary": "A term starts or ends at another word.",
    "pairing": "A right term has the wrong partner, or one where the gold has none.",
    "missed": "Nothing like the gold opinion is predicted.",
    "invented": "Nothing like the prediction is in the gold.",
}
"""A prediction is set beside the gold opinion that gives the first of these."""


class Mistake(NamedTuple):
    kind: str
    record: Record
    gold: Opinion | None
    predicted: Opinion | None


def find_mistakes(gold: Record, predicted: Record, parts: Parts) -> Iterator[Mistake]:
    """Each opinion that is on one side only is in exactly one mistake."""
    wanted, given = keyed(gold, predicted, parts)
    missing = {key: one for key, one in wanted.items() if key not in given}
    extra = {key: one for key, one in given.items() if key not in wanted}
    near = [
        (kind, one, other)
        for one, other in itertools.product(missing, extra)
        if (kind := _kind(missing[one], extra[other], parts))
    ]
    for kind, one, other in sorted(near, key=lambda pair: list(KINDS).index(pair[0])):
        if one in missing and other in extra:
            yield Mistake(kind, gold, missing.pop(one), extra.pop(other))
    for alone in missing.values():
        yield Mistake(_lone_kind(alone, predicted.opinions, parts) or "missed", gold, alone, None)
    for alone in extra.values():
        yield Mistake(_lone_kind(alone, gold.opinions, parts) or "invented", gold, None, alone)


def _kind(gold: Opinion, predicted: Opinion, parts: Parts) -> str | None:
    parts = tuple(part for part in parts if gold.has(part) and predicted.has(part))
    wrong = {part for part in parts if identify(gold, [part]) != identify(predicted, [part])}
    if wrong.isdisjoint(TERM_PARTS):
        return "category" if "category" in wrong else "polarity"
    terms = [
        (getattr(gold, part), getattr(predicted, part)) for part in TERM_PARTS if part in parts
    ]
    if all(_overlap(*pair) or not any(pair) for pair in terms):
        return "boundary"
    return "pairing" if any(_overlap(*pair) for pair in terms) else None


def _lone_kind(alone: Opinion, others: Sequence[Opinion], parts: Parts) -> str | None:
    """The other side may have its terms all the same: with one label fewer, or not as a pair."""
    kinds = [_kind(alone, other, parts) for other in others]
    if same_terms := [kind for kind in ("polarity", "category") if kind in kinds]:
        return same_terms[0]
    has_both = all(
        part in parts and any(_overlap(getattr(alone, part), getattr(o, part)) for o in others)
        for part in TERM_PARTS
    )
    return "pairing" if has_both and "boundary" not in kinds else None


def _overlap(one: Term, other: Term) -> bool:
    return isinstance(one, Span) and isinstance(other, Span) and one.overlaps(other)
