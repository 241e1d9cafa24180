"""The parts of a transformer layer. Activations are `[tokens, width]` outside attention."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jaxtyping import Array, Float, Int

from absa_jax.config import Precision
from absa_jax.encoders.architecture import Architecture
from absa_jax.encoders.dropout import Dropout
from absa_jax.encoders.projection import Projection
from absa_jax.encoders.repeatable import Norm, pad_to_blocks, repeatable_softmax

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),
    "gelu_tanh": functools.partial(jax.nn.gelu, approximate=True),
}


def projection(architecture: Architecture, precision: Precision, size: int, name: str) -> nn.Module:
    return Projection(size, architecture.family == "bert", precision, name=name)


def norm(architecture: Architecture, name: str | None = None) -> nn.Module:
    return Norm(architecture.norm_epsilon, centered=architecture.family == "bert", name=name)


def relative_buckets(length: int, buckets: int, distance: int) -> Int[np.ndarray, "length length"]:
    """T5's bucket for each query and key: exact when they are near, logarithmic when far."""
    offset = np.arange(length)[None, :] - np.arange(length)[:, None]
    gap, per_side, exact = np.abs(offset), buckets // 2, buckets // 4
    # The nudge keeps a gap that lies exactly on a bucket's edge from rounding down.
    far = np.log(np.maximum(gap, 1) / exact) / np.log(distance / exact) * (per_side - exact) + 1e-6
    bucket = np.where(gap < exact, gap, np.minimum(exact + far.astype(int), per_side - 1))
    return bucket + per_side * (offset > 0)


class Attention(nn.Module):
    architecture: Architecture
    dropout: float
    precision: Precision

    @nn.compact
    def __call__(
        self, x: Float[Array, "tokens width"], bias: Float[Array, "rows _ length length"]
    ) -> Float[Array, "tokens width"]:
        a = self.architecture
        rows, length = bias.shape[0], bias.shape[-1]
        fused = projection(a, self.precision, 3 * a.heads * a.head_size, "qkv")(x)
        query, key, value = (
            part.reshape(rows, length, a.heads, -1).swapaxes(1, 2)
            for part in jnp.split(fused, 3, axis=1)
        )
        if a.family == "bert":
            query *= a.head_size**-0.5
        softmax: Callable[[Array], Array] = jax.nn.softmax
        if self.precision != "float32":
            softmax = repeatable_softmax
            if not self.has_rng("dropout"):
                query, key, value, bias = pad_to_blocks(query, key, value, bias)
        weights = softmax(jnp.einsum("rhqd,rhkd->rhqk", query, key) + bias)
        mixed = jnp.einsum("rhqk,rhkd->rqhd", Dropout(self.dropout)(weights), value)[:, :length]
        return projection(a, self.precision, a.width, "output")(mixed.reshape(rows * length, -1))


class FeedForward(nn.Module):
    architecture: Architecture
    dropout: float
    precision: Precision

    @nn.compact
    def __call__(self, x: Float[Array, "tokens width"]) -> Float[Array, "tokens width"]:
        a = self.architecture
        inner = _ACTIVATIONS[a.activation](
            projection(a, self.precision, a.feed_forward_size, "input")(x)
        )
        if a.gated:
            inner *= projection(a, self.precision, a.feed_forward_size, "gate")(x)
        if a.family == "t5":
            inner = Dropout(self.dropout)(inner)
        return projection(a, self.precision, a.width, "output")(inner)


class Layer(nn.Module):
    architecture: Architecture
    dropout: float
    precision: Precision

    @nn.compact
    def __call__(
        self, x: Float[Array, "tokens width"], bias: Float[Array, "rows _ length length"]
    ) -> Float[Array, "tokens width"]:
        a = self.architecture

        def residual(x: Array, block: Callable[[Array], Array], normalize: nn.Module) -> Array:
            drop = Dropout(self.dropout)
            if a.family == "t5":
                return x + drop(block(normalize(x)))
            return normalize(x + drop(block(x)))

        attention = functools.partial(
            Attention(a, self.dropout, self.precision, name="attention"), bias=bias
        )
        feed_forward = FeedForward(a, self.dropout, self.precision, name="feed_forward")
        x = residual(x, attention, norm(a, "attention_norm"))
        return residual(x, feed_forward, norm(a, "feed_forward_norm"))
