"""Sentences put together from labelled ones, in which neighbouring opinions disagree.

Most labelled sentences feel one way throughout, so a model learns to give a word the polarity of
its neighbours, or to pass over one side of a comparison.
"""

import random
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus import is_placed

from absa_jax.reviews import shifted
from absa_jax.schema import Record, Span

_SIDES = ("positive", "negative")
_COPULA = re.compile(r" (is|was|are|were) (very |really |so |a bit |a little )?")
_CLAUSE_WORDS = 12
_LIST_LENGTHS = (2, 3, 3, 4)


def contrasts(records: Sequence[Record], count: int, *, by_word: bool = False) -> list[Record]:
    """Up to `count` of each kind: "hot soup, slow waiter." and "X is dim, but X is sharp.".

    With `by_word`, a rare opinion word is as likely in a list as a common one.
    """
    chooser = random.Random(0)
    made = [*_lists(records, count, chooser, by_word), *_comparisons(records, count, chooser)]
    return list({record.text: record for record in made}.values())


def _lists(
    records: Sequence[Record], count: int, chooser: random.Random, by_word: bool
) -> Iterator[Record]:
    phrases = [phrase for record in records for phrase in _phrases(record)]
    sides = _sides_by_word(phrases) if by_word else [_on_side(phrases, side) for side in _SIDES]
    for _ in range(count if all(sides) else 0):
        chosen = sides + chooser.choices(sides, k=chooser.choice(_LIST_LENGTHS) - len(sides))
        chooser.shuffle(chosen)
        parts = [chooser.choice(chooser.choice(side) if by_word else side) for side in chosen]
        yield _joined(parts, ", ")


def _sides_by_word(phrases: Sequence[Record]) -> list[list[list[Record]]]:
    """Each side's phrases, by opinion word. A word stays only on the side where it is commonest."""
    words: defaultdict[str, list[Record]] = defaultdict(list)
    for phrase in phrases:
        words[phrase.opinions[0].opinion.text.lower()].append(phrase)
    sides: defaultdict[str | None, list[list[Record]]] = defaultdict(list)
    for own in words.values():
        side = statistics.mode(map(_polarity, own))
        sides[side].append(_on_side(own, side))
    return [sides[side] for side in _SIDES]


def _on_side(phrases: Sequence[Record], side: str | None) -> list[Record]:
    return [phrase for phrase in phrases if _polarity(phrase) == side]


def _polarity(phrase: Record) -> str | None:
    return phrase.opinions[0].polarity


def _comparisons(records: Sequence[Record], count: int, chooser: random.Random) -> Iterator[Record]:
    about: defaultdict[tuple[str, str | None], list[Record]] = defaultdict(list)
    for record in records:
        is_clause = len(record.opinions) == 1 and len(record.text.split()) <= _CLAUSE_WORDS
        if is_clause and (one := record.opinions[0]).aspect and one.opinion and is_placed(record):
            end = max(len(record.text.rstrip(" .!")), *(term.end for term in one.terms))
            about[one.aspect.text, one.polarity].append(replace(record, text=record.text[:end]))
    disputed = [name for name, side in about if side == _SIDES[0] and (name, _SIDES[1]) in about]
    for name in chooser.choices(disputed, k=count) if disputed else ():
        clauses = [chooser.choice(about[name, side]) for side in chooser.sample(_SIDES, 2)]
        yield _joined(clauses, ", but ")


def _phrases(record: Record) -> Iterator[Record]:
    """Such as "cold soup", from a sentence with those words or with "the soup was cold"."""
    for one in record.opinions if is_placed(record) else ():
        aspect, opinion = one.aspect, one.opinion
        if not aspect or not opinion:
            continue
        follows = _COPULA.fullmatch(record.text, aspect.end, opinion.start)
        if opinion.end + 1 == aspect.start or (follows and " " not in opinion.text):
            text, size = f"{opinion.text} {aspect.text}", len(opinion.text)
            terms = Span(aspect.text, size + 1, len(text)), Span(opinion.text, 0, size)
            yield Record(text, [replace(one, aspect=terms[0], opinion=terms[1])])


def _joined(parts: Sequence[Record], separator: str) -> Record:
    opinions, start = [], 0
    for part in parts:
        opinions += shifted(part.opinions, start)
        start += len(part.text) + len(separator)
    return Record(separator.join(part.text for part in parts) + ".", opinions, is_sentence=True)
