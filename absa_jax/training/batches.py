"""The batches of a run: a function of the seed and the step, so resuming needs only the step."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from absa_jax import batching
from absa_jax.encoders import Rows
from absa_jax.task import Example

_SHORTEST_ROW = 64


class Batch(NamedTuple):
    rows: Rows
    groups: tuple[batching.Group, ...]


@dataclass(frozen=True)
class _Step:
    rows: list[list[int]]
    """The examples in each row. Each epoch swaps them for others of the same length."""
    length: int
    groups: tuple[tuple[int, int], ...]
    """The size and the number of slots of each group, the largest size first."""


class Batches:
    """Batches of `batch_size` sentences on average, in full rows of one shape.

    Dealing gives every batch much the same mix of lengths, so one shape fits them all with
    little padding. Sentences too long for an ordinary row get batches of their own.
    """

    def __init__(self, examples: Sequence[Example], batch_size: int, seed: int) -> None:
        self._examples = examples
        self._seed = seed
        self._lengths = np.array([len(example.tokens) for example in examples])
        # Examples trade places only if they fit the same place in a row and in a group.
        self._buckets = np.array([batching.bucket(example.size) for example in examples])
        self._steps = [
            step
            for limit, members in sorted(batching.by_row_class(examples).items())
            for step in self._plan(members, max(batch_size * batching.ROW_LENGTH // limit, 1))
        ]

    @property
    def steps_per_epoch(self) -> int:
        return len(self._steps)

    def between(self, first_step: int, last_step: int) -> Iterator[Batch]:
        """The batches from `first_step` up to `last_step`, exclusive."""
        for step in range(first_step, last_step):
            epoch, place = divmod(step, self.steps_per_epoch)
            if place == 0 or step == first_step:
                order, swap = self._shuffle(epoch)
            yield self._build(self._steps[order[place]], swap)

    def _plan(self, members: list[int], batch_size: int) -> list[_Step]:
        lengths = self._lengths[members]
        steps = math.ceil(len(members) / batch_size)
        rows_per_step = max(lengths.sum() // steps // max(lengths.max(), _SHORTEST_ROW), 1)
        dealt = batching.deal(lengths.tolist(), steps * rows_per_step)
        rows = [[members[at] for at in row] for row in dealt]
        length = 8 * math.ceil(max(self._lengths[row].sum() for row in rows) / 8)

        batches = [rows[step::steps] for step in range(steps)]
        sizes = [sorted(self._buckets[np.concatenate(batch)], reverse=True) for batch in batches]
        slots = Counter(
            int(max(some[rank] for some in sizes if rank < len(some)))
            for rank in range(max(map(len, sizes)))
        )
        return [_Step(batch, length, tuple(slots.items())) for batch in batches]

    def _shuffle(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng([self._seed, epoch])
        kinds = (self._buckets, self._lengths)
        swap = np.empty(len(self._examples), int)
        swap[np.lexsort(kinds)] = np.lexsort((random.random(len(swap)), *kinds))
        return random.permutation(self.steps_per_epoch), swap

    def _build(self, step: _Step, swap: np.ndarray) -> Batch:
        members = [swap[row].tolist() for row in step.rows]
        rows, starts = batching.pack(self._examples, members, step.length)
        waiting = sorted(starts, key=lambda index: -self._examples[index].size)
        groups = []
        for size, slots in step.groups:
            groups.append(batching.group(self._examples, waiting[:slots], starts, slots, size))
            waiting = waiting[slots:]
        return Batch(rows, tuple(groups))
