"""The runs of a sweep. Each is an ordinary run folder, which also keeps its scores."""

import json
import logging
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from absa_jax import api, data, run_folder
from absa_jax.config import Config
from absa_jax.errors import BusyError, ConfigError
from absa_jax.folders import RUN_CHECKPOINTS, RUN_MODEL
from absa_jax.schema import Record

log = logging.getLogger(__name__)

Scores = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One recipe on one benchmark."""

    name: str
    config: Config
    domain: str

    @property
    def folder(self) -> Path:
        return Path(re.sub(r"[^\w+]+", "-", self.name.lower()), f"{self.config.task}-{self.domain}")

    def load(self, split: str, data_dir: Path | None) -> list[Record]:
        share = self.config.train.dev_share
        return data.load_benchmark(self.config.task, self.domain, split, data_dir, share)


def run_sweep(
    cells: Sequence[Cell], seeds: int, split: str, out: Path, data_dir: Path | None = None
) -> list[list[Scores]]:
    """Each cell's scores, by seed. Several processes may share the work of one sweep."""
    for folder, count in Counter(cell.folder for cell in cells).items():
        if count > 1:
            raise ConfigError(f"Two runs would share {out / folder}. Rename or drop one of them.")
    for cell in cells:
        cell.load(split, data_dir)  # A wrong name must not wait for the runs before it.

    # Seed by seed, so that a sweep that is cut short has tried every recipe.
    runs = [(cell, seed) for seed in range(seeds) for cell in cells]
    scores: dict[tuple[Cell, int], Scores] = {}
    for wait in (False, True):
        for number, (cell, seed) in enumerate(runs, 1):
            if (cell, seed) in scores:
                continue
            log.info(f"Run {number} of {len(runs)}: {cell.name} on {cell.domain}, seed {seed}.")
            seeded = replace(cell, config=replace(cell.config, seed=seed))
            folder = out / cell.folder / f"seed-{seed}"
            try:
                with run_folder.lock(folder.with_suffix(".lock"), wait):
                    scores[cell, seed] = _finish(seeded, split, folder, data_dir)
            except BusyError:
                if wait:
                    raise
                log.info("Another process has it.")
    return [[scores[cell, seed] for seed in range(seeds)] for cell in cells]


def _finish(cell: Cell, split: str, folder: Path, data_dir: Path | None) -> Scores:
    """Does whatever is left of training and scoring one run."""
    run_folder.check(folder, run_folder.deciding_settings(cell.config))
    stored = folder / f"scores-{split}.json"
    if not stored.is_file():
        if not (folder / RUN_MODEL).is_dir():
            _train(cell, folder, data_dir)
        draft = stored.with_suffix(".partial")
        draft.write_text(json.dumps(_score(cell, split, folder, data_dir)), encoding="utf-8")
        draft.replace(stored)
    return json.loads(stored.read_bytes())


def _train(cell: Cell, folder: Path, data_dir: Path | None) -> None:
    from absa_jax import training  # A finished sweep prints its table without JAX.

    records, dev = cell.load("train", data_dir), cell.load("dev", data_dir)
    training.train(cell.config, records, dev, folder, domain=cell.domain)
    shutil.rmtree(folder / RUN_CHECKPOINTS)  # Five times the model's size, and no longer needed.


def _score(cell: Cell, split: str, folder: Path, data_dir: Path | None) -> Scores:
    import jax

    result = api.evaluate(api.load(folder, "float32"), cell.load(split, data_dir))
    jax.clear_caches()  # No later run uses this one's programs.
    return result.to_dict()
