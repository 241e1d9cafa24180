"""`absa train`."""

from pathlib import Path
from typing import Annotated

import typer

from absa_jax.cli.cluster import Join
from absa_jax.cli.labels import DevFile, Domain, TrainFile, print_next_commands, read_labels
from absa_jax.cli.options import DataDir, LabelColumns, Parses, read_parses, resumable
from absa_jax.cli.recipe import Assignments, ConfigFile, EncoderName, Init, Seed, Task, load_init
from absa_jax.config import NO_PIPELINE
from absa_jax.folders import expand_home
from absa_jax.recipe import choose_recipe


def train(
    *,
    task: Task = None,
    domain: Domain = None,
    train_file: TrainFile = None,
    dev_file: DevFile = None,
    columns: LabelColumns,
    init: Init = None,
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
    join: Join,
) -> None:
    """Train a model. Repeat the same command to resume an interrupted run."""
    reports = join()
    init_model = load_init(init)
    if parses:  # Another parser's trees must not stand in for these unasked.
        assignments = [f"syntax.pipeline={NO_PIPELINE}", *(assignments or [])]
    base = init_model.config if init_model else None
    config = choose_recipe(config_file, assignments, task, encoder, seed, base)

    labels = read_labels(config, domain, train_file, dev_file, columns, data_dir)
    records, dev = labels.train, labels.dev
    if treebank := read_parses(parses, config.task):
        records, dev = treebank.attach(records), dev and treebank.attach(dev)
    out = expand_home(out or Path("runs", f"{config.task}-{labels.name}"))

    from absa_jax import training

    with resumable():
        folder = training.train(config, records, dev, out, domain=labels.domain, init=init_model)
    if reports:
        print_next_commands(folder, config.task, labels, data_dir, parses)
