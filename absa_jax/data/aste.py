"""ASTE: a sentence, then triples whose terms list their word indices."""

from absa_jax.data.fields import parse_polarity, span_of_words, split_at_hashes
from absa_jax.schema import Opinion, Record, Span

EXAMPLE = "The soup was cold####[([1], [3], 'NEG')]"


def parse_line(line: str) -> Record:
    text, labels = split_at_hashes(line, fields=3)
    opinions = [
        Opinion(_term(text, aspect), None, _term(text, opinion), parse_polarity(polarity))
        for aspect, opinion, polarity in labels
    ]
    return Record(text, opinions, is_sentence=True)


def _term(text: str, indices: object) -> Span:
    match indices:
        case [int(first), *rest] if rest == list(range(first + 1, first + 1 + len(rest))):
            return span_of_words(text, first, first + 1 + len(rest))
    raise ValueError(f"{indices!r} is not a list of consecutive word indices")
