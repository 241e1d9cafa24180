"""The options that spread a command over several hosts."""

import logging
import re
from collections.abc import Callable
from typing import Annotated

import typer

from absa_jax.cli.groups import Group
from absa_jax.errors import ConfigError


def _options(
    slurm: Annotated[
        bool, typer.Option("--slurm", help="Work with the other tasks of this srun.")
    ] = False,
    coordinator: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Without Slurm: where process 0 listens."),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --coordinator: how many there are.")
    ] = None,
    process: Annotated[
        int | None, typer.Option(metavar="I", min=0, help="With --coordinator: this one, from 0.")
    ] = None,
) -> Callable[[], bool]:
    return lambda: _join(slurm, coordinator, processes, process)


Join = Annotated[Callable[[], bool], Group(_options)]
"""Connects to the other processes, if any. Returns whether this one is to report."""


def _join(slurm: bool, coordinator: str | None, processes: int | None, process: int | None) -> bool:
    is_named = (coordinator, processes, process) != (None, None, None)
    if not slurm and not is_named:
        return True

    from absa_jax import hosts

    if not is_named:
        hosts.connect_in_slurm()
    elif slurm or coordinator is None or processes is None or process is None:
        raise ConfigError(
            "Give --slurm, or else --coordinator, --processes and --process together."
        )
    elif not re.fullmatch(r"\S+:\d+", coordinator):
        raise ConfigError(f"--coordinator {coordinator} is not HOST:PORT, such as node1:8476.")
    elif process >= processes:
        raise ConfigError(f"--process counts from 0, so it must be below {processes}.")
    else:
        hosts.connect(coordinator, processes, process)
    if not hosts.is_first():
        logging.getLogger("absa_jax").setLevel(logging.ERROR)
    return hosts.is_first()
