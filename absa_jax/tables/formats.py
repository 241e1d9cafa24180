"""Each format's rows, as their place in the file and their cells by column."""

import csv
import itertools
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from absa_jax.errors import DataError
from absa_jax.tables.header import Cells, column_names, find_header, guess_header, width

Row = tuple[str, dict[str, Any]]
Reader = Callable[[Path, str, str | None], Iterator[Row]]
"""From a file, its name in messages and the text column that was asked for."""

_SEPARATORS = ",;\t|"
_LEADING_ROWS = 40
_LONGEST_LINE = 10_000_000


def choose_reader(path: Path, name: str, text_column: str | None) -> Reader:
    """By the file's ending, or else, as for standard input, by how it starts."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise DataError(f"{name}: {suffix} files are not read. Save the table as .csv or .xlsx.")
    if suffix in _BY_SUFFIX and not (suffix == ".txt" and text_column):
        return _BY_SUFFIX[suffix]
    with path.open("rb") as file:
        start = file.read(1024).removeprefix(b"\xef\xbb\xbf")
    for mark, reader in _BY_START.items():
        if re.match(mark, start):
            return reader
    has_header = _choose_separator(path, name, text_column)[0]
    return read_delimited if text_column or has_header else read_lines


def read_lines(path: Path, name: str, text_column: str | None) -> Iterator[Row]:
    for number, line in enumerate(_lines(path, name), 1):
        yield f"line {number}", {"text": line.rstrip("\r\n")}


def read_jsonl(path: Path, name: str, text_column: str | None) -> Iterator[Row]:
    for number, line in enumerate(_lines(path, name), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
        except ValueError, RecursionError:
            cells = None
        if not isinstance(cells, dict):
            raise DataError(
                f"{name}, line {number}: not one whole JSON object. "
                'A line should look like: {"text": "Cold soup"}'
            )
        yield f"line {number}", cells


def read_delimited(path: Path, name: str, text_column: str | None) -> Iterator[Row]:
    separator = _choose_separator(path, name, text_column)[-1]
    return _under_header(_split(path, name, separator, strict=True), name, text_column)


def read_xlsx(path: Path, name: str, text_column: str | None) -> Iterator[Row]:
    import openpyxl  # Slow to import, as is pyarrow.

    try:
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # Some programs state too few rows.
            sheets = [sheet for sheet in visible if any(map(width, sheet.values))]
            if len(sheets) > 1:
                titles = ", ".join(sheet.title for sheet in sheets)
                raise DataError(f"{name} has the sheets {titles}. Save the one to read by itself.")
            rows = enumerate(sheets[0].values if sheets else (), 1)
            yield from _under_header(((f"row {n}", cells) for n, cells in rows), name, text_column)
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise DataError(f"{name} is not a whole .xlsx file ({error}). Save it again.") from None


def read_parquet(path: Path, name: str, text_column: str | None) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            batches = (batch.to_pylist() for batch in file.iter_batches(1024))
            for number, cells in enumerate(itertools.chain.from_iterable(batches), 1):
                yield f"row {number}", cells
    except (pyarrow.ArrowException, ValueError) as error:
        raise DataError(f"{name} cannot be read as Parquet ({error}). Save it again.") from None


_BY_START: dict[bytes, Reader] = {
    rb"PAR1": read_parquet,
    rb"PK\x03\x04": read_xlsx,
    rb'[\s\[]*\{\s*"': read_jsonl,
}
_BY_SUFFIX: dict[str, Reader] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_jsonl,
    ".parquet": read_parquet,
    ".xlsx": read_xlsx,
    ".txt": read_lines,
}


def _lines(path: Path, name: str) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            while line := file.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise DataError(
                        f"{name} has a line over the limit of {_LONGEST_LINE:,} characters. "
                        "Put one review on each line."
                    )
                yield line
        except UnicodeDecodeError:
            raise DataError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def _split(path: Path, name: str, separator: str, strict: bool) -> Iterator[tuple[str, Cells]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    reader, line = csv.reader(_lines(path, name), delimiter=separator, strict=strict), 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error:
        raise DataError(
            f"{name}, line {line}: a cell starts with a quote and does not end with one. Put the "
            'whole cell in quotes, and write each quote inside it as "".'
        ) from None


def _choose_separator(path: Path, name: str, text_column: str | None) -> tuple[bool, int, str]:
    """Whether it gives a header that names the text, that header's width, and the separator."""
    options = []
    for separator in _SEPARATORS:
        leading = [cells for _, cells in _leading(_split(path, name, separator, strict=False))]
        at = find_header(leading, text_column)
        header = leading[guess_header(leading) if at is None else at] if leading else []
        options.append((at is not None, width(header), separator))
    return max(options, key=lambda option: option[:2])


def _under_header(
    rows: Iterator[tuple[str, Cells]], name: str, text_column: str | None
) -> Iterator[Row]:
    leading = _leading(rows)
    if not leading:
        return
    sample = [cells for _, cells in leading]
    at = find_header(sample, text_column)
    at = guess_header(sample) if at is None else at
    names = column_names(sample[at])
    for place, cells in itertools.chain(leading[at + 1 :], rows):
        if width(cells) > len(names):
            raise DataError(
                f"{name}, {place}: {width(cells)} cells under a header of {len(names)}. Name "
                "every column, and put a cell that holds the separator in quotes."
            )
        # In a table of one column, "" is an empty review. Other blank rows are only spacing.
        if width(cells) or (cells == [""] and len(names) == 1):
            yield place, dict(itertools.zip_longest(names, cells[: len(names)]))


def _leading(rows: Iterator[tuple[str, Cells]]) -> list[tuple[str, Cells]]:
    from_first = itertools.dropwhile(lambda row: not width(row[1]), rows)
    return list(itertools.islice(from_first, _LEADING_ROWS))
