"""Loads a pretrained encoder from the Hugging Face hub or from a folder."""

import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from absa_jax.encoders.architecture import Architecture
from absa_jax.encoders.transformer import Encoder, Rows
from absa_jax.encoders.weights import convert_weights
from absa_jax.errors import ModelError
from absa_jax.folders import expand_home
from absa_jax.threads import in_background

_WEIGHTS = "model.safetensors"
_NEEDED = (
    "An encoder is a BERT, RoBERTa, MPNet, T5 or Flan-T5 model with config.json, tokenizer.json "
    "and model.safetensors, given as a hub name or a folder."
)


@dataclass(frozen=True)
class Source:
    """Where exactly these weights can be had again."""

    name: str
    """A hub name, or a folder's absolute path."""
    revision: str | None
    """The hub's commit."""
    sha256: str


@dataclass(frozen=True)
class Pretrained:
    architecture: Architecture
    tokenizer: Tokenizer
    params: dict[str, Any]
    source: Source | None = None


def load_pretrained(name: str | Path) -> Pretrained:
    """Loads an encoder by hub name or from a folder. Hub files are downloaded once."""
    with _explaining(name, _NEEDED):
        config = json.loads(_find(name, "config.json").read_bytes())
        architecture = Architecture.from_hub_config(config)
        tokenizer = Tokenizer.from_buffer(_find(name, "tokenizer.json").read_bytes())
        if tokenizer.get_vocab_size() > architecture.vocabulary_size:
            raise ValueError("its tokenizer has more subwords than its embedding table")
        path = _find(name, _WEIGHTS)
        if expand_home(name).is_dir():
            source = Source(str(path.parent.resolve()), None, _checksum(path))
        else:  # The hub's cache keeps a file in a folder named after its commit.
            source = Source(str(name), path.parent.name, _checksum(path))
        return Pretrained(architecture, tokenizer, _read_weights(path, architecture), source)


def fetch_weights(source: Source, architecture: Architecture) -> dict[str, Any]:
    """The weights that `source` names, and no others."""
    advice = "This model holds only adapters. Where it opens, `absa export` makes a whole copy."
    with _explaining(source.name, advice):
        path = _find(source.name, _WEIGHTS, source.revision)
        weights = in_background(functools.partial(_read_weights, architecture=architecture), path)
        # Another file would be the cause of whatever else went wrong.
        if _checksum(path) != source.sha256:
            raise ValueError(f"{path} is not the file that the adapters were trained on")
        return weights.result()


@functools.cache
def parameter_shapes(architecture: Architecture) -> dict[str, Any]:
    """The encoder's parameter tree, with shapes in place of values."""
    token = np.zeros((1, 1), np.int32)
    init = Encoder(replace(architecture, depth=1)).init  # Tracing every layer would be slow.
    shapes = jax.eval_shape(lambda: init(jax.random.key(0), Rows(token, token, token)))["params"]
    return shapes | {f"layer_{index}": shapes["layer_0"] for index in range(architecture.depth)}


@contextlib.contextmanager
def _explaining(name: str | Path, advice: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, OSError, SafetensorError) as error:
        cause = f"config.json lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"Cannot load the encoder {name}: {cause}. {advice}") from None


def _read_weights(path: Path, architecture: Architecture) -> dict[str, Any]:
    with safe_open(path, framework="numpy") as file:
        shapes = parameter_shapes(architecture)
        return convert_weights(architecture, shapes, file.keys(), file.get_tensor)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _find(name: str | Path, file: str, revision: str | None = None) -> Path:
    folder = expand_home(name)
    if folder.is_dir():
        if not (folder / file).is_file():
            raise ValueError(f"the folder has no {file}")
        return folder / file

    import huggingface_hub as hub  # Slow to import, and most models need no hub.

    try:
        # A commit's files never change, and the hub's client is slow to start.
        cached = revision and hub.try_to_load_from_cache(str(name), file, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hub.hf_hub_download(str(name), file, revision=revision))
    except Exception as error:  # The hub client's errors share no base class.
        raise ValueError(
            f"there is no such folder, and the hub did not give its {file} "
            f"({type(error).__name__}). Check the name and the network"
        ) from None
