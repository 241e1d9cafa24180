"""The options that choose a recipe, which the commands that train share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from absa_jax.schema import TaskName

if TYPE_CHECKING:
    from absa_jax.model import Model

Task = Annotated[
    TaskName | None,
    typer.Option(case_sensitive=False, help="What to predict. Default: the recipe's, or quad."),
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A recipe in TOML.")
]
Init = Annotated[
    Path | None,
    typer.Option(
        metavar="MODEL", help="Take the weights and recipe of a folder or a shipped model."
    ),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Default: 0.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated."),
]
EncoderName = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_DIR", help="BERT, (XLM-)RoBERTa, MPNet, T5 or Flan-T5."),
]
DOMAINS = (
    "For quads: laptop, restaurant, rest15, rest16. For triples and pairs: lap14, rest14, rest15, "
    "rest16. For polarity: those four, twitter, mams. For any task: demo."
)


def load_init(init: Path | None) -> Model | None:
    if init is None:
        return None
    from absa_jax.bundle import load_model

    return load_model(init)
