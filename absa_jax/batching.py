"""Lays sentences out twice: packed into rows for the encoder, grouped by size for the head."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from absa_jax.encoders import Rows
from absa_jax.task import Example, PyTree

_BUCKETS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 520)
_ROW_CLASSES = (64, 128, 256, 520)


class Group(NamedTuple):
    """Sentences padded to one size. An unused slot has size 0."""

    picks: Int[np.ndarray, "batch places picks"]
    """Indices into the encoder's output."""
    sizes: Int[np.ndarray, " batch"]
    inputs: PyTree
    targets: PyTree


def bucket(size: int) -> int:
    """The next of a few fixed sizes, so that there are few shapes to compile."""
    return next(limit for limit in _BUCKETS if size <= limit)


def by_row_class(examples: Sequence[Example]) -> dict[int, list[int]]:
    """Indices by the row length that they need, so that long sentences slow no others."""
    classes: dict[int, list[int]] = {}
    for index, example in enumerate(examples):
        limit = next(limit for limit in _ROW_CLASSES if len(example.tokens) <= limit)
        classes.setdefault(limit, []).append(index)
    return classes


def pack(
    examples: Sequence[Example], rows: Sequence[Sequence[int]], length: int
) -> tuple[Rows, dict[int, int]]:
    """Rows of the indexed examples, and where each example starts in the encoder's output."""
    tokens, segments, positions, types = np.zeros((4, len(rows), length), np.int32)
    starts = {}
    for row, members in enumerate(rows):
        end = 0
        for segment, index in enumerate(members, start=1):
            start, end = end, end + len(examples[index].tokens)
            tokens[row, start:end] = examples[index].tokens
            segments[row, start:end] = segment
            positions[row, start:end] = np.arange(end - start)
            types[row, start:end] = examples[index].token_types
            starts[index] = row * length + start
    return Rows(tokens, segments, positions, types), starts


def group(
    examples: Sequence[Example],
    members: Sequence[int],
    starts: dict[int, int],
    slots: int,
    size: int,
) -> Group:
    """Pads the examples `members` to `size`, and their number to `slots`."""
    chosen = [examples[index] for index in members]
    template = chosen[0] if chosen else examples[0]

    def stack(like: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
        shape = (len(like) + size - template.size, *like.shape[1:]) if like.ndim else ()
        stacked = np.full((slots, *shape), -1, like.dtype)
        for slot, array in enumerate(arrays):
            stacked[np.s_[slot, : len(array)] if like.ndim else slot] = array
        return stacked

    sizes = np.zeros(slots, np.int32)
    sizes[: len(chosen)] = [example.size for example in chosen]
    return Group(
        picks=stack(template.picks, *(examples[i].picks + starts[i] for i in members)),
        sizes=sizes,
        inputs=jax.tree.map(stack, template.inputs, *(example.inputs for example in chosen)),
        targets=jax.tree.map(stack, template.targets, *(example.targets for example in chosen)),
    )
