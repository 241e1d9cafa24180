"""Sentences whose aspects are swapped for other nouns, so that a model goes by the words around.

Without them it takes for aspects only the things that its few training domains talk about.
"""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from absa_jax.schema import Record, Span, Term

_NOUN = re.compile(r"\b(?:the|this|a|my) ([a-z]{3,})(?= (?:is|was|are|were)\b|[.,!])")


def with_other_nouns(records: Sequence[Record], reviews: Sequence[Record]) -> list[Record]:
    """A copy of each record that has an aspect to swap. The nouns come from `reviews`."""
    counts = Counter(noun for review in reviews for noun in _NOUN.findall(review.text.lower()))
    nouns, chooser = [noun for noun, count in counts.items() if count > 1], random.Random(0)
    copies = []
    for record in records:
        aspects = dict.fromkeys(one.aspect for one in record.opinions if one.aspect)
        terms = {term for one in record.opinions for term in one.terms}
        if aspects and all(_is_apart(term, terms) for term in terms):
            copies.append(_reworded(record, {aspect: chooser.choice(nouns) for aspect in aspects}))
    return copies


def _is_apart(term: Span, terms: set[Span]) -> bool:
    return term.start is not None and not any(map(term.overlaps, terms - {term}))


def _reworded(record: Record, wordings: dict[Span, str]) -> Record:
    text = record.text
    for old in sorted(wordings, key=lambda span: -span.start):
        text = text[: old.start] + wordings[old] + text[old.end :]

    def moved(term: Term) -> Term:
        if not term:
            return term
        growth = sum(
            len(new) - len(old.text) for old, new in wordings.items() if old.end <= term.start
        )
        start, words = term.start + growth, wordings.get(term, term.text)
        return Span(words, start, start + len(words))

    opinions = [
        replace(o, aspect=moved(o.aspect), opinion=moved(o.opinion)) for o in record.opinions
    ]
    return replace(record, text=text, opinions=opinions)
