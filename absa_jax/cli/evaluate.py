"""`absa evaluate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from absa_jax import data, load
from absa_jax.cli.cluster import Join
from absa_jax.cli.options import (
    AsJson,
    DataDir,
    LabelColumns,
    MinConfidence,
    Overwrite,
    Parses,
    Precision,
    check_output,
    print_json,
    read_parses,
    write_text,
)
from absa_jax.cli.scores import print_scores
from absa_jax.config import Config
from absa_jax.errors import ConfigError, DataError
from absa_jax.folders import RUN_DEV, RUN_IDENTITY, expand_home, find_model_folder
from absa_jax.schema import Record, TaskName, labelled_parts
from absa_jax.terminal import stderr

if TYPE_CHECKING:
    from absa_jax.analyzer import Analyzer
    from absa_jax.evaluation import Evaluation
    from absa_jax.model import Model

log = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]


def evaluate(
    *,
    ckpt: Annotated[
        Path | None,
        typer.Option(
            "--ckpt",
            "--model",
            metavar="MODEL",
            help="A run folder, a model folder or a shipped model.",
        ),
    ] = None,
    split: Annotated[
        Split | None,
        typer.Option(case_sensitive=False, help="A split of the model's own data. Default: test."),
    ] = None,
    data_file: Annotated[
        Path | None, typer.Option("--data", metavar="FILE", help="Score on this file instead.")
    ] = None,
    columns: LabelColumns,
    against: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Test against this model, or with --pred this file."),
    ] = None,
    errors: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Show every error in this new file.")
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
    join: Join,
    as_json: AsJson = False,
) -> None:
    """Score a model with --ckpt, or any system's output with --gold and --pred."""
    needs_model = ckpt or split or data_file or predictions or parses or min_confidence is not None
    predictions, errors = (path and expand_home(path) for path in (predictions, errors))
    for path in filter(None, (predictions, errors)):
        check_output(path, overwrite, inputs=[data_file, parses, gold, pred, against])

    if gold and pred and not needs_model:
        title, labels = str(gold), data.read_records(gold, columns)
        results = [
            _score_file(labels, path, columns, task) for path in filter(None, (pred, against))
        ]
    elif ckpt is None or gold or pred or (split and data_file):
        raise ConfigError(
            "Give either --ckpt MODEL with at most one of --split and --data, or only "
            "--gold FILE and --pred FILE."
        )
    else:
        folders = [find_model_folder(path) for path in filter(None, (ckpt, against))]
        records = data.read_records(data_file, columns) if data_file else None
        reports, title, results = join(), str(data_file), []
        for folder in folders:
            analyzer = load(folder, precision, min_confidence)
            if records is None:
                records, title = _own_split(analyzer.model, folder, split or "test", data_dir)
            task = task or analyzer.model.config.task
            is_scored = bool(against or errors or not predictions or _has_labels(records, task))
            results.append(_ask(analyzer, records, task, parses, is_scored))
            del analyzer  # Or two encoders would be in memory while the second loads.
        if not reports:
            return
        if predictions:
            data.write_records(results[0].predicted, predictions)
            stderr.print(f"Wrote {len(results[0].predicted):,} predictions to {predictions}.")
        if not is_scored:
            stderr.print(f"{title} has no labels, so there is nothing to score.")
            if as_json:
                print_json({"sentences": len(results[0].predicted)})
            return

    print_scores(results[0], title, (str(against), results[1]) if against else None, as_json)
    if errors:
        from absa_jax.report import render_mistakes

        write_text(errors, render_mistakes(title, results[0]))


def _ask(
    analyzer: Analyzer,
    records: list[Record],
    task: TaskName,
    parses: Path | None,
    is_scored: bool,
) -> Evaluation:
    from absa_jax import hosts
    from absa_jax.evaluation import Evaluation

    if is_scored:
        records = analyzer.scorable(records, task)[1]
    elif task == "polarity":
        records = data.given_aspects(records)
    if treebank := read_parses(parses, task):
        records = treebank.attach(records)
    return Evaluation(task, records, hosts.predict_shared(analyzer.predict, records))


def _score_file(
    records: list[Record], path: Path, columns: data.Columns, task: TaskName | None
) -> Evaluation:
    from absa_jax.evaluation import Evaluation

    try:
        theirs = data.read_records(path, columns)
    except DataError:  # The gold's headers need not be this file's.
        theirs = data.read_records(path)
    if task:  # Otherwise the parts that the gold has are scored.
        data.require_parts(records, task)
    task = task or Config.task
    records = data.labels_for(task, records)
    if task == "polarity":
        return Evaluation(task, records, data.pair_aspects(records, theirs))
    data.require_labels(theirs)
    if lacking := {*labelled_parts(records, task)} - {*labelled_parts(theirs, task)}:
        data.require_parts(theirs, task, tuple(sorted(lacking)))
    _warn_of_unplaced_terms(theirs)
    return Evaluation(task, records, data.pair_up(records, theirs))


def _own_split(
    model: Model, folder: Path, split: Split, data_dir: Path | None
) -> tuple[list[Record], str]:
    """A split of the data that the model was trained on, and its name."""
    task, share = model.config.task, model.config.train.dev_share
    if model.domain is not None:
        records = data.load_benchmark(task, model.domain, split, data_dir, share)
        return records, f"{model.domain} {split}"
    if split == "dev" and (folder.parent / RUN_IDENTITY).is_file():
        return data.read_records(folder.parent / RUN_DEV), str(folder.parent / RUN_DEV)
    raise ConfigError(
        f"{folder} was not trained on one benchmark, so it has no {split} split. "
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
