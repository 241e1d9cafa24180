"""Turns an annotation tool's regions and relations into opinions."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import regex

from absa_jax.data.fields import checked_span
from absa_jax.data.problems import Problem, unreadable
from absa_jax.data.tags import Tags
from absa_jax.schema import ABSENT, Opinion, Record, Span, Term
from absa_jax.text import PLAIN_RULES

Unit = Callable[[str], list[int]]
"""For each offset that a tool may give into a text, ours."""

_OTHER_ROLE = {"aspect": "opinion", "opinion": "aspect"}


class Region(NamedTuple):
    start: int
    end: int
    words: str | None
    tags: Tags


class Relation(NamedTuple):
    source: str
    target: str
    tags: Tags


@dataclass
class Document:
    record: Record
    regions: dict[str, Region] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)

    def mark(self, name: str, region: Region) -> None:
        """Marking a region again adds to its tags."""
        known = self.regions.setdefault(name, region)
        self.regions[name] = known._replace(tags=known.tags + region.tags)


def code_points(text: str) -> list[int]:
    return list(range(len(text) + 1))


def utf16_units(text: str) -> list[int]:
    """JavaScript counts an emoji twice."""
    units = ([at, at + 1] if ord(letter) > 0xFFFF else [at] for at, letter in enumerate(text))
    return [*itertools.chain.from_iterable(units), len(text)]


def graphemes(text: str) -> list[int]:
    return [*(found.start() for found in regex.finditer(r"\X", text)), len(text)]


def to_records(documents: Sequence[Document], units: Sequence[Unit]) -> Iterator[Record | Problem]:
    """`units` are those that the tool has counted offsets in, the likeliest first."""
    scheme = _Scheme(documents)
    for document in documents:
        try:
            yield replace(document.record, opinions=scheme.opinions(document, units))
        except ValueError as error:
            yield unreadable(document.record.origin, error, "Correct it and export again.")


class _Scheme:
    """How a project uses its tags, which only all its documents together show."""

    def __init__(self, documents: Sequence[Document]) -> None:
        relations = [(d.regions, relation) for d in documents for relation in d.relations]
        # One name for every relation, such as "describes", is no category.
        names = {relation.tags.categories for _, relation in relations if not relation.tags.role}
        self._relations_have_categories = len(names - {()}) > 1
        self._has_relations = bool(relations)
        ends = [
            (regions[r.source].tags, regions[r.target].tags)
            for regions, r in relations
            if {r.source, r.target} <= regions.keys()
        ]
        self._opinion_tags = {pair[_aspect_first(*pair)] for pair in ends}
        self._opinion_tags -= {pair[not _aspect_first(*pair)] for pair in ends}
        roles = {self._role(region) for d in documents for region in d.regions.values()}
        self._implicit: dict[str, Term] = {
            role: None if ends or role in roles else ABSENT for role in _OTHER_ROLE
        }

    def opinions(self, document: Document, units: Sequence[Unit]) -> list[Opinion]:
        regions, spans = document.regions, _place(document, units)
        found, linked = [], set()
        if not self._has_relations and {*map(self._role, regions.values())} >= {*_OTHER_ROLE}:
            raise ValueError("no relation in the file says which opinion is of which aspect")
        for source, target, tags in document.relations:
            if not {source, target} <= regions.keys():
                raise ValueError("a relation names a region that is not there")
            one, other = regions[source].tags, regions[target].tags
            if "implicit" in (one.role, other.role) or (one.role and one.role == other.role):
                raise ValueError(
                    f"{spans[source].text!r} and {spans[target].text!r} are related, and are not "
                    "an aspect and an opinion"
                )
            if not (one.role or other.role) and bool(one.polarities) == bool(other.polarities):
                raise ValueError(
                    f"the tags do not say which of {spans[source].text!r} and "
                    f"{spans[target].text!r} is the aspect, as 'aspect' and 'opinion' would"
                )
            aspect, opinion = (source, target) if _aspect_first(one, other) else (target, source)
            if tags.role or not self._relations_have_categories:  # Such as "has opinion".
                tags = replace(tags, categories=())
            ranked = tags, regions[opinion].tags, regions[aspect].tags
            found += _labelled(spans[aspect], spans[opinion], ranked)
            linked |= {source, target}
        for name in (name for name in regions if name not in linked):
            terms = self._implicit | {self._role(regions[name]): spans[name]}
            found += _labelled(terms["aspect"], terms["opinion"], [regions[name].tags])
        return found

    def _role(self, region: Region) -> str:
        return region.tags.role or ("opinion" if region.tags in self._opinion_tags else "aspect")


def _aspect_first(one: Tags, other: Tags) -> bool:
    if one.role or other.role:
        return one.role == "aspect" or other.role == "opinion"
    return bool(other.polarities or not one.polarities)


def _labelled(aspect: Term, opinion: Term, ranked: Sequence[Tags]) -> list[Opinion]:
    """The categories of the first of `ranked` that has any, and likewise the polarities."""
    categories = next((tags.categories for tags in ranked if tags.categories), (None,))
    polarities = next((tags.polarities for tags in ranked if tags.polarities), (None,))
    return [Opinion(aspect, name, opinion, felt) for name in categories for felt in polarities]


def _place(document: Document, units: Sequence[Unit]) -> dict[str, Span]:
    """By the unit under which most regions are their own words, and whole ones."""
    text, regions = document.record.text, document.regions
    words = PLAIN_RULES.find_words(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def span(region: Region, offsets: list[int]) -> Span:
        fits = 0 <= region.start < region.end < len(offsets)
        edges = (offsets[region.start], offsets[region.end]) if fits else (region.start, region.end)
        # Label Studio writes a line break in a region's words as two characters.
        given = region.words and region.words.replace("\\n", "\n")
        return checked_span(text, region.tags.role or "region", given, *edges)

    def misfits(offsets: list[int]) -> int:
        count = 0
        for region in regions.values():
            try:
                found = span(region, offsets)
                count += (found.start not in starts) + (found.end not in ends)
            except ValueError:
                count += 3
        return count

    offsets = min((unit(text) for unit in units), key=misfits)
    return {name: span(region, offsets) for name, region in regions.items()}
