"""A BERT-style encoder as ONNX Runtime's fused operators.

Its optimiser no longer finds the attention in a graph exported from transformers, which would
leave it slower than it can be. This is the graph that the optimiser aims for.
"""

from typing import Any

import numpy as np
import onnx
from flax import traverse_util
from onnx import TensorProto, helper, numpy_helper

from absa_jax.encoders import Architecture

_FUSED = "com.microsoft"


def fused_graph(architecture: Architecture, params: dict[str, Any]) -> onnx.ModelProto:
    """From `input_ids` and `attention_mask` to each token's vector."""
    weights = traverse_util.flatten_dict(params, sep="/")
    # ONNX Runtime counts positions from 0, and every token here has type 0.
    positions = weights.pop("positions/embedding")[architecture.first_position :]
    weights["positions"] = positions + weights.pop("token_types/embedding")[0]
    epsilon = architecture.norm_epsilon
    embedded = ["input_ids", "", "subwords/embedding", "positions", "", "norm/scale", "norm/bias"]
    nodes = [
        helper.make_node(
            "EmbedLayerNormalization",
            [*embedded, "attention_mask"],
            ["x", "lengths"],
            domain=_FUSED,
            epsilon=epsilon,
        )
    ]

    def add(operator: str, *inputs: str, domain: str = _FUSED, **attributes: Any) -> str:
        name = f"node_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], name, domain=domain, **attributes))
        return name

    def close_block(inner: str, skipped: str, block: str) -> str:
        projected = add("MatMul", inner, f"{block}/output/kernel", domain="")
        parameters = f"{block}_norm/scale", f"{block}_norm/bias", f"{block}/output/bias"
        return add("SkipLayerNormalization", projected, skipped, *parameters, epsilon=epsilon)

    x = "x"
    for index in range(architecture.depth):
        block = f"layer_{index}/attention"
        inputs = x, f"{block}/qkv/kernel", f"{block}/qkv/bias", "lengths"
        x = close_block(add("Attention", *inputs, num_heads=architecture.heads), x, block)
        block = f"layer_{index}/feed_forward"
        inner = add("MatMul", x, f"{block}/input/kernel", domain="")
        x = close_block(add("BiasGelu", inner, f"{block}/input/bias"), x, block)

    graph = helper.make_graph(
        nodes,
        "encoder",
        [
            helper.make_tensor_value_info(name, TensorProto.INT32, ["batch", "length"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, ["batch", "length", "width"])],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()],
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=10)
