"""Cuts a text into words, which terms are made of, and words into the encoder's subwords."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex
from tokenizers import Tokenizer

from absa_jax.errors import DataError
from absa_jax.schema import Record, Words

MAX_SUBWORDS = 512
MAX_CHARACTERS = 50_000

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_INVISIBLE = r"[\s\p{Cc}\p{Cf}\p{Cs}]"
# The benchmarks write `did n't`, `did n ' t` and `didn ' t`. All become `did n ' t`.
_NEGATION = r"[nN] ?['\u2019] ?[tT]\b"
# A run of letters and digits, or any other visible character by itself.
WORD = rf"(?:(?!{_UNSPACED}|{_NEGATION})[\p{{L}}\p{{N}}]\p{{M}}*)+|(?!{_INVISIBLE})\X"
# What a dependency parser expects as one word: `n't`, `'s`, `3.5`, `...`, `--` and the escapes.
_CLITIC = r"(?<=[\p{L}\p{N}] ?)['\u2019](?i:s|m|d|re|ve|ll)\b(?!['\u2019])"
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"``": '"', "''": '"'}
TREEBANK_WORD = "|".join(
    (f"(?i:{'|'.join(_ESCAPES)})", _NEGATION, _CLITIC, r"\d+(?:[.,]\d+)+|\.{2,}|-{2,}", WORD)
)
_compile = functools.cache(regex.compile)
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class TextRules:
    """How a model reads text. Its folder records them, so that it always reads the same way."""

    lowercase: bool
    word_pattern: str = WORD

    def find_words(self, text: str) -> Words:
        return [word.span() for word in _compile(self.word_pattern).finditer(text)]

    def spell(self, word: str) -> str:
        """A word as the encoder and the dependency parser read it."""
        word = unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES)
        if _compile(_NEGATION).fullmatch(word):
            word = word.replace(" ", "")
        word = _ESCAPES.get(word.upper(), word)
        return word.lower() if self.lowercase else word


PLAIN_RULES = TextRules(lowercase=False)
TREEBANK_RULES = TextRules(lowercase=False, word_pattern=TREEBANK_WORD)


class PairLayout(NamedTuple):
    """What an encoder wants between two texts, and the token type of the second."""

    separator: tuple[int, ...]
    second_type: int


class Sentence(NamedTuple):
    words: Words
    subwords: list[tuple[int, ...]]
    """The ids of each word's subwords."""


class Segmenter:
    """Applies a model's text rules and its encoder's tokenizer."""

    def __init__(self, tokenizer: Tokenizer, rules: TextRules) -> None:
        # Some tokenizer files pad and truncate by themselves.
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.rules = rules
        self.subwords = functools.lru_cache(maxsize=1 << 16)(self._subwords)

        probe = tokenizer.encode("a")
        inner = [at for at, special in enumerate(probe.special_tokens_mask) if not special]
        self.opening: tuple[int, ...] = tuple(probe.ids[: inner[0]])
        self.closing: tuple[int, ...] = tuple(probe.ids[inner[-1] + 1 :])
        self._unknown = self._first_known("[UNK]", "<unk>")
        self.mask = self._first_known("<mask>", "[MASK]", "<extra_id_0>", "[UNK]", "<unk>")

    def __call__(self, record: Record) -> Sentence:
        """Segments a record's text, or refuses it if it is too long for an encoder."""
        check_length(record, len(record.text), MAX_CHARACTERS, "characters")
        words = record.parse.words if record.parse else self.rules.find_words(record.text)
        subwords = [self.subwords(record.text[start:end]) for start, end in words]
        check_length(record, sum(map(len, subwords)), MAX_SUBWORDS, "subwords")
        return Sentence(words, subwords)

    def pair_layout(self) -> PairLayout:
        probe = self.tokenizer.encode("a", "a")
        first = max(at for at, text in enumerate(probe.sequence_ids) if text == 0)
        second = probe.sequence_ids.index(1)
        return PairLayout(tuple(probe.ids[first + 1 : second]), probe.type_ids[second])

    def _first_known(self, *spellings: str) -> int:
        tokens = map(self.tokenizer.token_to_id, spellings)
        return next((token for token in tokens if token is not None), 0)

    def _subwords(self, word: str) -> tuple[int, ...]:
        # Byte-level tokenizers know that a word starts here only by the space.
        ids = self.tokenizer.encode(f" {self.rules.spell(word)}", add_special_tokens=False).ids
        return tuple(ids) or (self._unknown,)


def has_few_capitals(records: Sequence[Record]) -> bool:
    """A model that has hardly seen a capital must not meet them for the first time in use."""
    return sum(record.text != record.text.lower() for record in records) < 0.05 * len(records)


def check_length(record: Record, length: int, limit: int, unit: str) -> None:
    if length > limit:
        raise DataError(
            f"{record.origin}: {length:,} {unit}, and the limit is {limit:,}. "
            "Split it into sentences."
        )
