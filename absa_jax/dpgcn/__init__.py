"""DPGCN (Yang et al., Mathematics 10(18), 2022), as pure functions and one Flax module."""

from absa_jax.dpgcn.convolution import (
    attention_kernel,
    graph_attention,
    graph_convolution,
    uniform_attention,
)
from absa_jax.dpgcn.graph import SELF, UNKNOWN, Graph, dependency_graph
from absa_jax.dpgcn.head import DPGCN, Inputs, Outputs
from absa_jax.dpgcn.semfe import aspect_mean, mix, position_weights, semantic_features
from absa_jax.dpgcn.synfe import key_weights, syntactic_features

__all__ = [
    "DPGCN",
    "SELF",
    "UNKNOWN",
    "Graph",
    "Inputs",
    "Outputs",
    "aspect_mean",
    "attention_kernel",
    "dependency_graph",
    "graph_attention",
    "graph_convolution",
    "key_weights",
    "mix",
    "position_weights",
    "semantic_features",
    "syntactic_features",
    "uniform_attention",
]
