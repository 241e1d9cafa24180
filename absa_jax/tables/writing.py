"""Records as a flat table, with one row for each opinion."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from absa_jax.errors import ConfigError
from absa_jax.tables.header import unused
from absa_jax.tables.journal import Journal

SUFFIXES = (".jsonl", ".csv", ".tsv", ".parquet")

_OWN: dict[str, type] = {
    "row": int,
    "text": str,
    "aspect": str,
    "aspect_start": int,
    "aspect_end": int,
    "category": str,
    "opinion": str,
    "opinion_start": int,
    "opinion_end": int,
    "polarity": str,
    "confidence": float,
}
_FORMULA = re.compile(r"(?![+-]?\d[\d.,]*\Z)(?:\s*[=+@-]|[\t\r])")
_ROWS_PER_GROUP = 20_000


def check_suffix(output: Path) -> None:
    if output.suffix.lower() not in SUFFIXES:
        raise ConfigError(f"The output {output} must end in one of: {', '.join(SUFFIXES)}.")


def publish(journal: Journal, output: Path) -> None:
    """Makes `output` from a finished journal, in the format that its ending names."""
    suffix, draft = output.suffix.lower(), journal.folder / "table"
    if suffix == ".jsonl":
        journal.path.replace(output)
        return
    carried = _carried_columns(journal)
    kinds = dict(_OWN)
    for name, kind in carried.items():
        kinds[unused(name, list(kinds))] = kind
    if suffix == ".parquet":
        _write_parquet(_flatten(journal, carried), kinds, draft)
    else:
        with draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            rows = itertools.chain([list(kinds)], _flatten(journal, carried))
            writer.writerows(map(_as_text, row) for row in rows)
    draft.replace(output)


def _carried_columns(entries: Iterable[dict[str, Any]]) -> dict[str, type]:
    """Each of the input's columns, with a type that holds all its values."""
    seen: dict[str, set[type]] = {}
    for entry in entries:
        for name, cell in entry.get("columns", {}).items():
            is_huge = isinstance(cell, int) and abs(cell) >= 2**63
            seen.setdefault(name, set()).add(str if is_huge else type(cell))
    allowed: dict[type, set[type]] = {bool: {bool}, int: {int}, float: {int, float}}
    return {
        name: next((kind for kind, some in allowed.items() if kinds - {type(None)} <= some), str)
        for name, kinds in seen.items()
    }


def _flatten(entries: Iterable[dict[str, Any]], carried: dict[str, type]) -> Iterator[list[Any]]:
    """A review with no opinion has one row, so that every review is accounted for."""

    def term(span: dict[str, Any] | None) -> list[Any]:
        return [(span or {}).get(key) for key in ("text", "start", "end")]

    for number, entry in enumerate(entries, 1):
        rest = [_as(kind, entry.get("columns", {}).get(name)) for name, kind in carried.items()]
        for one in entry["opinions"] or [{}]:
            parts = *term(one.get("aspect")), one.get("category"), *term(one.get("opinion"))
            yield [number, entry["text"], *parts, one.get("polarity"), one.get("confidence"), *rest]


def _as(kind: type, cell: Any) -> Any:
    if cell is None or isinstance(cell, kind):
        return cell
    return json.dumps(cell, ensure_ascii=False) if kind is str else kind(cell)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """Without the apostrophe that `_as_text` gave it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _write_parquet(rows: Iterator[list[Any]], kinds: dict[str, type], path: Path) -> None:
    import pyarrow.parquet  # Slow to import.

    names = {bool: "bool", int: "int64", float: "float64", str: "string"}
    schema = pyarrow.schema([(name, names[kind]) for name, kind in kinds.items()])

    def valid(cell: Any) -> Any:
        return cell.encode(errors="replace") if isinstance(cell, str) else cell

    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(itertools.islice(rows, _ROWS_PER_GROUP)):
            columns = [list(map(valid, column)) for column in zip(*group, strict=True)]
            writer.write_table(pyarrow.table(columns, schema=schema))
