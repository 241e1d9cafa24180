"""MEMD: a JSON list of sentences, whose quads have word offsets."""

from typing import Any

from absa_jax.data.fields import parse_polarity, span_of_words
from absa_jax.schema import Opinion, Record, Span

MARK = "quadruples"


def parse_object(item: dict[str, Any]) -> Record:
    text = item["raw_words"]

    def term(words: dict[str, int]) -> Span | None:
        return None if words["from"] == -1 else span_of_words(text, words["from"], words["to"])

    opinions = [
        Opinion(
            term(quad["aspect"]),
            str(quad["category"]),
            term(quad["opinion"]),
            parse_polarity(quad["sentiment"]),
        )
        for quad in item[MARK]
    ]
    return Record(text, opinions, is_sentence=True)
