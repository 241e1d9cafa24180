"""Spans, trees and the grammar, in the fixed shapes that jitted code needs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

EMPTY = -1
"""The empty label, whose score is fixed at 0."""


class Tree(NamedTuple):
    """The labelled spans that end after each word: at most a Q, then at most a term.

    `label[w, k]` covers the words `start[w, k]` to `w` inclusive, unless it is `EMPTY`.
    """

    start: Int[Array, "*batch words 2"]
    label: Int[Array, "*batch words 2"]

    @property
    def end(self) -> Int[Array, "*batch words 2"]:
        """The fencepost at which each span ends."""
        return jnp.broadcast_to(jnp.arange(1, self.start.shape[-2] + 1)[:, None], self.start.shape)


@dataclass(frozen=True)
class ChartGrammar:
    """What CKY must know of a grammar. It is hashable, to be a static argument of `jit`.

    Label 0 is Q. The aspect labels follow, then the opinion labels, then those of lone terms.
    """

    aspect_labels: int
    opinion_labels: int
    lone_labels: int = 0
    one_to_many: bool = True
    bi_implicit: bool = False
    """Whether the first two words are the fake aspect and the fake opinion."""

    @property
    def blocks(self) -> tuple[int, int, int, int]:
        return 1, self.aspect_labels, self.opinion_labels, self.lone_labels

    @property
    def labels(self) -> int:
        return sum(self.blocks)


def all_spans(words: int) -> tuple[Int[np.ndarray, " spans"], Int[np.ndarray, " spans"]]:
    """The start and end fenceposts of every span, in the order of a score array's rows."""
    end, start = np.tril_indices(words + 1, k=-1)
    return start, end


def count_words(spans: int) -> int:
    """The inverse of the length of `all_spans`."""
    words = math.isqrt(2 * spans)
    if words * (words + 1) != 2 * spans:
        raise ValueError(f"Scores have {spans} rows; give one for each span of all_spans(words).")
    return words


def span_index(start: Int[Array, "*shape"], end: Int[Array, "*shape"]) -> Int[Array, "*shape"]:
    """A span's place in `all_spans`."""
    return end * (end - 1) // 2 + start


def flatten(slots: Int[Array, "*batch words 2"]) -> Int[Array, "*batch slots"]:
    """One of a tree's arrays, with its spans along one axis."""
    return slots.reshape(*slots.shape[:-2], -1)


def sum_labels(scores: Float[Array, "*batch slots labels"], tree: Tree) -> Float[Array, "*batch"]:
    """Eq. 4, from the scores of the tree's own spans in the order of `flatten`."""
    label = flatten(tree.label)
    chosen = jnp.take_along_axis(scores, jnp.maximum(label, 0)[..., None], axis=-1)[..., 0]
    return jnp.where(label == EMPTY, 0, chosen).sum(axis=-1)


def tree_score(scores: Float[Array, "*batch spans labels"], tree: Tree) -> Float[Array, "*batch"]:
    """Eq. 4: the sum of the scores of a tree's labelled spans."""
    rows = flatten(span_index(jnp.maximum(tree.start, 0), tree.end))
    return sum_labels(jnp.take_along_axis(scores, rows[..., None], axis=-2), tree)
