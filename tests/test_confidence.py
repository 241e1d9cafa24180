import json
from dataclasses import astuple

import numpy as np
import pytest
from helpers import ROOT, absa_here

import absa_jax
from absa_jax import metrics
from absa_jax.confidence import ConfidenceScale, fit_scale
from absa_jax.errors import ConfigError
from absa_jax.metrics import Marked
from absa_jax.schema import Opinion, Record


def overconfident(seed):
    """Gold, and predictions whose log-odds are three times the true ones, plus 1."""
    random = np.random.default_rng(seed)
    true = random.normal(0, 1.5, 4000)
    is_right = random.random(len(true)) < 1 / (1 + np.exp(-true))
    gold = [Record("", [Opinion(None, "AB"[int(right)], None, "positive")]) for right in is_right]
    said = 1 / (1 + np.exp(-3 * true - 1))
    return gold, [Record("", [Opinion(None, "B", None, "positive", chance)]) for chance in said]


def test_the_scale_undoes_overconfidence_on_other_data():
    scale = fit_scale(*overconfident(0), "quad")
    assert astuple(scale)[:3] == pytest.approx((1 / 3, 1 / 3, -1 / 3), abs=0.1)
    gold, raw = overconfident(1)
    before, after = (metrics.score(gold, some, "quad") for some in (raw, list(map(scale, raw))))
    assert after.calibration_error < 0.03 < 0.15 < before.calibration_error
    assert scale.threshold == pytest.approx(after.offsets.f1 / 2, abs=0.02)


def test_no_predictions_leave_confidences_as_they_are():
    scale = fit_scale([Record("", [Opinion(None, "A", None, "positive")])], [Record("")], "quad")
    assert astuple(scale)[:3] == (1, 1, 0)


def test_the_threshold_applies_to_the_confidence_that_is_shown():
    record = Record("", [Opinion(confidence=chance) for chance in (0, 0.1, 0.2, 1)])
    kept = ConfidenceScale(low=0.5, high=0.5, intercept=0, threshold=0.3)(record).opinions
    assert [opinion.confidence for opinion in kept] == [0.333, 0.999]


def test_the_calibration_error_by_hand():
    marked = [Marked(0.95, True), Marked(1.0, False), Marked(0.35, True), Marked(0.35, False)]
    assert metrics.calibration_error(marked) == pytest.approx((0.95 + 0.3) / 4)
    for useless in ([], [Marked(float("nan"), True)], [Marked(95, True)]):
        assert metrics.calibration_error(useless) is None


def test_a_higher_least_confidence_trades_recall_for_precision(tiny_run):
    command = "evaluate", "--ckpt", tiny_run, "--split=train", "--json", "--min-confidence"
    low, high = (json.loads(absa_here(*command, least).stdout) for least in (0, 0.5))
    assert low["recall"] > high["recall"] > 0
    assert low["precision"] < high["precision"]


@pytest.mark.parametrize("least", [80, -0.1, float("nan"), "high"])
def test_a_least_confidence_is_a_share(tiny_run, least):
    with pytest.raises(ConfigError, match="from 0 to 1"):
        absa_jax.load(tiny_run, min_confidence=least)


@pytest.mark.parametrize("folder", ["model-v2", "polarity-v2"])
def test_other_models_refuse_a_least_confidence(folder):
    with pytest.raises(ConfigError, match="Drop --min-confidence"):
        absa_jax.load(ROOT / "tests/stored" / folder, min_confidence=0.5)
