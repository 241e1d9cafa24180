"""`absa report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from absa_jax.cli.options import Overwrite, check_output, write_text
from absa_jax.data import jsonl
from absa_jax.errors import DataError, suggest
from absa_jax.folders import expand_home
from absa_jax.schema import Record
from absa_jax.tables.formats import read_jsonl
from absa_jax.terminal import stderr

_ADVICE = "Give the records that `absa predict --input FILE --output opinions.jsonl` writes."


def report(
    opinions: Annotated[
        Path, typer.Argument(metavar="OPINIONS.jsonl", help="Records, as absa predict writes them.")
    ],
    output: Annotated[Path, typer.Option(metavar="FILE")] = Path("report.html"),
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Compare by this column. May be repeated."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one page that shows what is praised and criticised, with the reviews behind it."""
    opinions, output = expand_home(opinions), expand_home(output)
    check_output(output, overwrite, inputs=[opinions])
    records, rows = _read(opinions)
    columns = {name.casefold(): name for row in rows for name in row}
    for name in by or []:
        if name.casefold() not in columns:
            hint = suggest(name, columns.values()) if columns else "It has no columns. Drop --by."
            raise DataError(f"{opinions} has no column '{name}'. {hint}")

    from absa_jax.report import group_by, render_report

    chosen = dict.fromkeys(columns[name.casefold()] for name in by or [])
    groupings = [group_by(name, [row.get(name) for row in rows]) for name in chosen]
    write_text(output, render_report(opinions.name, records, groupings))
    if columns and not by:
        stderr.print(f"To compare groups, add --by with one of: {', '.join(columns.values())}.")


def _read(path: Path) -> tuple[list[Record], list[dict[str, Any]]]:
    """The records, and each one's other columns, which may also stand beside its text."""
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise DataError(f"{path} is a table. {_ADVICE}")
    records, rows = [], []
    for place, cells in read_jsonl(path, str(path), None):
        try:
            records.append(jsonl.parse_object(cells))
        except ValueError as error:
            raise DataError(f"{path}, {place}: {error}. {_ADVICE}") from None
        carried = cells.pop("columns") if isinstance(cells.get("columns"), dict) else {}
        rows.append({k: v for k, v in cells.items() if k not in ("text", "opinions")} | carried)
    if not any(o.polarity for record in records for o in record.opinions):
        raise DataError(f"{path} has no opinion with a polarity. {_ADVICE}")
    return records, rows
