"""A run's folder. It belongs to one run, and to one process at a time."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np

from absa_jax.errors import TrainingError
from absa_jax.folders import RUN_IDENTITY
from absa_jax.model import Model
from absa_jax.schema import Record

FORMAT_VERSION = 1
_LOCK = "run.lock"
_DRAFT = f"{RUN_IDENTITY}.partial"


def identify(model: Model, train: Sequence[Record], dev: Sequence[Record]) -> dict[str, Any]:
    """Everything that decides a run's result."""

    def records_digest(records: Sequence[Record]) -> str:
        return _digest(json.dumps(record.to_dict()).encode() for record in records)

    weights = map(np.ascontiguousarray, jax.tree.leaves(model.params["encoder"]))
    settings = model.config.settings()
    del settings["train.checkpoint_seconds"]
    return settings | {
        "training data": records_digest(train),
        "dev data": records_digest(dev),
        "starting weights": _digest(array.data for array in weights),
    }


@contextlib.contextmanager
def claim(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Holds `folder`, which must be new, empty, or the folder of this same run."""
    _check(folder, identity)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise TrainingError(
            f"Another process is training in {folder}. Wait for it, or give another --out."
        ) from None
    with lock:
        _check(folder, identity)  # Another process may have come and gone in between.
        stored = {"format_version": FORMAT_VERSION, "identity": identity}
        (folder / _DRAFT).write_text(json.dumps(stored, indent=1), encoding="utf-8")
        (folder / _DRAFT).replace(folder / RUN_IDENTITY)
        yield


def _check(folder: Path, identity: dict[str, Any]) -> None:
    if not folder.exists():
        return
    if folder.is_dir() and {path.name for path in folder.iterdir()} <= {_LOCK, _DRAFT}:
        return
    try:
        stored = json.loads((folder / RUN_IDENTITY).read_bytes())["identity"]
    except (OSError, ValueError, KeyError):
        raise TrainingError(
            f"{folder} is in use and is not a run's folder. Give --out a new or empty folder."
        ) from None
    differences = [
        f"{key} is {stored.get(key)} there and {value} here"
        for key, value in identity.items()
        if stored.get(key) != value
    ]
    if differences:
        raise TrainingError(
            f"{folder} holds a different run: {'; '.join(differences)}. "
            "It is unchanged. Give another --out, or delete that run."
        )


def _digest(chunks: Iterable[bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()[:12]
