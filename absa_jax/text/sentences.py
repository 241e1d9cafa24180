"""Cuts a review into sentences, and a run-on sentence into overlapping windows."""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import sentencex

from absa_jax.errors import DataError
from absa_jax.schema import Record
from absa_jax.text.segmenter import Segmenter

MAX_REVIEW = 200_000
"""Characters."""

_LONGEST_SENTENCE, _WINDOW, _OVERLAP = 120, 64, 24
"""In subwords."""
_SURELY_SHORT = 240
"""ASCII characters, which make at most two subwords each."""
_LONGEST_WORD = 24
_CHARACTERS_PER_GAP = 100


class Passage(NamedTuple):
    """A part of a review that a model reads at once. The cores of a review's passages tile it."""

    start: int
    end: int
    core_start: int
    core_end: int


def check_review(record: Record) -> None:
    if len(record.text) > MAX_REVIEW:
        raise DataError(
            f"{record.origin}: {len(record.text):,} characters, and the limit is {MAX_REVIEW:,}. "
            "Give each review by itself."
        )


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Offsets, by English's rules, which also know the full stops of other scripts."""
    # Half of a surrogate pair is no valid text for the splitter.
    valid = text.encode(errors="replace").decode()
    found = sentencex.get_sentence_boundaries("en", valid)
    cuts = sorted({0, len(text), *(sentence["start_index"] for sentence in found)})
    # Stray marks, as in "Good . . .", stay with the sentence before them.
    starts = [a for a, b in itertools.pairwise(cuts) if not a or any(map(str.isalnum, text[a:b]))]
    return [
        (start, end)
        for start, end in itertools.pairwise([*starts, len(text)])
        if text[start:end].strip()
    ]


def passages(text: str, segmenter: Segmenter) -> Iterator[Passage]:
    for start, end in split_sentences(text):
        if end - start <= _SURELY_SHORT and text[start:end].isascii():
            yield Passage(start, end, start, end)
            continue
        for window in _windows(text[start:end], segmenter):
            yield Passage(*(start + offset for offset in window))


def _windows(sentence: str, segmenter: Segmenter) -> Iterator[Passage]:
    # An endless word or gap must not make a window that is too long for an encoder.
    pieces = [
        (at, min(at + _LONGEST_WORD, end))
        for start, end in segmenter.rules.find_words(sentence)
        for at in range(start, end, _LONGEST_WORD)
    ]
    costs = (
        len(segmenter.subwords(sentence[start:end])) + (start - before) // _CHARACTERS_PER_GAP
        for (_, before), (start, end) in itertools.pairwise([(0, 0), *pieces])
    )
    totals = [0, *itertools.accumulate(costs)]
    size = _WINDOW if totals[-1] > _LONGEST_SENTENCE else _LONGEST_SENTENCE
    first = core_start = 0
    while first < len(pieces):
        stop = max(bisect.bisect_right(totals, totals[first] + size) - 1, first + 1)
        following = max(bisect.bisect_left(totals, totals[stop] - _OVERLAP), first + 1)
        is_last = stop == len(pieces)
        core_end = len(sentence) if is_last else pieces[(following + stop) // 2][0]
        yield Passage(pieces[first][0], pieces[stop - 1][1], core_start, core_end)
        first, core_start = stop if is_last else following, core_end
