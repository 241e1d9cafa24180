"""The scorer: exact-match precision, recall and F1 over each sentence's set of opinions."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from absa_jax.schema import TASK_PARTS, Opinion, Record, Span, TaskName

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

    def to_dict(self) -> dict[str, Any]:
        return self.offsets.to_dict() | {
            "strings": self.strings.to_dict(),
            "elements": {name: score.to_dict() for name, score in self.elements.items()},
            "kinds": {name: score.to_dict() for name, score in self.kinds.items()},
        }


def match(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    parts: Sequence[str],
    *,
    by_offsets: bool = True,
    kind: str | None = None,
) -> Score:
    """Compares `parts` of the opinions of paired records, or of those of one `kind`."""

    def items(record: Record) -> set[Hashable]:
        keys = (
            tuple(_key(getattr(opinion, part), by_offsets) for part in parts)
            for opinion in record.opinions
            if kind in (None, _kind(opinion))
        )
        # An implicit term by itself is nothing to find.
        return {key for key in keys if key != (None,)}

    pairs = [(items(one), items(other)) for one, other in zip(gold, predicted, strict=True)]
    return Score(
        correct=sum(len(wanted & found) for wanted, found in pairs),
        predicted=sum(len(found) for _, found in pairs),
        gold=sum(len(wanted) for wanted, _ in pairs),
    )


def score(gold: Sequence[Record], predicted: Sequence[Record], task: TaskName) -> Scores:
    """Scores paired records as a whole, by element, and by explicit or implicit parts."""
    parts = TASK_PARTS[task]
    elements: dict[str, Sequence[str]] = {part: (part,) for part in parts}
    elements |= {name: fewer for name, fewer in TASK_PARTS.items() if len(fewer) < len(parts)}
    return Scores(
        offsets=match(gold, predicted, parts),
        strings=match(gold, predicted, parts, by_offsets=False),
        elements={name: match(gold, predicted, some) for name, some in elements.items()},
        kinds={kind: match(gold, predicted, parts, kind=kind) for kind in _KINDS.values()},
    )


def _kind(opinion: Opinion) -> str:
    return _KINDS[bool(opinion.aspect), bool(opinion.opinion)]


def _key(value: Span | str | None, by_offsets: bool) -> Hashable:
    if isinstance(value, Span):
        if by_offsets and value.start is not None:
            return value.start, value.end
        value = value.text
    return None if value is None else " ".join(value.casefold().split())
