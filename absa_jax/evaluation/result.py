"""Predictions beside their gold: what `absa_jax.evaluate` returns."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np

from absa_jax import data, metrics
from absa_jax.errors import DataError
from absa_jax.evaluation import significance
from absa_jax.evaluation.mistakes import Mistake, find_mistakes
from absa_jax.schema import Parts, Record, TaskName, labelled_parts


@dataclass(frozen=True)
class Evaluation:
    task: TaskName
    gold: Sequence[Record] = field(repr=False)
    predicted: Sequence[Record] = field(repr=False)

    def __post_init__(self) -> None:
        if "polarity" in self.parts:
            data.require_same_polarities(self.gold, self.predicted)

    def __repr__(self) -> str:
        low, high = (100 * end for end in self.interval)
        return f"{self.headline.name} {100 * self.score:.2f} (95% interval {low:.1f} to {high:.1f})"

    @functools.cached_property
    def parts(self) -> Parts:
        """Those that are scored."""
        return labelled_parts(self.gold, self.task)

    @functools.cached_property
    def scores(self) -> metrics.Scores | metrics.PolarityScores:
        if self.task == "polarity":
            return metrics.score_polarities(self.gold, self.predicted)
        return metrics.score(self.gold, self.predicted, self.task)

    @property
    def headline(self) -> metrics.Headline:
        return metrics.headline(self.scores.to_dict())

    @property
    def score(self) -> float:
        """F1, or accuracy for given aspects."""
        return self.headline.value

    @functools.cached_property
    def interval(self) -> significance.Interval:
        """Where the score may lie on other texts like these."""
        return significance.interval(self._counts)

    def against(self, other: Evaluation) -> significance.Comparison:
        """A paired test against another system's answers for the same gold."""
        if self.parts != other.parts or list(self.gold) != list(other.gold):
            raise DataError(
                "The two were not scored on the same labels, so they do not compare. "
                "Give both the same records, and a task whose parts both predict."
            )
        return significance.compare(self._counts, other._counts)

    def mistakes(self) -> list[Mistake]:
        pairs = zip(self.gold, self.predicted, strict=True)
        return [one for pair in pairs for one in find_mistakes(*pair, self.parts)]

    def to_dict(self) -> dict[str, Any]:
        about = {"task": self.task, "parts": list(self.parts), "sentences": len(self.gold)}
        return about | self.scores.to_dict() | {"interval": list(self.interval)}

    @functools.cached_property
    def _counts(self) -> significance.Counts:
        """The rows of a `$T$` file that share a sentence are not independent."""
        by_text: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        for gold, predicted in zip(self.gold, self.predicted, strict=True):
            if self.task == "polarity":
                scores = list(metrics.score_polarities([gold], [predicted]).polarities.values())
            else:
                scores = [metrics.match([gold], [predicted], self.parts)]
            for score in scores or [metrics.Score(0, 0, 0)]:
                by_text[gold.text] += astuple(score)
        return np.stack(list(by_text.values()))
