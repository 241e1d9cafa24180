"""Records in the benchmarks' formats."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from absa_jax.data import placeholder
from absa_jax.data.fields import SIGNS
from absa_jax.schema import POLARITIES, TASK_PARTS, Opinion, Parts, Record, Span, Term

FormatName = Literal["acos", "asqp", "aste", "three-line", "semeval"]
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Format(NamedTuple):
    write: Callable[[Sequence[Record]], str]
    parts: Parts
    has_implicit_terms: bool
    has_bare_texts: bool = True
    """Whether it can hold a text with no opinion."""

    def lacks(self, opinion: Opinion) -> str | None:
        """Why it cannot hold an opinion."""
        for part in self.parts:
            value = getattr(opinion, part)
            if not opinion.has(part):
                return f"an opinion has no {part}"
            if value is None and not self.has_implicit_terms:
                return f"an {part} is implicit"
            if isinstance(value, Span) and value.start is None:
                return f"{value.text!r} is not in the text"
        return None if opinion.polarity in POLARITIES else f"a polarity is {opinion.polarity!r}"


class _Spaced:
    """A text on one line, with a space at each edge of a term, so that terms are runs of words."""

    def __init__(self, record: Record) -> None:
        terms = [term for opinion in record.opinions for term in opinion.terms]
        cuts = sorted({0, len(record.text), *(at or 0 for t in terms for at in (t.start, t.end))})
        pieces = [record.text[start:end].split() for start, end in itertools.pairwise(cuts)]
        self.words = [word for piece in pieces for word in piece]
        self.text = " ".join(self.words)
        self._before = dict(
            zip(cuts, itertools.accumulate(map(len, pieces), initial=0), strict=True)
        )

    def __getitem__(self, term: Term) -> range:
        if not term:
            return range(-1, -1)
        return range(self._before[term.start or 0], self._before[term.end or 0])

    def spell(self, term: Term) -> str:
        return " ".join(self.words[at] for at in self[term]) or "NULL"


def _acos(record: Record) -> str:
    line = _Spaced(record)

    def quad(one: Opinion) -> str:
        aspect, opinion = (f"{line[t].start},{line[t].stop}" for t in (one.aspect, one.opinion))
        category = "_".join(str(one.category).split())
        return f"{aspect} {category} {POLARITIES.index(str(one.polarity))} {opinion}"

    return line.text + "\t" + "\t".join(map(quad, record.opinions))


def _asqp(record: Record) -> str:
    line = _Spaced(record)
    quads = [
        [line.spell(one.aspect), one.category, one.polarity, line.spell(one.opinion)]
        for one in record.opinions
    ]
    return f"{line.text}####{quads}"


def _aste(record: Record) -> str:
    line = _Spaced(record)
    triples = [
        (list(line[one.aspect]), list(line[one.opinion]), str(one.polarity)[:3].upper())
        for one in record.opinions
    ]
    return f"{line.text}####{triples}"


def _three_lines(record: Record) -> list[str]:
    line, signs = _Spaced(record), {name: sign for sign, name in reversed(SIGNS.items())}
    lines = []
    for aspect, polarity in dict.fromkeys((one.aspect, one.polarity) for one in record.opinions):
        words = [*line.words[: line[aspect].start], placeholder.MARK]
        words += line.words[line[aspect].stop :]
        lines += [" ".join(words), line.spell(aspect), signs[str(polarity)]]
    return lines


def _semeval(records: Sequence[Record]) -> str:
    """As in 2016 if there are categories, and as in 2014 if not."""
    has_categories = any(one.category for record in records for one in record.opinions)
    tag, key = ("Opinion", "target") if has_categories else ("aspectTerm", "term")
    root, add = ElementTree.Element("sentences"), ElementTree.SubElement
    for number, record in enumerate(records, 1):
        sentence = add(root, "sentence", id=str(number if record.id is None else record.id))
        add(sentence, "text").text = record.text
        labels = add(sentence, f"{tag}s")
        distinct = dict.fromkeys((o.aspect, o.category, o.polarity) for o in record.opinions)
        for aspect, category, polarity in distinct:
            term = aspect or Span("NULL", 0, 0)
            fields = {key: term.text, "category": category, "polarity": polarity}
            fields |= {"from": str(term.start), "to": str(term.end)}
            add(labels, tag, {name: value for name, value in fields.items() if value})
    ElementTree.indent(root)
    return _NOT_IN_XML.sub(" ", ElementTree.tostring(root, encoding="unicode")) + "\n"


def _by_line(format_record: Callable[[Record], list[str]]) -> Callable[[Sequence[Record]], str]:
    return lambda records: "".join(f"{line}\n" for one in records for line in format_record(one))


FORMATS: dict[FormatName, Format] = {
    "acos": Format(_by_line(lambda record: [_acos(record)]), TASK_PARTS["quad"], True),
    "asqp": Format(_by_line(lambda record: [_asqp(record)]), TASK_PARTS["quad"], True),
    "aste": Format(_by_line(lambda record: [_aste(record)]), TASK_PARTS["triple"], False),
    "three-line": Format(_by_line(_three_lines), TASK_PARTS["polarity"], False, False),
    "semeval": Format(_semeval, TASK_PARTS["polarity"], True),
}
