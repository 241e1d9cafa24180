"""The names inside run folders and model folders, and the cache's place."""

import os
from pathlib import Path

import platformdirs

from absa_jax.errors import ModelError, suggest

MANIFEST = "model.json"
SHIPPED = Path(__file__).parent / "shipped"
DEFAULT_MODEL = SHIPPED / "general"
DEFAULT_POLARITY_MODEL = SHIPPED / "polarity"

RUN_IDENTITY = "run.json"
RUN_LOG = "log.jsonl"
RUN_DEV = "dev.jsonl"
RUN_LABELS = "model-labelled.jsonl"
RUN_CHECKPOINTS = "checkpoints"
RUN_MODEL = "model"


def expand_home(path: str | os.PathLike[str]) -> Path:
    """`Path.expanduser`, except that `~typo` stays as it is and does not raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Where downloaded benchmarks and parses are kept."""
    chosen = os.environ.get("ABSA_JAX_CACHE")
    return expand_home(chosen) if chosen else platformdirs.user_cache_path("absa-jax")


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def find_model_folder(path: str | os.PathLike[str]) -> Path:
    """A model folder, the one inside a run folder, or else the shipped model of that name."""
    path = expand_home(path)
    for folder in (path, path / RUN_MODEL):
        if (folder / MANIFEST).is_file():
            return folder
    if (path / RUN_IDENTITY).is_file():
        raise ModelError(
            f"The run in {path} has not finished, so it has no model yet. "
            "Repeat its training command to resume it."
        )
    if str(path).lower() in shipped_names():
        return SHIPPED / str(path).lower()
    cause = f"it has no {MANIFEST}" if path.is_dir() else "there is no such folder"
    raise ModelError(
        f"{path} is not a model: {cause}. Give a folder that training wrote, or the name of a "
        f"shipped model. {suggest(str(path), shipped_names())}"
    )
