"""The batches of a run: a function of the seed and the step, so resuming needs only the step."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from absa_jax import batching
from absa_jax.encoders import Rows
from absa_jax.packing import fill_rows
from absa_jax.task import Example

_SHORTEST_ROW = 64
_SPARE_STEPS = 1.03
"""A few more steps cost less than longer rows."""
_LONG = 128
"""Steps of longer sentences have fewer of them."""


class Batch(NamedTuple):
    rows: Rows
    groups: tuple[batching.Group, ...]


@dataclass(frozen=True)
class _Step:
    passes: list[list[list[int]]]
    """The examples in each row of each pass. Each epoch swaps them for others of their length."""
    length: int
    groups: tuple[tuple[int, int], ...]
    """The size and the number of slots of each group, the largest size first."""


class Batches:
    """Steps of about `batch_size` sentences on average, in full rows of one shape.

    Dealing the rows out gives every step much the same mix of lengths, so one shape fits them all
    with little padding. Sentences too long for an ordinary row get steps of their own.

    A step is cut into `count_passes(its tokens)` batches, whose rows and slots are padded to
    `round_up(their number)`. With `one_group`, the head sees all sentences at the largest size,
    which suits an accelerator. None of these changes which sentences a step has.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        batch_size: int,
        seed: int,
        count_passes: Callable[[int], int] = lambda tokens: 1,
        round_up: Callable[[int], int] = lambda count: count,
        one_group: bool = False,
    ) -> None:
        self._examples = examples
        self._seed = seed
        self._count_passes = count_passes
        self._round_up = round_up
        self._one_group = one_group
        self._lengths = np.array([len(example.tokens) for example in examples])
        # Examples trade places only if they fit the same place in a row and in a group.
        self._buckets = np.array([batching.bucket(example.size) for example in examples])
        self._steps = [
            step
            for limit, members in sorted(batching.by_row_class(examples).items())
            for step in self._plan(members, math.ceil(batch_size * min(_LONG / limit, 1)))
        ]

    @property
    def steps_per_epoch(self) -> int:
        return len(self._steps)

    def between(self, first_step: int, last_step: int) -> Iterator[list[Batch]]:
        """The batches of each step from `first_step` up to `last_step`, exclusive."""
        for step in range(first_step, last_step):
            epoch, place = divmod(step, self.steps_per_epoch)
            if place == 0 or step == first_step:
                order, swap = self._shuffle(epoch)
            plan = self._steps[order[place]]
            yield [self._build(rows, plan, swap) for rows in plan.passes]

    def _plan(self, members: list[int], batch_size: int) -> list[_Step]:
        lengths = self._lengths[members].tolist()
        steps, longest = math.ceil(len(members) / batch_size), max(lengths)
        rows_per_step = max(round(sum(lengths) / steps / max(longest, _SHORTEST_ROW)), 1)
        shortest = max(longest, sum(lengths) // (steps * rows_per_step))
        for length in itertools.count(4 * math.ceil(shortest / 4), 4):
            rows = [[members[at] for at in row] for _, row in fill_rows(lengths, [length])]
            if len(rows) <= int(steps * _SPARE_STEPS) * rows_per_step:
                break
        steps = math.ceil(len(rows) / rows_per_step)

        passes = min(self._count_passes(rows_per_step * length), rows_per_step)
        rows += [[] for _ in range(steps * rows_per_step - len(rows))]
        cut = [[rows[step::steps][at::passes] for at in range(passes)] for step in range(steps)]
        batches = [list(itertools.chain(*batch)) for step in cut for batch in step]
        sizes = [sorted(self._buckets[batch], reverse=True) for batch in batches]
        slots = Counter(
            int(max(some[rank] for some in sizes if rank < len(some)))
            for rank in range(max(map(len, sizes)))
        )
        if self._one_group:
            slots = Counter({max(slots): slots.total()})
        return [_Step(step, length, tuple(slots.items())) for step in cut]

    def _shuffle(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng([self._seed, epoch])
        kinds = (self._buckets, self._lengths)
        swap = np.empty(len(self._examples), int)
        swap[np.lexsort(kinds)] = np.lexsort((random.random(len(swap)), *kinds))
        return random.permutation(self.steps_per_epoch), swap

    def _build(self, planned: list[list[int]], step: _Step, swap: np.ndarray) -> Batch:
        members = [swap[row].tolist() for row in planned]
        members += [[] for _ in range(self._round_up(len(step.passes[0])) - len(members))]
        rows, starts = batching.pack(self._examples, members, step.length)
        waiting = sorted(starts, key=lambda index: -self._examples[index].size)
        groups = []
        for size, count in step.groups:
            slots = self._round_up(count)
            groups.append(batching.group(self._examples, waiting[:count], starts, slots, size))
            waiting = waiting[count:]
        return Batch(rows, tuple(groups))
