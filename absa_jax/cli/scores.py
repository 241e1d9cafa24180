"""Prints scores, as a table or as JSON."""

from collections.abc import Mapping, Sequence

from rich.table import Table

from absa_jax import metrics
from absa_jax.cli.options import print_json
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import stdout


def print_scores(
    gold: list[Record], predicted: list[Record], task: TaskName, title: str, as_json: bool
) -> None:
    scores = (
        metrics.score_polarities(gold, predicted)
        if task == "polarity"
        else metrics.score(gold, predicted, task)
    )
    if as_json:
        print_json({"task": task, "sentences": len(gold)} | scores.to_dict())
    elif isinstance(scores, metrics.PolarityScores):
        stdout.print(f"{title}: {scores.aspects:,} aspects")
        headline = f"Accuracy {100 * scores.accuracy:.2f}, macro-F1 {100 * scores.macro_f1:.2f}"
        stdout.print(headline, style="bold")
        stdout.print(_table([scores.polarities]))
    else:
        overall = {f"{task}, by offsets": scores.offsets, f"{task}, by strings": scores.strings}
        stdout.print(f"{title}: {len(gold):,} sentences")
        stdout.print(_table([overall, scores.elements, scores.kinds], bold=scores.offsets))
        if scores.calibration_error is not None:
            stdout.print(f"\nExpected calibration error: {scores.calibration_error:.3f}")


def _table(
    sections: Sequence[Mapping[str, metrics.Score]], bold: metrics.Score | None = None
) -> Table:
    table = Table("", box=None, pad_edge=False)
    for heading in ("Precision", "Recall", "F1", "Correct", "Predicted", "Gold"):
        table.add_column(heading, justify="right")
    for section in sections:
        table.add_row()
        for name, score in section.items():
            table.add_row(
                name.replace("_", " "),
                *(f"{100 * share:.2f}" for share in (score.precision, score.recall, score.f1)),
                *(f"{count:,}" for count in (score.correct, score.predicted, score.gold)),
                style="bold" if score is bold else None,
            )
    return table
