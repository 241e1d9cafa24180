"""The parser's head: the parameters between the encoder's vectors and the span scores."""

from typing import cast

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from absa_jax.config import ParserConfig
from absa_jax.opinion_tree.labels import LabelSet
from absa_jax.opinion_tree.spans import SpanMLP, fenceposts
from absa_jax.task import Params


class LabelLayer(nn.Module):
    """W2 and b2 of eq. 3."""

    config: ParserConfig
    labels: LabelSet

    @nn.compact
    def __call__(self) -> tuple[Float[Array, "hidden labels"], Float[Array, " labels"]]:
        hidden, count = self.config.hidden_size, len(self.labels.labels)
        kernel = self.param("kernel", nn.initializers.normal(0.01), (hidden, count))
        if self.config.share_label_parts:
            # A rare label learns from the others that have its category or its polarity.
            parts = self.labels.shared_parts()
            kernel += self.param("parts", nn.initializers.zeros, (hidden, len(parts))) @ parts
        # Nearly every span is empty, so log-odds start far below 0.
        start = -7.0 if self.config.loss == "cross_entropy" else 0.0
        return kernel, self.param("bias", nn.initializers.constant(start), (count,))


class SpanHead(nn.Module):
    config: ParserConfig
    labels: LabelSet

    @nn.compact
    def __call__(
        self, neighbours: Float[Array, "batch posts 2 width"]
    ) -> tuple[SpanMLP, Float[Array, "batch posts post_width"]]:
        """The MLP, and the fenceposts from the vectors on their left and right."""
        width, hidden = neighbours.shape[-1], self.config.hidden_size
        left, right = jnp.unstack(neighbours, axis=2)
        # T5 has no start token to stand left of the first fencepost.
        left = left.at[:, 0].set(self.param("start", nn.initializers.zeros, (width,)))
        concatenate = self.config.span_vector == "concatenation"
        posts = jnp.concatenate([left, right], axis=-1) if concatenate else fenceposts(left, right)

        def kernel(name: str) -> Array:
            return self.param(name, nn.initializers.lecun_normal(), (posts.shape[-1], hidden))

        mlp = SpanMLP(
            kernel("kernel"),
            self.param("bias", nn.initializers.zeros, (hidden,)),
            self.param("norm_scale", nn.initializers.ones, (hidden,)),
            self.param("norm_bias", nn.initializers.zeros, (hidden,)),
            *LabelLayer(self.config, self.labels, name="labels")(),
            start_kernel=kernel("start_kernel") if concatenate else None,
        )
        return mlp, posts

    @nn.nowrap
    def prepare(
        self, params: Params, neighbours: Float[Array, "batch posts 2 width"]
    ) -> tuple[SpanMLP, Float[Array, "batch posts post_width"]]:
        """The head as a pure function."""
        mlp, posts = self.apply({"params": params}, neighbours)
        return mlp, cast(Array, posts)
