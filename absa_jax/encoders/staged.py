"""Runs an encoder a layer at a time. The layers are alike, so one small program serves them all."""

import functools
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from flax import traverse_util
from jaxtyping import Array, Float

from absa_jax import devices
from absa_jax.encoders.adapters import Tree
from absa_jax.encoders.layers import Layer
from absa_jax.encoders.transformer import Encoder, Rows


class StagedEncoder:
    """Gives what `Encoder.encode` does without dropout, after a tenth of the compiling."""

    def __init__(self, encoder: Encoder) -> None:
        self._layers = [f"layer_{index}" for index in range(encoder.architecture.depth)]
        self._layer = Layer(encoder.architecture, 0.0, encoder.precision)
        self._embed = devices.jit(functools.partial(encoder.apply, method="embed"))
        self._run_layer = devices.jit(self._layer.apply)
        self._finish = devices.jit(functools.partial(encoder.apply, method="finish"))

    def __call__(self, params: Tree, rows: Rows) -> Float[Array, "tokens width"]:
        ends = self._outside_layers(params)
        x, bias = self._embed(ends, rows)
        for name in self._layers:
            x = self._run_layer({"params": params[name]}, x, bias)
        return self._finish(ends, x) if self._layer.architecture.family == "t5" else x

    def calibrate(self, params: Tree, batches: Iterable[Rows]) -> Tree:
        """The `center` and the `spread` of each channel of each projection's input, for int8."""
        run_layer = jax.jit(functools.partial(self._layer.apply, mutable="intermediates"))
        moments: dict[tuple[str, ...], Any] = {}
        count = 0
        for rows in batches:
            x, bias = self._embed(self._outside_layers(params), rows)
            is_text = np.ravel(rows.segments) > 0
            count += int(is_text.sum())
            for name in self._layers:
                x, sown = run_layer({"params": params[name]}, x, bias)
                for path, (values,) in traverse_util.flatten_dict(sown["intermediates"]).items():
                    inputs, key = np.asarray(values)[is_text].astype(float), (name, *path[:-1])
                    sums = np.stack([inputs.sum(axis=0), np.square(inputs).sum(axis=0)])
                    moments[key] = moments.get(key, 0) + sums
        return traverse_util.unflatten_dict(
            {path: _center_and_spread(*sums / count) for path, sums in moments.items()}
        )

    def _outside_layers(self, params: Tree) -> Tree:
        return {"params": {name: params[name] for name in params.keys() - self._layers}}


def _center_and_spread(mean: np.ndarray, mean_square: np.ndarray) -> Tree:
    deviation = np.sqrt(np.maximum(mean_square - mean**2, 0))
    return {"center": mean.astype(np.float32), "spread": deviation.astype(np.float32)}
