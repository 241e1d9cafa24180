"""The scorer: F1 over each sentence's set of opinions, or accuracy over given aspects."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from absa_jax.schema import (
    ABSENT,
    TASK_PARTS,
    TERM_PARTS,
    Opinion,
    Parts,
    Record,
    Span,
    TaskName,
    Term,
    in_order,
    labelled_parts,
)

Keyed = dict[tuple[Parts, Hashable], Opinion]

_BINS = 10
_KINDS = {
    (True, True): "explicit",
    (False, True): "implicit_aspect",
    (True, False): "implicit_opinion",
    (False, False): "implicit_both",
}


@dataclass(frozen=True)
class Score:
    """Counts of distinct items, summed over sentences."""

    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.gold, 1)

    def to_dict(self) -> dict[str, Any]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1} | asdict(self)


@dataclass(frozen=True)
class Scores:
    offsets: Score
    strings: Score
    elements: dict[str, Score]
    kinds: dict[str, Score]
    calibration_error: float | None

    def to_dict(self) -> dict[str, Any]:
        return self.offsets.to_dict() | {
            "strings": self.strings.to_dict(),
            "elements": {name: score.to_dict() for name, score in self.elements.items()},
            "kinds": {name: score.to_dict() for name, score in self.kinds.items()},
            "calibration_error": self.calibration_error,
        }


@dataclass(frozen=True)
class PolarityScores:
    polarities: dict[str, Score]
    """Of each polarity that is in the gold or is predicted."""

    @property
    def aspects(self) -> int:
        return sum(score.gold for score in self.polarities.values())

    @property
    def accuracy(self) -> float:
        return sum(score.correct for score in self.polarities.values()) / max(self.aspects, 1)

    @property
    def macro_f1(self) -> float:
        return sum(score.f1 for score in self.polarities.values()) / max(len(self.polarities), 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "macro_f1": self.macro_f1,
            "aspects": self.aspects,
            "polarities": {name: score.to_dict() for name, score in self.polarities.items()},
        }


class Marked(NamedTuple):
    confidence: float
    is_right: bool


class Headline(NamedTuple):
    name: str
    value: float
    labels: int
    """How many gold labels it rests on."""

    def __str__(self) -> str:
        return f"{self.name} {100 * self.value:.1f}"


def headline(scores: Mapping[str, Any]) -> Headline:
    """The one figure that epochs are chosen by, from any score's `to_dict`."""
    if "accuracy" in scores:
        return Headline("accuracy", scores["accuracy"], scores["aspects"])
    return Headline("F1", scores["f1"], scores["gold"])


def overall(
    gold: Sequence[Record], predicted: Sequence[Record], task: TaskName
) -> Score | PolarityScores:
    """The score by which `task` is judged."""
    if task == "polarity":
        return score_polarities(gold, predicted)
    return match(gold, predicted, labelled_parts(gold, task))


def score_polarities(gold: Sequence[Record], predicted: Sequence[Record]) -> PolarityScores:
    """Compares paired records that list the same aspects in the same order."""
    pairs = [
        (wanted.polarity, given.polarity)
        for one, other in zip(gold, predicted, strict=True)
        for wanted, given in zip(one.opinions, other.opinions, strict=True)
    ]
    wanted, given = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    return PolarityScores(
        {
            name: Score(pairs.count((name, name)), given[name], wanted[name])
            for name in in_order(filter(None, wanted + given))
        }
    )


def match(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    parts: Parts,
    *,
    by_offsets: bool = True,
    kind: str | None = None,
) -> Score:
    """Compares `parts` of the opinions of paired records, or of those of one `kind`."""

    def items(side: Keyed) -> set[Hashable]:
        return {
            (own, key)
            for (own, key), opinion in side.items()
            # An implicit term by itself is nothing to find.
            if key not in ((), (None,)) and kind in (None, _kind(opinion, own))
        }

    pairs = [
        tuple(map(items, keyed(one, other, parts, by_offsets)))
        for one, other in zip(gold, predicted, strict=True)
    ]
    return Score(
        correct=sum(len(wanted & found) for wanted, found in pairs),
        predicted=sum(len(found) for _, found in pairs),
        gold=sum(len(wanted) for wanted, _ in pairs),
    )


def keyed(
    gold: Record, predicted: Record, parts: Parts, by_offsets: bool = True
) -> tuple[Keyed, Keyed]:
    """Each side's distinct opinions. A prediction is right if its key is among the gold's.

    It need not match a gold opinion in a part that this opinion lacks.
    """

    def key(opinion: Opinion, own: Parts) -> tuple[Parts, Hashable]:
        return own, identify(opinion, own, by_offsets)

    wanted = {key(one, tuple(filter(one.has, parts))): one for one in gold.opinions}
    fullest_first = sorted({own for own, _ in wanted} or [parts], key=lambda own: (-len(own), own))
    given = {}
    for one in predicted.opinions:
        keys = [key(one, own) for own in fullest_first]
        given[next(filter(wanted.__contains__, keys), keys[0])] = one
    return wanted, given


def score(gold: Sequence[Record], predicted: Sequence[Record], task: TaskName) -> Scores:
    """Scores paired records as a whole, by element, and by explicit or implicit parts."""
    parts = labelled_parts(gold, task)
    elements: dict[str, Parts] = {part: (part,) for part in parts}
    smaller: tuple[TaskName, ...] = ("triple", "pair")
    elements |= {name: TASK_PARTS[name] for name in smaller if {*TASK_PARTS[name]} < {*parts}}
    return Scores(
        offsets=match(gold, predicted, parts),
        strings=match(gold, predicted, parts, by_offsets=False),
        elements={name: match(gold, predicted, some) for name, some in elements.items()},
        kinds={kind: match(gold, predicted, parts, kind=kind) for kind in _KINDS.values()},
        calibration_error=calibration_error(mark(gold, predicted, task)),
    )


def mark(gold: Sequence[Record], predicted: Sequence[Record], task: TaskName) -> list[Marked]:
    """Each predicted opinion that has a confidence, unless that is in more parts than `task`'s."""
    parts = labelled_parts(gold, task)
    others = set(TASK_PARTS["quad"]) - set(parts)
    marked = []
    for one, other in zip(gold, predicted, strict=True):
        if one.labelled(parts) != parts:
            continue
        wanted = {identify(opinion, parts) for opinion in one.opinions}
        marked += [
            Marked(opinion.confidence, identify(opinion, parts) in wanted)
            for opinion in other.opinions
            if opinion.confidence is not None and not any(map(opinion.has, others))
        ]
    return marked


def calibration_error(marked: Sequence[Marked]) -> float | None:
    """The expected gap between confidence and the share that is right, in ten even bins."""
    if not marked or not all(0 <= one.confidence <= 1 for one in marked):
        return None
    gaps = [0.0] * _BINS
    for confidence, is_right in marked:
        gaps[min(int(confidence * _BINS), _BINS - 1)] += confidence - is_right
    return sum(map(abs, gaps)) / len(marked)


def identify(opinion: Opinion, parts: Sequence[str], by_offsets: bool = True) -> Hashable:
    """Equal for two opinions of a text exactly if their `parts` count as the same."""
    return tuple(_key(getattr(opinion, part), by_offsets) for part in parts)


def _kind(opinion: Opinion, parts: Parts) -> str:
    aspect, words = (part not in parts or bool(getattr(opinion, part)) for part in TERM_PARTS)
    return _KINDS[aspect, words]


def _key(value: Term | str, by_offsets: bool) -> Hashable:
    if value is ABSENT:
        return value
    if isinstance(value, Span):
        if by_offsets and value.start is not None:
            return value.start, value.end
        value = value.text
    return None if value is None else " ".join(value.casefold().split())
