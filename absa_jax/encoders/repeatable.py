"""Attention and norms that give a sentence the same bits in any place of any row.

Rounding to int8 or bfloat16 would magnify a difference in the last bit until it changed an answer.
"""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

_BLOCK = 64

Heads = Float[Array, "rows heads _ size"]


class Norm(nn.Module):
    """LayerNorm, or the RMS norm if it is not `centered`."""

    epsilon: float
    centered: bool

    @nn.compact
    def __call__(self, x: Float[Array, "tokens width"]) -> Float[Array, "tokens width"]:
        width = x.shape[1]
        if self.centered:
            x -= x.mean(axis=1, keepdims=True)
        # Not `rsqrt`, which a processor approximates differently for few tokens and for many.
        x *= jnp.sqrt(width / (jnp.square(x).sum(axis=1, keepdims=True) + width * self.epsilon))
        x *= self.param("scale", nn.initializers.ones, (width,))[None]
        return x + self.param("bias", nn.initializers.zeros, (width,))[None] if self.centered else x


def pad_to_blocks(
    query: Heads, key: Heads, value: Heads, bias: Float[Array, "rows _ length length"]
) -> tuple[Heads, Heads, Heads, Float[Array, "rows _ padded padded"]]:
    """XLA's processor kernels sum in one order in rows of 64, 128, 192 and 256, and not in others.

    Padding here alone spares a short row the weight matmuls of a long one.
    """
    none, some = (0, 0), (0, -bias.shape[-1] % _BLOCK)
    query, key, value = (jnp.pad(part, (none, none, some, none)) for part in (query, key, value))
    return query, key, value, jnp.pad(bias, (none, none, some, some), constant_values=-1e9)


@jax.custom_jvp
def repeatable_softmax(scores: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Sums whole numbers below 2**24, which is exact in any order."""
    powers = jnp.exp(scores - scores.max(axis=-1, keepdims=True)) * 2**15
    return powers * (1 / jnp.round(powers).sum(axis=-1, keepdims=True))


repeatable_softmax.defjvps(
    lambda change, weights, _: weights * (change - (weights * change).sum(axis=-1, keepdims=True))
)
