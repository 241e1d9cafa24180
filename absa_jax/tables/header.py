"""Finds a table's header under any title, and its column of text."""

import re
import statistics
from collections.abc import Iterable, Sequence
from typing import Any

from absa_jax.errors import DataError

Cells = Sequence[Any]

TITLE_ROWS = 4
_TEXT_NAMES = frozenset(
    {"text", "review", "reviews", "reviewtext", "reviewbody", "body", "content"}
    | {"comment", "comments", "feedback", "sentence"}
)


def width(cells: Cells) -> int:
    """Without the empty cells at its end, with which spreadsheets fill a row."""
    return max((at for at, cell in enumerate(cells, 1) if not is_empty(cell)), default=0)


def is_empty(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def find_header(rows: Sequence[Cells], text_column: str | None) -> int | None:
    """The first of the leading `rows` that names the text and has at most a title above it.

    A title is narrower than the header, or is a few rows with a blank one below them. Above a
    column that was asked for by name, it is any few rows.
    """
    widths = list(map(width, rows))
    has_columns = _usual_width(rows) > 1
    for at, cells in enumerate(rows):
        is_set_off = at > 0 and not widths[at - 1] and sum(map(bool, widths[:at])) <= TITLE_ROWS
        above = (
            0 if is_set_off or (text_column and at <= TITLE_ROWS) else max(widths[:at], default=0)
        )
        fits = widths[at] > max(above, 1) or (not has_columns and above <= 1)
        if fits and _text_columns([str(cell) for cell in cells], text_column):
            return at
    return None


def guess_header(rows: Sequence[Cells]) -> int:
    """For listing the columns, when none is the text."""
    usual = _usual_width(rows)
    return next(at for at, cells in enumerate(rows) if width(cells) >= usual)


def _usual_width(rows: Sequence[Cells]) -> int:
    return statistics.mode([own for own in map(width, rows) if own] or [0])


def column_names(cells: Cells) -> list[str]:
    """Distinct, so that no column hides another."""
    names: list[str] = []
    for at, cell in enumerate(cells[: width(cells)], 1):
        names.append(unused(f"column {at}" if is_empty(cell) else str(cell).strip(), names))
    return names


def unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name


def choose_text_column(names: Sequence[str], asked: str | None, source: str) -> str:
    found = [asked] if asked and asked in names else _text_columns(names, asked)
    if len(found) == 1:
        return found[0]
    cause = f"there is no one column '{asked}'" if asked else "the column of text is not obvious"
    hint = " If the file has no header, save it as .txt." * (len(names) == 1)
    raise DataError(f"{source}: {cause}. Give --text-column one of: {listed(names)}.{hint}")


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.42}" for name in names[:50])


def matches(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Whatever their letter case and the marks between their words."""
    folded = set(map(_fold, wanted))
    return [name for name in names if _fold(name) in folded]


def _text_columns(names: Sequence[str], asked: str | None) -> list[str]:
    return matches(names, [asked] if asked else _TEXT_NAMES)


def _fold(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())
