"""The problems that show only between texts."""

import difflib
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import regex

from absa_jax.data.labels import count_labels
from absa_jax.data.overlap import fingerprint
from absa_jax.data.problems import Kind, Problem
from absa_jax.schema import POLARITIES, TASK_PARTS, Parts, Record, Span, TaskName

_FEW = 5
_LONG_SILENCE = 10
_SHORTEST_TYPO = 5
"""Shorter words that are alike, such as CPU and GPU, tend to be different ones."""
_ALIKE = 0.85


def repeated_texts(records: Sequence[Record], task: TaskName) -> Iterator[Problem]:
    """Where the aspects are given, a sentence may come once for each."""
    first: dict[Hashable, tuple[Record, Hashable]] = {}
    for record in records:
        aspects = frozenset(one.aspect for one in record.opinions if task == "polarity")
        key, labels = (fingerprint(record.text), aspects), _wording(record, TASK_PARTS[task])
        earlier, its_labels = first.setdefault(key, (record, labels))
        if earlier is not record and labels == its_labels:
            yield Problem(Kind.DUPLICATE, record.origin, f"it repeats {earlier.origin}.")
        elif earlier is not record:
            message = f"{earlier.origin} has the same text with other labels."
            yield Problem(Kind.CONTRADICTION, record.origin, message)


def unfinished(records: Sequence[Record]) -> Iterator[Problem]:
    """A spreadsheet and doccano write the texts that are still to do as ones with no opinion."""
    rest = list(itertools.takewhile(lambda r: r.annotated and not r.opinions, reversed(records)))
    if len(rest) >= _LONG_SILENCE:
        message = f"the last {len(rest):,} texts, from here on, are learned as having no opinion."
        advice = "If they are not labelled yet, remove them."
        yield Problem(Kind.UNFINISHED, rest[-1].origin, f"{message} {advice}")


def shared_texts(records: Sequence[Record], dev: Sequence[Record]) -> Iterator[Problem]:
    trained = {fingerprint(record.text): record.origin for record in reversed(records)}
    for record in dev:
        if origin := trained.get(fingerprint(record.text)):
            message = f"{origin} has this text too, which flatters the dev score."
            yield Problem(Kind.SHARED, record.origin, message)


def spellings(records: Sequence[Record], parts: Parts) -> Iterator[Problem]:
    for part in _named(parts):
        counts, origins = count_labels(records, part), _origins(records, part)
        usual = POLARITIES if part == "polarity" else ()
        names = list(dict.fromkeys([*usual, *(name for name, _ in counts.most_common(500))]))
        for common, other in itertools.combinations(names, 2):
            if common.casefold() == other.casefold():
                message = f"the {part} {other!r} is read as {common!r}."
            elif other not in usual and _are_alike(common, other):
                message = f"the {part} {other!r} may be meant as {common!r}, and counts apart."
            else:
                continue
            yield Problem(Kind.SPELLING, origins[other], message)


def rare_labels(
    records: Sequence[Record], dev: Sequence[Record], parts: Parts
) -> Iterator[Problem]:
    for part in _named(parts):
        counts: dict[str, int] = defaultdict(int)
        for name, count in count_labels(records, part).items():
            counts[name.casefold()] += count
        for name, origin in _origins([*records, *dev], part).items():
            if (count := counts[name.casefold()]) < _FEW:
                message = f"train has the {part} {name!r} {count} time{'s' * (count != 1)}."
                yield Problem(Kind.RARE, origin, message)


def _named(parts: Parts) -> list[str]:
    return [part for part in parts if part in ("category", "polarity")]


def _origins(records: Sequence[Record], part: str) -> dict[str, str]:
    """Where each label first stands."""
    origins: dict[str, str] = {}
    for record in records:
        for one in record.opinions:
            if name := getattr(one, part):
                origins.setdefault(name, one.origin or record.origin)
    return origins


def _wording(record: Record, parts: Parts) -> Hashable:
    def spell(value: object) -> str:
        return fingerprint(value.text if isinstance(value, Span) else str(value))

    return frozenset(tuple(spell(getattr(one, p)) for p in parts) for one in record.opinions)


def _are_alike(one: str, other: str) -> bool:
    """The same but for the marks between words, a plural, or a slip in one long word."""
    words = [regex.findall(r"[-+]?\d+|[\p{L}\p{M}]+", name.casefold()) for name in (one, other)]
    if words[0] and "".join(words[0]) == "".join(words[1]):
        return True
    differing = [pair for pair in itertools.zip_longest(*words, fillvalue="") if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    is_near = (
        len(short) >= _SHORTEST_TYPO and difflib.SequenceMatcher(a=short, b=long).ratio() >= _ALIKE
    )
    return is_near or (bool(short) and long == f"{short}s")
