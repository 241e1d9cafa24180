"""Span vectors and their scores (eqs. 2 and 3)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int


class SpanMLP(NamedTuple):
    """The parameters of eq. 3, with a LayerNorm before the ReLU."""

    hidden_kernel: Float[Array, "width hidden"]
    hidden_bias: Float[Array, " hidden"]
    norm_scale: Float[Array, " hidden"]
    norm_bias: Float[Array, " hidden"]
    label_kernel: Float[Array, "hidden labels"]
    label_bias: Float[Array, " labels"]
    start_kernel: Float[Array, "width hidden"] | None = None
    """W1 for a span's start, if it has its own: the MLP then sees both fenceposts, not eq. 2."""


def fenceposts(
    left: Float[Array, "*batch posts width"], right: Float[Array, "*batch posts width"]
) -> Float[Array, "*batch posts width"]:
    """Joins half of the vector on each fencepost's left to half of the one on its right."""
    half = left.shape[-1] // 2
    return jnp.concatenate([left[..., :half], right[..., half:]], axis=-1)


def span_scores(
    mlp: SpanMLP,
    posts: Float[Array, "*batch posts width"],
    start: Int[ArrayLike, "*#batch spans"],
    end: Int[ArrayLike, "*#batch spans"],
) -> Float[Array, "*batch spans labels"]:
    """`W2 relu(norm(W1 (h[end] - h[start]) + b1)) + b2` for each span."""

    def per_span(vector: Float[Array, " size"]) -> Array:
        return jnp.expand_dims(vector, range(posts.ndim - 1))

    # W1 is linear, so it is applied to n fenceposts rather than to n^2 differences.
    as_end = posts @ mlp.hidden_kernel
    as_start = as_end if mlp.start_kernel is None else posts @ mlp.start_kernel
    hidden = _take(as_end, end) - _take(as_start, start) + per_span(mlp.hidden_bias)
    hidden = jax.nn.standardize(hidden, epsilon=1e-5)
    hidden = jax.nn.relu(hidden * per_span(mlp.norm_scale) + per_span(mlp.norm_bias))
    return hidden @ mlp.label_kernel + per_span(mlp.label_bias)


def _take(
    rows: Float[Array, "*batch posts hidden"], index: Int[ArrayLike, "*#batch spans"]
) -> Float[Array, "*batch spans hidden"]:
    return jnp.vectorize(
        lambda table, at: jnp.take(table, at, axis=0, mode="clip"), signature="(p,h),(s)->(s,h)"
    )(rows, jnp.broadcast_to(index, (*rows.shape[:-2], jnp.shape(index)[-1])))
