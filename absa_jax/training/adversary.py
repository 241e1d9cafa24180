"""Adversarial training (Miyato et al., 2017): the small change to the input that hurts most."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int


def worst_shift(
    vectors: Float[Array, "tokens width"],
    gradient: Float[Array, "tokens width"],
    segments: Int[ArrayLike, "rows length"],
    share: float,
) -> Float[Array, "tokens width"]:
    """The loss's `gradient` by the subword `vectors`, scaled sentence by sentence.

    A sentence's whole shift has `share` of the mean norm of its vectors, so one setting suits
    encoders of any scale.
    """
    segments = jnp.asarray(segments)
    together = segments[:, :, None] == segments[:, None, :]

    def sentence_sum(values: Float[Array, " tokens"]) -> Float[Array, " tokens"]:
        return (together * values.reshape(segments.shape)[:, None, :]).sum(axis=2).ravel()

    norms = jnp.linalg.norm(vectors, axis=1)
    size = share * sentence_sum(norms) / sentence_sum(jnp.ones_like(norms))
    squares = sentence_sum(jnp.square(gradient).sum(axis=1))
    return gradient * (size * jax.lax.rsqrt(squares + 1e-30))[:, None]
