"""Pairs another system's predictions with the gold records."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace

from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Record

_REMEDY = "Give exactly one prediction for each gold sentence, with the same text."


def pair_up(gold: Sequence[Record], predicted: Sequence[Record]) -> list[Record]:
    """`predicted` in the order of `gold`, by text. Equal texts go by id, or else by order."""
    by_id = {(r.id, r.text) for r in gold} == {(r.id, r.text) for r in predicted}

    def key(record: Record) -> Hashable:
        # Trailing space moves no offset.
        return record.id if by_id else None, record.text.rstrip()

    waiting: dict[Hashable, deque[Record]] = defaultdict(deque)
    for record in predicted:
        waiting[key(record)].append(record)
    paired = []
    for record in gold:
        if not waiting[key(record)]:
            raise DataError(f"{record.origin}: no prediction for {record.text!r:.80}. {_REMEDY}")
        paired.append(waiting[key(record)].popleft())
    for left_over in filter(None, waiting.values()):
        raise DataError(f"{left_over[0].origin}: no gold sentence is left for it. {_REMEDY}")
    return paired


def pair_aspects(gold: Sequence[Record], predicted: Sequence[Record]) -> list[Record]:
    """`gold` with the predicted answer in place of each aspect, however those are grouped."""

    def key(record: Record, opinion: Opinion) -> Hashable:
        return record.text.rstrip(), opinion.aspect

    answers: dict[Hashable, deque[Opinion]] = defaultdict(deque)
    for record in predicted:
        for opinion in record.opinions:
            if opinion.polarity:
                answers[key(record, opinion)].append(opinion)

    wanted = Counter(key(record, opinion) for record in gold for opinion in record.opinions)

    def answer(record: Record, opinion: Opinion) -> Opinion:
        waiting = answers[key(record, opinion)]
        polarities = len({one.polarity for one in waiting})
        if not 1 <= polarities <= wanted[key(record, opinion)]:
            term = opinion.aspect and opinion.aspect.to_dict()
            cause = "contradictory predictions" if waiting else "no prediction"
            raise DataError(
                f"{record.origin}: {cause} for the aspect {term}. Give one for each gold "
                "aspect, with the same text and offsets."
            )
        waiting.rotate(-1)  # An aspect that the gold repeats takes its answers in turn.
        return waiting[-1]

    return [replace(r, opinions=[answer(r, opinion) for opinion in r.opinions]) for r in gold]
