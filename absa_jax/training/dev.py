"""Scores a model on dev: after each epoch, and at the end in each precision."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import jax

from absa_jax import batching, devices, hosts, metrics
from absa_jax.config import Precision
from absa_jax.encoders import Rows
from absa_jax.encoders.staged import StagedEncoder
from absa_jax.model import Model
from absa_jax.packing import plan_calls
from absa_jax.precision import choose_precision, ready_to_predict
from absa_jax.predictor import Predictor
from absa_jax.schema import Record
from absa_jax.task import Example, Params

log = logging.getLogger(__name__)

_NARROW: tuple[Precision, ...] = ("bfloat16", "int8")
_CALIBRATION_TOKENS = 4096
_TOKENS_PER_CALL = 1024


class DevScorer:
    def __init__(self, model: Model, dev: Sequence[Record]) -> None:
        self._predictor = Predictor(model)
        self._task = model.config.task
        self._dev = dev

    def __call__(self, params: Params) -> dict[str, Any]:
        own = devices.this_host().replicate(params)
        predicted = hosts.predict_shared(lambda some: self._predictor(own, some), self._dev)
        return metrics.overall(self._dev, predicted, self._task).to_dict()


def with_precisions(model: Model, examples: Sequence[Example], dev: Sequence[Record]) -> Model:
    """A copy that is calibrated for int8 on `examples`, and knows each precision's dev score."""
    model = replace(model, params=model.params | {"calibration": _calibrate(model, examples)})
    headlines: dict[Precision, metrics.Headline] = {"float32": _score(model, "float32", dev)}
    for precision in _NARROW:
        try:
            headlines[precision] = _score(model, precision, dev)
        except jax.errors.JaxRuntimeError as error:  # The trained model must still be saved.
            log.warning(f"This device cannot run {precision}, so auto will not take it: {error}")
    scores = {precision: headline.value for precision, headline in headlines.items()}
    listed = ", ".join(f"{100 * score:.1f} in {precision}" for precision, score in scores.items())
    name, chosen = headlines["float32"].name, choose_precision("auto", scores)
    log.info(f"Dev {name} is {listed}. On this machine it predicts in {chosen}.")
    return replace(model, dev_scores=scores)


def _score(model: Model, precision: Precision, dev: Sequence[Record]) -> metrics.Headline:
    ready = ready_to_predict(model, precision)
    return metrics.headline(DevScorer(ready, dev)(ready.params))


def _calibrate(model: Model, examples: Sequence[Example]) -> Params:
    ready = ready_to_predict(model, "float32")
    return StagedEncoder(ready.encoder).calibrate(ready.params["encoder"], _sample(examples))


def _sample(examples: Sequence[Example]) -> Iterator[Rows]:
    tokens = sum(len(example.tokens) for example in examples)
    sample = examples[:: max(tokens // _CALIBRATION_TOKENS, 1)]
    lengths = [len(example.tokens) for example in sample]
    for call in plan_calls(lengths, _TOKENS_PER_CALL, devices=1):
        yield batching.pack(sample, call.rows, call.length)[0]
