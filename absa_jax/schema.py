"""The record: one text with its opinions. It serves as gold data and as a prediction."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

POLARITIES = ("negative", "neutral", "positive")
CONFLICT = "conflict"
"""SemEval's label for an aspect that is both praised and criticised."""

TaskName = Literal["quad", "triple", "pair", "polarity"]
TASK_PARTS: dict[TaskName, tuple[str, ...]] = {
    "quad": ("aspect", "category", "opinion", "polarity"),
    "triple": ("aspect", "opinion", "polarity"),
    "pair": ("aspect", "opinion"),
    "polarity": ("aspect", "polarity"),
}

Words = list[tuple[int, int]]
"""The character offsets of each word of a text."""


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
    probabilities: dict[str, float] | None = field(default=None, hash=False)
    """Of each polarity."""

    @property
    def found(self) -> bool:
        """False for an aspect that was asked about and is not in the text."""
        return not (self.aspect and self.aspect.start is None and self.polarity is None)

    def has(self, part: str) -> bool:
        """Whether `part` is annotated. An implicit term is."""
        return getattr(self, part) is not (ABSENT if part in ("aspect", "opinion") else None)

    def to_dict(self) -> dict[str, Any]:
        parts = (*TASK_PARTS["quad"], "confidence", "probabilities")
        values = {part: getattr(self, part) for part in parts if self.has(part)}
        return {
            part: value.to_dict() if isinstance(value, Span) else value
            for part, value in values.items()
        } | ({} if self.found else {"found": False})


@dataclass(frozen=True, slots=True)
class Parse:
    """A dependency tree over the words of a text, or several side by side."""

    words: Words
    tags: list[str]
    heads: list[int]
    """The index of each word's head, or -1 for a root."""
    relations: list[str]
    """The dependency type between each word and its head."""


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
    parse: Parse | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {} if self.id is None else {"id": self.id}
        record["text"] = self.text
        if self.annotated:
            record["opinions"] = [opinion.to_dict() for opinion in self.opinions]
        return record

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from absa_jax.display import as_html

        return as_html(self)


@dataclass(frozen=True, slots=True)
class Explanation:
    """DPGCN's answer for one aspect, with the weights behind it."""

    text: str
    opinion: Opinion
    parse: Parse
    aspect: list[int]
    """The indices of the aspect's words."""
    edges: list[list[list[float]]]
    """For each layer, the share of word i's attention that goes to word j."""
    words: list[float] | None
    """SemFE's attention on each word."""
