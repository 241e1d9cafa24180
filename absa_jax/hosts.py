"""Several processes that work on one job. With one process, everything here is a plain call."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from absa_jax.data import jsonl
from absa_jax.errors import AbsaError, ConfigError
from absa_jax.schema import Record

_PATIENCE_SECONDS = 60
"""How long a process that has ended, or failed by itself, waits before it stops the others."""


def connect(coordinator: str, processes: int, process: int) -> None:
    """Joins the other processes, of which the first listens at `coordinator`, as `host:port`."""
    jax.distributed.initialize(
        coordinator,
        processes,
        process,
        cluster_detection_method="deactivate",
        shutdown_timeout_seconds=_PATIENCE_SECONDS,
        # JAX would listen on every interface.
        coordinator_bind_address=os.environ.get("JAX_COORDINATOR_BIND_ADDRESS", coordinator),
    )
    _greet()


def connect_in_slurm() -> None:
    """Joins the other tasks of this `srun`."""
    if "SLURM_STEP_NODELIST" not in os.environ:
        raise ConfigError("This is not a task of a Slurm job. Start it with srun, or drop --slurm.")
    # JAX gives each task the one GPU of its rank, even if the task is meant to have all it sees.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").count(",") + 1
    has_node = os.environ.get("SLURM_NTASKS") == os.environ.get("SLURM_STEP_NUM_NODES")
    jax.distributed.initialize(
        local_device_ids=list(range(visible)) if has_node or visible == 1 else None,
        cluster_detection_method="slurm",
        shutdown_timeout_seconds=_PATIENCE_SECONDS,
    )
    _greet()


def _greet() -> None:
    """Gloo may announce its first connection on stdout, which is for results alone."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        gather(None)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def is_first() -> bool:
    """The first process alone writes files, but for checkpoints."""
    return jax.process_index() == 0


def is_alone() -> bool:
    return jax.process_count() == 1


def gather(value: Any) -> list[Any]:
    """Every process's `value`, which is anything that JSON can hold."""
    if is_alone():
        return [value]
    encoded = json.dumps(value).encode()
    longest = int(multihost_utils.process_allgather(np.int32(len(encoded))).max())
    # A power of two, so that there are few shapes to compile.
    padded = np.frombuffer(encoded.ljust(1 << longest.bit_length()), np.uint8)
    return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(padded)]


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Waits for all processes at the end of the block. If one fails in it, they all do."""
    try:
        yield
    except (AbsaError, OSError) as error:
        gather(str(error))
        raise
    for process, message in enumerate(gather(None)):
        if message is not None:
            raise AbsaError(f"Process {process} stopped: {message}")


def predict_shared(
    predict: Callable[[Sequence[Record]], Iterable[Record]], records: Sequence[Record]
) -> list[Record]:
    """Each process predicts its share of `records`, and each gets all the predictions."""
    count = jax.process_count()
    with together():
        own = list(predict(records[jax.process_index() :: count]))
    if count == 1:
        return own
    shares = gather([jsonl.format_line(record) for record in own])
    return [
        replace(jsonl.parse_line(shares[at % count][at // count]), origin=record.origin)
        for at, record in enumerate(records)
    ]
