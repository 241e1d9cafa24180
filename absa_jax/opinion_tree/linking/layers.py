"""The head's two scorers: of terms, for the chart, and of the links between them."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int

from absa_jax.config import ParserConfig
from absa_jax.encoders.dropout import Dropout
from absa_jax.opinion_tree.linking.targets import MOST_LABELS, LinkLabels

_EDGE_SIZE = 32
_DISTINCT_WIDTHS = 8
_GAPS = np.array([0, 1, 2, 3, 4, 6, 9, 14])
_RARE = -4.0
"""Nearly every span is no term, so scores start far below 0."""


class TermScorer(nn.Module):
    """A term's score adds one for its first word, its last, the two together, and each inside."""

    config: ParserConfig

    @nn.compact
    def __call__(
        self, words: Float[Array, "words width"], widths: int
    ) -> Float[Array, "2 widths words"]:
        count = len(words)
        hidden = nn.gelu(nn.Dense(self.config.hidden_size, name="hidden")(words))
        hidden = Dropout(self.config.dropout)(hidden)
        small = nn.initializers.normal(0.02)
        opens, closes, inside = nn.DenseGeneral((3, 2), kernel_init=small, name="words")(
            hidden
        ).transpose(1, 2, 0)
        edges = nn.DenseGeneral((2, 2, _EDGE_SIZE), kernel_init=small, name="edges")(hidden)
        first, last = edges.transpose(1, 2, 0, 3)
        through = jnp.cumsum(inside, axis=1)
        square = jnp.einsum("rid,rjd->rij", first, last) * _EDGE_SIZE**-0.5
        square += (opens - through + inside)[:, :, None] + (closes + through)[:, None, :]

        by_width = self.param("widths", nn.initializers.constant(_RARE), (2, _DISTINCT_WIDTHS))
        bias = by_width[:, np.arange(widths).clip(max=_DISTINCT_WIDTHS - 1), None]
        # Reading the rows as one longer turns the diagonals into columns, without a gather.
        flat = jnp.pad(square.reshape(2, -1), ((0, 0), (0, count)))
        return flat.reshape(2, count, count + 1)[:, :, :widths].swapaxes(1, 2) + bias


class LinkScores(NamedTuple):
    counts: Float[Array, "pairs counts"]
    """The log-probability that a pair has no label, one, two and so on."""
    labels: Float[Array, "pairs labels"]
    """The log-probability of each, for one label drawn from the pair's."""


class LinkScorer(nn.Module):
    """Reads both terms of a pair, their product, and the words from one to the other."""

    config: ParserConfig
    labels: LinkLabels

    @nn.compact
    def __call__(
        self,
        words: Float[Array, "words width"],
        in_sentence: Bool[Array, " words"],
        pairs: Int[Array, "pairs 2 2"],
    ) -> LinkScores:
        """`pairs` has an aspect's and an opinion's start and end. An empty one is implicit."""
        size, drop = self.config.hidden_size, Dropout(self.config.dropout)
        start, end = pairs[..., 0], pairs[..., 1]
        is_explicit, places = start < end, jnp.arange(len(words))

        # An implicit term stands for the words that a learned query attends to.
        attention = nn.Dense(2, use_bias=False, kernel_init=nn.initializers.zeros, name="queries")
        stand_in = jax.nn.softmax(jnp.where(in_sentence[None], attention(words).T, -1e9))
        share = _covers(start, end, places) / jnp.maximum(end - start, 1)[..., None]
        terms = jnp.where(is_explicit[..., None], share, stand_in[None]) @ words
        marks = self.param("implicit", nn.initializers.normal(0.02), (1, 2, size))
        marks = jnp.where(is_explicit[..., None], 0, marks)
        aspect, opinion = (
            nn.gelu(nn.Dense(size, name=name)(terms[:, role]) + marks[:, role])
            for role, name in enumerate(("aspect", "opinion"))
        )

        # A soft maximum over the words of the pair's extent, which is one matmul.
        has_both = is_explicit.all(axis=1)
        extent = _covers(start.min(axis=1), end.max(axis=1), places)
        extent = jnp.where(has_both[:, None], extent, in_sentence[None])
        between = jnp.log(extent.astype(words.dtype) @ jnp.exp(2 * words.clip(-8, 8)) + 1) / 2
        between = nn.gelu(nn.Dense(size, name="between")(jax.nn.standardize(between)))

        features = drop(jnp.concatenate([aspect, opinion, aspect * opinion, between], axis=1))
        features = jnp.concatenate([features, _placement(start, end)], axis=1)
        hidden = drop(nn.gelu(nn.Dense(size, name="hidden")(features)))
        counts = nn.Dense(1 + MOST_LABELS, bias_init=_fewer_is_likelier, name="counts")(hidden)
        return LinkScores(jax.nn.log_softmax(counts), jax.nn.log_softmax(self._label(hidden)))

    def _label(self, hidden: Float[Array, "pairs hidden"]) -> Float[Array, "pairs labels"]:
        """A rare label learns from the others that have its polarity or a piece of its name."""
        parts, zeros = self.labels.membership(), nn.initializers.zeros
        return nn.Dense(len(parts), kernel_init=zeros, name="parts")(hidden) @ parts


def _covers(
    start: Int[Array, "*shape"], end: Int[Array, "*shape"], places: Int[Array, " words"]
) -> Bool[Array, "*shape words"]:
    places = jnp.expand_dims(places, range(start.ndim))
    return (start[..., None] <= places) & (places < end[..., None])


def _placement(
    start: Int[Array, "pairs 2"], end: Int[Array, "pairs 2"]
) -> Float[Array, "pairs features"]:
    """Which terms are explicit, and how far each lies to the right of the other."""
    is_explicit = start < end
    is_past = (start - end[:, ::-1])[..., None] >= _GAPS[None, None]
    is_past &= is_explicit.all(axis=1)[:, None, None]
    return jnp.concatenate([is_explicit, is_past.reshape(len(start), -1)], axis=1).astype(float)


def _fewer_is_likelier(key: Array, shape: tuple[int], dtype: jnp.dtype) -> Array:
    return -2 * jnp.arange(shape[0], dtype=dtype)
