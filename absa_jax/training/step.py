"""One optimiser step, for any task."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax import devices
from absa_jax.allocator import release_freed_memory
from absa_jax.encoders import Rows
from absa_jax.encoders.adapters import overlay
from absa_jax.model import Model
from absa_jax.task import Params
from absa_jax.training.adversary import worst_shift
from absa_jax.training.batches import Batch
from absa_jax.training.optimizer import join_frozen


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


StepFunction = Callable[[State, Params, Sequence[Batch]], tuple[State, Float[Array, ""]]]


def initial_state(
    trained: Params, optimizer: optax.GradientTransformation, keep_average: bool
) -> State:
    """A state on all devices, with its own copy of the parameters, since each step donates them."""

    def start(params: Params) -> State:
        average = jax.tree.map(jnp.copy, params) if keep_average else None
        return State(jnp.zeros((), jnp.int32), params, optimizer.init(params), average)

    placement = devices.all_hosts()
    return jax.jit(start, out_shardings=placement.everywhere)(placement.replicate(trained))


def applied(trained: Params, frozen: Params) -> Params:
    """The parameters as the encoder and the head take them."""
    encoder = overlay(join_frozen(trained, frozen)["encoder"], trained.get("adapters", {}))
    return {"encoder": encoder, "head": trained["head"]}


def make_step(model: Model, optimizer: optax.GradientTransformation) -> StepFunction:
    """A jitted `(state, frozen, batches) -> (state, loss)` that sums the batches' gradients.

    The loss is NaN if the gradient is not finite, so one check guards the next checkpoint.
    """
    config = model.config

    def step(
        seed: Int[Array, ""], state: State, frozen: Params, batches: Sequence[Batch]
    ) -> tuple[State, Float[Array, ""]]:
        key = jax.random.fold_in(jax.random.key(seed), state.step)
        measure = functools.partial(_loss_and_gradients, model, state.params, frozen)
        loss, gradients = _accumulate(measure, state.params, batches, key)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        # The decay starts low, so that a short run forgets its first weights.
        decay = jnp.minimum(config.train.average_decay, (state.step + 1) / (state.step + 11))
        average = state.average and optax.incremental_update(params, state.average, 1 - decay)
        state = State(state.step + 1, params, optimizer_state, average)
        return state, jnp.where(jnp.isfinite(optax.tree.norm(gradients)), loss, jnp.nan)

    jitted = devices.jit(step, donate_argnums=1, out_shardings=devices.all_hosts().everywhere)
    # As an argument, the seed stays out of the program, so a compilation cache serves all seeds.
    return functools.partial(_compiling_apart(jitted), config.seed)


def _compiling_apart(jitted: Any) -> Callable[..., Any]:
    """Frees the compiler's memory before a program first runs. Each takes over a gigabyte."""
    programs: dict[tuple[tuple[int, ...], ...], Callable[..., Any]] = {}

    def run(*arguments: Any) -> Any:
        shapes = tuple(map(jnp.shape, jax.tree.leaves(arguments[-1])))
        if shapes not in programs:
            release_freed_memory()
            programs[shapes] = jitted.lower(*arguments).compile()
            release_freed_memory()
        return programs[shapes](*arguments)

    return run


def _accumulate(
    measure: Callable[[Batch, PRNGKeyArray], tuple[Array, Params]],
    params: Params,
    batches: Sequence[Batch],
    key: PRNGKeyArray,
) -> tuple[Array, Params]:
    """A scan, so that only one batch's activations are in memory at a time."""
    if len(batches) == 1:
        return measure(batches[0], key)

    def add(
        total: tuple[Array, Params], inputs: tuple[Batch, PRNGKeyArray]
    ) -> tuple[tuple[Array, Params], None]:
        return optax.tree.add(total, measure(*inputs)), None

    stacked = jax.tree.map(lambda *parts: jnp.stack(parts), *batches)
    nothing = jnp.zeros(()), optax.tree.zeros_like(params)
    return jax.lax.scan(add, nothing, (stacked, jax.random.split(key, len(batches))))[0]


def _loss_and_gradients(
    model: Model, trained: Params, frozen: Params, batch: Batch, key: PRNGKeyArray
) -> tuple[Array, Params]:
    if model.config.train.masking:
        batch = batch._replace(rows=_masked(model, batch.rows, jax.random.fold_in(key, 2)))

    def loss(trained: Params, shift: Array | None, key: PRNGKeyArray) -> Array:
        return _batch_loss(model, applied(trained, frozen), batch, key, shift)

    share = model.config.train.adversarial
    if not share:
        return jax.value_and_grad(loss)(trained, None, key)
    table = applied(trained, frozen)["encoder"]["subwords"]["embedding"]
    vectors = table[jnp.ravel(batch.rows.tokens)]

    def attack(carry: tuple[Array, Params], key: PRNGKeyArray) -> tuple[Any, Array]:
        shift, mean = carry
        value, (gradients, by_shift) = jax.value_and_grad(loss, (0, 1))(trained, shift, key)
        shift = worst_shift(vectors, by_shift, batch.rows.segments, share)
        return (shift, optax.tree.add_scale(mean, 0.5, gradients)), value

    # A clean pass and a shifted one. As a scan they share their code and their memory.
    start = jnp.zeros_like(vectors), optax.tree.zeros_like(trained)
    (_, mean), values = jax.lax.scan(attack, start, jnp.stack([key, jax.random.fold_in(key, 1)]))
    return values[0], mean


def _masked(model: Model, rows: Rows, key: PRNGKeyArray) -> Rows:
    """Hides some subwords, so that no one word carries an answer alone."""
    tokens, special = jnp.asarray(rows.tokens), model.segmenter.opening + model.segmenter.closing
    is_hidden = jax.random.bernoulli(key, model.config.train.masking, tokens.shape)
    is_hidden &= ~jnp.isin(tokens, jnp.array(special, int))
    return rows._replace(tokens=jnp.where(is_hidden, model.segmenter.mask, tokens))


def _batch_loss(
    model: Model, params: Params, batch: Batch, key: PRNGKeyArray, shift: Array | None
) -> Float[Array, ""]:
    encoder_key, *keys = jax.random.split(key, 1 + len(batch.groups))
    vectors = model.encoder.encode(params["encoder"], batch.rows, encoder_key, shift)
    head, total = model.task.precompute(params["head"]), jnp.zeros(())
    for group, group_key in zip(batch.groups, keys, strict=True):
        picks, sizes, inputs, targets = jax.tree.map(jnp.asarray, group)
        losses = model.task.loss(head, vectors[picks], sizes, inputs, targets, group_key)
        total += jnp.where(sizes > 0, losses, 0).sum()
    # A constant, so that an example weighs the same in a small batch as in a full one.
    return total / model.config.train.batch_size
