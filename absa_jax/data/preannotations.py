"""Records as tasks for Label Studio, with their opinions as pre-annotations."""

import json
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from absa_jax.schema import POLARITIES, Opinion, Record, Span, in_order


def lacks(opinion: Opinion) -> str | None:
    """Why a task cannot hold an opinion."""
    unplaced = (term.text for term in opinion.terms if term.start is None and opinion.found)
    return next((f"{words!r} is not in the text" for words in unplaced), None)


def format_tasks(records: Sequence[Record]) -> str:
    """The least confident come first."""
    tasks = [
        {
            "data": {"text": record.text} | ({} if record.id is None else {"id": record.id}),
            "predictions": [
                {"model_version": "absa-jax", "score": _score(record), "result": _results(record)}
            ],
        }
        for record in sorted(records, key=_score)
    ]
    return "[\n" + ",\n".join(map(json.dumps, tasks)) + "\n]\n"


def format_interface(records: Sequence[Record]) -> str:
    """The labelling interface that shows those tasks."""
    opinions = [opinion for record in records for opinion in record.opinions]
    choices = {
        "polarity": in_order([*POLARITIES, *(one.polarity for one in opinions if one.polarity)]),
        "category": sorted({one.category for one in opinions if one.category}),
    }
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    roles = add(view, "Labels", name="role", toName="text")
    for role in ("aspect", "opinion", "implicit"):
        add(roles, "Label", value=role)
    add(view, "Text", name="text", value="$text")
    for name, values in choices.items():
        if values:
            control = add(view, "Choices", name=name, toName="text", perRegion="true")
            control.set("showInline", "true")
            for value in values:
                add(control, "Choice", value=value)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _score(record: Record) -> float:
    """That of its weakest opinion. With none, there is no doubt to go by."""
    return min((o.confidence for o in record.opinions if o.confidence is not None), default=1.0)


def _results(record: Record) -> list[dict[str, Any]]:
    """The choices go on the opinion's region, which is repeated if it has several sets of them."""
    regions: dict[tuple[str, Span, str | None, str | None, bool], str] = {}

    def region(role: str, span: Span, labels: Opinion, is_related: bool = True) -> str:
        key = role, span, labels.category, labels.polarity, is_related
        return regions.setdefault(key, f"r{len(regions)}")

    results: list[dict[str, Any]] = []
    for one in (opinion for opinion in record.opinions if opinion.found):
        if one.aspect and one.opinion:
            ends = region("aspect", one.aspect, Opinion()), region("opinion", one.opinion, one)
            results.append(
                {"type": "relation", "from_id": ends[0], "to_id": ends[1], "direction": "right"}
            )
        elif one.terms:
            region("aspect" if one.aspect else "opinion", one.terms[0], one, is_related=False)
        else:
            region("implicit", Span(record.text, 0, len(record.text)), one)

    marked = []
    for (role, span, category, polarity, _), name in regions.items():
        controls = {"role": role, "category": category, "polarity": polarity}
        for control, value in controls.items():
            kind = "labels" if control == "role" else "choices"
            result = {"id": name, "from_name": control, "to_name": "text", "type": kind}
            marked += [result | {"value": span.to_dict() | {kind: [value]}}] * bool(value)
    return marked + results
