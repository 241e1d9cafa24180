"""A file of reviews, in any format."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from absa_jax.errors import DataError
from absa_jax.schema import Record
from absa_jax.tables.formats import choose_reader
from absa_jax.tables.header import choose_text_column
from absa_jax.text.sentences import check_review


class Review(NamedTuple):
    record: Record
    columns: dict[str, Any]
    """The rest of its row, as values that JSON can hold."""


class ReviewFile:
    """Reads the file through once, so that a bad row stops the work before it starts."""

    def __init__(self, path: Path, text_column: str | None = None, name: str | None = None) -> None:
        self.path, self.text_column, self._name = path, text_column, name or str(path)
        if not path.is_file():
            raise DataError(f"There is no file {path}. Check the path.")
        self._read = choose_reader(path, self._name, text_column)
        self._count = sum(1 for _ in self)
        if not self._count:
            raise DataError(f"{self._name} has no rows. Give a file with one review a row.")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Review]:
        column = None
        for place, cells in self._read(self.path, self._name, self.text_column):
            origin = f"{self._name}, {place}"
            if column is None or column not in cells:
                column = choose_text_column(list(cells), column or self.text_column, origin)
            columns = {name: _plain(cell) for name, cell in cells.items()}
            text = columns.pop(column)
            if isinstance(text, dict | list):
                raise DataError(f"{origin}: '{column}' is not text. Give another --text-column.")
            own_id = next((cell for name, cell in columns.items() if name.lower() == "id"), None)
            own_id = own_id if isinstance(own_id, str | int) else None
            record = Record("" if text is None else str(text), id=own_id, origin=origin)
            check_review(record)
            yield Review(record, columns)


def _plain(cell: Any) -> Any:
    match cell:
        case float() if not math.isfinite(cell):
            return None
        case str() | int() | float() | None:
            return cell
        case dict():
            return {str(key): _plain(value) for key, value in cell.items()}
        case list() | tuple():
            return list(map(_plain, cell))
        case bytes():
            return cell.decode(errors="backslashreplace")
    return str(cell)  # Dates, times and decimals.
