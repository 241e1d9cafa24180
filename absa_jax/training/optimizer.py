"""What is trained, at which rates."""

import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike

from absa_jax.config import TrainConfig
from absa_jax.encoders import Architecture
from absa_jax.model import Model
from absa_jax.task import Params

_ADAPTER_RATE_SCALE = 10


def split_frozen(params: Params, config: TrainConfig) -> tuple[Params, Params]:
    """The parameters to train, and the encoder's frozen ones."""

    def is_frozen(name: str) -> bool:
        return config.freeze_embeddings if name == "subwords" else "adapters" in params

    frozen = {name: part for name, part in params["encoder"].items() if is_frozen(name)}
    trained = {name: part for name, part in params["encoder"].items() if not is_frozen(name)}
    return params | {"encoder": trained}, frozen


def join_frozen(trained: Params, frozen: Params) -> Params:
    return trained | {"encoder": trained["encoder"] | frozen}


def encoder_learning_rate(
    config: TrainConfig, architecture: Architecture, for_adapters: bool = False
) -> float:
    """The configured rate, or the usual one: 1.5e-4 for MiniLM, about 4e-5 for BERT-base."""
    if config.learning_rate != "auto":
        return config.learning_rate
    narrowness = min(384 / architecture.width, 1) ** (1 if for_adapters else 2)
    usual = 3e-4 if architecture.family == "t5" else 1.5e-4 * narrowness
    return config.auto_rate_scale * usual * (_ADAPTER_RATE_SCALE if for_adapters else 1)


def make_optimizer(model: Model, steps: int) -> optax.GradientTransformation:
    """Adam on clipped gradients. The rates rise in a line, and then stay or fall in one to 0."""
    config, architecture = model.config.train, model.encoder.architecture
    warmup = max(config.warmup * steps, 1)

    def share_of_peak(step: ArrayLike) -> Array:
        falling = (steps - step) / max(steps - warmup, 1) if config.schedule == "linear" else 1
        return jnp.minimum((step + 1) / warmup, falling).clip(max=1)

    def adam(peak: float) -> optax.GradientTransformation:
        return optax.adam(lambda step: peak * share_of_peak(step))

    parts = {
        "encoder": adam(encoder_learning_rate(config, architecture)),
        "adapters": adam(encoder_learning_rate(config, architecture, for_adapters=True)),
        "head": adam(config.head_learning_rate),
    }
    # The gradient of l2 * |params|^2. It is clipped with the loss's, or it would outweigh that.
    penalty = [optax.add_decayed_weights(2 * config.l2)] if config.l2 else []
    return optax.chain(
        *penalty,
        optax.clip_by_global_norm(config.clip_norm),
        optax.partition(parts, lambda params: {name: name for name in params}),
    )
