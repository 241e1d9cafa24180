"""Options and output that the commands share."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from absa_jax.cli.groups import Group
from absa_jax.config import PrecisionChoice
from absa_jax.data import Columns, Treebank
from absa_jax.errors import ConfigError
from absa_jax.schema import TaskName
from absa_jax.terminal import stderr

DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Read benchmarks from DIR/<owner>/<repo>/<path> and download none. "
        "ABSA_JAX_DATA does the same.",
    ),
]
Parses = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For polarity: your own parses as CoNLL-U, not spaCy's."),
]
Precision = Annotated[
    PrecisionChoice,
    typer.Option(
        case_sensitive=False, help="auto is the fastest here that keeps the model's dev score."
    ),
]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        metavar="0..1",
        min=0,
        max=1,
        help="Leave out less sure opinions. Higher gives more precision and less recall. "
        "Default: the model's best for F1.",
    ),
]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of text, if it is not obvious.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let the output replace a file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def _column(part: str) -> Any:
    return typer.Option(metavar="NAME", help=f"In a spreadsheet of labels: the {part}'s column.")


def _columns(
    text_column: Annotated[str | None, _column("text")] = None,
    aspect_column: Annotated[str | None, _column("aspect")] = None,
    category_column: Annotated[str | None, _column("category")] = None,
    opinion_column: Annotated[str | None, _column("opinion")] = None,
    polarity_column: Annotated[str | None, _column("polarity")] = None,
) -> Columns:
    return Columns(text_column, aspect_column, category_column, opinion_column, polarity_column)


LabelColumns = Annotated[Columns, Group(_columns)]


def read_parses(path: Path | None, task: TaskName) -> Treebank | None:
    if path and task != "polarity":
        raise ConfigError(f"The task {task} reads no dependency parses. Drop --parses.")
    return Treebank(path) if path else None


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path | None]) -> None:
    """Refuses to replace a file unasked, or an input at all."""
    if not path.exists():
        return
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise ConfigError(f"{path} is the input. Name another file for the output.")
    if not overwrite:
        raise ConfigError(f"{path} exists. Name another file, or add --overwrite.")


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        stderr.print("Stopped. Repeat the same command to resume.")
        raise


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", "replace")
    stderr.print(f"Wrote {path}.")


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))
