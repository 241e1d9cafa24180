"""Chooses the precision that a model predicts in, and converts its weights to that."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import get_args

import jax.numpy as jnp
import numpy as np

from absa_jax import devices
from absa_jax.config import Precision, PrecisionChoice
from absa_jax.encoders.adapters import merged, overlay
from absa_jax.encoders.int8 import quantize
from absa_jax.errors import ConfigError, suggest
from absa_jax.model import Model
from absa_jax.task import Params

log = logging.getLogger(__name__)

TOLERANCE = 0.003
"""How far below float32's a precision's dev score may be, for `auto` to take it."""


def choose_precision(choice: PrecisionChoice, dev_scores: Mapping[Precision, float]) -> Precision:
    """`auto` is the fastest here of those that are known to keep the model's dev score."""
    if choice not in get_args(PrecisionChoice):
        known = get_args(PrecisionChoice)
        raise ConfigError(f"There is no precision {choice!r}. {suggest(str(choice), known)}")
    if choice != "auto":
        return choice
    kept = [p for p, score in dev_scores.items() if score >= dev_scores["float32"] - TOLERANCE]
    return next((p for p in devices.fastest_precisions() if p in kept), "float32")


def ready_to_predict(model: Model, choice: PrecisionChoice) -> Model:
    """A copy on this host's devices, with the adapters merged into weights of that precision."""
    precision, place = choose_precision(choice, model.dev_scores), devices.this_host().replicate
    weights = model.params["encoder"]
    if precision == "int8":
        if "calibration" not in model.params:
            log.warning("This model was not calibrated for int8, which may cost it a point or two.")
        weights = overlay(weights, model.params.get("calibration", {}))
    adapters = model.params.get("adapters", {})
    weights = merged(weights, adapters, lambda projection: place(CONVERT[precision](projection)))
    params = place({"encoder": weights, "head": model.params["head"]})
    encoder = model.encoder.clone(precision=precision)
    return replace(model, encoder=encoder, params=params, source=None)


def _to_bfloat16(projection: Params) -> Params:
    return projection | {"kernel": np.asarray(projection["kernel"]).astype(jnp.bfloat16)}


CONVERT: dict[Precision, Callable[[Params], Params]] = {
    "float32": dict,
    "bfloat16": _to_bfloat16,
    "int8": quantize,
}
