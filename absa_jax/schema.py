"""The record: one text with its opinions. It serves as gold data and as a prediction."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

POLARITIES = ("negative", "neutral", "positive")
"""The usual ones. Labels may bring others."""
CONFLICT = "conflict"
"""SemEval's label for an aspect that is both praised and criticised."""

TaskName = Literal["quad", "triple", "pair", "polarity"]
Parts = tuple[str, ...]
TERM_PARTS = ("aspect", "opinion")
TASK_PARTS: dict[TaskName, Parts] = {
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
    places: int = field(default=1, repr=False, compare=False)
    """Among how many its offsets were chosen, if it came without any."""

    def touches(self, words: Words) -> list[int]:
        """The indices of the words that it has any of."""
        start, end = self.start or 0, self.end or 0
        return [at for at, word in enumerate(words) if word[0] < end and start < word[1]]

    def overlaps(self, other: Span) -> bool:
        return (self.start or 0) < (other.end or 0) and (other.start or 0) < (self.end or 0)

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
    origin: str | None = field(default=None, repr=False, compare=False)
    """Its own row, where a text has one for each opinion."""

    @property
    def terms(self) -> list[Span]:
        """The explicit ones."""
        return [term for term in (self.aspect, self.opinion) if term]

    @property
    def found(self) -> bool:
        """False for an aspect that was asked about and is not in the text."""
        return not (self.aspect and self.aspect.start is None and self.polarity is None)

    def has(self, part: str) -> bool:
        """Whether `part` is annotated. An implicit term is."""
        return getattr(self, part) is not (ABSENT if part in TERM_PARTS else None)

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
    is_sentence: bool = field(default=False, repr=False, compare=False)
    """A benchmark's sentence is read whole, where a review is cut into sentences."""

    def labelled(self, parts: Parts) -> Parts:
        """Those of `parts` that all its opinions have."""
        return tuple(part for part in parts if all(one.has(part) for one in self.opinions))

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


def labelled_parts(records: Iterable[Record], task: TaskName) -> Parts:
    """The task's parts that any opinion has, or all of them if there is no opinion."""
    opinions, parts = [one for record in records for one in record.opinions], TASK_PARTS[task]
    return tuple(part for part in parts if any(one.has(part) for one in opinions)) or parts


def in_order(polarities: Iterable[str]) -> list[str]:
    """The distinct ones, the usual first."""
    distinct = set(polarities)
    return [name for name in POLARITIES if name in distinct] + sorted(distinct - {*POLARITIES})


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
