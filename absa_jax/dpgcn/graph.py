"""A dependency tree as a graph with typed edges, and the operations on its edges."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

SELF = 0
"""The type of the edge from a word to itself."""
UNKNOWN = -1
"""A type or a tag with no row in its table. It stands for a vector of zeros."""


class Graph(NamedTuple):
    adjacent: Bool[Array, "batch words words"]
    types: Int[Array, "batch words words"]
    """`UNKNOWN` also where there is no edge."""


def dependency_graph(
    heads: Int[Array, "batch words"], relations: Int[Array, "batch words"]
) -> Graph:
    """Undirected edges between each word and its head, and a loop on each word.

    A root or a padded place has the head -1, so padding touches nothing but itself.
    """
    places = jnp.arange(heads.shape[1])
    up = heads[:, :, None] == places[None, None, :]
    down = up.swapaxes(1, 2)
    loop = jnp.eye(len(places), dtype=bool)[None]
    types = jnp.where(up, relations[:, :, None], jnp.where(down, relations[:, None, :], UNKNOWN))
    return Graph(up | down | loop, jnp.where(loop, SELF, types))


def softmax_over_edges(
    scores: Float[Array, "batch words words"], graph: Graph
) -> Float[Array, "batch words words"]:
    """Weights that sum to 1 over each word's neighbours, and are 0 elsewhere."""
    return jax.nn.softmax(scores, where=graph.adjacent)


def pick_by_type(
    values: Float[Array, "batch words types"], types: Int[Array, "batch words words"]
) -> Float[Array, "batch words words"]:
    """`values[i, types[i, j]]` for each pair of words."""
    picked = jnp.take_along_axis(values, types.clip(0), axis=2, mode="promise_in_bounds")
    return jnp.where(types == UNKNOWN, 0, picked)


def sum_by_type(
    weights: Float[Array, "batch words words"], types: Int[Array, "batch words words"], count: int
) -> Float[Array, "batch words types"]:
    """For each word, the total weight of its edges of each type."""
    add_up = jax.vmap(jax.vmap(lambda row, ids: jax.ops.segment_sum(row, ids, count)))
    return add_up(weights, types)
