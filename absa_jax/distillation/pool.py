"""The sentences that the teachers are to label."""

import logging
import random
from collections.abc import Iterable, Iterator, Sequence

from absa_jax.data.overlap import HeldOut, fingerprint
from absa_jax.errors import DataError
from absa_jax.schema import Record
from absa_jax.text import TextRules
from absa_jax.text.sentences import split_sentences

log = logging.getLogger(__name__)

_MOST_WORDS = 64
_MOST_BYTES = 400
"""Longer ones are mostly run-on text, on which teachers are poor. These fit any encoder."""


def pool_sentences(
    reviews: Sequence[Record], scored: Iterable[Record], labelled: Iterable[Record], most: int
) -> list[Record]:
    """A sample of the reviews' distinct sentences, with none that is `scored` or `labelled`.

    A review that holds a scored sentence is left out whole, since the rest of it is much alike.
    """
    held_out, known = (HeldOut(_with_sentences(some)) for some in (scored, labelled))
    clean = [review.text for review in reviews if review.text not in held_out]
    sentences = (sentence for text in clean for sentence in _sentences(text))
    distinct = {fingerprint(one): one for one in sentences}.values()
    new = [one for one in distinct if one not in held_out and one not in known]
    short = list(filter(_is_short, new))
    if not short:
        raise DataError(
            f"None of the {len(reviews):,} reviews has a sentence of up to {_MOST_WORDS} words "
            "that is not in train, dev or test. Give --unlabelled other reviews."
        )
    chosen = random.Random(0).sample(short, min(most, len(short)))
    log.info(
        f"Taking {len(chosen):,} of the {len(short):,} new sentences. Left out: "
        f"{len(reviews) - len(clean):,} reviews that hold a dev or test sentence, "
        f"{len(distinct) - len(new):,} sentences that are in train, dev or test, and "
        f"{len(new) - len(short):,} over {_MOST_WORDS} words or {_MOST_BYTES} bytes."
    )
    return [Record(sentence, annotated=False, is_sentence=True) for sentence in chosen]


def _with_sentences(records: Iterable[Record]) -> Iterator[str]:
    return (text for record in records for text in (record.text, *_sentences(record.text)))


def _sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in split_sentences(text)]


def _is_short(sentence: str) -> bool:
    words = TextRules(lowercase=False).find_words(sentence)
    return 0 < len(words) <= _MOST_WORDS and len(sentence.encode()) <= _MOST_BYTES
