"""Batched, jitted inference for any task, on all of this host's devices."""

import copy
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import jax
import numpy as np

from absa_jax import batching, devices, reviews
from absa_jax.encoders import Rows
from absa_jax.encoders.staged import StagedEncoder
from absa_jax.model import Model
from absa_jax.packing import TOKENS_PER_CALL, plan_calls
from absa_jax.schema import Record
from absa_jax.streams import read_ahead
from absa_jax.task import Example, Features, Params, PyTree
from absa_jax.threads import Crew
from absa_jax.vector_table import Table, VectorTables

_CALLS_PER_WINDOW = 16
_WIDEST_WINDOW = 65_536
"""Its vectors are all in memory at once."""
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
        self._segmenter, self._task_name = model.segmenter, model.config.task
        self._confidence = model.confidence
        self._placement = devices.this_host()
        self._scale = 1 if devices.is_cpu() else _ACCELERATOR_SCALE
        self._tokens_per_call = TOKENS_PER_CALL * self._scale
        self._encode = StagedEncoder(model.encoder)
        self._tables = VectorTables(self._placement)
        self._predict = devices.jit(self._placement.on_each_slice(model.task.predict), light=True)

    def for_variant(self, model: Model) -> Self:
        """For this model in another precision or with other confidences. Keeps the traced head."""
        other = copy.copy(self)
        other._encode, other._confidence = StagedEncoder(model.encoder), model.confidence
        return other

    def __call__(self, params: Params, records: Iterable[Record]) -> Iterator[Record]:
        """Lazily, one prediction for each record, in order. A review is read by passage."""
        predict = functools.partial(self._predict_whole, params)
        return reviews.predict_by_passage(records, self._segmenter, self._task_name, predict)

    def _predict_whole(self, params: Params, records: Iterable[Record]) -> Iterator[Record]:
        for features, outputs in self.run(params, self._task.featurize(records)):
            record = features.record
            opinions = self._task.decode(features, outputs)
            found = Record(record.text, opinions, record.id, origin=record.origin)
            yield self._confidence(found) if self._confidence else found

    def run(
        self, params: Params, featurized: Iterable[Features]
    ) -> Iterator[tuple[Features, list[PyTree]]]:
        """Lazily, the head's output for each example of each record."""
        limit = min(
            _CALLS_PER_WINDOW * self._tokens_per_call * self._placement.count, _WIDEST_WINDOW
        )
        windows = read_ahead(featurized, _count_tokens, limit)
        with Crew() as crew:
            run = functools.partial(self._run_window, crew, params)
            for window, outputs in crew.overlapped(run, windows):
                for features in window:
                    yield features, list(itertools.islice(outputs, len(features.examples)))

    def _run_window(
        self, crew: Crew, params: Params, window: Sequence[Features]
    ) -> Iterator[PyTree]:
        examples = [example for features in window for example in features.examples]
        if not examples:
            return iter(())
        vectors, starts = self._run_encoder(crew, params["encoder"], examples)
        return iter(self._run_head(crew, params["head"], examples, vectors, starts))

    def _run_encoder(
        self, crew: Crew, params: Params, examples: Sequence[Example]
    ) -> tuple[Table, dict[int, int]]:
        lengths = [len(example.tokens) for example in examples]
        starts: dict[int, int] = {}
        batches, offset = [], 0
        pads = not devices.is_cpu()
        for call in plan_calls(lengths, self._tokens_per_call, self._placement.count, pads):
            rows, local_starts = batching.pack(examples, call.rows, call.length)
            batches.append(rows)
            starts |= {index: offset + start for index, start in local_starts.items()}
            offset += len(call.rows) * call.length

        def encode(rows: Rows) -> jax.Array:
            return self._encode(params, self._placement.shard(rows)).block_until_ready()

        return self._tables.join(crew.in_pairs(encode, batches)), starts

    def _run_head(
        self,
        crew: Crew,
        params: Params,
        examples: Sequence[Example],
        vectors: Table,
        starts: dict[int, int],
    ) -> list[PyTree]:
        def predict(call: _HeadCall) -> dict[int, PyTree]:
            group = batching.group(examples, call.members, starts, call.slots, call.size)
            picked = self._tables.pick(vectors, group.picks)
            inputs = self._placement.shard((group.sizes, group.inputs))
            leaves, structure = jax.tree.flatten(self._predict(params, picked, *inputs))
            arrays = [np.asarray(leaf) for leaf in leaves]
            return {
                index: jax.tree.unflatten(structure, [array[slot] for array in arrays])
                for slot, index in enumerate(call.members)
            }

        outputs: dict[int, PyTree] = {}
        for some in crew.in_pairs(predict, list(self._plan_head(examples))):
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


def _count_tokens(features: Features) -> int:
    return sum(len(example.tokens) for example in features.examples)
