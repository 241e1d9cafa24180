"""Counts the reviews that praise and criticise each aspect and category."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from absa_jax.report.variants import merge_variants
from absa_jax.schema import POLARITIES, Opinion, Record

_MOST_GROUPS = 36
_DATE = re.compile(r"(\d{4}-\d\d)-\d\d([ T].*)?")


class Grouping(NamedTuple):
    """Reviews by the value of a column."""

    column: str
    names: list[str]
    members: list[int]
    """Each review's place in `names`."""


@dataclass
class Topic:
    """An aspect, a category, or everything. Its counts are of reviews, by polarity."""

    number: int
    name: str
    reviews: Counter[str] = field(default_factory=Counter)
    words: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    spellings: set[str] = field(default_factory=set)
    by_group: Counter[tuple[int, int, str]] = field(default_factory=Counter)
    """By grouping, group and polarity."""


class Totals:
    def __init__(self, records: Sequence[Record], groupings: Sequence[Grouping]) -> None:
        terms = (o.aspect.text for record in records for o in record.opinions if o.aspect)
        self._names = merge_variants(Counter(terms))
        self._topics: dict[tuple[str, str], Topic] = {}
        self.overall = self._topic("overall", "All opinions")
        for at, record in enumerate(records):
            groups = [(n, grouping.members[at]) for n, grouping in enumerate(groupings)]
            self._add(record.opinions, groups)

    def ranked(self, kind: str) -> list[Topic]:
        """The aspects or the categories, the most talked about first."""
        topics = (topic for (own, _), topic in self._topics.items() if own == kind)
        return sorted(topics, key=lambda topic: -topic.reviews.total())

    def topics_of(self, opinion: Opinion) -> list[Topic]:
        topics = [self.overall]
        if opinion.aspect:
            topics.append(self._topic("aspect", self._names[opinion.aspect.text]))
        if opinion.category:
            topics.append(self._topic("category", opinion.category))
        return topics

    def _topic(self, kind: str, name: str) -> Topic:
        key = kind, name.casefold()
        if key not in self._topics:
            self._topics[key] = Topic(len(self._topics), name)
        return self._topics[key]

    def _add(self, opinions: Iterable[Opinion], groups: Sequence[tuple[int, int]]) -> None:
        counted = set()
        for opinion in opinions:
            if not (polarity := band(opinion)):
                continue
            topics = self.topics_of(opinion)
            if opinion.aspect:
                topics[1].spellings.add(opinion.aspect.text.lower())
            for topic in topics:
                if opinion.opinion:
                    topic.words[polarity][opinion.opinion.text.lower()] += 1
                if (topic.number, polarity) not in counted:
                    counted.add((topic.number, polarity))
                    topic.reviews[polarity] += 1
                    topic.by_group.update((*group, polarity) for group in groups)


def band(opinion: Opinion) -> str | None:
    """A team's own polarities share one colour."""
    return opinion.polarity and (opinion.polarity if opinion.polarity in POLARITIES else "other")


def group_by(column: str, cells: Sequence[Any]) -> Grouping:
    """Dates go by month. Past `_MOST_GROUPS` values, the rarest share one group."""
    values = [_spell(cell) for cell in cells]
    if all(map(_DATE.fullmatch, filter(None, values))):
        values = [value[:7] for value in values]
        if len(set(values)) > _MOST_GROUPS:
            values = [value[:4] for value in values]
    counts = Counter(values)
    kept = sorted((value for value, _ in counts.most_common(_MOST_GROUPS)), key=_natural_order)
    places, others = {value: at for at, value in enumerate(kept)}, len(counts) - len(kept)
    names = [value or "(empty)" for value in kept] + [f"({others:,} others)"] * bool(others)
    return Grouping(column, names, [places.get(value, len(kept)) for value in values])


def _spell(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).strip()


def _natural_order(value: str) -> tuple[bool, list[tuple[str, float]]]:
    parts = re.findall(r"(\D*)(\d+(?:\.\d+)?)?", value.casefold())
    return not value, [(words, float(number or -1)) for words, number in parts]
