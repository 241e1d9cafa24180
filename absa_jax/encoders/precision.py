"""A matmul that reads bfloat16 and sums in float32, in both directions."""

from typing import Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Precision = Literal["float32", "bfloat16"]


@jax.custom_vjp
def bfloat16_matmul(
    x: Float[Array, "tokens inputs"], kernel: Float[Array, "inputs outputs"]
) -> Float[Array, "tokens outputs"]:
    """`x @ kernel`. JAX's own derivative would leave the two backward matmuls in float32."""
    return _forward(x, kernel)[0]


def _forward(x: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    x, kernel = x.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return _product("ti,io->to", x, kernel), (x, kernel)


def _backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    x, kernel = saved
    gradient = gradient.astype(jnp.bfloat16)
    return _product("to,io->ti", gradient, kernel), _product("ti,to->io", x, gradient)


def _product(subscripts: str, left: Array, right: Array) -> Array:
    return jnp.einsum(subscripts, left, right, preferred_element_type=jnp.float32)


bfloat16_matmul.defvjp(_forward, _backward)
