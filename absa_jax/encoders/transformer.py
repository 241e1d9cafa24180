"""The encoder: embeddings and a stack of layers over rows that each hold several sentences."""

from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from absa_jax.config import Precision
from absa_jax.encoders.architecture import Architecture
from absa_jax.encoders.dropout import Dropout
from absa_jax.encoders.layers import Layer, norm, relative_buckets

_MASKED = -1e9


class Rows(NamedTuple):
    """Packed sentences. A token attends only to the tokens of its own segment."""

    tokens: Int[ArrayLike, "rows length"]
    segments: Int[ArrayLike, "rows length"]
    positions: Int[ArrayLike, "rows length"]
    """Counted from 0 in each segment."""
    types: Int[ArrayLike, "rows length"] | None = None
    """BERT's token types, which tell the two texts of a pair apart. By default all 0."""


class Encoder(nn.Module):
    architecture: Architecture
    dropout: float = 0.0
    precision: Precision = "float32"
    """Of the weight matmuls. Everything else is float32. int8 needs quantized parameters."""

    def setup(self) -> None:
        a = self.architecture
        self.subwords = nn.Embed(a.vocabulary_size, a.width)
        if a.family == "bert":
            self.positions = nn.Embed(a.positions, a.width)
        if a.token_types:
            self.token_types = nn.Embed(a.token_types, a.width)
        if a.relative_buckets:
            self.relative_bias = nn.Embed(a.relative_buckets, a.heads)
        self.layer = [Layer(a, self.dropout, self.precision) for _ in range(a.depth)]
        self.norm = norm(a)
        self.drop = Dropout(self.dropout)

    def __call__(
        self, rows: Rows, shift: Float[Array, "tokens width"] | None = None
    ) -> Float[Array, "tokens width"]:
        """A vector for each token, with the rows laid end to end.

        `shift` is added to the subwords' vectors, for adversarial training.
        """
        x, bias = self.embed(rows, shift)
        for layer in self.layer:
            x = layer(x, bias)
        return self.finish(x)

    def embed(
        self, rows: Rows, shift: Float[Array, "tokens width"] | None = None
    ) -> tuple[Float[Array, "tokens width"], Float[Array, "rows _ length length"]]:
        """The first layer's input, and what every layer adds to its attention scores."""
        tokens, segments, positions = map(jnp.asarray, rows[:3])
        bias = jnp.where(segments[:, None, :, None] == segments[:, None, None, :], 0.0, _MASKED)
        x = self.subwords(tokens.ravel())
        if shift is not None:
            x += shift
        if self.architecture.token_types:
            types = jnp.zeros_like(tokens) if rows.types is None else jnp.asarray(rows.types)
            x += self._token_types(types.ravel())
        if self.architecture.family == "bert":
            x = self.norm(x + self._absolute_positions(positions.ravel()))
        if self.architecture.relative_buckets:
            bias += self._relative_bias(tokens.shape[1])[None]
        return self.drop(x), bias

    def finish(self, x: Float[Array, "tokens width"]) -> Float[Array, "tokens width"]:
        """What follows the last layer."""
        return self.drop(self.norm(x)) if self.architecture.family == "t5" else x

    @nn.nowrap
    def encode(
        self,
        params: dict[str, Any],
        rows: Rows,
        key: PRNGKeyArray | None = None,
        shift: Float[Array, "tokens width"] | None = None,
    ) -> Float[Array, "tokens width"]:
        """The encoder as a pure function. A `key` turns dropout on."""
        rngs = {} if key is None else {"dropout": key}
        return cast(Array, self.apply({"params": params}, rows, shift, rngs=rngs))

    def _absolute_positions(self, positions: Int[Array, " tokens"]) -> Float[Array, "tokens width"]:
        a = self.architecture
        # With its special tokens, the longest sentence overruns the table by a few places.
        return self.positions(jnp.minimum(positions + a.first_position, a.positions - 1))

    def _token_types(self, types: Int[Array, " tokens"]) -> Float[Array, "tokens width"]:
        table = self.token_types.embedding
        return jnp.where(types[:, None] == 0, table[:1], table[:2][-1:])  # RoBERTa has one type.

    def _relative_bias(self, length: int) -> Float[Array, "heads length length"]:
        a = self.architecture
        buckets = relative_buckets(length, a.relative_buckets, a.relative_distance)
        # A matmul, because the gradient of a gather would be a slow scatter.
        choice = jax.nn.one_hot(buckets, a.relative_buckets)
        return jnp.einsum("qkb,bh->hqk", choice, self.relative_bias.embedding, precision="highest")
