"""Lets a model that reads sentences answer for whole reviews, with offsets into them."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from absa_jax.schema import Opinion, Record, Span, TaskName, Term
from absa_jax.text import MAX_SUBWORDS, Segmenter
from absa_jax.text.sentences import Passage, check_review, passages


class Part(NamedTuple):
    passage: Passage
    record: Record


def predict_by_passage(
    reviews: Iterable[Record],
    segmenter: Segmenter,
    task: TaskName,
    predict: Callable[[Iterable[Record]], Iterator[Record]],
) -> Iterator[Record]:
    """Lazily, one prediction for each review. Of the gold, only a polarity's aspects are read."""
    waiting: deque[tuple[Record, list[Part]]] = deque()

    def parts() -> Iterator[Record]:
        for review in reviews:
            asked = [Opinion(one.aspect) for one in review.opinions if task == "polarity"]
            review = replace(review, opinions=asked)
            waiting.append((review, own := cut(review, segmenter, task)))
            yield from (part.record for part in own)

    answers = predict(parts())
    for first in answers:
        review, own = waiting.popleft()
        yield _join(review, own, [first, *itertools.islice(answers, len(own) - 1)])


def cut(review: Record, segmenter: Segmenter, task: TaskName) -> list[Part]:
    """At least one part."""
    if review.is_sentence or review.parse:
        return [Part(Passage(0, len(review.text), 0, len(review.text)), review)]
    check_review(review)
    if task == "polarity":
        return _passages_of_aspects(review, segmenter)
    found = list(passages(review.text, segmenter)) or [Passage(0, 0, 0, 0)]
    return [_part(review, passage, []) for passage in found]


def labelled_passages(review: Record, segmenter: Segmenter, task: TaskName) -> list[Record]:
    """What to train on: the passages that prediction would read, each with its opinions.

    An aspect in another passage than its opinion is implicit there. Opinions with no term go to
    all the passages with no term together.
    """
    parts = cut(review, segmenter, task)
    if task == "polarity":
        return [record for _, record in parts if record.opinions]
    if review.is_sentence:
        return [review]
    records = [_part(review, passage, _seen_in(passage, review)).record for passage, _ in parts]
    termless = [opinion for opinion in review.opinions if not opinion.terms]
    if not termless:
        return records
    if len(records) == 1:
        return [replace(records[0], opinions=records[0].opinions + termless)]
    rest = " ".join(record.text for record in records if not record.opinions)
    size = sum(len(segmenter.subwords(rest[a:b])) for a, b in segmenter.rules.find_words(rest))
    joined = [replace(review, text=rest, opinions=termless)] * (0 < size <= MAX_SUBWORDS)
    return [record for record in records if record.opinions] + joined


def _seen_in(passage: Passage, review: Record) -> list[Opinion]:
    def is_inside(term: Term) -> bool:
        start, end = (term.start, term.end) if term else (None, None)
        return start is not None and passage.start <= start and (end or 0) <= passage.end

    return [
        one if is_inside(one.aspect) or not one.aspect else replace(one, aspect=None)
        for one in review.opinions
        if is_inside(one.opinion or one.aspect) and all(t.start is not None for t in one.terms)
    ]


def _passages_of_aspects(review: Record, segmenter: Segmenter) -> list[Part]:
    """The first part is empty, and has the aspects that are not in the text."""
    parts = [_part(review, Passage(0, 0, 0, 0), [o for o in review.opinions if not o.found])]
    placed = [(opinion, *_extent(opinion)) for opinion in review.opinions if opinion.found]
    for passage in passages(review.text, segmenter) if placed else ():
        own = [entry for entry in placed if passage.core_start <= entry[1] < passage.core_end]
        if own:  # An aspect such as "Dr. Pepper" may reach past the end of its passage.
            whole = passage._replace(end=max(passage.end, *(end for _, _, end in own)))
            parts.append(_part(review, whole, [opinion for opinion, _, _ in own]))
    return parts


def _part(review: Record, passage: Passage, asked: list[Opinion]) -> Part:
    text, asked = review.text[passage.start : passage.end], shifted(asked, -passage.start)
    return Part(passage, replace(review, text=text, opinions=asked))


def _join(review: Record, parts: Sequence[Part], answers: Sequence[Record]) -> Record:
    found = [
        (passage, opinion)
        for (passage, _), answer in zip(parts, answers, strict=True)
        for opinion in shifted(answer.opinions, passage.start)
    ]
    if review.opinions:
        by_aspect = {opinion.aspect: opinion for _, opinion in found}
        opinions = [by_aspect[asked.aspect] for asked in review.opinions]
    else:
        opinions = _distinct(opinion for passage, opinion in found if _owns(passage, opinion))
    return Record(review.text, opinions, review.id, origin=review.origin)


def _owns(passage: Passage, opinion: Opinion) -> bool:
    """Of two windows that see an opinion, the one with more words around it answers for it."""
    if not opinion.terms:
        return True
    start, end = _extent(opinion)
    return passage.core_start <= (start + end) // 2 < passage.core_end


def _distinct(opinions: Iterable[Opinion]) -> list[Opinion]:
    """Two sentences may give the same opinion with no terms. The surer stands."""
    surest: dict[tuple[object, ...], Opinion] = {}
    for opinion in opinions:
        key = opinion.aspect, opinion.category, opinion.opinion, opinion.polarity
        surest[key] = max(surest.get(key, opinion), opinion, key=lambda one: one.confidence or 0)
    return list(surest.values())


def _extent(opinion: Opinion) -> tuple[int, int]:
    terms = opinion.terms
    return min(term.start or 0 for term in terms), max(term.end or 0 for term in terms)


def shifted(opinions: list[Opinion], offset: int) -> list[Opinion]:
    def shift(term: Term) -> Term:
        if not term or term.start is None or term.end is None:
            return term
        return Span(term.text, term.start + offset, term.end + offset)

    if not offset:
        return opinions
    return [replace(o, aspect=shift(o.aspect), opinion=shift(o.opinion)) for o in opinions]
