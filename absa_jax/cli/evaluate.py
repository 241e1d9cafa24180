"""`absa evaluate`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.table import Table

from absa_jax import data, load, metrics
from absa_jax.cli.options import AsJson, DataDir, print_json
from absa_jax.config import Config
from absa_jax.errors import ConfigError
from absa_jax.folders import RUN_DEV, RUN_IDENTITY, find_model_folder
from absa_jax.schema import TASK_PARTS, Record, TaskName
from absa_jax.terminal import stderr, stdout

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
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let --predictions replace a file.")
    ] = False,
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
    as_json: AsJson = False,
) -> None:
    """Score a model with --ckpt, or any system's output with --gold and --pred."""
    if gold and pred and not (ckpt or split or data_file or predictions):
        records, theirs = data.read_records(gold), data.read_records(pred)
        data.require_parts([*records, *theirs], task or Config.task)
        _warn_of_unplaced_terms(theirs)
        _report(records, data.pair_up(records, theirs), task or Config.task, str(gold), as_json)
        return
    if ckpt is None or gold or pred or (split and data_file):
        raise ConfigError(
            "Give either --ckpt DIR with at most one of --split and --data, or only "
            "--gold FILE and --pred FILE."
        )
    if predictions and predictions.exists():
        if data_file and predictions.samefile(data_file):
            raise ConfigError(f"{predictions} is the input. Give --predictions another file.")
        if not overwrite:
            raise ConfigError(f"{predictions} exists. Name another file, or add --overwrite.")

    folder = find_model_folder(ckpt)
    own_records = data.read_records(data_file) if data_file else None
    analyzer = load(folder)
    trained_for, domain = analyzer.model.config.task, analyzer.model.domain
    task = task or trained_for
    if not set(TASK_PARTS[task]) <= set(TASK_PARTS[trained_for]):
        raise ConfigError(f"{ckpt} extracts {trained_for}s, not {task}s. Drop --task.")
    if own_records:
        records, title = own_records, str(data_file)
    elif domain is not None:
        records = data.load_benchmark(trained_for, domain, split or "test", data_dir)
        title = f"{domain} {split or 'test'}"
    elif split == "dev" and (folder.parent / RUN_IDENTITY).is_file():
        records, title = data.read_records(folder.parent / RUN_DEV), str(folder.parent / RUN_DEV)
    else:
        raise ConfigError(
            f"{ckpt} was trained on your own files and has no {split or 'test'} split. "
            "Give --data FILE, or --split dev with the run folder."
        )
    is_scored = not predictions or any(record.annotated for record in records)
    if is_scored:
        data.require_parts(records, task)

    predicted = list(analyzer.predict(records))
    if predictions:
        data.write_records(predicted, predictions)
        stderr.print(f"Wrote {len(predicted):,} predictions to {predictions}.")
    if is_scored:
        _report(records, predicted, task, title, as_json)
    else:
        stderr.print(f"{title} has no labels, so there is nothing to score.")
        if as_json:
            print_json({"sentences": len(records)})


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


def _report(
    gold: list[Record], predicted: list[Record], task: TaskName, title: str, as_json: bool
) -> None:
    scores = metrics.score(gold, predicted, task)
    if as_json:
        print_json({"task": task, "sentences": len(gold)} | scores.to_dict())
        return
    table = Table("", box=None, pad_edge=False)
    for heading in ("Precision", "Recall", "F1", "Correct", "Predicted", "Gold"):
        table.add_column(heading, justify="right")
    overall = {f"{task}, by offsets": scores.offsets, f"{task}, by strings": scores.strings}
    for section in (overall, scores.elements, scores.kinds):
        table.add_row()
        for name, score in section.items():
            table.add_row(
                name.replace("_", " "),
                *(f"{100 * share:.2f}" for share in (score.precision, score.recall, score.f1)),
                *(f"{count:,}" for count in (score.correct, score.predicted, score.gold)),
                style="bold" if score is scores.offsets else None,
            )
    stdout.print(f"{title}: {len(gold):,} sentences")
    stdout.print(table)
