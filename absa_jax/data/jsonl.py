"""Our own format: one record a line, as JSON."""

import json
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)

from absa_jax.data.fields import PART_NAMES, checked_span, place_terms, spell_polarity
from absa_jax.errors import describe
from absa_jax.schema import ABSENT, Opinion, Record, Span, Term

EXAMPLE = (
    '{"text": "Cold soup", "opinions": [{"aspect": {"text": "soup", "start": 5, "end": 9}, '
    '"category": "FOOD#QUALITY", "opinion": null, "polarity": "negative"}]}'
)
_PARTS = {name: part for part, names in PART_NAMES.items() for name in names}


class _Object(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError("should be a JSON object")
        return {key.strip().lower(): item for key, item in value.items()}


class _Span(_Object):
    text: str | None = None
    start: int | None = None
    end: int | None = None


def _expand_term(value: Any) -> Any:
    """A term may be a plain string, and generative systems call an implicit one `NULL`."""
    value = {"text": value} if isinstance(value, str) else value
    return None if value == {"text": "NULL"} else value


_Term = Annotated[_Span | None, BeforeValidator(_expand_term)]


class _Opinion(_Object):
    aspect: _Term = None
    category: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    opinion: _Term = None
    polarity: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_parts(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {_PARTS.get(key.lower().replace("_", " "), key): item for key, item in value.items()}


class _Record(_Object):
    text: str
    opinions: list[_Opinion] | None = None
    id: str | int | None = None
    is_sentence: bool = False


def parse_line(line: str) -> Record:
    try:
        raw = _Record.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "json_invalid":
            cause = problem["ctx"]["error"].replace("line 1 ", "")
            raise ValueError(f"it is not one whole JSON object ({cause})") from None
        raise ValueError(describe(error)) from None
    return _record(raw)


def parse_object(value: dict[str, Any]) -> Record:
    try:
        return _record(_Record.model_validate(value))
    except ValidationError as error:
        raise ValueError(describe(error)) from None


def _record(raw: _Record) -> Record:
    opinions = place_terms(raw.text, (_opinion(raw.text, item) for item in raw.opinions or []))
    return Record(
        raw.text, opinions, raw.id, annotated=raw.opinions is not None, is_sentence=raw.is_sentence
    )


def format_line(record: Record) -> str:
    return json.dumps(
        record.to_dict() | ({"is_sentence": True} if record.is_sentence else {}), ensure_ascii=False
    )


def _opinion(text: str, raw: _Opinion) -> Opinion:
    aspect, opinion = _term(text, raw, "aspect"), _term(text, raw, "opinion")
    polarity = spell_polarity(raw.polarity or "") or None
    category = raw.category or None
    return Opinion(aspect, category, opinion, polarity, raw.confidence, raw.probabilities)


def _term(text: str, raw: _Opinion, part: str) -> Term:
    if part not in raw.model_fields_set:
        return ABSENT
    match getattr(raw, part):
        case None:
            return None
        case _Span(text=str(words), start=None, end=None):
            return Span(words)
        case _Span(text=words, start=int(start), end=int(end)):
            return checked_span(text, part, words, start, end)
    raise ValueError(f"the {part} needs a 'text', or a 'start' and an 'end'")
