"""The parameters between the encoder's vectors and the polarities."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from absa_jax.config import DPGCNConfig
from absa_jax.dpgcn.convolution import (
    attention_kernel,
    graph_attention,
    graph_convolution,
    uniform_attention,
)
from absa_jax.dpgcn.graph import Graph, dependency_graph
from absa_jax.dpgcn.semfe import aspect_mean, mix, position_weights, semantic_features
from absa_jax.dpgcn.synfe import syntactic_features
from absa_jax.encoders.dropout import Dropout
from absa_jax.schema import POLARITIES
from absa_jax.text.tags import POS_GROUPS

_xavier = nn.initializers.xavier_uniform


class Inputs(NamedTuple):
    """What DPGCN knows of each word. Padding is -1."""

    aspect: Int[ArrayLike, "*batch words"]
    """1 on the aspect's words."""
    heads: Int[ArrayLike, "*batch words"]
    relations: Int[ArrayLike, "*batch words"]
    tags: Int[ArrayLike, "*batch words"]
    groups: Int[ArrayLike, "*batch words"]


class Outputs(NamedTuple):
    logits: Float[Array, "*batch polarities"]
    edges: tuple[Float[Array, "*batch words words"], ...] = ()
    """Each layer's graph attention."""
    words: Float[Array, "*batch words"] | None = None
    """SemFE's attention."""


def edge_scorer(
    alpha: Float[Array, "types double_width"],
    pos_matrices: Float[Array, "groups width width"] | None,
) -> Float[Array, "groups types 2 width"]:
    """`attention_kernel`, from the parameters as the head stores them."""
    return attention_kernel(alpha.reshape(len(alpha), 2, -1), pos_matrices)


class SyntaxTables(nn.Module):
    """The parameters that have a row for each dependency type or tag."""

    config: DPGCNConfig
    types: int
    tags: int

    @nn.compact
    def __call__(self, width: int) -> dict[str, Array]:
        config, shapes = self.config, {}
        if config.synfe:
            shapes["relations"] = (self.types, config.relation_size)
            shapes["tags"] = (self.tags, config.tag_size)
        if config.dependency_types or config.pos_groups:
            shapes["alpha"] = (self.types if config.dependency_types else 1, 2 * width)
        return {name: self.param(name, _xavier(), shape) for name, shape in shapes.items()}


class DPGCN(nn.Module):
    """Eqs. 2 to 17, up to the softmax."""

    config: DPGCNConfig
    types: int
    tags: int
    polarities: int = len(POLARITIES)

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "batch words width"],
        sizes: Int[Array, " batch"],
        inputs: Inputs,
    ) -> Outputs:
        config, width = self.config, vectors.shape[-1]
        aspect, heads, relations, tags, groups = map(jnp.asarray, inputs)
        graph = dependency_graph(heads, relations)
        tables = SyntaxTables(config, self.types, self.tags, name="labels")(width)

        x = Dropout(config.dropout)(vectors)
        if config.synfe:
            x = syntactic_features(x, graph, tags, tables["relations"], tables["tags"])
        x = nn.Dense(width, kernel_init=_xavier(), name="input")(x)  # Eq. 7.
        x, edges = self._convolve(x, graph, groups, tables.get("alpha"))
        summary, words = self._summarize(x, aspect > 0, sizes)
        return Outputs(_classify(summary, self.polarities, config.dropout), edges, words)

    def _convolve(
        self,
        x: Float[Array, "batch words width"],
        graph: Graph,
        groups: Int[Array, "batch words"],
        alpha: Float[Array, "types double_width"] | None,
    ) -> tuple[Float[Array, "batch words width"], tuple[Float[Array, "batch words words"], ...]]:
        config, width = self.config, x.shape[-1]
        matrices = None
        if config.pos_groups:
            shape = (len(POS_GROUPS), width, width)
            matrices = self.param("pos_matrices", _xavier(batch_axis=0), shape)
        else:
            groups = jnp.zeros_like(groups)
        if not config.dependency_types:
            graph = graph._replace(types=jnp.zeros_like(graph.types))
        # A training step makes it once, for all its sizes.
        scorer: Array | None = self.get_variable("params", "scorer")
        if scorer is None and alpha is not None:
            scorer = edge_scorer(alpha, matrices)

        edges = []
        for layer in range(config.layers):
            if scorer is None:
                edges.append(uniform_attention(graph))
            else:
                edges.append(graph_attention(x, graph, groups, scorer))
            kernel = self.param(f"kernel_{layer}", _xavier(), (width, width))
            bias = self.param(f"bias_{layer}", nn.initializers.zeros, (width,))
            x = graph_convolution(x, edges[-1], kernel, bias)
        return x, tuple(edges)

    def _summarize(
        self,
        x: Float[Array, "batch words width"],
        aspect: Bool[Array, "batch words"],
        sizes: Int[Array, " batch"],
    ) -> tuple[Float[Array, "batch width"], Float[Array, "batch words"] | None]:
        if not self.config.semfe:
            return aspect_mean(x, aspect), None
        if self.config.position_encoding:
            positions = position_weights(aspect, sizes, self.config.window)
        else:
            positions = (jnp.arange(x.shape[1])[None] < sizes[:, None]).astype(x.dtype)
        sentence, attention = semantic_features(x, aspect, positions)
        logit = self.param("mix", nn.initializers.zeros, ())
        return mix(aspect_mean(x, aspect), sentence, logit), attention


class FirstToken(nn.Module):
    """The baseline: a linear layer on the vector of [CLS]."""

    config: DPGCNConfig
    polarities: int = len(POLARITIES)

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "batch places width"], sizes: Int[Array, " batch"], inputs: None
    ) -> Outputs:
        return Outputs(_classify(vectors[:, 0], self.polarities, self.config.dropout))


def _classify(
    x: Float[Array, "batch width"], count: int, dropout: float
) -> Float[Array, "batch count"]:
    """Eq. 17's linear layer."""
    return nn.Dense(count, kernel_init=_xavier(), name="output")(Dropout(dropout)(x))
