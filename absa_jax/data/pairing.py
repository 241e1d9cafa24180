"""Pairs another system's predictions with the gold records."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

from absa_jax.errors import DataError
from absa_jax.schema import Record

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
