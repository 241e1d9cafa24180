"""`absa examples`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home
from absa_jax.terminal import stdout

_PACKAGE = Path(__file__).parent.parent


def examples(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Copy out sample reviews and labels to try the commands on, and the recipes."""
    folder = expand_home(folder)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ConfigError(f"{folder} is in use. Name a new folder.")
    shutil.copytree(_PACKAGE / "examples", folder, dirs_exist_ok=True)
    # A wheel has the recipes inside the package, and a clone beside it.
    home = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent
    shutil.copytree(home / "configs", folder / "configs")
    stdout.print(f"{folder} now has {', '.join(sorted(path.name for path in folder.iterdir()))}.")
