"""The model folder: everything that prediction needs, as JSON and safetensors."""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError
from tokenizers import Tokenizer

from absa_jax.confidence import ConfidenceScale
from absa_jax.config import Config, Precision
from absa_jax.encoders import Architecture, Encoder, Source
from absa_jax.encoders.adapters import for_each_projection
from absa_jax.encoders.pretrained import fetch_weights, parameter_shapes
from absa_jax.errors import ModelError, describe
from absa_jax.folders import MANIFEST, find_model_folder
from absa_jax.model import Model, restore_task
from absa_jax.task import Params, Task
from absa_jax.text import Segmenter, TextRules

FORMAT_VERSION = 3
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "model.safetensors"
_STEP = ":step"
_FEWEST_ROUNDED = 4096


@dataclass(frozen=True)
class _Manifest:
    format_version: int
    config: Config
    domain: str | None
    architecture: Architecture
    text: TextRules
    vocabulary: Any
    source: Source | None = None
    adapters_only: bool = False
    dev_scores: dict[Precision, float] = field(default_factory=dict)
    confidence: ConfidenceScale | None = None


def save_model(
    model: Model, folder: Path, adapters_only: bool = False, rounded: bool = False
) -> None:
    """Writes a new model folder. It appears whole or not at all.

    If `rounded`, each large matrix takes one byte a value.
    """
    if adapters_only and model.source is None:
        raise ModelError(
            "This model's training changed the encoder's own weights, so it needs them all. For a "
            "small folder, train from a pretrained encoder with train.adapter_rank above 0 and "
            "train.freeze_embeddings on."
        )
    manifest = _Manifest(
        FORMAT_VERSION,
        model.config,
        model.domain,
        model.encoder.architecture,
        model.segmenter.rules,
        model.task.vocabulary(),
        model.source,
        adapters_only,
        dict(model.dev_scores),
        model.confidence,
    )
    params = model.params | {"encoder": {}} if adapters_only else model.params
    arrays = jax.tree.map(lambda array: np.asarray(array, order="C"), params)
    tensors = traverse_util.flatten_dict(arrays, sep="/")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", folder.name, folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        (draft / MANIFEST).write_bytes(TypeAdapter(_Manifest).dump_json(manifest, indent=1))
        model.segmenter.tokenizer.save(str(draft / _TOKENIZER), pretty=False)
        safetensors.numpy.save_file(_to_bytes(tensors) if rounded else tensors, draft / _WEIGHTS)
        shutil.copymode(draft / MANIFEST, draft / _WEIGHTS)  # safetensors makes its file private.
        draft.rename(folder)


def _to_bytes(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    stored = dict(tensors)
    for name, tensor in tensors.items():
        if tensor.ndim > 1 and tensor.size >= _FEWEST_ROUNDED:
            longest = int(np.argmax(tensor.shape))
            step = np.abs(tensor).max(longest, keepdims=True, initial=1e-12) / 127
            stored |= {name: np.round(tensor / step).astype(np.int8), name + _STEP: step}
    return stored


def _from_bytes(stored: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: tensor * stored[name + _STEP] if name + _STEP in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(_STEP)
    }


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens a model folder, a run folder that holds one, or a shipped model by name."""
    folder = find_model_folder(path)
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
    if stored["format_version"] == 1:  # It had no adapters.
        stored["config"]["train"]["adapter_rank"] = 0
    if stored["format_version"] <= 2:  # Its only parser was the paper's, and it hid no words.
        stored["config"]["parser"]["method"] = "grammar"
        stored["config"]["train"]["masking"] = 0
    manifest = TypeAdapter(_Manifest).validate_python(stored)
    segmenter = Segmenter(Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes()), manifest.text)
    task = restore_task(manifest.config, segmenter, manifest.vocabulary)
    tensors = _from_bytes(safetensors.numpy.load_file(folder / _WEIGHTS))
    expected = traverse_util.flatten_dict(_expected_shapes(manifest, task), sep="/")
    if expected != {key: tensor.shape for key, tensor in tensors.items()}:
        raise ValueError(f"{_WEIGHTS} does not belong with {MANIFEST}")

    params = traverse_util.unflatten_dict(tensors, sep="/")
    if manifest.adapters_only:
        if manifest.source is None:
            raise ValueError(f"{MANIFEST} names no encoder")
        params["encoder"] = fetch_weights(manifest.source, manifest.architecture)
    encoder = Encoder(manifest.architecture, manifest.config.encoder.dropout)
    known = manifest.domain, manifest.source, manifest.dev_scores, manifest.confidence
    return Model(manifest.config, segmenter, encoder, task, params, *known)


def _expected_shapes(manifest: _Manifest, task: Task) -> Params:
    architecture, rank = manifest.architecture, manifest.config.train.adapter_rank
    head = jax.eval_shape(lambda: task.init(jax.random.key(0), architecture.width))
    encoder, head = jax.tree.map(np.shape, (parameter_shapes(architecture), head))
    shapes = {"head": head, "encoder": {} if manifest.adapters_only else encoder}
    if rank:
        shapes["adapters"] = for_each_projection(
            lambda p: {"down": (p["kernel"][0], rank), "up": (rank, p["kernel"][1])}, encoder
        )
    if manifest.dev_scores:
        shapes["calibration"] = for_each_projection(
            lambda p: dict.fromkeys(("center", "spread"), p["kernel"][:1]), encoder
        )
    return shapes
