"""The names inside run folders and model folders, and the cache's place."""

import os
from pathlib import Path

import platformdirs

from absa_jax.errors import ModelError

MANIFEST = "model.json"

RUN_IDENTITY = "run.json"
RUN_LOG = "log.jsonl"
RUN_DEV = "dev.jsonl"
RUN_CHECKPOINTS = "checkpoints"
RUN_MODEL = "model"


def expand_home(path: str | Path) -> Path:
    """`Path.expanduser`, except that `~typo` stays as it is and does not raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Where downloaded benchmarks and parses are kept."""
    chosen = os.environ.get("ABSA_JAX_CACHE")
    return expand_home(chosen) if chosen else platformdirs.user_cache_path("absa-jax")


def find_model_folder(path: Path) -> Path:
    """`path` if it is a model folder, or the model folder inside it if it is a run folder."""
    path = expand_home(path)
    for folder in (path, path / RUN_MODEL):
        if (folder / MANIFEST).is_file():
            return folder
    if (path / RUN_IDENTITY).is_file():
        raise ModelError(
            f"The run in {path} has not finished, so it has no model yet. "
            "Repeat its training command to resume it."
        )
    cause = f"it has no {MANIFEST}" if path.is_dir() else "there is no such folder"
    raise ModelError(
        f"{path} is not a model: {cause}. Give a folder that training wrote. "
        "To make one: absa train --domain demo"
    )
