"""What can be wrong with labels."""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """The gravest come first."""

    UNREADABLE = "Rows that cannot be read"
    UNTRAINABLE = "Why training would stop"
    UNFINISHED = "Texts that nobody may have labelled"
    NOT_IN_TEXT = "Terms that are not in their text"
    INSIDE_A_WORD = "Terms that start or end inside a word"
    CONTRADICTION = "Contradictions"
    SPELLING = "Labels that differ only in spelling"
    SHARED = "Texts in both train and dev"
    REPEATED_TERM = "Terms that are in their text more than once"
    DUPLICATE = "Duplicates"
    INCOMPLETE = "Opinions that lack a part that others have"
    UNREPRESENTABLE = "Opinions that the model cannot represent"
    RARE = "Rare labels"
    LEFT_OUT = "Annotations that are not used"

    @property
    def is_mistake(self) -> bool:
        """The other kinds occur in sound labels too."""
        return list(Kind).index(self) <= list(Kind).index(Kind.SHARED)


class Problem(NamedTuple):
    kind: Kind
    origin: str
    message: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"

    def to_dict(self) -> dict[str, str]:
        return {"kind": self.kind.name.lower(), "origin": self.origin, "message": self.message}


def unreadable(origin: str, cause: object, advice: str = "") -> Problem:
    return Problem(Kind.UNREADABLE, origin, f"{cause}. {advice}".strip())
