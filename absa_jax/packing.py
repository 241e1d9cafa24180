"""Plans the encoder's calls for prediction: full rows, in few shapes."""

import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from absa_jax.batching import bucket

_SHARED_LENGTHS = (64, 128, 192, 256)
"""XLA's processor kernels sum in one order in all of these, so a sentence gets the same bits
whatever its neighbours. In others they do not, and a longer sentence has its row to itself."""
_ATTENTION_DOUBLES_AT = 500
"""The length of row at which attention costs about as much as all the rest."""


class Call(NamedTuple):
    rows: list[list[int]]
    """The indices of the sentences in each row."""
    length: int


def plan_calls(
    lengths: Sequence[int], tokens_per_call: int, devices: int, same_bits: bool = True
) -> Iterator[Call]:
    """Calls that hold each sentence once, with as many rows for each device.

    A call is full-sized, or a quarter of that, or has one row a device. Without `same_bits`,
    a lone sentence gets the shortest row that holds it.
    """
    is_alone = len(lengths) == 1 and not same_bits
    for length, rows in ({bucket(lengths[0]): [[0]]} if is_alone else _fill_rows(lengths)).items():
        for tokens in (tokens_per_call, tokens_per_call // 4, 0):
            size = devices * max(tokens // length, 1)
            while len(rows) >= size:
                yield Call(rows[:size], length)
                del rows[:size]
        if rows:
            yield Call([*rows, *([] for _ in range(devices - len(rows)))], length)


def _fill_rows(lengths: Sequence[int]) -> dict[int, list[list[int]]]:
    """Rows by their length. Each takes the length at which its tokens cost least."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    sizes = sorted(lengths)
    rows: dict[int, list[list[int]]] = {}
    while sizes:
        options = [(n, _longest_that_fit(sizes, n)) for n in _SHARED_LENGTHS if n >= sizes[-1]]
        length, places = min(
            options or [(bucket(sizes[-1]), [len(sizes) - 1])],
            key=lambda option: _cost(option[0]) / sum(sizes[place] for place in option[1]),
        )
        rows.setdefault(length, []).append([waiting.pop(place) for place in places])
        for place in places:
            del sizes[place]
    return rows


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
