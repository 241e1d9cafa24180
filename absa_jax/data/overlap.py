"""Keeps the sentences that a model is scored on out of the text that it learns from."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import regex

_INCIDENTAL = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Emoji_Presentation}]")
_DISTINCTIVE = 30
"""Letters and digits. A shorter sentence, such as "Great food.", turns up in others by chance."""


def fingerprint(text: str) -> str:
    """Copies of a sentence may differ in their spacing, letter case and punctuation."""
    return _INCIDENTAL.sub("", text.casefold()) or text


def _without_accents(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())) or text


class HeldOut:
    """`text in held_out` if it is one of the sentences, or has a distinctive one inside it."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._whole = set(map(_without_accents, sentences))
        self._by_opening = defaultdict(list)
        for sentence in self._whole:
            if len(sentence) >= _DISTINCTIVE:
                self._by_opening[sentence[:_DISTINCTIVE]].append(sentence)

    def __contains__(self, text: str) -> bool:
        letters = _without_accents(text)
        return letters in self._whole or any(
            letters.startswith(sentence, at)
            for at in range(len(letters) - _DISTINCTIVE + 1)
            for sentence in self._by_opening.get(letters[at : at + _DISTINCTIVE], ())
        )
