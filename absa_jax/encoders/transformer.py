"""The encoder: embeddings and a stack of layers over rows that each hold several sentences."""

from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from absa_jax.encoders.architecture import Architecture
from absa_jax.encoders.dropout import Dropout
from absa_jax.encoders.layers import Layer, norm, relative_buckets
from absa_jax.encoders.precision import Precision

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
    """Of the weight matmuls. Everything else is float32."""

    @nn.compact
    def __call__(
        self, rows: Rows, shift: Float[Array, "tokens width"] | None = None
    ) -> Float[Array, "tokens width"]:
        """A vector for each token, with the rows laid end to end.

        `shift` is added to the subwords' vectors, for adversarial training.
        """
        a = self.architecture
        tokens, segments, positions = map(jnp.asarray, rows[:3])
        bias = jnp.where(segments[:, None, :, None] == segments[:, None, None, :], 0.0, _MASKED)
        x = nn.Embed(a.vocabulary_size, a.width, name="subwords")(tokens.ravel())
        if shift is not None:
            x += shift
        if a.family == "bert":
            types = jnp.zeros_like(tokens) if rows.types is None else jnp.asarray(rows.types)
            x += self._absolute_positions(positions.ravel()) + self._token_types(types.ravel())
            x = norm(a, "norm")(x)
        else:
            bias += self._relative_bias(tokens.shape[1])[None]
        x = Dropout(self.dropout)(x)
        for index in range(a.depth):
            x = Layer(a, self.dropout, self.precision, name=f"layer_{index}")(x, bias)
        if a.family == "t5":
            x = Dropout(self.dropout)(norm(a, "norm")(x))
        return x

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
        places = jnp.minimum(positions + a.first_position, a.positions - 1)
        return nn.Embed(a.positions, a.width, name="positions")(places)

    def _token_types(self, types: Int[Array, " tokens"]) -> Float[Array, "tokens width"]:
        a = self.architecture
        table = nn.Embed(a.token_types, a.width, name="token_types").embedding
        return jnp.where(types[:, None] == 0, table[:1], table[:2][-1:])  # RoBERTa has one type.

    def _relative_bias(self, length: int) -> Float[Array, "heads length length"]:
        a = self.architecture
        table = nn.Embed(a.relative_buckets, a.heads, name="relative_bias").embedding
        buckets = relative_buckets(length, a.relative_buckets, a.relative_distance)
        # A matmul, because the gradient of a gather would be a slow scatter.
        choice = jax.nn.one_hot(buckets, a.relative_buckets)
        return jnp.einsum("qkb,bh->hqk", choice, table, precision="highest")
