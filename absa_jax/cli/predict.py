"""`absa predict`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table

from absa_jax import load
from absa_jax.cli.options import AsJson, print_json
from absa_jax.errors import ConfigError
from absa_jax.folders import find_model_folder
from absa_jax.schema import TASK_PARTS, Span
from absa_jax.terminal import stdout


def predict(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence, in quotes.")],
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A run folder or a model folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the opinions in a sentence."""
    if model is None:
        raise ConfigError("Give --model DIR. To make a model in a minute: absa train --domain demo")
    analyzer = load(find_model_folder(model))
    record = analyzer(text)
    if as_json:
        print_json(record.to_dict())
    elif not record.opinions:
        stdout.print("No opinions found.")
    else:
        parts = TASK_PARTS[analyzer.model.config.task]
        columns = (Column(part.capitalize(), overflow="fold") for part in parts)
        table = Table(*columns, box=None, pad_edge=False)
        for opinion in record.opinions:
            table.add_row(*(_cell(getattr(opinion, part)) for part in parts))
        stdout.print(table)


def _cell(value: Span | str | None) -> str:
    if value is None:
        return "(implicit)"
    words = value.text if isinstance(value, Span) else value
    # A control character in the user's text must not command the terminal.
    return "".join(character if character.isprintable() else " " for character in words)
