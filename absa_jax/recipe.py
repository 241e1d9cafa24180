"""Chooses a run's settings from the defaults, a model to start from, a file and single options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from absa_jax.config import Config
from absa_jax.errors import ConfigError
from absa_jax.schema import TaskName


def choose_recipe(
    file: Path | None,
    assignments: Sequence[str] | Mapping[str, object] | None,
    task: TaskName | None,
    encoder: str | None,
    seed: int | None = None,
    init: Config | None = None,
) -> Config:
    """The options over `--set`, over the file, over `init` or else the task's defaults."""
    flags = {"task": task, "encoder.name": encoder, "seed": seed}

    def change(config: Config) -> Config:
        config = config.with_file(file) if file else config
        if isinstance(assignments, Mapping):
            config = config.updated(assignments)
        else:
            config = config.with_assignments(assignments or [])
        given = {key: value for key, value in flags.items() if value is not None}
        return config.updated(given, "An option")

    if init is None:
        return change(Config.default(change(Config()).task))
    if init.links_terms:  # It learns whichever parts the new labels have.
        init = replace(init, task="quad")
    chosen = change(init)
    if chosen.encoder.name != init.encoder.name:
        raise ConfigError(
            f"--init has the encoder {init.encoder.name}, but {chosen.encoder.name} is asked for. "
            "Drop one of the two."
        )
    if (chosen.task == "polarity") != (init.task == "polarity"):
        # One family's recipe does not suit the other.
        return change(Config.default(chosen.task).updated({"encoder.name": init.encoder.name}))
    return change(init.updated(Config().grammar_settings())) if chosen.links_terms else chosen
