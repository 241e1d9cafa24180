"""Every weight matmul of the encoder, in each precision and with or without an adapter."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from absa_jax.config import Precision
from absa_jax.encoders.int8 import int8_matmul


class Projection(nn.Module):
    """`x @ kernel + bias`, plus `x @ down @ up` if its parameters include an adapter."""

    size: int
    use_bias: bool
    precision: Precision

    @nn.compact
    def __call__(self, x: Float[Array, "tokens inputs"]) -> Float[Array, "tokens size"]:
        if self.is_initializing():
            self.param("kernel", nn.initializers.lecun_normal(), (x.shape[1], self.size))
            if self.use_bias:
                self.param("bias", nn.initializers.zeros, (self.size,))
        self.sow("intermediates", "input", x)  # For calibrating int8.
        params = self.variables["params"]
        if self.precision == "int8":
            return int8_matmul(x, params)
        matmul = bfloat16_matmul if self.precision == "bfloat16" else jnp.matmul
        y = matmul(x, params["kernel"])
        if "down" in params:
            y += matmul(matmul(x, params["down"]), params["up"])
        return y + params["bias"][None] if self.use_bias else y


@jax.custom_vjp
def bfloat16_matmul(
    x: Float[Array, "tokens inputs"], kernel: Float[Array, "inputs outputs"]
) -> Float[Array, "tokens outputs"]:
    """Reads bfloat16 and sums in float32. JAX's own derivative would multiply in float32."""
    return _forward(x, kernel)[0]


def _forward(x: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    return _product("ti,io->to", x, kernel), (x, kernel)


def _backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    x, kernel = saved
    by_kernel = _product("ti,to->io", x, gradient).astype(kernel.dtype)
    return _product("to,io->ti", gradient, kernel), by_kernel


def _product(subscripts: str, left: Array, right: Array) -> Array:
    left, right = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    return jnp.einsum(subscripts, left, right, preferred_element_type=jnp.float32)


bfloat16_matmul.defvjp(_forward, _backward)
