"""Dropout whose mask costs a few integer operations and fuses into its neighbours."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, PRNGKeyArray


def dropout(key: PRNGKeyArray, x: Float[Array, "*shape"], rate: float) -> Float[Array, "*shape"]:
    """Zeroes each element with probability `rate`, and scales the others to keep the mean.

    On a CPU, `jax.random.bernoulli` takes a large share of a training step. A mask needs no
    cryptographic quality, so this hashes each element's index with MurmurHash3's finalizer.
    """
    offset, salt = jax.random.key_data(key)[-2:]
    index = jnp.arange(x.size, dtype=jnp.uint32).reshape(x.shape)
    bits = ((index + offset) * jnp.uint32(0x9E3779B1)) ^ salt
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return jnp.where(bits >= jnp.uint32(int(rate * 2**32)), x * (1 / (1 - rate)), 0)


class Dropout(nn.Module):
    """Active exactly when `apply` is given a `dropout` key."""

    rate: float

    def __call__(self, x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
        if self.rate == 0 or not self.has_rng("dropout"):
            return x
        return dropout(self.make_rng("dropout"), x, self.rate)
