"""Finds the aspects that a user names in a text."""

from collections.abc import Iterable

from absa_jax.schema import Span
from absa_jax.text.segmenter import TextRules


def find_aspects(text: str, aspects: Iterable[str], rules: TextRules) -> list[Span]:
    """For each aspect in turn, every place where it stands as whole words, in any letter case.

    An aspect with no such place gives one span without offsets.
    """

    def fold(text: str) -> list[str]:
        return [rules.spell(text[start:end]).casefold() for start, end in rules.find_words(text)]

    words, spellings = rules.find_words(text), fold(text)
    spans = []
    for aspect in aspects:
        wanted = fold(aspect)
        extents = [
            (words[first][0], words[first + len(wanted) - 1][1])
            for first in range(len(words))
            if wanted and spellings[first : first + len(wanted)] == wanted
        ]
        spans += [Span(text[start:end], start, end) for start, end in extents] or [Span(aspect)]
    return list(dict.fromkeys(spans))
