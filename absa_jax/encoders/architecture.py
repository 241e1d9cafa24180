"""The sizes and choices that tell one encoder from another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

Activation = Literal["relu", "gelu", "gelu_tanh"]
_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "gated-gelu": "gelu_tanh",
    "gated-relu": "relu",
}


@dataclass(frozen=True)
class Architecture:
    """One of two families.

    `bert` has learned positions, biases, scaled attention and a LayerNorm after each block.
    MPNet is one that has relative positions too, and no token types.
    `t5` has relative positions, no biases, no scaling and an RMS norm before each block.
    """

    family: Literal["bert", "t5"]
    vocabulary_size: int
    width: int
    depth: int
    heads: int
    head_size: int
    feed_forward_size: int
    activation: Activation
    norm_epsilon: float
    gated: bool = False
    positions: int = 0
    first_position: int = 0
    token_types: int = 0
    relative_buckets: int = 0
    relative_distance: int = 0

    @classmethod
    def from_hub_config(cls, config: Mapping[str, Any]) -> Architecture:
        """Reads a Hugging Face `config.json`. Raises `ValueError` for any other model."""
        match config.get("model_type"):
            case "bert":
                return _bert(config, first_position=0)
            case "roberta" | "xlm-roberta":
                return _bert(config, first_position=config.get("pad_token_id", 1) + 1)
            case "mpnet":
                bert = _bert(config, first_position=2)
                return replace(bert, token_types=0, relative_buckets=32, relative_distance=128)
            case "t5":
                return _t5(config)
            case other:
                raise ValueError(f"its model type is {other!r}")


def _bert(config: Mapping[str, Any], first_position: int) -> Architecture:
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError(f"its positions are {config['position_embedding_type']!r}")
    return Architecture(
        family="bert",
        vocabulary_size=config["vocab_size"],
        width=config["hidden_size"],
        depth=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        head_size=config["hidden_size"] // config["num_attention_heads"],
        feed_forward_size=config["intermediate_size"],
        activation=_activation(config.get("hidden_act", "gelu")),
        norm_epsilon=config.get("layer_norm_eps", 1e-12),
        positions=config["max_position_embeddings"],
        first_position=first_position,
        token_types=config.get("type_vocab_size", 2),
    )


def _t5(config: Mapping[str, Any]) -> Architecture:
    feed_forward = config.get("feed_forward_proj", "relu")
    return Architecture(
        family="t5",
        vocabulary_size=config["vocab_size"],
        width=config["d_model"],
        depth=config["num_layers"],
        heads=config["num_heads"],
        head_size=config["d_kv"],
        feed_forward_size=config["d_ff"],
        activation=_activation(feed_forward),
        norm_epsilon=config.get("layer_norm_epsilon", 1e-6),
        gated=feed_forward.startswith("gated-"),
        relative_buckets=config.get("relative_attention_num_buckets", 32),
        relative_distance=config.get("relative_attention_max_distance", 128),
    )


def _activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ValueError(f"its activation is {name!r}")
    return _ACTIVATIONS[name]
