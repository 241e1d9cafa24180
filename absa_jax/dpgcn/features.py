"""From records to DPGCN's input: eq. 1's sentence-aspect pair, and the parse as arrays."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from absa_jax.config import NO_PIPELINE, Config
from absa_jax.dpgcn.graph import UNKNOWN
from absa_jax.dpgcn.head import Inputs
from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Parse, Record, Words
from absa_jax.streams import read_ahead
from absa_jax.task import Example, Features
from absa_jax.text import MAX_SUBWORDS, Segmenter, Sentence
from absa_jax.text.segmenter import check_length
from absa_jax.text.syntax import DependencyParser, Unparsed
from absa_jax.text.tags import pos_group

MAX_ASPECTS = 200
_WORDS_PER_WINDOW = 4096


@dataclass(frozen=True)
class SyntaxVocabulary:
    """The dependency types and the tags of the training data. The first type is `self`."""

    relations: list[str]
    tags: list[str]

    def extended(self, parses: Sequence[Parse]) -> Self:
        """A copy with the new names of `parses` at the end."""
        relations = {relation for parse in parses for relation in _edge_types(parse)}
        tags = {tag for parse in parses for tag in parse.tags}
        return type(self)(
            self.relations + sorted(relations.difference(self.relations)),
            self.tags + sorted(tags.difference(self.tags)),
        )

    def unknown(self, parse: Parse) -> set[str]:
        return _edge_types(parse).difference(self.relations) | set(parse.tags).difference(self.tags)


def _edge_types(parse: Parse) -> set[str]:
    return {name for name, head in zip(parse.relations, parse.heads, strict=True) if head >= 0}


def aspect_words(opinion: Opinion, words: Words) -> list[int]:
    """The words that the aspect touches. None, if it is implicit or is not in the text."""
    return opinion.aspect.touches(words) if opinion.aspect else []


class Reader:
    """Segments records, and parses those that have an aspect and bring no parse."""

    def __init__(self, config: Config, segmenter: Segmenter) -> None:
        self._config = config
        self._segmenter = segmenter
        self._parser = DependencyParser(config.syntax)

    def __call__(self, records: Iterable[Record]) -> Iterator[tuple[Record, Sentence]]:
        windows = read_ahead(
            map(self._segment, records), lambda pair: len(pair[1].words), _WORDS_PER_WINDOW
        )
        for window in windows:
            waiting = [at for at, pair in enumerate(window) if self._needs_parse(*pair)]
            parses = self._parser([self._unparsed(*window[at]) for at in waiting])
            for at, parse in zip(waiting, parses, strict=True):
                record, sentence = window[at]
                window[at] = replace(record, parse=parse), sentence
            yield from window

    def _segment(self, record: Record) -> tuple[Record, Sentence]:
        sentence = self._segmenter(record)
        found = sum(opinion.found for opinion in record.opinions)
        check_length(record, found, MAX_ASPECTS, "aspects")
        if self._config.syntax.pipeline == NO_PIPELINE and self._needs_parse(record, sentence):
            raise DataError(
                f"{record.origin}: no parse. This model reads the trees of your own parser, so "
                "give them as CoNLL-U with --parses."
            )
        return record, sentence

    def _needs_parse(self, record: Record, sentence: Sentence) -> bool:
        if record.parse or self._config.dpgcn.cls_only:
            return False
        return any(aspect_words(opinion, sentence.words) for opinion in record.opinions)

    def _unparsed(self, record: Record, sentence: Sentence) -> Unparsed:
        spell = self._segmenter.rules.spell
        spellings = [spell(record.text[start:end]) for start, end in sentence.words]
        return Unparsed(sentence.words, spellings)


class Featurizer:
    """Makes one example for each aspect. It reads where the aspect is, never its polarity."""

    def __init__(self, segmenter: Segmenter, vocabulary: SyntaxVocabulary, cls_only: bool) -> None:
        self._segmenter = segmenter
        self._layout = segmenter.pair_layout()
        self._relations = {name: index for index, name in enumerate(vocabulary.relations)}
        self._tags = {name: index for index, name in enumerate(vocabulary.tags)}
        self._cls_only = cls_only

    def __call__(self, record: Record, sentence: Sentence) -> Features:
        aspects = filter(None, (aspect_words(o, sentence.words) for o in record.opinions))
        return Features(record, [self._example(record, sentence, aspect) for aspect in aspects])

    def _example(self, record: Record, sentence: Sentence, aspect: list[int]) -> Example:
        """Eq. 1: `[CLS] sentence [SEP] aspect [SEP]`. A word is its first subword."""
        opening, closing = self._segmenter.opening, self._segmenter.closing
        text = list(itertools.chain(*sentence.subwords))
        term = [subword for word in aspect for subword in sentence.subwords[word]]
        check_length(record, len(text) + len(term), MAX_SUBWORDS, "subwords with the aspect")
        first, second = [*opening, *text, *self._layout.separator], [*term, *closing]
        tokens = np.array(first + second, np.int32)
        types = np.repeat([0, self._layout.second_type], [len(first), len(second)])
        if self._cls_only or record.parse is None:
            return Example(sentence.words, tokens, np.zeros((1, 1), np.int32), 1, token_types=types)
        starts = np.cumsum([len(opening), *map(len, sentence.subwords[:-1])], dtype=np.int32)
        inputs = self._inputs(record.parse, aspect)
        return Example(sentence.words, tokens, starts[:, None], len(starts), None, inputs, types)

    def _inputs(self, parse: Parse, aspect: list[int]) -> Inputs:
        columns = (
            [aspect[0] <= word <= aspect[-1] for word in range(len(parse.words))],
            parse.heads,
            [self._relations.get(name, UNKNOWN) for name in parse.relations],
            [self._tags.get(name, UNKNOWN) for name in parse.tags],
            [pos_group(name) for name in parse.tags],
        )
        return Inputs(*np.array(columns, np.int32))
