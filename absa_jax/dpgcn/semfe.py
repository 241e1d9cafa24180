"""The semantic feature extractor and the final representation, eqs. 10 to 16."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int


def position_weights(
    aspect: Bool[Array, "batch words"], sizes: Int[Array, " batch"], window: int
) -> Float[Array, "batch words"]:
    """Eq. 10: 1 - distance / n within `window` words of the aspect, and 0 beyond and on padding."""
    places = jnp.arange(aspect.shape[1])
    gaps = jnp.abs(places[:, None] - places[None, :])
    distance = jnp.where(aspect[:, None, :], gaps[None], window + 1).min(axis=-1)
    is_near = (distance <= window) & (places[None] < sizes[:, None])
    return jnp.where(is_near, 1 - distance / sizes.clip(1)[:, None], 0)


def semantic_features(
    vectors: Float[Array, "batch words width"],
    aspect: Bool[Array, "batch words"],
    positions: Float[Array, "batch words"],
) -> tuple[Float[Array, "batch width"], Float[Array, "batch words"]]:
    """Eqs. 11 to 14: the sentence as the aspect sees it, and the attention on each word.

    Words whose position weight is 0 get no attention. Scores are divided by sqrt(width).
    """
    query = jnp.einsum("bn,bnd->bd", aspect, vectors) * vectors.shape[-1] ** -0.5
    scores = positions * jnp.einsum("bd,bnd->bn", query, vectors)
    attention = jax.nn.softmax(scores, where=positions > 0)
    return jnp.einsum("bn,bnd->bd", attention * positions, vectors), attention


def aspect_mean(
    vectors: Float[Array, "batch words width"], aspect: Bool[Array, "batch words"]
) -> Float[Array, "batch width"]:
    """Eq. 15."""
    return jnp.einsum("bn,bnd->bd", aspect / aspect.sum(axis=1, keepdims=True).clip(1), vectors)


def mix(
    aspect: Float[Array, "batch width"],
    sentence: Float[Array, "batch width"],
    logit: Float[Array, ""],
) -> Float[Array, "batch width"]:
    """Eq. 16, with epsilon = sigmoid(logit)."""
    epsilon = jax.nn.sigmoid(logit)
    return epsilon * aspect + (1 - epsilon) * sentence
