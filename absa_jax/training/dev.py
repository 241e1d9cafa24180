"""Scores a model on dev: after each epoch, and at the end in each precision."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

import jax

from absa_jax import batching, devices, hosts, metrics
from absa_jax.confidence import fit_scale
from absa_jax.config import Precision
from absa_jax.encoders import Rows
from absa_jax.encoders.staged import StagedEncoder
from absa_jax.model import Model
from absa_jax.packing import TOKENS_PER_CALL, plan_calls
from absa_jax.precision import choose_precision, ready_to_predict
from absa_jax.predictor import Predictor
from absa_jax.schema import Record
from absa_jax.task import Example, Params

log = logging.getLogger(__name__)

_CALIBRATION_TOKENS = 4096


class DevScorer:
    """Fits a linking parser's confidences anew each time, unless the model has its scale."""

    def __init__(self, model: Model, dev: Sequence[Record]) -> None:
        self._predictor = Predictor(model)
        self._task = model.config.task
        self._dev = dev
        self.use(model)

    def use(self, model: Model) -> None:
        """Scores this variant of the model from now on. One scorer a run traces the head once."""
        self._predictor = self._predictor.for_variant(model)
        self._fits_scale = model.config.links_terms and model.confidence is None
        self.confidence = model.confidence

    def __call__(self, params: Params) -> dict[str, Any]:
        own = devices.this_host().replicate(params)
        predicted = hosts.predict_shared(lambda some: self._predictor(own, some), self._dev)
        if self._fits_scale:
            self.confidence = fit_scale(self._dev, predicted, self._task)
            predicted = list(map(self.confidence, predicted))
        return metrics.overall(self._dev, predicted, self._task).to_dict()


def calibrated(model: Model, examples: Sequence[Example], scorer: DevScorer) -> Model:
    """A copy with int8 fitted on `examples`, confidences on dev, and each precision's dev score."""
    model, exact = _calibrate(model, examples, scorer)
    scores: dict[Precision, float] = {"float32": exact.value}
    for precision in get_args(Precision)[1:]:
        try:
            scores[precision] = _score(model, precision, scorer)
        except jax.errors.JaxRuntimeError as error:  # The trained model must still be saved.
            log.warning(f"This device cannot run {precision}, so auto will not take it: {error}")
    listed = ", ".join(f"{100 * score:.1f} in {precision}" for precision, score in scores.items())
    chosen = choose_precision("auto", scores)
    log.info(f"Dev {exact.name} is {listed}. On this machine it predicts in {chosen}.")
    return replace(model, dev_scores=scores)


def _calibrate(
    model: Model, examples: Sequence[Example], scorer: DevScorer
) -> tuple[Model, metrics.Headline]:
    ready = ready_to_predict(model, "float32")
    channels = StagedEncoder(ready.encoder).calibrate(ready.params["encoder"], _sample(examples))
    scorer.use(ready)
    headline = metrics.headline(scorer(ready.params))
    params = model.params | {"calibration": channels}
    return replace(model, params=params, confidence=scorer.confidence), headline


def _score(model: Model, precision: Precision, scorer: DevScorer) -> float:
    ready = ready_to_predict(model, precision)
    scorer.use(ready)
    return metrics.headline(scorer(ready.params)).value


def _sample(examples: Sequence[Example]) -> Iterator[Rows]:
    tokens = sum(len(example.tokens) for example in examples)
    sample = examples[:: max(tokens // _CALIBRATION_TOKENS, 1)]
    lengths = [len(example.tokens) for example in sample]
    for call in plan_calls(lengths, TOKENS_PER_CALL, devices=1):
        yield batching.pack(sample, call.rows, call.length)[0]
