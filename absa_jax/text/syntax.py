"""Dependency parses from a spaCy pipeline. spaCy is imported only if the cache lacks one."""

import functools
import hashlib
import importlib.util
import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from absa_jax.config import SyntaxConfig
from absa_jax.errors import ModelError
from absa_jax.folders import cache_folder, expand_home
from absa_jax.schema import Parse, Words
from absa_jax.text.parse_cache import ParseCache
from absa_jax.text.rehead import rehead
from absa_jax.text.tags import choose_tag

if TYPE_CHECKING:
    from spacy.language import Language


class Unparsed(NamedTuple):
    words: Words
    spellings: Sequence[str]


class DependencyParser:
    """Parses words as they are already split, so that the offsets of aspects hold."""

    def __init__(self, config: SyntaxConfig) -> None:
        self._config = config
        self._cache = ParseCache(cache_folder() / "parses-1.sqlite")

    def __call__(self, sentences: Sequence[Unparsed]) -> list[Parse]:
        if not sentences:
            return []
        keys = [self._key(sentence.spellings) for sentence in sentences]
        trees = self._cache.get(keys)
        missing = {k: s.spellings for k, s in zip(keys, sentences, strict=True) if k not in trees}
        if missing:
            fresh = dict(zip(missing, self._run_pipeline(missing.values()), strict=True))
            self._cache.put(fresh)
            trees |= fresh
        parses = []
        for key, (words, spellings) in zip(keys, sentences, strict=True):
            parse = Parse(words, *trees[key])
            parses.append(rehead(parse, spellings) if self._config.rehead else parse)
        return parses

    def _key(self, spellings: Sequence[str]) -> bytes:
        return hashlib.sha256(json.dumps([self._fingerprint, spellings]).encode()).digest()

    def _run_pipeline(
        self, sentences: Iterable[Sequence[str]]
    ) -> Iterable[tuple[list[str], list[int], list[str]]]:
        from spacy.tokens import Doc

        pipeline = self._pipeline
        for doc in pipeline.pipe(Doc(pipeline.vocab, list(words)) for words in sentences):
            if not doc.has_annotation("DEP"):
                raise ModelError(
                    f"The spaCy pipeline {self._config.pipeline} has no dependency parser. "
                    "Set syntax.pipeline to one that has, or give --parses."
                )
            yield (
                [choose_tag(word.tag_, word.pos_) for word in doc],
                [-1 if word.head == word else word.head.i for word in doc],
                [word.dep_.lower() for word in doc],
            )

    @functools.cached_property
    def _pipeline(self) -> Language:
        import spacy

        name = expand_home(self._config.pipeline)
        try:
            return spacy.load(str(name), exclude=["ner", "lemmatizer", "senter"])
        except (OSError, ValueError, ImportError) as error:
            raise ModelError(
                f"Cannot load the spaCy pipeline {name}: {error} Install it again."
            ) from None

    @functools.cached_property
    def _fingerprint(self) -> str:
        """Changes when the pipeline is replaced or trained again."""
        folder = _find_pipeline(self._config.pipeline)
        files = sorted(
            path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
        )
        stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(json.dumps(stamps).encode()).hexdigest()


def _find_pipeline(name: str) -> Path:
    """The folder of an installed package or of a saved pipeline, in spaCy's order."""
    package = importlib.util.find_spec(name) if name.isidentifier() else None
    folders = [Path(package.origin).parent] if package and package.origin else []
    for folder in [*folders, expand_home(name).resolve()]:
        if (folder / "meta.json").is_file():
            return folder
    if not name.isidentifier():
        raise ModelError(f"{name} is not the folder of a spaCy pipeline. Check syntax.pipeline.")
    command = shlex.join([sys.executable, "-m", "spacy", "download", name])
    raise ModelError(f"The spaCy pipeline {name} is not installed. Install it with: {command}")
