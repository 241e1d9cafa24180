"""The functions at the top of the package. Each imports JAX only when it is called."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from absa_jax.allocator import release_freed_memory
from absa_jax.errors import ConfigError
from absa_jax.folders import DEFAULT_MODEL, expand_home
from absa_jax.schema import TaskName

if TYPE_CHECKING:
    from absa_jax.analyzer import Analyzer
    from absa_jax.config import PrecisionChoice
    from absa_jax.data import Columns, Labels
    from absa_jax.evaluation import Evaluation

Place = str | os.PathLike[str]


def load(
    model: Place = DEFAULT_MODEL,
    precision: "PrecisionChoice" = "auto",
    min_confidence: float | None = None,
) -> "Analyzer":
    """Opens a model folder, a run folder that holds one, or a shipped model by name.

    The default finds opinions. For aspects that you name, open `"polarity"`.
    `precision` is `float32`, `bfloat16`, `int8`, or `auto` for the fastest that keeps its answers.
    A parser leaves out opinions below `min_confidence`, by default the one that is best for F1.
    """
    from absa_jax.analyzer import Analyzer
    from absa_jax.bundle import load_model

    analyzer = Analyzer(load_model(model), precision, min_confidence)
    release_freed_memory()  # The weights as stored, which are 400 MB for a base encoder.
    return analyzer


def train(
    labels: "Labels",
    dev: "Labels | None" = None,
    *,
    out: Place | None = None,
    init: Place | None = None,
    task: TaskName | None = None,
    encoder: str | None = None,
    config: Place | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int | None = None,
    columns: "Columns | None" = None,
) -> "Analyzer":
    """`absa train`, on a file or on records. The same call again resumes, or just loads.

    The run is kept in `out`, by default a folder in `runs/` that is named after what decides it.
    """
    from absa_jax import data, run_folder, training
    from absa_jax.bundle import load_model
    from absa_jax.recipe import choose_recipe

    records = data.as_records(labels, "train", columns)
    own_dev = None if dev is None else data.as_records(dev, "dev", columns)
    if not isinstance(init, str | os.PathLike | None):
        raise ConfigError(
            "init is a model's folder or name, not a loaded model. Give one of those."
        )
    start = None if init is None else load_model(init)
    file = None if config is None else expand_home(config)
    recipe = choose_recipe(file, settings, task, encoder, seed, start.config if start else None)
    out = out or Path("runs", run_folder.default_name(recipe, records, own_dev or [], str(init)))
    return load(training.train(recipe, records, own_dev, expand_home(out), init=start))


def evaluate(
    model: "Analyzer | Place",
    labels: "Labels",
    task: TaskName | None = None,
    columns: "Columns | None" = None,
) -> "Evaluation":
    """`absa evaluate`, on a file or on records."""
    from absa_jax import data
    from absa_jax.evaluation import Evaluation

    records = data.as_records(labels, "gold", columns)
    analyzer = load(model) if isinstance(model, str | os.PathLike) else model
    task, gold = analyzer.scorable(records, task)
    return Evaluation(task, gold, list(analyzer.predict(gold)))
