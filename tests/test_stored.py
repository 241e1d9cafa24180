"""Folders that earlier versions wrote must keep opening. Add one for each format version."""

import pytest
from helpers import ROOT, nearly

import absa_jax
from absa_jax.bundle import FORMAT_VERSION
from absa_jax.data import Treebank, read_records


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_predicts_what_it_did(version):
    folder = ROOT / f"tests/stored/model-v{version}"
    expected = read_records(folder.with_suffix(".jsonl"))
    assert any(record.opinions for record in expected)
    assert list(absa_jax.load(folder, "float32").predict(expected)) == list(map(nearly, expected))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_polarity_model_gives_the_probabilities_that_it_did(version):
    folder = ROOT / f"tests/stored/polarity-v{version}"
    expected = Treebank(folder.with_suffix(".conllu")).attach(
        read_records(folder.with_suffix(".jsonl"))
    )
    predicted = absa_jax.load(folder, "float32").predict(expected)
    ours, stored = (
        [o.probabilities for r in side for o in r.opinions] for side in (predicted, expected)
    )
    assert len(ours) == 3
    assert ours == [pytest.approx(one, abs=1e-4) for one in stored]
