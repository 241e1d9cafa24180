"""Folders that earlier versions wrote must keep opening. Add one for each format version."""

import pytest
from helpers import ROOT

import absa_jax
from absa_jax.bundle import FORMAT_VERSION
from absa_jax.data import read_records


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_predicts_what_it_did(version):
    folder = ROOT / f"tests/stored/model-v{version}"
    expected = read_records(folder.with_suffix(".jsonl"))
    assert any(record.opinions for record in expected)
    assert list(absa_jax.load(folder).predict(expected)) == expected
