"""The errors that users see. Each message gives the cause, the place and the next step."""

import difflib
import re
from collections.abc import Iterable

from pydantic import ValidationError

_TYPE_NAME = re.compile(r"str|int|constrained-.*")


class AbsaError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


class ConfigError(AbsaError):
    """A setting or an option is unknown or has a bad value."""


class DataError(AbsaError):
    """A text or a data file cannot be used."""


class ModelError(AbsaError):
    """An encoder or a model folder cannot be loaded."""


class TrainingError(AbsaError):
    """A run cannot start or go on."""


class BusyError(TrainingError):
    """Another process holds the run folder."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or all of them if none is near."""
    names = list(known)
    nearest = names if len(names) == 1 else difflib.get_close_matches(typed.lower(), names, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}."


def describe(error: ValidationError) -> str:
    """The first problem that pydantic found, as `field: problem`."""
    first = error.errors()[0]
    # Within a union, pydantic adds the name of the member type to the path.
    field = ".".join(str(part) for part in first["loc"] if not _TYPE_NAME.fullmatch(str(part)))
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] != "missing" and isinstance(first["input"], str | int | float):
        problem += f" (got {first['input']!r:.60})"
    return f"{field}: {problem}" if field else problem
