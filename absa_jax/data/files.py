"""Reads a file in any of the formats, and writes records."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from absa_jax.data import acos, asqp, aste, jsonl, placeholder, semeval
from absa_jax.data.fields import HASHES
from absa_jax.errors import DataError
from absa_jax.schema import Record

MAX_LINE = 1_000_000
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|sentences?\b|reviews?\b)", re.IGNORECASE)

# The format whose mark is on the most lines reads every line. On a tie, the first does.
_FORMATS = (
    (re.compile(r'^[\s\[]*\{\s*("|$)'), jsonl),
    (re.compile(r"####\s*\[\s*[(\[]\s*\["), aste),
    (re.compile(r"####\s*\[(?!\s*\]|\s*[(\[]\s*\[)"), asqp),
    (re.compile(r"\t\s*\S|\d,-?\d+ \S+ \d -?\d+,-?\d"), acos),
)


def read_records(path: Path) -> list[Record]:
    """Reads a labelled file or plain sentences. The formats are told apart by their content."""
    if path.suffix.lower() in (".csv", ".xlsx", ".parquet"):
        raise DataError(
            f"{path}: {path.suffix} files are not read. Give one record a line, such as: "
            f"{jsonl.EXAMPLE}"
        )
    content = read_text(path)
    if _XML.match(content):
        return list(semeval.parse_document(content, path))
    lines = _split_lines(content, path)
    if _has_placeholders(list(lines.values())):
        return list(placeholder.parse_lines(lines, path))
    return _parse_each_line(lines, path)


def write_records(records: Iterable[Record], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(jsonl.format_line(record) + "\n" for record in records)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {number}: not UTF-8. Save the file as UTF-8.") from None


def _parse_each_line(lines: dict[int, str], path: Path) -> list[Record]:
    parse_line, example = _choose_format(list(lines.values()))
    records = []
    for number, line in lines.items():
        origin = f"{path}, line {number}"
        try:
            records.append(replace(parse_line(line), origin=origin))
        except ValueError as error:
            raise DataError(f"{origin}: {error}. A line should look like: {example}") from None
    if parse_line is acos.parse_line:
        acos.refuse_title(records[0])
    return records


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
