"""The options that name the labels to train on, and what to do with the model afterwards."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from absa_jax import data
from absa_jax.cli.recipe import DOMAINS
from absa_jax.config import Config
from absa_jax.errors import ConfigError
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import stdout

Domain = Annotated[str | None, typer.Option(metavar="NAME", help=f"A benchmark. {DOMAINS}")]
TrainFile = Annotated[
    Path | None,
    typer.Option(
        "--train",
        metavar="FILE",
        help="Your labels: records, a spreadsheet, an export of Label Studio or doccano, or a "
        "benchmark's format.",
    ),
]
DevFile = Annotated[
    Path | None,
    typer.Option(
        "--dev", metavar="FILE", help="Labels to choose the epoch by. Default: part of --train."
    ),
]


class TrainingData(NamedTuple):
    name: str
    domain: str | None
    train: list[Record]
    dev: list[Record] | None


def read_labels(
    config: Config,
    domain: str | None,
    train_file: Path | None,
    dev_file: Path | None,
    columns: data.Columns,
    data_dir: Path | None,
) -> TrainingData:
    if domain is not None and train_file is None and dev_file is None:
        domain = domain.lower()
        train, dev = (
            data.load_benchmark(config.task, domain, split, data_dir, config.train.dev_share)
            for split in ("train", "dev")
        )
        return TrainingData(domain, domain, train, dev)
    if domain is None and train_file is not None:
        train = data.read_records(train_file, columns)
        own_dev = data.read_records(dev_file, columns) if dev_file else None
        return TrainingData(train_file.stem, None, train, own_dev)
    raise ConfigError(
        "Give either --domain NAME (try demo), or --train FILE with an optional --dev FILE."
    )


def print_next_commands(
    model: Path,
    task: TaskName,
    labels: TrainingData,
    data_dir: Path | None,
    parses: Path | None = None,
) -> None:
    stdout.print(f"The model is in {model}. Next:")
    # A bare `absa` works only if this environment is activated.
    absa = ["absa"] if shutil.which("absa") else [sys.executable, "-m", "absa_jax"]
    evaluate = [*absa, "evaluate", "--ckpt", str(model.parent)]
    if labels.domain is None:
        evaluate += ["--split", "dev"]
    elif data_dir is not None:
        evaluate += ["--data-dir", str(data_dir)]
    predict = [
        *absa,
        "predict",
        "The pizza was great but we waited forever.",
        "--model",
        str(model.parent),
    ]
    if task == "polarity":
        predict += ["--aspect", "pizza"]
    for command in [[*evaluate, "--parses", str(parses)]] if parses else [evaluate, predict]:
        stdout.print(f"  {shlex.join(command)}")
