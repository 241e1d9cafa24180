"""The three-line format: a sentence with `$T$` in the aspect's place, the aspect, its polarity."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from absa_jax.data.fields import SIGNS, parse_polarity
from absa_jax.data.problems import Problem, unreadable
from absa_jax.schema import Opinion, Record, Span

MARK = "$T$"
_LAYOUT = "Each aspect takes three lines: 'The $T$ was cold', then 'soup', then '-1' or 'negative'."


def parse_lines(lines: Mapping[int, str], path: Path) -> Iterator[Record | Problem]:
    """One record for each three lines. Of several `$T$`, the first is the aspect."""
    numbers, first = list(lines), 0
    while first < len(numbers):
        at_text, *rest = numbers[first : first + 3]
        template, origin = lines[at_text], f"{path}, line {at_text}"
        if MARK not in template:
            yield unreadable(origin, f"the sentence has no {MARK}, in capitals", _LAYOUT)
        elif len(rest) < 2 or any(MARK in lines[number] for number in rest):
            cause = "the sentence is not followed by an aspect and a polarity"
            yield unreadable(origin, cause, _LAYOUT)
        else:
            try:
                yield _record(template, *(lines[number].strip() for number in rest), origin=origin)
            except ValueError as error:
                yield unreadable(f"{path}, line {rest[1]}", f"{error}, -1, 0, 1", _LAYOUT)
        first += next((at for at, number in enumerate(rest, 1) if MARK in lines[number]), 3)


def _record(template: str, term: str, label: str, *, origin: str) -> Record:
    start, polarity = template.index(MARK), SIGNS.get(label) or parse_polarity(label)
    opinion = Opinion(Span(term, start, start + len(term)), polarity=polarity)
    return Record(template.replace(MARK, term), [opinion], origin=origin, is_sentence=True)
