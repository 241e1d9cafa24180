"""What a run shows of itself: a progress bar, a line for each epoch, and the JSONL log."""

import contextlib
import datetime
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import progress

from absa_jax.metrics import headline
from absa_jax.terminal import stderr

log = logging.getLogger(__name__)


class Monitor:
    def __init__(
        self, bar: progress.Progress, log_path: Path | None, step: int, steps: int
    ) -> None:
        self._bar = bar
        self._task = bar.add_task("Compiling", total=steps, completed=step)
        self._log_path = log_path

    def step_done(self, epoch: int, loss: float) -> None:
        self._bar.update(self._task, advance=1, description=f"Epoch {epoch}, loss {loss:6.2f}")

    def epoch_done(self, entries: Sequence[dict[str, Any]], epochs: int) -> None:
        # Written whole, so that epochs repeated after a resume stand in it once.
        lines = "".join(json.dumps(entry) + "\n" for entry in entries)
        if self._log_path:
            self._log_path.write_text(lines, encoding="utf-8")
        entry, seconds = entries[-1], self._bar.tasks[0].time_remaining
        remaining = f", {datetime.timedelta(seconds=seconds)} remaining" if seconds else ""
        log.info(
            f"Epoch {entry['epoch']}/{epochs}: loss {entry['loss']:.3f}, "
            f"dev {headline(entry['dev'])}{remaining}"
        )


@contextlib.contextmanager
def monitoring(log_path: Path | None, step: int, steps: int) -> Iterator[Monitor]:
    """With no `log_path`, as on all hosts but the first, it shows no bar either."""
    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=stderr,
        disable=not (log_path and stderr.is_terminal),
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=180,
    ) as bar:
        yield Monitor(bar, log_path, step, steps)
