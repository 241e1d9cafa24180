"""A model's parameters on the devices, with the batches and the step that change them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from absa_jax import devices, hosts
from absa_jax.config import Precision, TrainConfig
from absa_jax.encoders.adapters import replace_projections
from absa_jax.model import Model
from absa_jax.precision import CONVERT
from absa_jax.task import Example
from absa_jax.training import step
from absa_jax.training.batches import Batches
from absa_jax.training.optimizer import encoder_learning_rate, make_optimizer, split_frozen

_TOKENS_PER_PASS = 768
"""For a processor: with more, a base encoder's activations outgrow a small machine."""
_TOKENS_PER_ACCELERATOR = 8192


class Stepper:
    """Takes a run's steps. It knows nothing of dev, files or logs."""

    def __init__(self, model: Model, examples: Sequence[Example]) -> None:
        config, precision = model.config.train, _training_precision(model.config.train)
        self._placement = placement = devices.all_hosts()
        tokens = _TOKENS_PER_PASS if devices.is_cpu() else _TOKENS_PER_ACCELERATOR * placement.count
        self._batches = Batches(
            examples,
            config.batch_size,
            model.config.seed,
            count_passes=lambda total: count_passes(config, total, tokens),
            round_up=placement.round_up,
            one_group=not devices.is_cpu(),
        )
        self.steps_per_epoch = self._batches.steps_per_epoch
        self.epochs = count_epochs(config, self.steps_per_epoch)
        self.total_steps = self.epochs * self.steps_per_epoch

        trained, frozen = split_frozen(model.params, config)
        self.model = replace(model, encoder=model.encoder.clone(precision=precision), params={})
        self.frozen = placement.replicate(replace_projections(CONVERT[precision], frozen))
        optimizer = make_optimizer(model, self.total_steps)
        self.state = step.initial_state(trained, optimizer, keep_average=config.average_decay > 0)
        self._step = step.make_step(self.model, optimizer)

    def __str__(self) -> str:
        config, encoder = self.model.config.train, self.model.encoder
        rank, count = config.adapter_rank, self._placement.count
        trained = f"adapters of rank {rank}" if rank else "the encoder's own weights"
        rate = encoder_learning_rate(config, encoder.architecture, for_adapters=rank > 0)
        return (
            f"{self.total_steps:,} steps train {trained} at a rate of {rate:.2g}, "
            f"in {encoder.precision} on {count} device{'s' * (count > 1)}"
        )

    def losses(self) -> Iterator[float]:
        """Takes the remaining steps. Each next batch is built while the device works."""
        steps = self._batches.between(int(self.state.step), self.total_steps)
        placed = map(self._placement.shard, steps)
        batches = next(placed, None)
        while batches is not None:
            self.state, loss = self._step(self.state, self.frozen, batches)
            batches = next(placed, None)
            yield float(loss)


def count_epochs(config: TrainConfig, steps_per_epoch: int) -> int:
    """A large set needs fewer epochs than a small one."""
    if config.epochs != "auto":
        return config.epochs
    return min(math.ceil(config.auto_steps / steps_per_epoch), config.auto_epochs)


def count_passes(config: TrainConfig, tokens: int, tokens_per_pass: int) -> int:
    """Into how many parts to cut a step of `tokens`."""
    if config.accumulation != "auto":
        return config.accumulation
    return math.ceil(tokens / tokens_per_pass)


def _training_precision(config: TrainConfig) -> Precision:
    if config.precision != "auto":
        return config.precision
    # All hosts must compile the same program.
    has_bfloat16 = all(hosts.gather("bfloat16" in devices.fastest_precisions()))
    return "bfloat16" if has_bfloat16 else "float32"
