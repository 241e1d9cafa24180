"""`absa train`."""

from pathlib import Path
from typing import Annotated

import typer

from absa_jax.cli import cluster
from absa_jax.cli.labels import DevFile, Domain, TrainFile, print_next_commands, read_labels
from absa_jax.cli.options import DataDir, Parses, read_parses
from absa_jax.cli.recipe import Assignments, ConfigFile, EncoderName, Seed, Task, choose_recipe
from absa_jax.config import NO_PIPELINE
from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home
from absa_jax.terminal import stderr


def train(
    task: Task = None,
    domain: Domain = None,
    train_file: TrainFile = None,
    dev_file: DevFile = None,
    init: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Start from this model's weights and recipe."),
    ] = None,
    config_file: ConfigFile = None,
    assignments: Assignments = None,
    encoder: EncoderName = None,
    parses: Parses = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: runs/<task>-<data>."),
    ] = None,
    data_dir: DataDir = None,
    slurm: cluster.Slurm = False,
    coordinator: cluster.Coordinator = None,
    processes: cluster.Processes = None,
    process: cluster.Process = None,
) -> None:
    """Train a model. Repeat the same command to resume an interrupted run."""
    reports = cluster.join(slurm, coordinator, processes, process)
    init_model = None
    if init is not None:
        from absa_jax.bundle import load_model

        init_model = load_model(init)
    if parses:  # Another parser's trees must not stand in for these unasked.
        assignments = [f"syntax.pipeline={NO_PIPELINE}", *(assignments or [])]
    base = init_model.config if init_model else None
    config = choose_recipe(config_file, assignments, task, encoder, seed, base)
    if init_model and config.encoder.name != init_model.config.encoder.name:
        raise ConfigError(
            f"--init has the encoder {init_model.config.encoder.name}, but "
            f"{config.encoder.name} is asked for. Drop one of the two."
        )

    labels = read_labels(config, domain, train_file, dev_file, data_dir)
    records, dev = labels.train, labels.dev
    if treebank := read_parses(parses, config.task):
        records, dev = treebank.attach(records), dev and treebank.attach(dev)
    out = expand_home(out or Path("runs", f"{config.task}-{labels.name}"))

    from absa_jax import training

    try:
        folder = training.train(config, records, dev, out, domain=labels.domain, init=init_model)
    except KeyboardInterrupt:
        stderr.print("Stopped. Repeat the same command to resume from the last checkpoint.")
        raise
    if reports:
        print_next_commands(folder, config.task, labels, data_dir, parses)
