"""A softmax that gives a sentence the same bits in any place of a row."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


@jax.custom_jvp
def repeatable_softmax(scores: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Sums whole numbers below 2**24, which is exact in any order.

    Rounding to int8 or bfloat16 would magnify a difference in the sum's last bit.
    """
    powers = jnp.exp(scores - scores.max(axis=-1, keepdims=True)) * 2**15
    return powers * (1 / jnp.round(powers).sum(axis=-1, keepdims=True))


repeatable_softmax.defjvps(
    lambda change, weights, _: weights * (change - (weights * change).sum(axis=-1, keepdims=True))
)
