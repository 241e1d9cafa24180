"""Labels in a spreadsheet: one row for each opinion, with its terms typed as text."""

import itertools
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from absa_jax.data.fields import PART_NAMES, SIGNS, checked_span, place_terms, spell_polarity
from absa_jax.data.problems import Problem, unreadable
from absa_jax.errors import DataError
from absa_jax.schema import ABSENT, TERM_PARTS, Opinion, Record, Span, Term
from absa_jax.tables.formats import Reader
from absa_jax.tables.header import TITLE_ROWS, choose_text_column, is_empty, listed, matches
from absa_jax.tables.writing import as_typed

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".xlsx", ".parquet", ".xls", ".ods", ".numbers")
_OFFSETS = {
    "aspect_start": ("aspect_start", "from"),
    "aspect_end": ("aspect_end", "to"),
    "opinion_start": ("opinion_start",),
    "opinion_end": ("opinion_end",),
}
_NOTHING = frozenset({"", "-", "null", "n/a", "implicit", "(implicit)"})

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


def parse_sheet(path: Path, columns: Columns, read: Reader) -> Iterator[Record | Problem]:
    """Rows with one text make one record. A row with no text goes on from the one above."""
    rows = _read_rows(path, columns, read)
    filled = {name for _, cells in rows for name, cell in cells.items() if cell}
    polarities = {_label(cells, "polarity") for _, cells in rows}
    # Without a -1, a 0 may as well be negative.
    codes = SIGNS if "-1" in polarities and polarities <= {"", *SIGNS} else {}
    records: dict[str, Record] = {}
    record = None
    for origin, cells in rows:
        text, own_id = cells["text"], cells.get("id") or None
        if text.strip():
            # Offsets count each space, and without them a stray one makes no new review.
            key = " ".join(text.split()) if filled.isdisjoint(_OFFSETS) else text
            record = records.setdefault(key, Record(text, [], own_id, origin=origin))
        if not any(_label(cells, name) for name in (*PART_NAMES, *_OFFSETS)):
            continue
        if record is None or (not text.strip() and own_id not in (None, record.id)):
            yield unreadable(origin, "the labels have no text", "Give the review in this row.")
            continue
        try:
            record.opinions.append(
                replace(_opinion(record.text, cells, filled, codes), origin=origin)
            )
        except ValueError as error:
            yield unreadable(origin, error, "Correct the offsets, or leave them empty.")
    for record in records.values():
        try:
            yield replace(record, opinions=place_terms(record.text, record.opinions))
        except ValueError as error:
            yield unreadable(record.origin, error)


def has_tabbed_header(lines: Iterable[str]) -> bool:
    """Excel saves a table with tabs as .txt, like the formats that have no header."""
    names = [name for own in PART_NAMES.values() for name in own]
    leading = itertools.islice(lines, TITLE_ROWS + 1)
    return any("\t" in line and matches(line.split("\t"), names) for line in leading)


def _read_rows(path: Path, columns: Columns, read: Reader) -> list[tuple[str, Cells]]:
    rows = list(read(path, str(path), columns.text))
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
    for part in sorted(PART_NAMES, key=lambda part: part not in asked):
        free = [name for name in names if name not in headers.values()]
        found = matches(free, [asked[part]] if part in asked else PART_NAMES[part])
        found = [name for name in found if not name.endswith("_")] or found  # As we rename them.
        if len(found) > 1 or (part in asked and not found):
            cause = "could be in several columns" if found else f"has no column '{asked[part]}'"
            raise DataError(
                f"{source}: the {part} {cause}. Give --{part}-column one of: {listed(free)}."
            )
        if found:
            headers[part] = found[0]
    # Without a column of terms, "from" and "to" may be anything.
    own_offsets = {name: usual for name, usual in _OFFSETS.items() if name.split("_")[0] in headers}
    for name, usual in (own_offsets | {"id": ("id",), "confidence": ("confidence",)}).items():
        if found := matches(names, usual):
            headers[name] = found[0]

    unused = [name for name in names if name not in headers.values()]
    is_whole = "polarity" in headers and not headers.keys().isdisjoint({"aspect", "category"})
    if numbered := matches(unused, [f"{name} 2" for own in PART_NAMES.values() for name in own]):
        raise DataError(
            f"{source} has a column '{numbered[0]}'. Give each opinion a row of its own."
        )
    is_doubtful = any(
        not is_whole or any(part[:-1] in name.lower() for part in {*PART_NAMES} - {*headers})
        for name in unused
    )
    if headers.keys().isdisjoint(PART_NAMES) or (is_doubtful and not asked):
        raise DataError(
            f"{source}: which columns hold the labels is not obvious. Name them with "
            "--aspect-column, --polarity-column, --opinion-column and --category-column, from: "
            f"{listed(names)}."
        )
    if unused:
        log.info(f"{source}: these columns are not used: {listed(unused)}.")
    return headers


def _spell(cell: Any, name: str) -> str:
    text = "" if is_empty(cell) else as_typed(str(cell))
    if name == "text":
        return text
    is_number = isinstance(cell, float) or name not in ("aspect", "opinion")
    return re.sub(r"^(-?\d+)\.0$", r"\1", text.strip()) if is_number else text.strip()


def _label(cells: Cells, name: str) -> str:
    cell = cells.get(name, "")
    return "" if cell.lower() in _NOTHING else cell


def _opinion(text: str, cells: Cells, filled: Collection[str], codes: Mapping[str, str]) -> Opinion:
    aspect, words = (
        _term(text, cells, part) if part in filled or f"{part}_end" in filled else ABSENT
        for part in TERM_PARTS
    )
    polarity, sureness = _label(cells, "polarity"), cells.get("confidence", "")
    polarity = codes.get(polarity) or spell_polarity(polarity)
    confidence = float(sureness) if re.fullmatch(r"[01](\.\d+)?", sureness) else None
    return Opinion(aspect, _label(cells, "category") or None, words, polarity or None, confidence)


def _term(text: str, cells: Cells, part: str) -> Term:
    words, offsets = cells[part], [cells.get(f"{part}_{edge}", "") for edge in ("start", "end")]
    if not _label(cells, part) and offsets[1] in ("", "0", "-1"):
        return None
    if not any(offsets):
        return Span(words)
    if not all(map(str.isdecimal, offsets)):
        raise ValueError(f"the {part}'s start and end are not both numbers")
    return checked_span(text, part, words or None, *map(int, offsets))
