"""Users' own dependency parses, from a CoNLL-U file."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from absa_jax.data.files import read_text
from absa_jax.errors import DataError
from absa_jax.schema import Parse, Record
from absa_jax.text.tags import choose_tag

_LAYOUT = "Each word takes a line of ten tab-separated columns, and a blank line ends a sentence."


class Treebank:
    """Finds a text's parse by its characters, whatever the order and the spacing."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._sentences = list(_read(self._path))
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, (characters, _) in enumerate(self._sentences):
            self._places[characters].append(place)
        self._lengths = sorted({len(characters) for characters in self._places}, reverse=True)

    def attach(self, records: Iterable[Record]) -> list[Record]:
        """The records with their parses. Those with no aspect need none."""
        return [
            replace(record, parse=self._parse(record))
            if any(opinion.aspect and opinion.found for opinion in record.opinions)
            else record
            for record in records
        ]

    def _parse(self, record: Record) -> Parse:
        offsets = [at for at, character in enumerate(record.text) if not character.isspace()]
        parts = self._find("".join(record.text.split()))
        if not parts:
            raise DataError(
                f"{record.origin}: {self._path} has no parse of {record.text!r:.80}. Add one "
                "whose words spell that text."
            )
        whole, skipped = Parse([], [], [], []), 0
        for part in parts:
            first = len(whole.words)
            whole.words.extend(
                (offsets[skipped + start], offsets[skipped + end - 1] + 1)
                for start, end in part.words
            )
            whole.tags.extend(part.tags)
            whole.heads.extend(head if head < 0 else first + head for head in part.heads)
            whole.relations.extend(part.relations)
            skipped += part.words[-1][1]
        return whole

    def _find(self, wanted: str) -> list[Parse]:
        """One sentence that spells `wanted`, or several in a row, since parsers split texts."""
        for length in self._lengths:
            for place in self._places.get(wanted[:length], []):
                parts, end = [], 0
                for index in range(place, len(self._sentences)):
                    characters, parse = self._sentences[index]
                    if not wanted.startswith(characters, end):
                        break
                    parts.append(parse)
                    end += len(characters)
                if end == len(wanted):
                    return parts
        return []


def _read(path: Path) -> Iterator[tuple[str, Parse]]:
    """Each sentence's characters without spaces, and its parse with offsets into those."""
    try:
        sentences = [sentence for sentence in conllu.parse(read_text(path)) if sentence]
    except ParseException as error:
        raise DataError(f"{path} is not CoNLL-U ({error}). {_LAYOUT}") from None
    for number, sentence in enumerate(sentences, 1):
        try:
            yield _convert(sentence)
        except ValueError as error:
            raise DataError(f"{path}, sentence {number}: {error}. {_LAYOUT}") from None


def _convert(sentence: conllu.TokenList) -> tuple[str, Parse]:
    characters, parse = "", Parse([], [], [], [])
    extent, shared_until = (0, 0), 0
    for token in sentence:
        index = token["id"]
        if isinstance(index, tuple) and index[1] == ".":  # An empty node stands for no word.
            continue
        # The parts of a token such as "del" (de + el) all take the whole token's place.
        if isinstance(index, tuple) or (index or 0) > shared_until:
            start, characters = len(characters), characters + "".join(token["form"].split())
            extent = start, len(characters)
        if isinstance(index, tuple):
            shared_until = index[2]
            continue
        if index != len(parse.words) + 1 or extent[0] == extent[1]:
            raise ValueError(f"word {len(parse.words) + 1} is missing")
        if token.get("head") is None or token.get("deprel", "_") == "_":
            raise ValueError(f"word {index} has no head or no dependency type")
        parse.words.append(extent)
        parse.tags.append(choose_tag((token["xpos"] or "").upper(), token["upos"].upper()))
        parse.heads.append(token["head"] - 1)
        parse.relations.append(token["deprel"].lower())
    for word, head in enumerate(parse.heads):
        if head == word or not -1 <= head < len(parse.heads):
            raise ValueError(f"the head of word {word + 1} is not another word of the sentence")
    return characters, parse
