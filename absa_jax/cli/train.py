"""`absa train`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from absa_jax import data
from absa_jax.cli import cluster
from absa_jax.cli.options import DataDir, Parses, read_parses
from absa_jax.cli.recipe import DOMAINS, Assignments, EncoderName, Task, choose_recipe
from absa_jax.config import NO_PIPELINE
from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import stderr, stdout


def train(
    task: Task = None,
    domain: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"A benchmark. {DOMAINS}")
    ] = None,
    train_file: Annotated[
        Path | None,
        typer.Option(
            "--train",
            metavar="FILE",
            help="Your labels: records, ACOS, ASQP, ASTE, $T$ or SemEval XML.",
        ),
    ] = None,
    dev_file: Annotated[
        Path | None,
        typer.Option(
            "--dev", metavar="FILE", help="Labels to choose the epoch by. Default: part of --train."
        ),
    ] = None,
    init: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Start from this model's weights and recipe."),
    ] = None,
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="A recipe in TOML.")
    ] = None,
    assignments: Assignments = None,
    encoder: EncoderName = None,
    parses: Parses = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: 0.")] = None,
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

    dev: list[Record] | None
    if domain is not None and train_file is None and dev_file is None:
        name = domain = domain.lower()
        records, dev = (
            data.load_benchmark(config.task, domain, split, data_dir, config.train.dev_share)
            for split in ("train", "dev")
        )
    elif domain is None and train_file is not None:
        name, records = train_file.stem, data.read_records(train_file)
        dev = data.read_records(dev_file) if dev_file else None
    else:
        raise ConfigError(
            "Give either --domain NAME (try demo), or --train FILE with an optional --dev FILE."
        )
    if treebank := read_parses(parses, config.task):
        records, dev = treebank.attach(records), dev and treebank.attach(dev)
    out = expand_home(out or Path("runs", f"{config.task}-{name}"))

    from absa_jax import training

    try:
        folder = training.train(config, records, dev, out, domain=domain, init=init_model)
    except KeyboardInterrupt:
        stderr.print("Stopped. Repeat the same command to resume from the last checkpoint.")
        raise
    if reports:
        stdout.print(f"The model is in {folder}. Next:")
        _print_next_commands(out, config.task, domain is not None, data_dir, parses)


def _print_next_commands(
    out: Path, task: TaskName, has_test: bool, data_dir: Path | None, parses: Path | None
) -> None:
    # A bare `absa` works only if this environment is activated.
    absa = ["absa"] if shutil.which("absa") else [sys.executable, "-m", "absa_jax"]
    evaluate = [*absa, "evaluate", "--ckpt", str(out)]
    if not has_test:
        evaluate += ["--split", "dev"]
    elif data_dir is not None:
        evaluate += ["--data-dir", str(data_dir)]
    predict = [*absa, "predict", "The pizza was great but we waited forever.", "--model", str(out)]
    if task == "polarity":
        predict += ["--aspect", "pizza"]
    for command in [[*evaluate, "--parses", str(parses)]] if parses else [evaluate, predict]:
        stdout.print(f"  {shlex.join(command)}")
