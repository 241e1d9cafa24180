"""ACOS: a sentence, then tab-separated quads with word offsets."""

import re

from absa_jax.data.fields import parse_polarity, span_of_words
from absa_jax.errors import DataError
from absa_jax.schema import POLARITIES, Opinion, Record, Span

EXAMPLE = "the soup was cold<TAB>1,2 FOOD#QUALITY 0 3,4"
# As a spreadsheet quotes a cell. A quotation mark of the sentence itself is a word: `" so "`.
_QUOTED = re.compile(r'"(?! )((?:[^"]|"")*)"')
_QUAD = re.compile(r"(-?\d+), ?(-?\d+) +(\S.*?) +(\S+) +(-?\d+), ?(-?\d+)")


def parse_line(line: str) -> Record:
    text, tab, labels = line.partition("\t")
    if not tab:
        raise ValueError("there is no tab after the sentence")
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].replace('""', '"')
    fields = filter(None, (field.strip(' "') for field in labels.split("\t")))
    return Record(text, [_parse_quad(text, field) for field in fields], is_sentence=True)


def refuse_title(first: Record) -> None:
    """A header row would otherwise pass as a sentence with no opinion."""
    if not first.opinions:
        raise DataError(
            f"{first.origin}: the first line has no quads. Delete it if it is a title, or "
            "move it down if it is a sentence with no opinion."
        )


def _parse_quad(text: str, field: str) -> Opinion:
    quad = _QUAD.fullmatch(field)
    if quad is None or _QUAD.search(field, quad.start(3)):
        raise ValueError(f"{field!r} is not one 'start,end CATEGORY polarity start,end'")
    code = quad[4]
    if code.lstrip("-").isdecimal() and code not in ("0", "1", "2"):
        raise ValueError(f"the polarity {code} is not 0 (negative), 1 (neutral) or 2 (positive)")
    return Opinion(
        aspect=_term(text, int(quad[1]), int(quad[2])),
        category=quad[3],
        opinion=_term(text, int(quad[5]), int(quad[6])),
        polarity=POLARITIES[int(code)] if code.isdecimal() else parse_polarity(code),
    )


def _term(text: str, start: int, end: int) -> Span | None:
    return None if start == end == -1 else span_of_words(text, start, end)
