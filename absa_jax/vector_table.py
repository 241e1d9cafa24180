"""The encoder's vectors for some sentences, from which the head's calls pick theirs."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from absa_jax import devices

Table = Float[Array | np.ndarray, "tokens width"]
_FEWEST_TOKENS = 4096


class VectorTables:
    """A processor's are NumPy's, which compiles nothing. An accelerator's never leave it."""

    def __init__(self, placement: devices.Placement) -> None:
        self._placement, self._on_host = placement, devices.is_cpu()
        self._write = jax.jit(_write, donate_argnums=0, out_shardings=placement.everywhere)
        self._pick = jax.jit(lambda table, picks: table[picks])

    def join(self, parts: Sequence[Float[Array, "_ width"]]) -> Table:
        if self._on_host:
            return np.concatenate(parts)
        # A power of two, so that there are few shapes to compile.
        tokens = max(1 << (sum(map(len, parts)) - 1).bit_length(), _FEWEST_TOKENS)
        table, start = jnp.zeros((tokens, parts[0].shape[1]), device=self._placement.everywhere), 0
        for part in parts:
            table, start = self._write(table, part, start), start + len(part)
        return table

    def pick(self, table: Table, picks: Int[np.ndarray, "*shape"]) -> Float[Array, "*shape width"]:
        """Sliced over the devices by the first axis."""
        if self._on_host:
            return self._placement.shard(table[picks])
        return self._pick(table, self._placement.shard(picks))


def _write(table: Array, part: Array, start: Int[Array, ""]) -> Array:
    return jax.lax.dynamic_update_slice_in_dim(table, part, start, axis=0)
