"""`absa evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.table import Table

from absa_jax import data, load, metrics
from absa_jax.cli.options import AsJson, DataDir, print_json
from absa_jax.config import Config
from absa_jax.errors import ConfigError
from absa_jax.folders import RUN_DEV, find_model_folder
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import stderr, stdout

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
        records = data.read_records(gold)
        predicted = data.pair_up(records, data.read_records(pred))
        _report(records, predicted, task or Config.task, str(gold), as_json)
        return
    if ckpt is None or gold or pred or (split and data_file):
        raise ConfigError(
            "Give either --ckpt DIR with at most one of --split and --data, or only "
            "--gold FILE and --pred FILE."
        )
    if predictions and predictions.exists() and not overwrite:
        raise ConfigError(f"{predictions} exists. Name another file, or add --overwrite.")

    folder = find_model_folder(ckpt)
    own_records = data.read_records(data_file) if data_file else None
    analyzer = load(folder)
    model = analyzer.model
    if own_records:
        records, title = own_records, str(data_file)
    elif model.domain is not None:
        records = data.load_benchmark(model.config.task, model.domain, split or "test", data_dir)
        title = f"{model.domain} {split or 'test'}"
    elif split == "dev" and (folder.parent / RUN_DEV).is_file():
        records, title = data.read_records(folder.parent / RUN_DEV), "dev"
    else:
        raise ConfigError(
            f"{ckpt} was trained on your own files and has no {split or 'test'} split. "
            "Give --data FILE, or --split dev with the run folder."
        )

    predicted = list(analyzer.predict(records))
    if predictions:
        data.write_records(predicted, predictions)
        stderr.print(f"Wrote {len(predicted):,} predictions to {predictions}.")
    if not predictions or any(record.annotated for record in records):
        _report(records, predicted, task or model.config.task, title, as_json)
    else:
        stderr.print(f"{title} has no labels, so there is nothing to score.")
        if as_json:
            print_json({"sentences": len(records)})


def _report(
    gold: list[Record], predicted: list[Record], task: TaskName, title: str, as_json: bool
) -> None:
    data.require_parts([*gold, *predicted], task)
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
