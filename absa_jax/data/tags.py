"""What a tag of an annotation tool means: a term's role, a polarity or a category."""

import re
from dataclasses import dataclass, replace

from absa_jax.data.fields import POLARITY_NAMES, spell_polarity

_ROLES = {
    "aspect": "aspect",
    "asp": "aspect",
    "target": "aspect",
    "opinion": "opinion",
    "opn": "opinion",
    "sentiment": "opinion",
    "implicit": "implicit",
}
_JOINT = r"[\s_:/|-]+"
_ROLE = rf"(?P<word>{'|'.join(_ROLES)})(?:[ _-]?(?:term|word|span|expression)s?)?"
_POLARITY = rf"(?P<word>{'|'.join(POLARITY_NAMES)})"
_GRADED = rf"(very|somewhat|strong|slight|mild|weak|extreme)(ly)?{_JOINT}{_POLARITY}"


@dataclass(frozen=True)
class Tags:
    role: str | None = None
    categories: tuple[str, ...] = ()
    polarities: tuple[str, ...] = ()

    def __add__(self, other: Tags) -> Tags:
        categories = tuple(dict.fromkeys(self.categories + other.categories))
        polarities = tuple(dict.fromkeys(self.polarities + other.polarities))
        return Tags(self.role or other.role, categories, polarities)


def read_tag(tag: str, control: str = "") -> Tags:
    """A tag may join several, as `aspect-FOOD-negative` does. Its `control` may say what it is."""
    role, rest = _take(_ROLE, tag.strip())
    if rest and re.search("categor", control, re.IGNORECASE):
        return Tags(categories=(tag.strip(),))
    tags = Tags(role and _ROLES[role.lower()])
    is_graded = re.fullmatch(_GRADED, rest, re.IGNORECASE)
    if is_graded or (rest and re.search("polarit|sentiment", control, re.IGNORECASE)):
        return replace(tags, polarities=(spell_polarity(rest),))
    polarity, rest = _take(_POLARITY, rest)
    return tags + Tags(
        None, (rest,) if rest else (), (spell_polarity(polarity),) if polarity else ()
    )


def _take(pattern: str, tag: str) -> tuple[str | None, str]:
    """The word of `pattern` at either end of `tag`, and what is left."""
    for whole in (rf"{pattern}(?:{_JOINT}(?P<rest>.+))?", rf"(?P<rest>.+?){_JOINT}{pattern}"):
        if found := re.fullmatch(whole, tag, re.IGNORECASE):
            return found["word"], found["rest"] or ""
    return None, tag
