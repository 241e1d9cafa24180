"""One optimiser step, for any task."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from absa_jax.config import TrainConfig
from absa_jax.devices import has_bfloat16
from absa_jax.encoders import Architecture
from absa_jax.encoders.precision import Precision
from absa_jax.model import Model
from absa_jax.task import Params
from absa_jax.training.adversary import worst_shift
from absa_jax.training.batches import Batch


class State(NamedTuple):
    step: Int[Array, ""]
    params: Params
    """The trained parameters only."""
    optimizer: optax.OptState
    average: Params | None
    """Their moving average, if one is kept."""

    @property
    def result(self) -> Params:
        """The parameters to predict with."""
        return self.average or self.params


StepFunction = Callable[[State, Params, Batch], tuple[State, Float[Array, ""]]]


def split_frozen(params: Params, config: TrainConfig) -> tuple[Params, Params]:
    """The parameters to train, and the encoder's frozen ones."""
    trained = dict(params["encoder"])
    frozen = {"subwords": trained.pop("subwords")} if config.freeze_embeddings else {}
    return params | {"encoder": trained}, frozen


def join_frozen(trained: Params, frozen: Params) -> Params:
    return trained | {"encoder": trained["encoder"] | frozen}


def encoder_learning_rate(config: TrainConfig, architecture: Architecture) -> float:
    """The configured rate, or the usual one: 1.5e-4 for MiniLM, about 4e-5 for BERT-base."""
    if config.learning_rate != "auto":
        return config.learning_rate
    usual = 3e-4 if architecture.family == "t5" else 1.5e-4 * min(384 / architecture.width, 1) ** 2
    return config.auto_rate_scale * usual


def training_precision(config: TrainConfig) -> Precision:
    if config.precision != "auto":
        return config.precision
    return "bfloat16" if jax.default_backend() == "cpu" and has_bfloat16() else "float32"


def make_optimizer(model: Model, steps: int) -> optax.GradientTransformation:
    """Adam on clipped gradients. The rates rise in a line, and then stay or fall in one to 0."""
    config = model.config.train
    warmup = max(config.warmup * steps, 1)

    def share_of_peak(step: ArrayLike) -> Array:
        falling = (steps - step) / max(steps - warmup, 1) if config.schedule == "linear" else 1
        return jnp.minimum((step + 1) / warmup, falling).clip(max=1)

    def adam(peak: float) -> optax.GradientTransformation:
        return optax.adam(lambda step: peak * share_of_peak(step))

    parts = {
        "encoder": adam(encoder_learning_rate(config, model.encoder.architecture)),
        "head": adam(config.head_learning_rate),
    }
    # The gradient of l2 * |params|^2. It is clipped with the loss's, or it would outweigh that.
    penalty = [optax.add_decayed_weights(2 * config.l2)] if config.l2 else []
    return optax.chain(
        *penalty,
        optax.clip_by_global_norm(config.clip_norm),
        optax.partition(parts, {name: name for name in parts}),
    )


def initial_state(
    trained: Params, optimizer: optax.GradientTransformation, config: TrainConfig
) -> State:
    """A state with its own copy of the parameters, since each step donates them."""
    params = jax.tree.map(jnp.array, trained)
    average = jax.tree.map(jnp.copy, params) if config.average_decay else None
    return State(jnp.zeros((), jnp.int32), params, jax.jit(optimizer.init)(params), average)


def make_step(model: Model, optimizer: optax.GradientTransformation) -> StepFunction:
    """A jitted `(state, frozen, batch) -> (state, loss)`.

    The loss is NaN if the gradient is not finite, so one check guards the next checkpoint.
    """
    task, config = model.task, model.config
    encoder = model.encoder.clone(precision=training_precision(config.train))

    def batch_loss(
        trained: Params, shift: Array | None, frozen: Params, batch: Batch, key: PRNGKeyArray
    ) -> Array:
        params = join_frozen(trained, frozen)
        encoder_key, *keys = jax.random.split(key, 1 + len(batch.groups))
        vectors = encoder.encode(params["encoder"], batch.rows, encoder_key, shift)
        total = jnp.zeros(())
        for group, group_key in zip(batch.groups, keys, strict=True):
            picks, sizes, inputs, targets = jax.tree.map(jnp.asarray, group)
            losses = task.loss(params["head"], vectors[picks], sizes, inputs, targets, group_key)
            total += jnp.where(sizes > 0, losses, 0).sum()
        # A constant, so that an example weighs the same in a small batch as in a full one.
        return total / config.train.batch_size

    def loss_and_gradients(
        trained: Params, frozen: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Array, Params]:
        if not config.train.adversarial:
            return jax.value_and_grad(batch_loss)(trained, None, frozen, batch, key)
        table = join_frozen(trained, frozen)["encoder"]["subwords"]["embedding"]
        vectors = table[jnp.ravel(batch.rows.tokens)]
        loss, (clean, by_shift) = jax.value_and_grad(batch_loss, (0, 1))(
            trained, jnp.zeros_like(vectors), frozen, batch, key
        )
        shift = worst_shift(vectors, by_shift, batch.rows.segments, config.train.adversarial)
        attacked = jax.grad(batch_loss)(trained, shift, frozen, batch, jax.random.fold_in(key, 1))
        return loss, jax.tree.map(lambda one, other: (one + other) / 2, clean, attacked)

    def step(
        seed: PRNGKeyArray, state: State, frozen: Params, batch: Batch
    ) -> tuple[State, Float[Array, ""]]:
        key = jax.random.fold_in(seed, state.step)
        loss, gradients = loss_and_gradients(state.params, frozen, batch, key)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        # The decay starts low, so that a short run forgets its first weights.
        decay = jnp.minimum(config.train.average_decay, (state.step + 1) / (state.step + 11))
        average = state.average and optax.incremental_update(params, state.average, 1 - decay)
        state = State(state.step + 1, params, optimizer_state, average)
        return state, jnp.where(jnp.isfinite(optax.tree.norm(gradients)), loss, jnp.nan)

    # As an argument, the seed stays out of the program, so a compilation cache serves all seeds.
    return functools.partial(jax.jit(step, donate_argnums=1), jax.random.key(config.seed))
