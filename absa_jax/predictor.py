"""Batched, jitted inference for any task, on all of this host's devices."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from jaxtyping import Float

from absa_jax import batching, devices
from absa_jax.encoders import Rows
from absa_jax.encoders.staged import StagedEncoder
from absa_jax.model import Model
from absa_jax.packing import plan_calls
from absa_jax.schema import Record
from absa_jax.streams import overlapped, read_ahead
from absa_jax.task import Example, Features, Params, PyTree

T = TypeVar("T")
R = TypeVar("R")

_TOKENS_PER_CALL = 1024
"""For a processor: more would not fit its cache."""
_CALLS_PER_WINDOW = 16
_CALLS_AT_ONCE = 2
_ACCELERATOR_SCALE = 8


class _HeadCall(NamedTuple):
    members: list[int]
    slots: int
    size: int


class Predictor:
    """Runs the encoder and the head as separate programs, so that each has few shapes to compile.

    Its methods take parameters that are already on this host's devices.
    """

    def __init__(self, model: Model) -> None:
        self._task = model.task
        self._placement = devices.this_host()
        self._scale = 1 if devices.is_cpu() else _ACCELERATOR_SCALE
        # Rounding magnifies a difference in the last bit until it can change an answer.
        self._rounds = model.encoder.precision != "float32"
        self._encode = StagedEncoder(model.encoder)
        self._predict = devices.jit(model.task.predict)

    def __call__(self, params: Params, records: Iterable[Record]) -> Iterator[Record]:
        """Lazily, one prediction for each record, in order."""
        for features, outputs in self.run(params, self._task.featurize(records)):
            record = features.record
            opinions = self._task.decode(features, outputs)
            yield Record(record.text, opinions, record.id, origin=record.origin)

    def run(
        self, params: Params, featurized: Iterable[Features]
    ) -> Iterator[tuple[Features, list[PyTree]]]:
        """Lazily, the head's output for each example of each record."""
        limit = _CALLS_PER_WINDOW * _TOKENS_PER_CALL * self._scale * self._placement.count
        windows = read_ahead(featurized, _count_tokens, limit)
        for window, outputs in overlapped(functools.partial(self._run_window, params), windows):
            for features in window:
                yield features, list(itertools.islice(outputs, len(features.examples)))

    def _run_window(self, params: Params, window: Sequence[Features]) -> Iterator[PyTree]:
        examples = [example for features in window for example in features.examples]
        if not examples:
            return iter(())
        vectors, starts = self._run_encoder(params["encoder"], examples)
        return iter(self._run_head(params["head"], examples, vectors, starts))

    def _run_encoder(
        self, params: Params, examples: Sequence[Example]
    ) -> tuple[Float[np.ndarray, "tokens width"], dict[int, int]]:
        lengths = [len(example.tokens) for example in examples]
        starts: dict[int, int] = {}
        batches, offset = [], 0
        tokens, count = _TOKENS_PER_CALL * self._scale, self._placement.count
        for call in plan_calls(lengths, tokens, count, same_bits=self._rounds):
            rows, local_starts = batching.pack(examples, call.rows, call.length)
            batches.append(rows)
            starts |= {index: offset + start for index, start in local_starts.items()}
            offset += len(call.rows) * call.length

        def encode(rows: Rows) -> np.ndarray:
            return np.asarray(self._encode(params, self._placement.shard(rows)))

        return np.concatenate(_side_by_side(encode, batches)), starts

    def _run_head(
        self,
        params: Params,
        examples: Sequence[Example],
        vectors: Float[np.ndarray, "tokens width"],
        starts: dict[int, int],
    ) -> list[PyTree]:
        def predict(call: _HeadCall) -> dict[int, PyTree]:
            group = batching.group(examples, call.members, starts, call.slots, call.size)
            inputs = self._placement.shard((vectors[group.picks], group.sizes, group.inputs))
            leaves, structure = jax.tree.flatten(self._predict(params, *inputs))
            arrays = [np.asarray(leaf) for leaf in leaves]
            return {
                index: jax.tree.unflatten(structure, [array[slot] for array in arrays])
                for slot, index in enumerate(call.members)
            }

        outputs: dict[int, PyTree] = {}
        for some in _side_by_side(predict, list(self._plan_head(examples))):
            outputs |= some
        return [outputs[index] for index in range(len(examples))]

    def _plan_head(self, examples: Sequence[Example]) -> Iterator[_HeadCall]:
        by_size: dict[int, list[int]] = {}
        for index, example in enumerate(examples):
            by_size.setdefault(batching.bucket(example.size), []).append(index)
        for size, members in by_size.items():
            slots = 1 if len(examples) == 1 else self._task.examples_per_call(size) * self._scale
            slots *= self._placement.count
            for first in range(0, len(members), slots):
                yield _HeadCall(members[first : first + slots], slots, size)


def _side_by_side(run: Callable[[T], R], calls: Sequence[T]) -> list[R]:
    """One call's small steps leave cores idle, which another can use, if only to compile."""
    if len(calls) == 1:
        return [run(calls[0])]
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        return list(pool.map(run, calls))


def _count_tokens(features: Features) -> int:
    return sum(len(example.tokens) for example in features.examples)
