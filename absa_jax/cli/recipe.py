"""The options that choose a recipe, which `absa train` and `absa sweep` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from absa_jax.config import Config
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
    str | None, typer.Option(metavar="NAME_OR_DIR", help="BERT, RoBERTa, MPNet, T5 or Flan-T5.")
]
DOMAINS = (
    "For quads: laptop, restaurant, rest15, rest16. For triples and pairs: lap14, rest14, rest15, "
    "rest16. For polarity: those four, twitter, mams. For any task: demo."
)


def choose_recipe(
    file: Path | None,
    assignments: Sequence[str] | None,
    task: TaskName | None,
    encoder: str | None,
    seed: int | None = None,
    base: Config | None = None,
) -> Config:
    """The options over `--set`, over the file, over `base` or else the task's defaults."""
    flags = {"task": task, "encoder.name": encoder, "seed": seed}

    def change(config: Config) -> Config:
        config = config.with_file(file) if file else config
        given = {key: value for key, value in flags.items() if value is not None}
        return config.with_assignments(assignments or []).updated(given, "An option")

    chosen = change(base or Config()).task
    if base is None:
        return change(Config.default(chosen))
    if (chosen == "polarity") == (base.task == "polarity"):
        return change(
            base.updated(Config().grammar_settings()) if change(base).links_terms else base
        )
    # One family's recipe does not suit the other.
    return change(Config.default(chosen).updated({"encoder.name": base.encoder.name}))
