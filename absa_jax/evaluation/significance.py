"""Bootstrap intervals and a paired test, over texts. Both are seeded.

Most texts have the same few counts, so each draws how often a distinct row of counts occurs.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

Counts = Int[np.ndarray, "texts 3"]
"""The correct, predicted and gold opinions of each text."""

_DRAWS = 10_000
_DRAWS_AT_ONCE = 500
_TAILS = (0.025, 0.975)
_ROUNDING = 1e-12


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


class Comparison(NamedTuple):
    difference: float
    """The first system's score minus the second's."""
    interval: Interval
    p_value: float
    """How often swapping their answers at random gives a gap this large, either way."""


def interval(counts: Counts) -> Interval:
    return _middle(_f1(_resampled_totals(counts)))


def compare(first: Counts, second: Counts) -> Comparison:
    both = np.hstack([first, second])
    gap = float(_gap(both.sum(axis=0)))
    extreme = np.sum(np.abs(_gap(_swapped_totals(both))) >= abs(gap) - _ROUNDING)
    return Comparison(
        gap, _middle(_gap(_resampled_totals(both))), float(extreme + 1) / (_DRAWS + 1)
    )


def _resampled_totals(counts: Int[np.ndarray, "texts n"]) -> Int[np.ndarray, "draws n"]:
    rows, times = np.unique(counts, axis=0, return_counts=True)
    random, shares = np.random.default_rng(0), times / len(counts)
    rounds = range(_DRAWS // _DRAWS_AT_ONCE)
    return np.vstack(
        [random.multinomial(len(counts), shares, _DRAWS_AT_ONCE) @ rows for _ in rounds]
    )


def _swapped_totals(both: Int[np.ndarray, "texts 6"]) -> Int[np.ndarray, "draws 6"]:
    changes, times = np.unique(np.roll(both, 3, axis=1) - both, axis=0, return_counts=True)
    random, shape = np.random.default_rng(0), (_DRAWS_AT_ONCE, len(times))
    rounds = range(_DRAWS // _DRAWS_AT_ONCE)
    return both.sum(axis=0) + np.vstack(
        [random.binomial(times, 0.5, shape) @ changes for _ in rounds]
    )


def _f1(totals: Int[np.ndarray, "*draws 3"]) -> Float[np.ndarray, "*draws"]:
    """It is accuracy where each gold item gets one answer."""
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def _gap(totals: Int[np.ndarray, "*draws 6"]) -> Float[np.ndarray, "*draws"]:
    return _f1(totals[..., :3]) - _f1(totals[..., 3:])


def _middle(scores: Float[np.ndarray, " draws"]) -> Interval:
    return Interval(*np.quantile(scores, _TAILS).tolist())
