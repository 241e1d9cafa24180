"""Makes a parser's confidences mean what they say, and chooses the least that it reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float

from absa_jax import metrics
from absa_jax.schema import Record, TaskName

_DIGITS = 3
_SUREST = 1 - 1e-6
_PRIOR = 1.0
"""How strongly the fit is drawn to changing nothing. It matters only if dev is tiny."""
_NEWTON_STEPS = 300
_THRESHOLDS = (0.1, 0.5)


@dataclass(frozen=True)
class ConfidenceScale:
    """Beta calibration (Kull et al., 2017) of the chance `p` that the parser gives an opinion.

    The true log-odds are `low * log(p) - high * log(1 - p) + intercept`.
    """

    low: float
    high: float
    intercept: float
    threshold: float
    """Opinions with less confidence are left out."""

    def __call__(self, record: Record) -> Record:
        kept = []
        for opinion in record.opinions:
            low, high = _logs(opinion.confidence or 0)
            log_odds = self.low * low + self.high * high + self.intercept
            confidence = round(0.5 + math.tanh(log_odds / 2) / 2, _DIGITS)
            if confidence >= self.threshold:
                kept.append(replace(opinion, confidence=confidence))
        return replace(record, opinions=kept)


def fit_scale(
    gold: Sequence[Record], predicted: Sequence[Record], task: TaskName
) -> ConfidenceScale:
    """The scale under which the parser's raw predictions for dev are likeliest to be as they are.

    An opinion raises the expected F1 if its chance is above half of that F1 (Lipton et al., 2014),
    which is a steadier threshold than the best one for a small dev set.
    """
    marked = metrics.mark(gold, predicted, task)
    inputs = np.array([[*_logs(chance), 1] for chance, _ in marked]).reshape(-1, 3)
    low, high, intercept = _logistic_regression(inputs, np.array([one.is_right for one in marked]))
    scale = ConfidenceScale(max(low, 0), max(high, 0), intercept, threshold=0.3)
    f1 = metrics.headline(metrics.overall(gold, list(map(scale, predicted)), task).to_dict()).value
    return replace(scale, threshold=round(float(np.clip(f1 / 2, *_THRESHOLDS)), _DIGITS))


def _logistic_regression(
    inputs: Float[np.ndarray, "cases 3"], outcomes: Bool[np.ndarray, " cases"]
) -> list[float]:
    """Newton's method under Böhning's bound on the curvature, with which it cannot overshoot."""
    prior = np.array([1.0, 1.0, 0.0])
    curvature, weights = inputs.T @ inputs / 4 + _PRIOR * np.eye(3), prior
    for _ in range(_NEWTON_STEPS):
        errors = 0.5 + np.tanh(inputs @ weights / 2) / 2 - outcomes
        gradient = inputs.T @ errors + _PRIOR * (weights - prior)
        weights = weights - np.linalg.solve(curvature, gradient)
    return weights.tolist()


def _logs(chance: float) -> tuple[float, float]:
    chance = min(max(chance, 1 - _SUREST), _SUREST)
    return math.log(chance), -math.log1p(-chance)
