"""Lets commands share a group of options, which reaches them as one value."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple


class Group(NamedTuple):
    """In `Annotated`, stands for the parameters of `build`."""

    build: Callable[..., Any]


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer is to see it, with each group's options in the group's place."""
    own = inspect.signature(command).parameters
    builders = {
        name: mark.build
        for name, parameter in own.items()
        for mark in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(mark, Group)
    }
    members = {name: inspect.signature(build).parameters for name, build in builders.items()}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, build in builders.items():
            values[name] = build(**{member: values.pop(member) for member in members[name]})
        command(**values)

    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
