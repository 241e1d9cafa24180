"""The record: one text with its opinions. It serves as gold data and as a prediction."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

POLARITIES = ("negative", "neutral", "positive")

TaskName = Literal["quad", "triple", "pair"]
TASK_PARTS: dict[TaskName, tuple[str, ...]] = {
    "quad": ("aspect", "category", "opinion", "polarity"),
    "triple": ("aspect", "opinion", "polarity"),
    "pair": ("aspect", "opinion"),
}


class Absent(Enum):
    """Marks a term that was not annotated, where `None` marks one that is implicit."""

    ABSENT = "absent"

    def __bool__(self) -> Literal[False]:
        return False


ABSENT = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Span:
    """A term, `record.text[start:end]`. It has no offsets if it does not occur in the text."""

    text: str
    start: int | None = None
    end: int | None = None

    def to_dict(self) -> dict[str, Any]:
        if self.start is None:
            return {"text": self.text}
        return {"text": self.text, "start": self.start, "end": self.end}


Term = Span | Absent | None


@dataclass(frozen=True, slots=True)
class Opinion:
    """What is talked about, in which words, and how it is felt."""

    aspect: Term = ABSENT
    category: str | None = None
    opinion: Term = ABSENT
    polarity: str | None = None
    confidence: float | None = None

    def has(self, part: str) -> bool:
        """Whether `part` is annotated. An implicit term is."""
        return getattr(self, part) is not (ABSENT if part in ("aspect", "opinion") else None)

    def to_dict(self) -> dict[str, Any]:
        parts = (*TASK_PARTS["quad"], "confidence")
        values = {part: getattr(self, part) for part in parts if self.has(part)}
        return {
            part: value.to_dict() if isinstance(value, Span) else value
            for part, value in values.items()
        }


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its opinions."""

    text: str
    opinions: list[Opinion] = field(default_factory=list)
    id: str | int | None = None
    annotated: bool = field(default=True, repr=False)
    """False if nobody has looked for opinions, as opposed to having found none."""
    origin: str = field(default="the text", repr=False, compare=False)
    """Where the record came from, for messages: `train.tsv, line 3`."""

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {} if self.id is None else {"id": self.id}
        record["text"] = self.text
        if self.annotated:
            record["opinions"] = [opinion.to_dict() for opinion in self.opinions]
        return record
