"""The fields that several formats share. A bad value raises `ValueError` with the cause."""

import ast
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from absa_jax.schema import ABSENT, CONFLICT, POLARITIES, Opinion, Span, Term
from absa_jax.text import TREEBANK_RULES
from absa_jax.text.aspects import find_aspects

HASHES = re.compile(r"####(?=\s*\[)")
_MAX_PLACES = 100
POLARITY_NAMES = {spelling: name for name in POLARITIES for spelling in (name, name[:3])}
POLARITY_NAMES[CONFLICT] = CONFLICT
PART_NAMES = {
    "aspect": ("aspect", "aspects", "aspect term", "aspect terms", "target"),
    "category": ("category", "categories", "aspect category"),
    "opinion": (
        "opinion",
        "opinions",
        "opinion term",
        "opinion terms",
        "opinion word",
        "opinion words",
    ),
    "polarity": ("polarity", "sentiment"),
}
"""What people call each part."""
SIGNS = {"-1": "negative", "0": "neutral", "1": "positive", "+1": "positive"}


def spell_polarity(label: str) -> str:
    """One spelling for any letter case, and `positive` for `POS`."""
    name = " ".join(label.lower().split())
    return POLARITY_NAMES.get(name, name)


def parse_polarity(value: object) -> str:
    """For a format with fixed polarities, where any other word is a field out of place."""
    polarity = spell_polarity(str(value))
    if polarity not in POLARITY_NAMES:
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
    except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
        labels = None
    if not isinstance(labels, list):
        raise ValueError("what follows '####' is not a complete list")
    for label in labels:
        if not isinstance(label, list | tuple) or len(label) != fields:
            raise ValueError(f"the label {label!r} does not have {fields} items")
    return line[:start], labels


def checked_span(text: str, part: str, words: str | None, start: int, end: int) -> Span:
    if not 0 <= start < end <= len(text):
        raise ValueError(
            f"the {part}'s offsets {start} to {end} are not a span of a text of "
            f"{len(text)} characters"
        )
    found = text[start:end]
    if words is not None and words.casefold().split() != found.casefold().split():
        raise ValueError(
            f"the {part} is {words!r}, but characters {start} to {end} of the text are {found!r}"
        )
    # A selection made with a mouse often takes a space along.
    start += len(found) - len(found.lstrip())
    return Span(found.strip(), start, start + len(found.strip()))


def span_of_words(text: str, start: int, end: int) -> Span:
    """The span of the space-separated words `start` to `end`, end exclusive."""
    words = [word.span() for word in re.finditer(r"\S+", text)]
    if not 0 <= start <= end <= len(words):
        raise ValueError(f"words {start} to {end} are not in a sentence of {len(words)} words")
    if start == end:  # ACOS Restaurant has one. It stays, as a term that nothing matches.
        return Span("")
    first, last = words[start][0], words[end - 1][1]
    return Span(text[first:last], first, last)


def place_terms(text: str, opinions: Iterable[Opinion]) -> list[Opinion]:
    """Gives offsets to terms that lack them: the closest two places, else the first.

    An opinion that is listed twice takes a second place, if the text has one.
    """
    placed: list[Opinion] = []
    taken: set[Opinion] = set()
    for opinion in opinions:
        options = _options(text, opinion)
        unused = [option for option in options if _identity(option) not in taken] or options
        placed.append(min(unused, key=lambda option: _distance(option.aspect, option.opinion)))
        taken.add(_identity(placed[-1]))
    return placed


def _identity(opinion: Opinion) -> Opinion:
    """Where a given aspect stands must not depend on the polarity that a model is to predict."""
    if opinion.opinion is ABSENT:
        return Opinion(opinion.aspect, opinion.category)
    return opinion


def _options(text: str, opinion: Opinion) -> list[Opinion]:
    search = _search_as_asked if opinion.opinion is ABSENT else _search

    def places(term: Term) -> Sequence[Term]:
        if not term or term.start is not None or not term.text.strip():
            return [term]
        found = search(text, term.text)
        if len(found) > _MAX_PLACES:
            raise ValueError(f"{term.text!r} occurs {len(found):,} times, so it needs offsets")
        return [replace(place, places=len(found)) for place in found]

    pairs = itertools.product(places(opinion.aspect), places(opinion.opinion))
    return [replace(opinion, aspect=one, opinion=other) for one, other in pairs]


def _search_as_asked(text: str, term: str) -> list[Span]:
    return find_aspects(text, [term], TREEBANK_RULES)


def _search(text: str, term: str) -> list[Span]:
    words = r"\s+".join(map(re.escape, term.split()))
    whole_words = rf"(?<!\w){words}(?!\w)"
    for pattern in (whole_words, f"(?i){whole_words}", f"(?i){words}"):
        if places := [Span(found[0], *found.span()) for found in re.finditer(pattern, text)]:
            return places
    return _search_as_asked(text, term)  # It also evens out quotation marks and accents.


def _distance(one: Term, other: Term) -> float:
    """The gap between two terms. A term inside its partner is the last resort."""
    match one, other:
        case Span(_, int(start), int(end)), Span(_, int(other_start), int(other_end)):
            gap = max(start, other_start) - min(end, other_end)
            return gap if gap >= 0 else math.inf
    return 0
