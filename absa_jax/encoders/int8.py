"""Matmuls in int8, with a scale for each token and one for each output.

A few channels of a transformer's activations are far larger than the rest, and would leave the
others only a few steps. So each channel is centred, and part of its spread moves into the weights
(SmoothQuant; Xiao et al., 2023). What stands out in only some tokens is then spread over a block of
channels by a rotation, which the weights undo. None of this changes the product.
"""

import math
from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int8

_LARGEST = 127
_TINY = 1e-12
_BLOCK = 32


def quantize(params: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """From a `kernel`, a `bias` if any, and the input's `center` and `spread` if they are known."""
    kernel = params["kernel"]
    center = params.get("center", np.zeros(len(kernel), np.float32))
    smoothing = np.ones_like(center)
    if "spread" in params:
        # A channel that was silent in calibration may not be so on other text.
        smoothing = np.sqrt(np.maximum(params["spread"], params["spread"].mean() / 4 + _TINY))
    rotation = _hadamard(len(kernel))
    blocks = (kernel * smoothing[:, None]).reshape(-1, len(rotation), kernel.shape[1])
    smoothed = (rotation @ blocks).reshape(kernel.shape) / len(rotation)
    step = np.maximum(np.maximum(smoothed.max(axis=0), -smoothed.min(axis=0)), _TINY) / _LARGEST
    smoothed /= step
    return {
        # With a row for each output, a call on one sentence runs nearly twice as fast.
        "steps": np.ascontiguousarray(np.rint(smoothed, out=smoothed).astype(np.int8).T),
        "step": step,
        "bias": center @ kernel + params.get("bias", 0),
        "center": center,
        "gain": 1 / smoothing,
    }


def int8_matmul(
    x: Float[Array, "tokens inputs"], params: Mapping[str, Array]
) -> Float[Array, "tokens outputs"]:
    """`x @ kernel + bias`, from the result of `quantize`. No token affects another's result."""
    rotation = _hadamard(x.shape[1])
    x = (x - params["center"][None]) * params["gain"][None]
    x = (x.reshape(-1, len(rotation)) @ rotation).reshape(x.shape)
    step = jnp.maximum(jnp.abs(x).max(axis=1, keepdims=True), _TINY) / _LARGEST
    sums = jnp.einsum(
        "ti,oi->to", _round(x * (1 / step)), params["steps"], preferred_element_type=jnp.int32
    )
    return sums * step * params["step"][None] + params["bias"][None]


def _hadamard(channels: int) -> Float[np.ndarray, "block block"]:
    """A symmetric matrix of 1 and -1, whose square is its size times the identity."""
    places = np.arange(math.gcd(channels, _BLOCK))
    return np.where(np.bitwise_count(places[:, None] & places) % 2, -1, 1).astype(np.float32)


def _round(x: Float[Array, "*shape"]) -> Int8[Array, "*shape"]:
    """Adding 1.5 * 2**23 leaves the nearest integer in the low bits, faster than a cast does."""
    return jax.lax.bitcast_convert_type(x + 1.5 * 2**23, jnp.int32).astype(jnp.int8)
