"""The syntactic feature encoder, eqs. 2 to 4."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from absa_jax.dpgcn.graph import Graph, softmax_over_edges, sum_by_type


def key_weights(
    vectors: Float[Array, "batch words width"], graph: Graph
) -> Float[Array, "batch words words"]:
    """Eq. 2: k_ij = softmax over neighbours j of h_i . h_j / sqrt(width).

    Unscaled, all the weight would land on the word itself.
    """
    scores = jnp.einsum("bid,bjd->bij", vectors, vectors) * vectors.shape[-1] ** -0.5
    return softmax_over_edges(scores, graph)


def syntactic_features(
    vectors: Float[Array, "batch words width"],
    graph: Graph,
    tags: Int[Array, "batch words"],
    relation_table: Float[Array, "types relation_size"],
    tag_table: Float[Array, "tags tag_size"],
) -> Float[Array, "batch words features"]:
    """Eqs. 3 and 4: each vector, with its edges' types and its neighbours' tags, weighted."""
    weights = key_weights(vectors, graph)
    relations = sum_by_type(weights, graph.types, len(relation_table)) @ relation_table
    neighbours = weights @ (jax.nn.one_hot(tags, len(tag_table)) @ tag_table)
    return jnp.concatenate([vectors, relations, neighbours], axis=-1)
