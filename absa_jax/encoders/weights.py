"""Which tensors of a Hugging Face checkpoint make which of our parameters."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from flax import traverse_util

from absa_jax.encoders.architecture import Architecture

# Our module, then theirs. Several of theirs are fused along the output axis.
_BERT = {
    "subwords": ["embeddings.word_embeddings"],
    "positions": ["embeddings.position_embeddings"],
    "token_types": ["embeddings.token_type_embeddings"],
    "relative_bias": ["encoder.relative_attention_bias"],
    "norm": ["embeddings.LayerNorm"],
    "layer_{}/attention/qkv": [
        f"encoder.layer.{{}}.attention.self.{name}" for name in ("query", "key", "value")
    ],
    "layer_{}/attention/output": ["encoder.layer.{}.attention.output.dense"],
    "layer_{}/attention_norm": ["encoder.layer.{}.attention.output.LayerNorm"],
    "layer_{}/feed_forward/input": ["encoder.layer.{}.intermediate.dense"],
    "layer_{}/feed_forward/output": ["encoder.layer.{}.output.dense"],
    "layer_{}/feed_forward_norm": ["encoder.layer.{}.output.LayerNorm"],
}
_T5 = {
    "subwords": ["shared"],
    "relative_bias": ["encoder.block.0.layer.0.SelfAttention.relative_attention_bias"],
    "norm": ["encoder.final_layer_norm"],
    "layer_{}/attention/qkv": [f"encoder.block.{{}}.layer.0.SelfAttention.{n}" for n in "qkv"],
    "layer_{}/attention/output": ["encoder.block.{}.layer.0.SelfAttention.o"],
    "layer_{}/attention_norm": ["encoder.block.{}.layer.0.layer_norm"],
    "layer_{}/feed_forward/input": ["encoder.block.{}.layer.1.DenseReluDense.wi"],
    "layer_{}/feed_forward/gate": ["encoder.block.{}.layer.1.DenseReluDense.wi_1"],
    "layer_{}/feed_forward/output": ["encoder.block.{}.layer.1.DenseReluDense.wo"],
    "layer_{}/feed_forward_norm": ["encoder.block.{}.layer.1.layer_norm"],
}
_SPELLINGS = {
    r"^(bert|roberta|mpnet|transformer)\.": "",
    r"\.attn\.q\.": ".self.query.",
    r"\.attn\.k\.": ".self.key.",
    r"\.attn\.v\.": ".self.value.",
    r"\.attn\.o\.": ".output.dense.",
    r"\.attention\.LayerNorm\.": ".attention.output.LayerNorm.",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"\.wi_0\.": ".wi.",
    r"^encoder\.embed_tokens\.": "shared.",
}
_NOT_THE_ENCODER = re.compile(
    r"(decoder|lm_head|cls|pooler|classifier|classification_head|qa_outputs)\."
    r"|embeddings\.(position_ids|token_type_ids)$"
)


def convert_weights(
    architecture: Architecture,
    shapes: dict[str, Any],
    names: Iterable[str],
    read: Callable[[str], np.ndarray],
) -> dict[str, Any]:
    """Fills the tree `shapes` from the tensors `names`.

    Raises `ValueError` if a tensor is missing, is left over or has the wrong shape.
    """
    table = _BERT if architecture.family == "bert" else _T5
    modules = {
        ours.format(layer): [name.format(layer) for name in theirs]
        for ours, theirs in table.items()
        for layer in range(architecture.depth)
    }
    unused = {_respell(name): name for name in names}
    params = {}
    for path, expected in traverse_util.flatten_dict(shapes, sep="/").items():
        module, _, leaf = path.rpartition("/")
        wanted = [f"{name}.{'bias' if leaf == 'bias' else 'weight'}" for name in modules[module]]
        if missing := [name for name in wanted if name not in unused]:
            raise ValueError(f"the tensor {missing[0]} is missing")
        value = np.concatenate([read(unused.pop(name)) for name in wanted], dtype=np.float32)
        params[path] = np.ascontiguousarray(value.T) if leaf == "kernel" else value
        if params[path].shape != expected.shape:
            raise ValueError(f"the shape of {wanted[0]} disagrees with config.json")
    if unknown := [name for name in unused if not _NOT_THE_ENCODER.match(name)]:
        raise ValueError(f"the tensor {unknown[0]} has no place in the encoder")
    return traverse_util.unflatten_dict(params, sep="/")


def _respell(name: str) -> str:
    for pattern, spelling in _SPELLINGS.items():
        name = re.sub(pattern, spelling, name)
    return name
