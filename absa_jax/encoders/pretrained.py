"""Loads a pretrained encoder from the Hugging Face hub or from a folder."""

import json
from dataclasses import dataclass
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

_NEEDED = (
    "An encoder is a BERT, RoBERTa, T5 or Flan-T5 model with config.json, tokenizer.json and "
    "model.safetensors, given as a hub name or a folder."
)


@dataclass(frozen=True)
class Pretrained:
    architecture: Architecture
    tokenizer: Tokenizer
    params: dict[str, Any]


def load_pretrained(name: str | Path) -> Pretrained:
    """Loads an encoder by hub name or from a folder. Hub files are downloaded once."""
    try:
        config = json.loads(_find(name, "config.json").read_bytes())
        architecture = Architecture.from_hub_config(config)
        tokenizer = Tokenizer.from_buffer(_find(name, "tokenizer.json").read_bytes())
        if tokenizer.get_vocab_size() > architecture.vocabulary_size:
            raise ValueError("its tokenizer has more subwords than its embedding table")
        with safe_open(_find(name, "model.safetensors"), framework="numpy") as file:
            shapes = parameter_shapes(architecture)
            params = convert_weights(architecture, shapes, file.keys(), file.get_tensor)
    except (KeyError, ValueError, OSError, SafetensorError) as error:
        cause = f"config.json lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"Cannot load the encoder {name}: {cause}. {_NEEDED}") from None
    return Pretrained(architecture, tokenizer, params)


def parameter_shapes(architecture: Architecture) -> dict[str, Any]:
    """The encoder's parameter tree, with shapes in place of values."""
    token = np.zeros((1, 1), np.int32)
    init = Encoder(architecture).init
    return jax.eval_shape(lambda: init(jax.random.key(0), Rows(token, token, token)))["params"]


def _find(name: str | Path, file: str) -> Path:
    folder = expand_home(name)
    if folder.is_dir():
        if not (folder / file).is_file():
            raise ValueError(f"the folder has no {file}")
        return folder / file

    from huggingface_hub import hf_hub_download  # Slow to import, and prediction needs no hub.

    try:
        return Path(hf_hub_download(str(name), file))
    except Exception as error:  # The hub client's errors share no base class.
        raise ValueError(
            f"there is no such folder, and the hub did not give its {file} "
            f"({type(error).__name__}). Check the name and the network"
        ) from None
