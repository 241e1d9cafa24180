"""ASQP: a sentence, then quads whose terms are strings with no offsets."""

from absa_jax.data.fields import parse_polarity, place_terms, split_at_hashes
from absa_jax.schema import Opinion, Record, Span

EXAMPLE = "The soup was cold####[['soup', 'food quality', 'negative', 'cold']]"


def parse_line(line: str) -> Record:
    text, labels = split_at_hashes(line, fields=4)
    opinions = []
    for label in labels:
        if not all(isinstance(item, str) and item.strip() for item in label):
            raise ValueError(f"the label {label!r} is not four strings")
        aspect, category, polarity, opinion = (item.strip() for item in label)
        opinions.append(Opinion(_term(aspect), category, _term(opinion), parse_polarity(polarity)))
    return Record(text, place_terms(text, opinions), is_sentence=True)


def _term(words: str) -> Span | None:
    return None if words.upper() == "NULL" else Span(words)
