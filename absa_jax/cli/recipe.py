"""The options that choose a recipe, which the commands that train share."""

from pathlib import Path
from typing import Annotated

import typer

from absa_jax.schema import TaskName

Task = Annotated[
    TaskName | None,
    typer.Option(case_sensitive=False, help="What to predict. Default: the recipe's, or quad."),
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A recipe in TOML.")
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
