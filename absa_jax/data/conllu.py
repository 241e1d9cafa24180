"""CoNLL-U: dependency parses, one word a line."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import conllu
from conllu.exceptions import ParseException

from absa_jax.data.files import read_text
from absa_jax.errors import DataError
from absa_jax.text.tags import choose_tag

_LAYOUT = "Each word takes a line of ten tab-separated columns, and a blank line ends a sentence."


class Word(NamedTuple):
    token: int
    """Its place in `Sentence.tokens`. The parts of "del" (de + el) share one."""
    tag: str
    head: int
    relation: str


class Sentence(NamedTuple):
    tokens: list[str]
    """As they stand in the text."""
    words: list[Word]


def read_sentences(path: Path) -> Iterator[Sentence]:
    try:
        sentences = [lines for lines in conllu.parse(read_text(path)) if lines]
    except ParseException as error:
        raise DataError(f"{path} is not CoNLL-U ({error}). {_LAYOUT}") from None
    for number, lines in enumerate(sentences, 1):
        try:
            yield _convert(lines)
        except ValueError as error:
            raise DataError(f"{path}, sentence {number}: {error}. {_LAYOUT}") from None


def _convert(lines: conllu.TokenList) -> Sentence:
    sentence, shared_until = Sentence([], []), 0
    for line in lines:
        match line.get("id"):
            case (_, ".", _):  # An empty node stands for no word.
                pass
            case (_, "-", int(shared_until)):
                sentence.tokens.append(line.get("form", ""))
            case int(index) if index == len(sentence.words) + 1:
                if index > shared_until:
                    sentence.tokens.append(line.get("form", ""))
                if line.get("head") is None or line.get("deprel", "_") == "_":
                    raise ValueError(f"word {index} has no head or no dependency type")
                tag = choose_tag(*((line.get(kind) or "").upper() for kind in ("xpos", "upos")))
                token, head = len(sentence.tokens) - 1, line["head"] - 1
                sentence.words.append(Word(token, tag, head, line["deprel"].lower()))
            case _:
                raise ValueError(f"word {len(sentence.words) + 1} is missing")
    if len(sentence.words) < max(shared_until, 1):
        raise ValueError(f"word {len(sentence.words) + 1} is missing")
    _check_forest([word.head for word in sentence.words])
    return sentence


def _check_forest(heads: Sequence[int]) -> None:
    rooted = {-1}
    for first in range(len(heads)):
        word, path = first, set()
        while word not in rooted:
            if word in path or not 0 <= word < len(heads):
                raise ValueError(f"the heads above word {first + 1} do not lead to a root")
            path.add(word)
            word = heads[word]
        rooted |= path
