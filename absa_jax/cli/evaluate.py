"""`absa evaluate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from absa_jax import data, load
from absa_jax.cli import cluster
from absa_jax.cli.options import (
    AsJson,
    DataDir,
    MinConfidence,
    Overwrite,
    Parses,
    Precision,
    check_output,
    print_json,
    read_parses,
)
from absa_jax.cli.scores import print_scores
from absa_jax.config import Config
from absa_jax.errors import ConfigError
from absa_jax.folders import RUN_DEV, RUN_IDENTITY, find_model_folder
from absa_jax.schema import TASK_PARTS, Record, TaskName
from absa_jax.terminal import stderr

if TYPE_CHECKING:
    from absa_jax.model import Model

log = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]


def evaluate(
    ckpt: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A run folder or a model folder.")
    ] = None,
    split: Annotated[
        Split | None,
        typer.Option(case_sensitive=False, help="A split of the model's own data. Default: test."),
    ] = None,
    data_file: Annotated[
        Path | None, typer.Option("--data", metavar="FILE", help="Score on this file instead.")
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="OUT.jsonl", help="Also write the predictions to this new file."),
    ] = None,
    overwrite: Overwrite = False,
    parses: Parses = None,
    task: Annotated[
        TaskName | None,
        typer.Option(case_sensitive=False, help="What to score. Default: the model's, or quad."),
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labels to score --pred against.")
    ] = None,
    pred: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Any system's predictions.")
    ] = None,
    data_dir: DataDir = None,
    precision: Precision = "auto",
    min_confidence: MinConfidence = None,
    slurm: cluster.Slurm = False,
    coordinator: cluster.Coordinator = None,
    processes: cluster.Processes = None,
    process: cluster.Process = None,
    as_json: AsJson = False,
) -> None:
    """Score a model with --ckpt, or any system's output with --gold and --pred."""
    needs_model = ckpt or split or data_file or predictions or parses or min_confidence is not None
    if gold and pred and not needs_model:
        _compare_files(gold, pred, task or Config.task, as_json)
        return
    if ckpt is None or gold or pred or (split and data_file):
        raise ConfigError(
            "Give either --ckpt DIR with at most one of --split and --data, or only "
            "--gold FILE and --pred FILE."
        )
    if predictions:
        check_output(predictions, overwrite, inputs=[data_file, parses])

    folder = find_model_folder(ckpt)
    records = data.read_records(data_file) if data_file else None
    reports = cluster.join(slurm, coordinator, processes, process)
    analyzer = load(folder, precision, min_confidence)
    config = analyzer.model.config
    task = task or config.task
    # A parser's aspects are its own, so its polarities are not those of given aspects.
    is_part = task != "polarity" and set(TASK_PARTS[task]) <= set(TASK_PARTS[config.task])
    if task != config.task and not is_part:
        raise ConfigError(f"{ckpt} was trained for {config.task}, not {task}. Drop --task.")
    title = str(data_file)
    if records is None:
        records, title = _own_split(analyzer.model, folder, split or "test", data_dir)
    is_scored = not predictions or _has_labels(records, task)
    if is_scored:
        records = data.labels_for(task, records)
    elif task == "polarity":
        records = data.given_aspects(records)
    if treebank := read_parses(parses, task):
        records = treebank.attach(records)

    from absa_jax import hosts

    predicted = hosts.predict_shared(analyzer.predict, records)
    if not reports:
        return
    if predictions:
        data.write_records(predicted, predictions)
        stderr.print(f"Wrote {len(predicted):,} predictions to {predictions}.")
    if is_scored:
        print_scores(records, predicted, task, title, as_json)
    else:
        stderr.print(f"{title} has no labels, so there is nothing to score.")
        if as_json:
            print_json({"sentences": len(records)})


def _compare_files(gold: Path, pred: Path, task: TaskName, as_json: bool) -> None:
    records, theirs = data.read_records(gold), data.read_records(pred)
    records = data.labels_for(task, records)
    if task == "polarity":
        theirs = data.pair_aspects(records, theirs)
    else:
        data.require_parts(theirs, task)
        _warn_of_unplaced_terms(theirs)
        theirs = data.pair_up(records, theirs)
    print_scores(records, theirs, task, str(gold), as_json)


def _own_split(
    model: "Model", folder: Path, split: Split, data_dir: Path | None
) -> tuple[list[Record], str]:
    """A split of the data that the model was trained on, and its name."""
    task, share = model.config.task, model.config.train.dev_share
    if model.domain is not None:
        records = data.load_benchmark(task, model.domain, split, data_dir, share)
        return records, f"{model.domain} {split}"
    if split == "dev" and (folder.parent / RUN_IDENTITY).is_file():
        return data.read_records(folder.parent / RUN_DEV), str(folder.parent / RUN_DEV)
    raise ConfigError(
        f"{folder} was trained on your own files and has no {split} split. "
        "Give --data FILE, or --split dev with the run folder."
    )


def _has_labels(records: list[Record], task: TaskName) -> bool:
    if task == "polarity":
        return any(opinion.polarity for record in records for opinion in record.opinions)
    return any(record.annotated for record in records)


def _warn_of_unplaced_terms(predicted: list[Record]) -> None:
    unplaced = [
        f"{term.text!r} in {record.origin}"
        for record in predicted
        for opinion in record.opinions
        for term in (opinion.aspect, opinion.opinion)
        if term and term.start is None
    ]
    if unplaced:
        log.warning(
            f"{len(unplaced):,} predicted terms are not in their text, such as {unplaced[0]}. "
            "If they are meant to be implicit, write null."
        )
