"""`absa distill`."""

from pathlib import Path
from typing import Annotated

import typer

from absa_jax import data
from absa_jax.cli.labels import DevFile, Domain, TrainFile, print_next_commands, read_labels
from absa_jax.cli.options import DataDir, LabelColumns, TextColumn, resumable
from absa_jax.cli.recipe import Assignments, ConfigFile, EncoderName, Init, Seed, Task, load_init
from absa_jax.errors import ConfigError
from absa_jax.folders import expand_home, find_model_folder
from absa_jax.recipe import choose_recipe
from absa_jax.tables import ReviewFile


def distill(
    *,
    unlabelled: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="Reviews, as for absa predict. May be repeated."),
    ],
    unlabelled_column: TextColumn = None,
    task: Task = None,
    domain: Domain = None,
    train_file: TrainFile = None,
    dev_file: DevFile = None,
    columns: LabelColumns,
    teachers: Annotated[
        list[Path] | None,
        typer.Option(
            "--teacher",
            metavar="MODEL",
            help="May be repeated. Default: train one on RoBERTa-base and one on Flan-T5-base.",
        ),
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Test sentences to keep out. May be repeated."),
    ] = None,
    sentences: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most sentences to label.")
    ] = 30_000,
    passes: Annotated[
        int, typer.Option(metavar="N", min=1, help="The student's epochs on those.")
    ] = 1,
    init: Init = None,
    config_file: ConfigFile = None,
    assignments: Assignments = None,
    encoder: EncoderName = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: runs/<task>-<data>-distilled."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Train a better parser with the help of unlabelled reviews. Repeat it to resume."""
    init_model = load_init(init)
    base = init_model.config if init_model else None
    config = choose_recipe(config_file, assignments, task, encoder, seed, base)
    if config.task == "polarity":
        raise ConfigError("absa distill trains a parser. Give --task quad, triple or pair.")

    from absa_jax import checking

    labels = read_labels(config, domain, train_file, dev_file, columns, data_dir)
    checking.warn(checking.check(labels.train, labels.dev, config.task))
    records, dev = data.train_and_dev(config, labels.train, labels.dev)
    scored = [
        *dev,
        *(record for path in exclude or [] for record in data.read_records(path, columns)),
    ]
    if labels.domain:
        scored += data.load_benchmark(config.task, labels.domain, "test", data_dir)
    reviews = [
        review.record for path in unlabelled for review in ReviewFile(path, unlabelled_column)
    ]
    folders = [find_model_folder(teacher) for teacher in teachers or []]
    out = expand_home(out or Path("runs", f"{config.task}-{labels.name}-distilled"))

    from absa_jax import distillation

    pool = distillation.pool_sentences(reviews, scored, records, sentences)
    with resumable():
        folder = distillation.distill(
            config,
            records,
            dev,
            pool,
            out,
            teachers=folders,
            passes=passes,
            domain=labels.domain,
            init=init_model,
        )
    print_next_commands(folder, config.task, labels, data_dir)
