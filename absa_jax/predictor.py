"""Batched, jitted inference for any task."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import jax
import numpy as np
from jaxtyping import Float

from absa_jax import batching
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.streams import read_ahead
from absa_jax.task import Example, Features, Params, PyTree

T = TypeVar("T")

_TOKENS_PER_WINDOW = 16_384
_TOKENS_PER_CALL = 1024


class Predictor:
    """Runs the encoder and the head as two programs, so that each has few shapes to compile."""

    def __init__(self, model: Model) -> None:
        self._task = model.task
        self._encode = jax.jit(model.encoder.encode)
        self._predict = jax.jit(model.task.predict)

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
        for window in read_ahead(featurized, _count_tokens, _TOKENS_PER_WINDOW):
            outputs: Iterator[PyTree] = iter(())
            if examples := [example for features in window for example in features.examples]:
                vectors, starts = self._run_encoder(params["encoder"], examples)
                outputs = iter(self._run_head(params["head"], examples, vectors, starts))
            for features in window:
                yield features, list(itertools.islice(outputs, len(features.examples)))

    def _run_encoder(
        self, params: Params, examples: Sequence[Example]
    ) -> tuple[Float[np.ndarray, "tokens width"], dict[int, int]]:
        starts: dict[int, int] = {}
        pieces, offset = [], 0
        for limit, members in batching.by_row_class(examples).items():
            lengths = [len(examples[index].tokens) for index in members]
            length = batching.bucket(sum(lengths)) if sum(lengths) < limit else limit
            rows = [[members[at] for at in row] for row in _fill_rows(lengths, length)]
            for call in _full_then_single(rows, _TOKENS_PER_CALL // length):
                packed, local_starts = batching.pack(examples, call, length)
                pieces.append(self._encode(params, packed))
                starts |= {index: offset + start for index, start in local_starts.items()}
                offset += len(call) * length
        return np.concatenate(pieces), starts

    def _run_head(
        self,
        params: Params,
        examples: Sequence[Example],
        vectors: Float[np.ndarray, "tokens width"],
        starts: dict[int, int],
    ) -> list[PyTree]:
        by_size: dict[int, list[int]] = {}
        for index, example in enumerate(examples):
            by_size.setdefault(batching.bucket(example.size), []).append(index)
        calls = []
        for size, members in by_size.items():
            slots = 1 if len(examples) == 1 else self._task.examples_per_call(size)
            for some in _chunks(members, slots):
                group = batching.group(examples, some, starts, slots, size)
                arrays = self._predict(params, vectors[group.picks], group.sizes, group.inputs)
                calls.append((some, arrays))
        outputs = {}
        for some, arrays in calls:
            leaves, structure = jax.tree.flatten(jax.device_get(arrays))
            for slot, index in enumerate(some):
                outputs[index] = jax.tree.unflatten(structure, [leaf[slot] for leaf in leaves])
        return [outputs[index] for index in range(len(examples))]


def _count_tokens(features: Features) -> int:
    return sum(len(example.tokens) for example in features.examples)


def _fill_rows(lengths: Sequence[int], length: int) -> list[list[int]]:
    """Deals into the fewest rows that do not overflow."""
    for count in itertools.count(max(-(-sum(lengths) // length), 1)):
        rows = batching.deal(lengths, count)
        if all(sum(lengths[index] for index in row) <= length for row in rows):
            break
    return rows


def _full_then_single(rows: list[T], size: int) -> Iterator[list[T]]:
    """Chunks of `size`, then the rest one by one: two shapes, and no empty rows."""
    full = len(rows) - len(rows) % size
    yield from _chunks(rows[:full], size)
    yield from _chunks(rows[full:], 1)


def _chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk
