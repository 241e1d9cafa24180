"""The `absa` command. JAX is imported only once a command's arguments have been checked."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable
from typing import Any

import typer

from absa_jax.allocator import keep_freed_memory
from absa_jax.cli import (
    check,
    convert,
    distill,
    evaluate,
    examples,
    export,
    predict,
    report,
    sweep,
    train,
)
from absa_jax.cli.compilation_cache import keep_compiled_programs
from absa_jax.cli.groups import expand
from absa_jax.errors import AbsaError
from absa_jax.terminal import stderr

COMMANDS: dict[str, Callable[..., Any]] = {
    "predict": predict.predict,
    "report": report.report,
    "check": check.check,
    "convert": convert.convert,
    "train": train.train,
    "evaluate": evaluate.evaluate,
    "distill": distill.distill,
    "export": export.export,
    "sweep": sweep.sweep,
    "examples": examples.examples,
}


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            stderr.print(f"Warning: {record.getMessage()}", style="yellow")
        else:
            stderr.print(record.getMessage())


def main(only: str | None = None) -> None:
    """Runs `absa`, or the one command `only` as a program by itself."""
    app = typer.Typer(
        help="Turn reviews into opinions: aspect, category, opinion and polarity.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [only] if only else COMMANDS:
        app.command(name, no_args_is_help=True)(expand(COMMANDS[name]))

    log = logging.getLogger("absa_jax")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    _collect_garbage_rarely()
    keep_freed_memory()
    keep_compiled_programs()
    try:
        app()
    except AbsaError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free space, then try again.")


def _collect_garbage_rarely() -> None:
    """Imports make many objects that stay, and looking through them takes a tenth of a start."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _fail(message: str) -> None:
    stderr.print(f"Error: {message}", style="red")
    sys.exit(1)
