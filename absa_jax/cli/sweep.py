"""`absa sweep`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from absa_jax.cli.options import AsJson, DataDir, print_json, resumable
from absa_jax.cli.recipe import DOMAINS, Assignments, EncoderName, Task
from absa_jax.config import Config, read_toml
from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home
from absa_jax.recipe import choose_recipe
from absa_jax.sweep import Cell, run_sweep, summarize, to_markdown


def sweep(
    domains: Annotated[
        list[str],
        typer.Option("--domain", metavar="NAME", help=f"A benchmark. May be repeated. {DOMAINS}"),
    ],
    recipe_files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RECIPE.toml]...", help="Default: the task's default recipe."),
    ] = None,
    variants: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="TOML in which each table changes each recipe."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Run seeds 0 to N - 1.")] = 3,
    split: Annotated[
        Literal["dev", "test"],
        typer.Option(case_sensitive=False, help="What to score. Compare recipes on dev."),
    ] = "test",
    task: Task = None,
    assignments: Assignments = None,
    encoder: EncoderName = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Holds the runs.")] = Path("runs/sweep"),
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Train recipes over seeds, and print a table of their scores. Repeat it to resume."""
    files: Sequence[Path | None] = recipe_files or [None]
    recipes = [
        (file.stem if file else "default", choose_recipe(file, assignments, task, encoder))
        for file in files
    ]
    if variants:
        recipes = [varied for recipe in recipes for varied in _vary(*recipe, variants)]
    cells = [Cell(name, config, domain.lower()) for name, config in recipes for domain in domains]
    with resumable():
        results = run_sweep(cells, seeds, split, expand_home(out), data_dir)
    rows = [summarize(cell, scores) for cell, scores in zip(cells, results, strict=True)]
    if as_json:
        print_json({"split": split, "results": rows})
    else:
        print(to_markdown(rows, split))


def _vary(name: str, config: Config, path: Path) -> list[tuple[str, Config]]:
    tables = read_toml(path)
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise ConfigError(
            f"{path}: give each variant a table, such as [one-layer] over dpgcn.layers = 1."
        )
    for variant, settings in tables.items():
        if fixed := sorted({"task", "seed"} & settings.keys()):
            raise ConfigError(
                f"{path}, [{variant}]: a variant cannot change {fixed[0]}. Give another recipe "
                "for another task, and --seeds for more seeds."
            )
    return [
        (f"{name}: {variant}", config.updated(settings, f"{path}, [{variant}]"))
        for variant, settings in tables.items()
    ]
