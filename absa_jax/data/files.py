"""Reads a file in any of the formats, and writes records."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from absa_jax.data import acos, asqp, aste, jsonl, objects, placeholder, semeval, sheet
from absa_jax.data.fields import HASHES
from absa_jax.data.problems import Kind, Problem, unreadable
from absa_jax.errors import DataError
from absa_jax.folders import expand_home
from absa_jax.schema import Record
from absa_jax.tables.formats import choose_reader, read_delimited

log = logging.getLogger(__name__)

Labels = str | os.PathLike[str] | Iterable[Record | Mapping[str, Any]]
"""A file, or records in memory, as objects or as their JSON would be."""

MAX_LINE = 1_000_000
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|sentences?\b|reviews?\b)", re.IGNORECASE)
_JSON_LIST = re.compile(r"\s*\[\s*(\{|\]\s*$)")
_ACOS_QUAD = re.compile(r'\t[ "]*-?\d+, ?-?\d+ +[^\t\n]{1,200} -?\d+, ?-?\d')
_NO_COLUMNS = sheet.Columns()

# The format whose mark is on the most lines reads every line. On a tie, the first does.
_FORMATS = (
    (re.compile(r'^[\s\[]*\{\s*("|$)'), jsonl),
    (re.compile(r"####\s*\[\s*[(\[]\s*\["), aste),
    (re.compile(r"####\s*\[(?!\s*\]|\s*[(\[]\s*\[)"), asqp),
    (re.compile(r"\t\s*\S|\d,-?\d+ \S+ \d -?\d+,-?\d"), acos),
)


def read_records(path: Path, columns: sheet.Columns = _NO_COLUMNS) -> list[Record]:
    """Reads a labelled file or plain sentences. The formats are told apart by their content."""
    return readable(parse_file(path, columns))


def as_records(labels: Labels, name: str, columns: sheet.Columns | None = None) -> list[Record]:
    """Labels that a program gives, checked like those of a file. Messages call them `name`."""
    if isinstance(labels, str | os.PathLike):
        return read_records(Path(labels), columns or _NO_COLUMNS)
    items = list(labels)
    plain = [item.to_dict() if isinstance(item, Record) else item for item in items]
    placed = [(f"{name}, record {at}", item) for at, item in enumerate(plain, 1)]
    records = readable(objects.parse_objects(placed, None))
    if not all(isinstance(item, Record) for item in items):
        return records
    pairs = zip(items, records, strict=True)
    return [replace(cast(Record, own), opinions=r.opinions, origin=r.origin) for own, r in pairs]


def readable(parsed: Iterable[Record | Problem]) -> list[Record]:
    """Refuses them all if one cannot be read."""
    items = list(parsed)
    problems = [item for item in items if isinstance(item, Problem)]
    if bad := [problem for problem in problems if problem.kind is Kind.UNREADABLE]:
        others = f"\n{len(bad) - 1:,} more cannot be read. absa check lists them all."
        raise DataError(f"{bad[0]}{others * (len(bad) > 1)}")
    if problems:
        others = f" absa check lists {len(problems) - 1:,} more like it."
        log.warning(f"{problems[0]}{others * (len(problems) > 1)}")
    if len(problems) == len(items):
        raise DataError(f"{problems[0] if problems else 'There are no records.'} Label some texts.")
    return [item for item in items if isinstance(item, Record)]


def parse_file(path: Path, columns: sheet.Columns = _NO_COLUMNS) -> Iterable[Record | Problem]:
    """Goes on after a row that cannot be read."""
    path, suffix = expand_home(path), path.suffix.lower()
    if suffix in sheet.SUFFIXES:
        if not path.is_file():
            raise DataError(f"There is no file {path}. Check the path.")
        return sheet.parse_sheet(path, columns, choose_reader(path, str(path), columns.text))
    content = read_text(path)
    if _XML.match(content):
        return semeval.parse_document(content, path)
    if _JSON_LIST.match(content):
        return objects.parse_objects(_list_items(content, path), columns.text)
    lines = _split_lines(content, path)
    if len(lines) > 1 and isinstance(indented := _object(content), dict):
        return objects.parse_objects([(str(path), indented)], columns.text)
    if objects.is_foreign(_object(next(iter(lines.values())))):
        placed = [(f"{path}, line {number}", _object(line)) for number, line in lines.items()]
        return objects.parse_objects(placed, columns.text)
    has_cells = "\t" in content and (suffix == ".tsv" or sheet.has_tabbed_header(lines.values()))
    if has_cells and not _ACOS_QUAD.search(content):
        return sheet.parse_sheet(path, columns, read_delimited)
    if _has_placeholders(list(lines.values())):
        return placeholder.parse_lines(lines, path)
    return _parse_each_line(lines, path)


def write_records(records: Iterable[Record], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(jsonl.format_line(record) + "\n" for record in records)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {number}: not UTF-8. Save the file as UTF-8.") from None


def _list_items(content: str, path: Path) -> list[objects.Placed]:
    try:
        return [(f"{path}, item {at}", item) for at, item in enumerate(json.loads(content), 1)]
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not one whole JSON list ({error}). Save it again.") from None


def _object(line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return line


def _parse_each_line(lines: dict[int, str], path: Path) -> Iterator[Record | Problem]:
    parse_line, example = _choose_format(list(lines.values()))
    for at, (number, line) in enumerate(lines.items()):
        origin = f"{path}, line {number}"
        try:
            record = replace(parse_line(line), origin=origin)
        except ValueError as error:
            yield unreadable(origin, error, f"A line should look like: {example}")
            continue
        if at == 0 and parse_line is acos.parse_line:
            acos.refuse_title(record)
        yield record


def _split_lines(content: str, path: Path) -> dict[int, str]:
    """The lines that are not blank, by number."""
    lines = {number: line for number, line in enumerate(content.split("\n"), 1) if line.strip()}
    if not lines:
        raise DataError(f"{path} is empty. Give a file with one sentence a line.")
    for number, line in lines.items():
        if len(line) > MAX_LINE:
            raise DataError(
                f"{path}, line {number}: {len(line):,} characters, and the limit is "
                f"{MAX_LINE:,}. Put one sentence on each line."
            )
    return lines


def _has_placeholders(lines: Sequence[str]) -> bool:
    """Whether `$T$` is on many lines, and on more than the marks of the one-line formats."""
    marked = sum(placeholder.MARK in line.upper() for line in lines)
    rivals = (any(mark.search(line) for mark, _ in _FORMATS) for line in lines)
    return marked >= len(lines) / 6 and marked > sum(rivals)


def _choose_format(lines: Sequence[str]) -> tuple[Callable[[str], Record], str]:
    counts = [sum(map(bool, map(mark.search, lines))) for mark, _ in _FORMATS]
    if any(counts):
        file_format = _FORMATS[counts.index(max(counts))][1]
    elif any(map(HASHES.search, lines)):  # Every list is empty.
        file_format = asqp
    else:
        return lambda line: Record(line.rstrip("\t"), annotated=False), ""
    return file_format.parse_line, file_format.EXAMPLE
