"""`absa export`."""

from pathlib import Path
from typing import Annotated

import typer

from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home, find_model_folder
from absa_jax.terminal import stdout


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A folder or a shipped model.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The new model folder.")],
    adapters_only: Annotated[
        bool,
        typer.Option(
            "--adapters-only", help="Leave the encoder's weights out, and name them instead."
        ),
    ] = False,
    rounded: Annotated[
        bool, typer.Option("--rounded", help="Store each large matrix in one byte a value.")
    ] = False,
) -> None:
    """Copy a model into a folder that needs nothing outside it, or into a small one."""
    folder, out = find_model_folder(model), expand_home(out)
    if out.exists():
        raise ConfigError(f"{out} exists. Name a new folder.")

    from absa_jax.bundle import load_model, save_model

    loaded = load_model(folder)
    save_model(loaded, out, adapters_only, rounded)
    size = sum(path.stat().st_size for path in out.iterdir())
    needs = f"the encoder {loaded.source.name}" if adapters_only and loaded.source else "nothing"
    stdout.print(f"Wrote {out} ({size / 1e6:,.0f} MB). Outside itself it needs {needs}.")
