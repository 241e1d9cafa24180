"""doccano's JSON Lines, from a sequence labelling project with or without relations."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from absa_jax.data import annotations
from absa_jax.data.annotations import Document, Region, Relation
from absa_jax.data.problems import Problem, unreadable
from absa_jax.data.tags import read_tag
from absa_jax.errors import describe
from absa_jax.schema import Record

MARKS = ("entities", "label", "labels")
_UNITS = annotations.utf16_units, annotations.code_points, annotations.graphemes
_ADVICE = "Export a sequence labelling project from doccano as JSONL."


class _Entity(BaseModel, defer_build=True):
    id: int | str
    label: str
    start_offset: int
    end_offset: int


class _Relation(BaseModel, defer_build=True):
    from_id: int | str
    to_id: int | str
    type: str


class _Example(BaseModel, defer_build=True):
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    id: int | str | None = None
    entities: list[_Entity] = []
    relations: list[_Relation] = []
    label: list[tuple[int, int, str]] = Field([], validation_alias=AliasChoices("label", "labels"))


def parse_objects(items: Iterable[tuple[str, Any]]) -> Iterator[Record | Problem]:
    documents = []
    for origin, item in items:
        try:
            documents.append(_document(_Example.model_validate(item), origin))
        except ValidationError as error:
            yield unreadable(origin, describe(error), _ADVICE)
    yield from annotations.to_records(documents, _UNITS)


def _document(example: _Example, origin: str) -> Document:
    """A span has one tag, so spans of the same words are one region."""
    document = Document(Record(example.text, id=example.id, origin=origin))
    spans = [(one.start_offset, one.end_offset, one.label) for one in example.entities]
    for start, end, tag in spans + example.label:
        document.mark(f"{start}-{end}", Region(start, end, None, read_tag(tag)))
    names = {one.id: f"{one.start_offset}-{one.end_offset}" for one in example.entities}
    document.relations = [
        Relation(names.get(one.from_id, ""), names.get(one.to_id, ""), read_tag(one.type))
        for one in example.relations
    ]
    return document
