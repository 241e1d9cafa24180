"""Prints scores, as a table or as JSON."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.table import Table

from absa_jax import metrics
from absa_jax.cli.options import print_json
from absa_jax.schema import TASK_PARTS
from absa_jax.terminal import stdout

if TYPE_CHECKING:
    from absa_jax.evaluation import Evaluation

_SIGNIFICANT = 0.05


def print_scores(
    result: Evaluation, title: str, rival: tuple[str, Evaluation] | None, as_json: bool
) -> None:
    comparison = result.against(rival[1]) if rival else None
    if as_json:
        against = rival and comparison and {"score": rival[1].score} | comparison._asdict()
        print_json(result.to_dict() | ({"against": against} if against else {}))
        return
    _print_tables(result, title)
    stdout.print(f"\n{result}", style="bold")
    if rival and comparison:
        low, high = (100 * end for end in comparison.interval)
        verdict = "is unlikely to be" if comparison.p_value < _SIGNIFICANT else "may well be"
        stdout.print(
            f"{rival[0]} has {rival[1]}.\nThe difference of {100 * comparison.difference:+.2f} "
            f"({low:+.1f} to {high:+.1f}) {verdict} chance: p = {comparison.p_value:.2g}."
        )


def _print_tables(result: Evaluation, title: str) -> None:
    scores = result.scores
    if isinstance(scores, metrics.PolarityScores):
        stdout.print(f"{title}: {scores.aspects:,} aspects")
        stdout.print(f"Accuracy {100 * scores.accuracy:.2f}, macro-F1 {100 * scores.macro_f1:.2f}")
        stdout.print(_table([scores.polarities]))
        return
    name = result.task if result.parts == TASK_PARTS[result.task] else "+".join(result.parts)
    overall = {f"{name}, by offsets": scores.offsets, f"{name}, by strings": scores.strings}
    stdout.print(f"{title}: {len(result.gold):,} texts")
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
