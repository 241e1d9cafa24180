"""Labels as JSON objects: our records, or an export of doccano, Label Studio or MEMD."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from absa_jax.data import doccano, jsonl, label_studio, memd
from absa_jax.data.problems import Problem, unreadable
from absa_jax.schema import Record

Placed = tuple[str, Any]
"""An origin and its object."""


def is_foreign(first: Any) -> bool:
    return _format_of(first) is not jsonl


def parse_objects(items: Sequence[Placed], text_field: str | None) -> Iterator[Record | Problem]:
    """The first object tells the format."""
    source = _format_of(items[0][1]) if items else jsonl
    objects = [item for item in items if isinstance(item[1], Mapping)]
    for origin, item in items:
        if not isinstance(item, Mapping):
            yield unreadable(origin, "it is not one whole object", f"A record is: {jsonl.EXAMPLE}")
    if source is label_studio:
        yield from label_studio.parse_objects(objects, text_field)
    elif source is doccano:
        yield from doccano.parse_objects(objects)
    else:
        yield from (_parse(source.parse_object, *item) for item in objects)


def _format_of(item: Any) -> Any:
    if not isinstance(item, dict) or "opinions" in map(str.lower, item):
        return jsonl
    if not item.keys().isdisjoint(label_studio.MARKS):
        return label_studio
    if any(isinstance(item.get(key), list) for key in doccano.MARKS):
        return doccano
    return memd if memd.MARK in item else jsonl


def _parse(parse: Callable[[Any], Record], origin: str, item: Any) -> Record | Problem:
    try:
        return replace(parse(item), origin=origin)
    except (KeyError, TypeError) as error:
        return unreadable(origin, f"a field is missing or of the wrong type ({error})")
    except ValueError as error:
        return unreadable(origin, error, f"A record should look like: {jsonl.EXAMPLE}")
