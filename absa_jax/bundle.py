"""The model folder: everything that prediction needs, as JSON and safetensors."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError
from tokenizers import Tokenizer

from absa_jax.config import Config
from absa_jax.encoders import Architecture, Encoder
from absa_jax.encoders.pretrained import parameter_shapes
from absa_jax.errors import ModelError, describe
from absa_jax.folders import MANIFEST, find_model_folder
from absa_jax.model import Model, restore_task
from absa_jax.text import Segmenter, TextRules

FORMAT_VERSION = 1
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class _Manifest:
    format_version: int
    config: Config
    domain: str | None
    architecture: Architecture
    text: TextRules
    vocabulary: Any


def save_model(model: Model, folder: Path) -> None:
    """Writes a new model folder. It appears whole or not at all."""
    manifest = _Manifest(
        FORMAT_VERSION,
        model.config,
        model.domain,
        model.encoder.architecture,
        model.segmenter.rules,
        model.task.vocabulary(),
    )
    draft = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    (draft / MANIFEST).write_bytes(TypeAdapter(_Manifest).dump_json(manifest, indent=1))
    model.segmenter.tokenizer.save(str(draft / _TOKENIZER), pretty=False)
    arrays = jax.tree.map(lambda array: np.asarray(array, order="C"), model.params)
    tensors = traverse_util.flatten_dict(arrays, sep="/")
    safetensors.numpy.save_file(tensors, draft / _WEIGHTS)
    shutil.copymode(draft / MANIFEST, draft / _WEIGHTS)  # safetensors makes its file private.
    draft.rename(folder)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens a model folder, or a run folder that holds one."""
    folder = find_model_folder(Path(path))
    try:
        return _read(folder)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise ModelError(
            f"The model folder {folder} is damaged ({cause}). Copy all of it again."
        ) from None


def _read(folder: Path) -> Model:
    stored = json.loads((folder / MANIFEST).read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{folder} has format version {stored['format_version']}, and this absa-jax reads up "
            f"to {FORMAT_VERSION}. Upgrade absa-jax."
        )
    manifest = TypeAdapter(_Manifest).validate_python(stored)
    segmenter = Segmenter(Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes()), manifest.text)
    task = restore_task(manifest.config, segmenter, manifest.vocabulary)
    tensors = safetensors.numpy.load_file(folder / _WEIGHTS)

    architecture = manifest.architecture
    expected = {
        "encoder": parameter_shapes(architecture),
        "head": jax.eval_shape(lambda: task.init(jax.random.key(0), architecture.width)),
    }
    shapes = {
        key: leaf.shape for key, leaf in traverse_util.flatten_dict(expected, sep="/").items()
    }
    if shapes != {key: tensor.shape for key, tensor in tensors.items()}:
        raise ValueError(f"{_WEIGHTS} does not belong with {MANIFEST}")
    params = traverse_util.unflatten_dict(tensors, sep="/")
    encoder = Encoder(architecture, manifest.config.encoder.dropout)
    return Model(manifest.config, segmenter, encoder, task, params, manifest.domain)
