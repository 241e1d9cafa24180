"""The fields that several formats share. A bad value raises `ValueError` with the cause."""

import ast
import itertools
import re
from typing import Any

from absa_jax.schema import POLARITIES, Span, Term

HASHES = re.compile(r"####(?=\s*\[)")
_POLARITY_NAMES = {spelling: name for name in POLARITIES for spelling in (name, name[:3])}


def parse_polarity(value: object) -> str:
    """`positive`, from that word or from `POS`, in any letter case."""
    polarity = _POLARITY_NAMES.get(str(value).strip().lower())
    if polarity is None:
        raise ValueError(f"the polarity {value!r} is not one of {', '.join(POLARITIES)}")
    return polarity


def split_at_hashes(line: str, fields: int) -> tuple[str, list[Any]]:
    """The text and the labels of `text####[...]`, where each label has `fields` items."""
    separators = list(HASHES.finditer(line))
    if not separators:
        raise ValueError("there is no '####[' between the text and its labels")
    start, end = separators[-1].span()
    try:
        labels = ast.literal_eval(line[end:].strip())
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        labels = None
    if not isinstance(labels, list):
        raise ValueError("what follows '####' is not a complete list")
    for label in labels:
        if not isinstance(label, list | tuple) or len(label) != fields:
            raise ValueError(f"the label {label!r} does not have {fields} items")
    return line[:start], labels


def span_of_words(text: str, start: int, end: int) -> Span:
    """The span of the space-separated words `start` to `end`, end exclusive."""
    words = [word.span() for word in re.finditer(r"\S+", text)]
    if not 0 <= start <= end <= len(words):
        raise ValueError(f"words {start} to {end} are not in a sentence of {len(words)} words")
    if start == end:  # ACOS Restaurant has one. It stays, as a term that nothing matches.
        return Span("")
    first, last = words[start][0], words[end - 1][1]
    return Span(text[first:last], first, last)


def place_terms(text: str, aspect: Term, opinion: Term) -> tuple[Term, Term]:
    """Gives offsets to terms that lack them: the closest two places, else the first."""
    pairs = itertools.product(_places(text, aspect), _places(text, opinion))
    return min(pairs, key=lambda pair: _distance(*pair))


def _places(text: str, term: Term) -> list[Term]:
    if not term or term.start is not None or not term.text.strip():
        return [term]
    words = r"\s+".join(map(re.escape, term.text.split()))
    whole_words = rf"(?<!\w){words}(?!\w)"
    for pattern in (whole_words, f"(?i){whole_words}", f"(?i){words}"):
        if places := [Span(found[0], *found.span()) for found in re.finditer(pattern, text)]:
            return list(places)
    return [term]


def _distance(one: Term, other: Term) -> int:
    if one and other and one.start is not None and other.start is not None:
        return abs(one.start - other.start)
    return 0
