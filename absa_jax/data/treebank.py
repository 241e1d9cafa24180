"""Gives records the parses that a user brings."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from absa_jax.data.conllu import Sentence, read_sentences
from absa_jax.errors import DataError
from absa_jax.schema import Parse, Record, Words
from absa_jax.text import TREEBANK_RULES


class Treebank:
    """A CoNLL-U file. It finds a text's parse by its characters, whatever the order."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._sentences = list(read_sentences(self._path))
        self._spellings = [[_spell(token)[0] for token in one.tokens] for one in self._sentences]
        self._keys = ["".join(tokens) for tokens in self._spellings]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, key in enumerate(self._keys):
            self._places[key].append(place)
        self._lengths = sorted({len(key) for key in self._places}, reverse=True)

    def attach(self, records: Iterable[Record]) -> list[Record]:
        """The records with their parses. Those with no aspect need none."""
        attached, run = [], range(0)
        for record in records:
            if any(opinion.aspect and opinion.found for opinion in record.opinions):
                characters, offsets = _spell(record.text)
                run = self._find(characters, near=run)
                if not run:
                    raise DataError(
                        f"{record.origin}: {self._path} has no parse of {record.text!r:.80}. "
                        "Add one whose words spell that text."
                    )
                record = replace(record, parse=self._join(run, offsets))
            attached.append(record)
        return attached

    def _find(self, wanted: str, near: range) -> range:
        """The sentences in a row that spell `wanted`, since parsers split texts.

        It looks first at the last ones found and after them, as both files are often in one order.
        """
        others = (self._places.get(wanted[:length], []) for length in self._lengths)
        for first in itertools.chain(
            (near.stop, near.start), itertools.chain.from_iterable(others)
        ):
            last, end = first, 0
            while last < len(self._keys) and wanted.startswith(self._keys[last], end):
                last, end = last + 1, end + len(self._keys[last])
            if end == len(wanted):
                return range(first, last)
        return range(0)

    def _join(self, run: range, offsets: Words) -> Parse:
        whole, remaining = Parse([], [], [], []), iter(offsets)
        for place in run:
            extents = [_take(remaining, len(token)) for token in self._spellings[place]]
            _append(whole, self._sentences[place], extents)
        return whole


def _spell(text: str) -> tuple[str, Words]:
    """A text's characters, without spaces and escapes, and where each comes from."""
    characters, offsets = [], []
    for start, end in TREEBANK_RULES.find_words(text):
        characters.append(word := TREEBANK_RULES.spell(text[start:end]))
        is_plain = len(word) == end - start
        offsets += (
            [(at, at + 1) for at in range(start, end)] if is_plain else [(start, end)] * len(word)
        )
    return "".join(characters), offsets


def _take(offsets: Iterator[tuple[int, int]], count: int) -> tuple[int, int] | None:
    taken = list(itertools.islice(offsets, count))
    return (taken[0][0], taken[-1][1]) if taken else None


def _append(parse: Parse, sentence: Sentence, extents: list[tuple[int, int] | None]) -> None:
    """Leaves out words with no extent: some parsers make a token of a double space."""
    kept = [
        (at, extent) for at, word in enumerate(sentence.words) if (extent := extents[word.token])
    ]
    places = {at: len(parse.words) + rank for rank, (at, _) in enumerate(kept)} | {-1: -1}
    for at, extent in kept:
        _, tag, head, relation = sentence.words[at]
        while head not in places:
            head = sentence.words[head].head
        parse.words.append(extent)
        parse.tags.append(tag)
        parse.heads.append(places[head])
        parse.relations.append(relation)
