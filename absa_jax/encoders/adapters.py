"""Low-rank adapters (LoRA; Hu et al., 2022): each kernel is frozen, and `down @ up` is added."""

from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]


def new_adapters(params: Tree, rank: int, seed: int) -> Tree:
    """An adapter for each of the encoder's projections. At first they change nothing."""
    random = np.random.default_rng(seed)

    def adapter(projection: Tree) -> Tree:
        inputs, outputs = projection["kernel"].shape
        down = random.standard_normal((inputs, rank), np.float32) * inputs**-0.5
        return {"down": down, "up": np.zeros((rank, outputs), np.float32)}

    return for_each_projection(adapter, params)


def merge_adapter(projection: Tree) -> Tree:
    """A projection's parameters with its adapter, if it has one, added into the kernel."""
    merged = dict(projection)
    if "down" in merged:
        merged["kernel"] = np.matmul(merged.pop("down"), merged.pop("up"))
        merged["kernel"] += np.asarray(projection["kernel"])
    return merged


def merged(params: Tree, adapters: Tree, convert: Callable[[Tree], Tree] = dict) -> Tree:
    """Merges and converts one projection at a time, so that there is never a second whole copy."""
    return replace_projections(lambda p: convert(merge_adapter(p)), overlay(params, adapters))


def for_each_projection(make: Callable[[Tree], Tree], params: Tree) -> Tree:
    """A tree that has `make(projection)` in the place of each projection, and nothing else."""
    if "kernel" in params:
        return make(params)
    branches = {name: part for name, part in sorted(params.items()) if isinstance(part, dict)}
    made = {name: for_each_projection(make, part) for name, part in branches.items()}
    return {name: part for name, part in made.items() if part}


def replace_projections(change: Callable[[Tree], Tree], params: Tree) -> Tree:
    """A copy of `params` with `change` applied to each projection."""
    if "kernel" in params:
        return change(params)
    return {
        name: replace_projections(change, part) if isinstance(part, dict) else part
        for name, part in params.items()
    }


def overlay(params: Tree, additions: Tree) -> Tree:
    """A copy of `params` that also has the leaves of `additions`, such as adapters."""
    return params | {
        name: overlay(params.get(name, {}), part) if isinstance(part, dict) else part
        for name, part in additions.items()
    }
