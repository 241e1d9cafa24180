"""The three-line format: a sentence with `$T$` in the aspect's place, the aspect, its polarity."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from absa_jax.data.fields import parse_polarity
from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Record, Span

MARK = "$T$"
_LAYOUT = "Each aspect takes three lines: 'The $T$ was cold', then 'soup', then '-1' or 'negative'."
_CODES = {"-1": "negative", "0": "neutral", "1": "positive", "+1": "positive"}


def parse_lines(lines: Mapping[int, str], path: Path) -> Iterator[Record]:
    """One record for each three lines. Of several `$T$`, the first is the aspect."""

    def fail(number: int, cause: str) -> DataError:
        return DataError(f"{path}, line {number}: {cause}. {_LAYOUT}")

    numbers = list(lines)
    for first in range(0, len(numbers), 3):
        at_text, *rest = numbers[first : first + 3]
        template = lines[at_text]
        if MARK not in template:
            raise fail(at_text, f"the sentence has no {MARK}, in capitals")
        if len(rest) < 2 or any(MARK in lines[number] for number in rest):
            raise fail(at_text, "the sentence is not followed by an aspect and a polarity")
        term, label = (lines[number].strip() for number in rest)
        try:
            polarity = _CODES.get(label) or parse_polarity(label)
        except ValueError as error:
            raise fail(rest[1], f"{error}, -1, 0, 1") from None
        start = template.index(MARK)
        opinion = Opinion(Span(term, start, start + len(term)), polarity=polarity)
        yield Record(template.replace(MARK, term), [opinion], origin=f"{path}, line {at_text}")
