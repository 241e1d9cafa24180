"""A sweep's scores as means and deviations."""

import statistics
from collections.abc import Sequence
from typing import Any

from absa_jax.sweep.runs import Cell, Scores

_HEADINGS = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
}


def summarize(cell: Cell, runs: Sequence[Scores]) -> dict[str, Any]:
    """One row. The deviation is the sample's, so a single run has none."""
    row: dict[str, Any] = {"recipe": cell.name, "domain": cell.domain, "seeds": len(runs)}
    for key in _HEADINGS:
        if values := [scores[key] for scores in runs if key in scores]:
            deviation = statistics.stdev(values) if len(values) > 1 else None
            row[key] = {"mean": statistics.fmean(values), "deviation": deviation, "runs": values}
    return row


def to_markdown(rows: Sequence[dict[str, Any]], split: str) -> str:
    keys = [key for key in _HEADINGS if any(key in row for row in rows)]
    lines = [
        ["Recipe", "Set", "Seeds", *(f"{split.capitalize()} {_HEADINGS[key]}" for key in keys)]
    ]
    for row in rows:
        name = row["recipe"].replace("|", r"\|")
        lines.append([name, row["domain"], str(row["seeds"]), *(_spread(row.get(k)) for k in keys)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = (map(str.ljust, line, widths, strict=True) for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def _spread(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return ""
    deviation = "" if figure["deviation"] is None else f" ± {100 * figure['deviation']:.2f}"
    return f"{100 * figure['mean']:.2f}{deviation}"
