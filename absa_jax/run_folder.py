"""A run's folder. It belongs to one run, and to one process at a time."""

import contextlib
import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from absa_jax.config import Config
from absa_jax.errors import BusyError, TrainingError
from absa_jax.folders import RUN_IDENTITY
from absa_jax.schema import Record

FORMAT_VERSION = 1
_LOCK = "run.lock"
_DRAFT = f"{RUN_IDENTITY}.partial"


def deciding_settings(config: Config) -> dict[str, Any]:
    """The settings that bear on a run's result."""
    settings = config.settings()
    del settings["train.checkpoint_seconds"]
    return settings


def identify(
    config: Config, train: Sequence[Record], dev: Sequence[Record], weights: Iterable[np.ndarray]
) -> dict[str, Any]:
    """Everything that decides a run's result."""
    return deciding_settings(config) | {
        "training data": digest_records(train),
        "dev data": digest_records(dev),
        "starting weights": digest_arrays(weights),
    }


def default_name(config: Config, train: Sequence[Record], dev: Sequence[Record], init: str) -> str:
    """One that no other run has."""
    return (
        f"{config.task}-{_digest([json.dumps([identify(config, train, dev, ()), init]).encode()])}"
    )


def digest_records(records: Sequence[Record]) -> str:
    parses = (astuple(record.parse) for record in records if record.parse)
    parts = itertools.chain((record.to_dict() for record in records), parses)
    return _digest(json.dumps(part).encode() for part in parts)


def digest_arrays(arrays: Iterable[np.ndarray]) -> str:
    return _digest(np.ascontiguousarray(array).data for array in arrays)


@contextlib.contextmanager
def claim(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Holds `folder`, which must be new, empty, or the folder of this same run."""
    check(folder, identity)
    with lock(folder / _LOCK):
        check(folder, identity)  # Another process may have come and gone in between.
        stored = {"format_version": FORMAT_VERSION, "identity": identity}
        (folder / _DRAFT).write_text(json.dumps(stored, indent=1), encoding="utf-8")
        (folder / _DRAFT).replace(folder / RUN_IDENTITY)
        yield


def lock(path: Path, wait: bool = False) -> contextlib.AbstractContextManager[object]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(path).acquire(blocking=wait)
    except filelock.Timeout:
        raise BusyError(
            f"Another process is training in {path.parent}. Wait for it, or give another --out."
        ) from None


def check(folder: Path, identity: dict[str, Any]) -> None:
    """Refuses a folder that holds anything but a run that agrees with `identity`."""
    if not folder.exists():
        return
    if folder.is_dir() and {path.name for path in folder.iterdir()} <= {_LOCK, _DRAFT}:
        return
    try:
        stored = json.loads((folder / RUN_IDENTITY).read_bytes())["identity"]
    except OSError, ValueError, KeyError:
        raise TrainingError(
            f"{folder} is in use and is not a run's folder. Give --out a new or empty folder."
        ) from None
    # A setting that is newer than the run had its default, unless that changed how runs go.
    method = "links" if stored.get("task") == "polarity" else "grammar"
    earlier = {"train.adapter_rank": 0, "train.masking": 0, "parser.method": method}
    stored = Config().settings() | earlier | stored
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
