"""Decides which sentences share a row, so that rows are full and their shapes are few."""

import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from absa_jax.batching import bucket

TOKENS_PER_CALL = 1024
"""For a processor: more would not fit its cache."""
_SHARED_LENGTHS: tuple[int, ...] = (64, 128, 192, 256)
"""Those in which attention is `encoders.repeatable`. A longer sentence has its row to itself."""
_ATTENTION_DOUBLES_AT = 500
"""The length of row at which attention costs about as much as all the rest."""


class Call(NamedTuple):
    rows: list[list[int]]
    """The indices of the sentences in each row."""
    length: int


def plan_calls(
    lengths: Sequence[int], tokens_per_call: int, devices: int, pads: bool = False
) -> Iterator[Call]:
    """Prediction's calls, which hold each sentence once, with as many rows for each device.

    A call is full-sized, or a quarter of that, or has one row a device. A lone sentence gets
    the shortest row that holds it. `pads` is for an accelerator, where empty rows cost less than
    more calls or more shapes.
    """
    choices, sizes = _SHARED_LENGTHS, [tokens_per_call, tokens_per_call // 4, 0]
    if len(lengths) == 1:
        choices, sizes = (), [0]
    elif pads:
        choices, sizes = choices[-1:], sizes[:-1]
    by_length: dict[int, list[list[int]]] = {}
    for length, row in fill_rows(lengths, choices):
        by_length.setdefault(length, []).append(row)
    for length, rows in by_length.items():
        for tokens in sizes:
            size = devices * max(tokens // length, 1)
            while len(rows) >= size:
                yield Call(rows[:size], length)
                del rows[:size]
        if rows:
            yield Call([*rows, *([] for _ in range(size - len(rows)))], length)


def fill_rows(lengths: Sequence[int], choices: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Rows of indices, each with the length among `choices` at which its tokens cost least.

    A row takes the longest sentence left, then the longest that still fit. A sentence that fits
    none of `choices` is alone in its row.
    """
    waiting, sizes = sorted(range(len(lengths)), key=lengths.__getitem__), sorted(lengths)
    while sizes:
        options = [(n, _longest_that_fit(sizes, n)) for n in choices if n >= sizes[-1]]
        length, places = min(
            options or [(bucket(sizes[-1]), [len(sizes) - 1])],
            key=lambda option: _cost(option[0]) / sum(sizes[place] for place in option[1]),
        )
        yield length, [waiting.pop(place) for place in places]
        for place in places:
            del sizes[place]


def _longest_that_fit(sizes: Sequence[int], room: int) -> list[int]:
    """Places in the sorted `sizes`, from the end."""
    places, end = [], len(sizes)
    while end := bisect.bisect_right(sizes, room, hi=end):
        end -= 1
        places.append(end)
        room -= sizes[end]
    return places


def _cost(length: int) -> float:
    return length * (1 + length / _ATTENTION_DOUBLES_AT)
