"""Label Studio's JSON export."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from absa_jax.data import annotations
from absa_jax.data.annotations import Document, Region, Relation
from absa_jax.data.problems import Kind, Problem, unreadable
from absa_jax.data.tags import Tags, read_tag
from absa_jax.errors import describe
from absa_jax.schema import Record
from absa_jax.tables.header import choose_text_column

MARKS = ("annotations", "completions", "predictions", "annotator")
# Before version 1.4 it counted as JavaScript does.
_UNITS = annotations.code_points, annotations.utf16_units, annotations.graphemes
_ADVICE = "Export from Label Studio as JSON. Its other formats lack the relations."


class _Value(BaseModel, defer_build=True):
    start: int | None = None
    end: int | None = None
    text: str | list[str] | None = None
    labels: list[str] = []
    choices: list[str] = []
    taxonomy: list[list[str]] = []


class _Result(BaseModel, defer_build=True):
    id: str | None = None
    type: str = ""
    from_name: str = ""
    value: _Value = Field(default_factory=_Value)
    from_id: str | None = None
    to_id: str | None = None
    labels: list[str] | None = None

    def tags(self) -> Tags:
        paths = ["#".join(path) for path in self.value.taxonomy]
        names = self.value.labels + self.value.choices + paths + (self.labels or [])
        return sum((read_tag(name, self.from_name) for name in names), Tags())


class _Annotation(BaseModel, defer_build=True):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(BaseModel, defer_build=True):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] = Field(
        [], validation_alias=AliasChoices("annotations", "completions")
    )


def parse_objects(
    items: Iterable[tuple[str, Any]], text_field: str | None
) -> Iterator[Record | Problem]:
    """Predictions that nobody has confirmed are not labels."""
    documents = []
    for origin, item in items:
        try:
            task = _Task.model_validate(item)
        except ValidationError as error:
            yield unreadable(origin, describe(error), _ADVICE)
            continue
        origin += "" if task.id is None else f" (task {task.id})"
        done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        if not done:
            yield Problem(Kind.LEFT_OUT, origin, "nobody has submitted it, so it is left out.")
            continue
        chosen = max(reversed(done), key=lambda one: (one.ground_truth, one.updated_at or ""))
        if len(done) > 1 and not chosen.ground_truth:
            yield Problem(Kind.LEFT_OUT, origin, f"of {len(done)} annotations, the latest is used.")
        document, unused = _document(_record(task, text_field, origin), chosen)
        documents.append(document)
        for control in unused:
            yield Problem(Kind.LEFT_OUT, origin, f"what it has under {control!r} is not used.")
    yield from annotations.to_records(documents, _UNITS)


def _record(task: _Task, text_field: str | None, origin: str) -> Record:
    fields = list(task.data)
    name = fields[0] if len(fields) == 1 else choose_text_column(fields, text_field, origin)
    own_id = task.data.get("id")
    own_id = own_id if isinstance(own_id, str | int) else task.id
    return Record(str(task.data[name] or ""), id=own_id, origin=origin)


def _document(record: Record, annotation: _Annotation) -> tuple[Document, list[str]]:
    """With the controls that go unused. A region's choices are results too, under its id."""
    document, of_whole_text = Document(record), Tags("implicit")
    unused = [one.from_name for one in annotation.result if one.type in ("textarea", "rating")]
    whole_text_controls = []
    for number, result in enumerate(annotation.result):
        start, end, words = result.value.start, result.value.end, result.value.text
        if result.from_id and result.to_id:
            document.relations.append(Relation(result.from_id, result.to_id, result.tags()))
        elif start is None or end is None:
            of_whole_text += result.tags()
            whole_text_controls.append(result.from_name)
        else:
            region = Region(start, end, words if isinstance(words, str) else None, result.tags())
            document.mark(result.id or str(number), region)
    if of_whole_text.polarities and not document.regions:
        document.mark("", Region(0, len(record.text), None, of_whole_text))
    else:
        unused += whole_text_controls
    return document, list(dict.fromkeys(unused))
