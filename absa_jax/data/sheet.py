"""Labels in a spreadsheet: one row for each opinion, with its terms typed as text."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from absa_jax.data.fields import SIGNS, checked_span, place_terms, spell_polarity
from absa_jax.data.problems import Problem, unreadable
from absa_jax.errors import DataError
from absa_jax.schema import ABSENT, Opinion, Record, Span, Term
from absa_jax.tables.formats import choose_reader
from absa_jax.tables.header import choose_text_column, is_empty, listed, matches
from absa_jax.tables.writing import as_typed

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".xlsx", ".parquet", ".xls", ".ods", ".numbers")
_USUAL_NAMES = {
    "aspect": ("aspect", "aspect term", "target"),
    "category": ("category", "aspect category"),
    "opinion": ("opinion", "opinion term"),
    "polarity": ("polarity", "sentiment"),
}
_IMPLICIT = frozenset({"", "-", "null", "n/a", "implicit", "(implicit)"})

Cells = dict[str, str]
"""A row's cells, under the names that our own tables give them."""


@dataclass(frozen=True)
class Columns:
    """The headers of a spreadsheet of labels, where they are not the usual ones."""

    text: str | None = None
    aspect: str | None = None
    category: str | None = None
    opinion: str | None = None
    polarity: str | None = None


def parse_sheet(path: Path, columns: Columns) -> Iterator[Record | Problem]:
    """Rows with one text make one record. A row with no text goes on from the one above."""
    rows = _read_rows(path, columns)
    filled = {name for _, cells in rows for name, cell in cells.items() if cell}
    polarities = {cells.get("polarity", "") for _, cells in rows}
    # Without a -1, a 0 may as well be negative.
    codes = SIGNS if "-1" in polarities and polarities <= {"", *SIGNS} else {}
    records: dict[str, Record] = {}
    text = None
    for origin, cells in rows:
        text = cells["text"] if cells["text"].strip() else text
        if not any(cells.get(part) for part in ("text", *_USUAL_NAMES)):
            continue
        if text is None:
            yield unreadable(origin, "the labels have no text", "Give the review in this row.")
            continue
        record = records.setdefault(text, Record(text, [], cells.get("id") or None, origin=origin))
        if not any(cells.get(part, "").lower() not in _IMPLICIT for part in _USUAL_NAMES):
            continue
        try:
            aspect, opinion = (
                _term(text, cells, part) if part in filled else ABSENT
                for part in ("aspect", "opinion")
            )
        except ValueError as error:
            yield unreadable(origin, error, "Correct the offsets, or leave them empty.")
            continue
        polarity = cells.get("polarity", "")
        polarity = codes.get(polarity) or spell_polarity(polarity)
        category = cells.get("category") or None
        record.opinions.append(Opinion(aspect, category, opinion, polarity or None, origin=origin))
    for record in records.values():
        try:
            yield replace(record, opinions=place_terms(record.text, record.opinions))
        except ValueError as error:
            yield unreadable(record.origin, error)


def _read_rows(path: Path, columns: Columns) -> list[tuple[str, Cells]]:
    if not path.is_file():
        raise DataError(f"There is no file {path}. Check the path.")
    rows = list(choose_reader(path, str(path), columns.text)(path, str(path), columns.text))
    if not rows:
        raise DataError(f"{path} has no rows. Give one for each opinion, under a header.")
    headers = _choose_headers(list(rows[0][1]), columns, str(path))
    return [
        (f"{path}, {place}", {name: _spell(row.get(own), name) for name, own in headers.items()})
        for place, row in rows
    ]


def _choose_headers(names: Sequence[str], columns: Columns, source: str) -> dict[str, str]:
    headers = {"text": choose_text_column(names, columns.text, source)}
    asked = {part: name for part, name in asdict(columns).items() if name and part != "text"}
    for part in sorted(_USUAL_NAMES, key=lambda part: part not in asked):
        free = [name for name in names if name not in headers.values()]
        found = matches(free, [asked[part]] if part in asked else _USUAL_NAMES[part])
        if len(found) > 1 or (part in asked and not found):
            cause = "could be in several columns" if found else f"has no column '{asked[part]}'"
            raise DataError(
                f"{source}: the {part} {cause}. Give --{part}-column one of: {listed(free)}."
            )
        if found:
            headers[part] = found[0]
    for name in ("id", "aspect_start", "aspect_end", "opinion_start", "opinion_end"):
        if found := matches(names, [name]):
            headers[name] = found[0]

    unused = [name for name in names if name not in headers.values()]
    is_whole = "polarity" in headers and not headers.keys().isdisjoint({"aspect", "category"})
    if headers.keys().isdisjoint(_USUAL_NAMES) or (unused and not is_whole and not asked):
        raise DataError(
            f"{source}: which columns hold the labels is not obvious. Name them with "
            "--aspect-column, --polarity-column, --opinion-column and --category-column, from: "
            f"{listed(names)}."
        )
    if unused:
        log.info(f"{source}: these columns are not used: {listed(unused)}.")
    return headers


def _spell(cell: Any, name: str) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if is_empty(cell) else as_typed(str(cell))
    return text if name == "text" else text.strip()


def _term(text: str, cells: Cells, part: str) -> Term:
    words, offsets = cells[part], [cells.get(f"{part}_{edge}", "") for edge in ("start", "end")]
    if words.lower() in _IMPLICIT and not (words and all(offsets)):
        return None
    if not any(offsets):
        return Span(words)
    if not all(map(str.isdecimal, offsets)):
        raise ValueError(f"the {part}'s start and end are not both numbers")
    return checked_span(text, part, words, *map(int, offsets))
