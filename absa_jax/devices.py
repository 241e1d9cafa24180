"""The devices: which precisions they run fastest, and how arrays are placed on them."""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from absa_jax import processor
from absa_jax.config import Precision

CPU_OPTIONS = {"xla_cpu_prefer_vector_width": 512}
_LEVEL = "xla_backend_optimization_level"
_AXIS = "batch"


def is_cpu() -> bool:
    return jax.default_backend() == "cpu"


def fastest_precisions() -> list[Precision]:
    """Those that beat float32 here, the fastest first, and then float32.

    It goes by the hardware and not by timing, so that one machine always gives the same answers.
    """
    if not is_cpu():
        generation = str(getattr(jax.local_devices()[0], "compute_capability", "")).split(".")[0]
        is_before_ampere = generation.isdecimal() and int(generation) < 8
        return ["float32"] if is_before_ampere else ["bfloat16", "float32"]
    order: list[Precision] = ["int8", "bfloat16"]
    return [*filter(processor.multiplies, order), "float32"]


def jit(function: Callable[..., Any], light: bool = False, **options: Any) -> Callable[..., Any]:
    """`jax.jit`, free to use a processor's widest vectors.

    `light` is for hundreds of small kernels, which then compile up to twice as fast, at no cost.
    """
    lighter = {_LEVEL: 1} if light and _LEVEL not in os.environ.get("XLA_FLAGS", "") else {}
    return jax.jit(
        function, compiler_options=lighter | CPU_OPTIONS if is_cpu() else None, **options
    )


class Placement:
    """Data parallelism: each device has all parameters, and a slice of each batch's first axis."""

    def __init__(self, devices: list[Any]) -> None:
        mesh = Mesh(np.array(devices), (_AXIS,))
        self.count = len(devices)
        self.everywhere = NamedSharding(mesh, PartitionSpec())
        self._sliced = NamedSharding(mesh, PartitionSpec(_AXIS))

    def round_up(self, rows: int) -> int:
        """The next number of rows that the devices can share evenly."""
        return -(-rows // self.count) * self.count

    def replicate(self, tree: Any) -> Any:
        return jax.tree.map(functools.partial(_place, sharding=self.everywhere), tree)

    def on_each_slice(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function(params, *batch)`, for which no device waits on another."""

        def sliced(params: Any, *batch: Any) -> Any:
            specs = self.everywhere.spec, *[self._sliced.spec] * len(batch)
            mapped = jax.shard_map(
                function,
                mesh=self._sliced.mesh,
                in_specs=specs,
                out_specs=self._sliced.spec,
                check_vma=False,
            )
            return mapped(params, *batch)

        return function if self.count == 1 else sliced

    def shard(self, tree: Any) -> Any:
        """Each host hands over only the slices of its own devices."""
        if self.count == 1:  # `jit` moves arrays to a lone device faster by itself.
            return tree
        return jax.tree.map(functools.partial(_place, sharding=self._sliced), tree)


def this_host() -> Placement:
    return Placement(jax.local_devices())


def all_hosts() -> Placement:
    return Placement(jax.devices())


def _place(array: jax.Array | np.ndarray, sharding: NamedSharding) -> jax.Array:
    if isinstance(array, jax.Array) and array.sharding == sharding:
        return array
    values = np.asarray(array)
    return jax.make_array_from_callback(values.shape, sharding, lambda index: values[index])
