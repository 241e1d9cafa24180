"""The training loop: steps, selection on dev, and checkpoints."""

import logging
import math
import statistics
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

from absa_jax import hosts, metrics
from absa_jax.allocator import release_freed_memory
from absa_jax.errors import TrainingError
from absa_jax.folders import RUN_CHECKPOINTS, RUN_LOG
from absa_jax.task import Params
from absa_jax.training.checkpoints import Checkpoints, Progress
from absa_jax.training.dev import DevScorer
from absa_jax.training.monitor import monitoring
from absa_jax.training.step import applied
from absa_jax.training.stepper import Stepper

log = logging.getLogger(__name__)

_STEPS_BETWEEN_CLOCKS = 16
"""Hosts must agree on when to save, and asking each other takes time."""
_copy = jax.jit(lambda params: jax.tree.map(jax.numpy.copy, params))


def fit(stepper: Stepper, score: DevScorer, folder: Path) -> Params:
    """Trains from the checkpoint in `folder`, if any. Returns what the best epoch had trained."""
    progress = Progress()
    score.use(stepper.model)
    with Checkpoints(folder / RUN_CHECKPOINTS) as checkpoints:
        if checkpoints.latest_step is not None:
            stepper.state, progress = checkpoints.restore(stepper.state)
            log.info(f"Resuming from step {checkpoints.latest_step} of {stepper.total_steps}.")
        _run(stepper, progress, score, checkpoints, folder / RUN_LOG)
    best = progress.best_epoch
    log.info(f"Keeping epoch {best['epoch']}, with dev {metrics.headline(best['dev'])}.")
    return jax.tree.map(np.asarray, progress.best)


def _run(
    stepper: Stepper, progress: Progress, score: DevScorer, checkpoints: Checkpoints, log_path: Path
) -> None:
    first, saved_at = int(stepper.state.step), time.monotonic()
    interval = stepper.model.config.train.checkpoint_seconds
    with monitoring(log_path if hosts.is_first() else None, first, stepper.total_steps) as monitor:
        for step, loss in enumerate(stepper.losses(), start=first + 1):
            if not math.isfinite(loss):
                raise _diverged(step, checkpoints.latest_step)
            progress.losses.append(loss)
            monitor.step_done(len(progress.epochs) + 1, statistics.fmean(progress.losses))
            if step % stepper.steps_per_epoch == 0:
                _end_epoch(stepper, progress, score, step)
                monitor.epoch_done(progress.epochs, stepper.epochs)
            may_ask = hosts.is_alone() or step % _STEPS_BETWEEN_CLOCKS == 0
            is_due = may_ask and any(hosts.gather(time.monotonic() - saved_at >= interval))
            # The first epoch is always saved, so that a full disk shows early.
            if is_due or step in (stepper.steps_per_epoch, stepper.total_steps):
                release_freed_memory()
                checkpoints.save(stepper.state, progress)
                saved_at = time.monotonic()


def _end_epoch(stepper: Stepper, progress: Progress, score: DevScorer, step: int) -> None:
    release_freed_memory()
    entry: dict[str, Any] = {
        "epoch": len(progress.epochs) + 1,
        "step": step,
        "loss": statistics.fmean(progress.losses),
        "dev": score(applied(stepper.state.result, stepper.frozen)),
    }
    progress.epochs.append(entry)
    progress.losses.clear()
    if progress.best_epoch is entry:
        progress.best = {}  # Frees the old copy before the new one is made.
        progress.best = _copy(stepper.state.result)
    release_freed_memory()


def _diverged(step: int, saved_step: int | None) -> TrainingError:
    kept = f"The checkpoint of step {saved_step} is kept" if saved_step else "Nothing was saved yet"
    return TrainingError(
        f"The loss or its gradient is not finite at step {step}, so the run stopped. {kept}. "
        "Lower train.learning_rate and train.head_learning_rate, and train with another --out."
    )
