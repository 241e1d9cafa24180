"""Options and output that the commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Read benchmarks from DIR/<owner>/<repo>/<path> and download none. "
        "ABSA_JAX_DATA does the same.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))
