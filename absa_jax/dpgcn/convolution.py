"""The graph attention and the convolution of a DPGCN layer, eqs. 5 to 9."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from absa_jax.dpgcn.graph import Graph, pick_by_type, softmax_over_edges


def attention_kernel(
    alpha: Float[Array, "types 2 width"], pos_matrices: Float[Array, "groups width width"] | None
) -> Float[Array, "groups types 2 width"]:
    """The product W^p alpha of eq. 5, for each POS group, type and end of an edge.

    All layers share it, and with it no word is ever multiplied by a POS matrix. Without
    `pos_matrices` there is one group.
    """
    if pos_matrices is None:
        return alpha[None]
    return jnp.einsum("tke,gde->gtkd", alpha, pos_matrices)


def graph_attention(
    vectors: Float[Array, "batch words width"],
    graph: Graph,
    groups: Int[Array, "batch words"],
    kernel: Float[Array, "groups types 2 width"],
) -> Float[Array, "batch words words"]:
    """Eqs. 5 and 6: g_ij = softmax over neighbours j of relu(alpha_ij . [h_i W_i, h_j W_j]).

    The dot product is a sum of one term for each end of the edge.
    """
    terms = jnp.einsum("bnd,gtkd->bngtk", vectors, kernel)
    own_group = jax.nn.one_hot(groups, len(kernel))[..., None, None]
    source, target = jnp.unstack((terms * own_group).sum(axis=2), axis=-1)
    scores = pick_by_type(source, graph.types)
    scores += pick_by_type(target, graph.types.swapaxes(1, 2)).swapaxes(1, 2)
    return softmax_over_edges(jax.nn.relu(scores), graph)


def uniform_attention(graph: Graph) -> Float[Array, "batch words words"]:
    """A plain GCN's weights: the same for each neighbour."""
    return graph.adjacent / graph.adjacent.sum(axis=-1, keepdims=True)


def graph_convolution(
    vectors: Float[Array, "batch words width"],
    weights: Float[Array, "batch words words"],
    kernel: Float[Array, "width outputs"],
    bias: Float[Array, " outputs"],
) -> Float[Array, "batch words outputs"]:
    """Eqs. 8 and 9: relu(G (H W + b))."""
    return jax.nn.relu(weights @ (vectors @ kernel + bias[None, None]))
