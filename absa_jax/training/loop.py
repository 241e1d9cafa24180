"""The training loop: steps, selection on dev, and checkpoints."""

import logging
import math
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from absa_jax import metrics
from absa_jax.config import TrainConfig
from absa_jax.devices import release_freed_memory
from absa_jax.errors import TrainingError
from absa_jax.folders import RUN_CHECKPOINTS, RUN_LOG
from absa_jax.model import Model
from absa_jax.predictor import Predictor
from absa_jax.schema import Record
from absa_jax.task import Example
from absa_jax.training import step as steps
from absa_jax.training.batches import Batches
from absa_jax.training.checkpoints import Checkpoints, Progress
from absa_jax.training.monitor import monitoring

log = logging.getLogger(__name__)

_MOST_AUTO_EPOCHS = 10


class Trainer:
    """Trains one model. It owns the model's parameters from then on."""

    def __init__(self, model: Model, examples: Sequence[Example], dev: Sequence[Record]) -> None:
        config = model.config.train
        self._dev = dev
        self._batches = Batches(examples, config.batch_size, model.config.seed)
        self._epochs = count_epochs(config, self._batches.steps_per_epoch)
        self._total_steps = self._epochs * self._batches.steps_per_epoch
        optimizer = steps.make_optimizer(model, self._total_steps)
        trained, frozen = steps.split_frozen(model.params, config)
        state = steps.initial_state(trained, optimizer, config)
        self._frozen = jax.device_put(frozen)
        self._progress = Progress(state, best=jax.tree.map(jnp.copy, state.params))
        model.params.clear()  # A base encoder's starting weights take 400 MB.
        self._model = model
        self._step = steps.make_step(model, optimizer)
        self._predictor = Predictor(model)

    def fit(self, folder: Path) -> Model:
        """Trains from the checkpoint in `folder`, if any, and returns the best epoch's model."""
        with Checkpoints(folder / RUN_CHECKPOINTS) as checkpoints:
            if checkpoints.latest_step is not None:
                self._progress = checkpoints.restore(like=self._progress)
                log.info(f"Resuming from step {checkpoints.latest_step} of {self._total_steps}.")
            self._run(checkpoints, folder / RUN_LOG)
        best = self._progress.best_epoch
        log.info(f"Keeping epoch {best['epoch']}, with dev {metrics.headline(best['dev'])}.")
        return replace(self._model, params=steps.join_frozen(self._progress.best, self._frozen))

    def _run(self, checkpoints: Checkpoints, log_path: Path) -> None:
        progress, per_epoch = self._progress, self._batches.steps_per_epoch
        first, saved_at = int(progress.state.step), time.monotonic()
        with monitoring(log_path, first, self._total_steps) as monitor:
            for step, loss in enumerate(self._losses(first), start=first + 1):
                if not math.isfinite(loss):
                    raise _diverged(step, checkpoints.latest_step)
                progress.losses.append(loss)
                monitor.step_done(len(progress.epochs) + 1, statistics.fmean(progress.losses))
                if step % per_epoch == 0:
                    self._end_epoch(step)
                    monitor.epoch_done(progress.epochs, self._epochs)
                # The first epoch is always saved, so that a full disk shows early.
                is_due = time.monotonic() - saved_at >= self._model.config.train.checkpoint_seconds
                if is_due or step in (per_epoch, self._total_steps):
                    release_freed_memory()
                    checkpoints.save(progress)
                    saved_at = time.monotonic()

    def _losses(self, first_step: int) -> Iterator[float]:
        """Takes the steps. Each next batch is built while the device works."""
        batches = self._batches.between(first_step, self._total_steps)
        batch = next(batches, None)
        while batch is not None:
            self._progress.state, loss = self._step(self._progress.state, self._frozen, batch)
            batch = next(batches, None)
            yield float(loss)

    def _end_epoch(self, step: int) -> None:
        progress = self._progress
        params = steps.join_frozen(progress.state.result, self._frozen)
        predicted = list(self._predictor(params, self._dev))
        score = metrics.overall(self._dev, predicted, self._model.config.task)
        entry: dict[str, Any] = {
            "epoch": len(progress.epochs) + 1,
            "step": step,
            "loss": statistics.fmean(progress.losses),
            "dev": score.to_dict(),
        }
        progress.epochs.append(entry)
        progress.losses.clear()
        if progress.best_epoch is entry:
            progress.best = jax.tree.map(jnp.copy, progress.state.result)


def count_epochs(config: TrainConfig, steps_per_epoch: int) -> int:
    """A large set needs fewer epochs than a small one."""
    if config.epochs != "auto":
        return config.epochs
    return min(math.ceil(config.auto_steps / steps_per_epoch), _MOST_AUTO_EPOCHS)


def _diverged(step: int, saved_step: int | None) -> TrainingError:
    kept = f"The checkpoint of step {saved_step} is kept" if saved_step else "Nothing was saved yet"
    return TrainingError(
        f"The loss or its gradient is not finite at step {step}, so the run stopped. {kept}. "
        "Lower train.learning_rate and train.head_learning_rate, and train with another --out."
    )
