import json
import shutil
from dataclasses import replace

import jax
import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, absa_here, write_tiny_encoder

import absa_jax
from absa_jax import run_folder
from absa_jax.bundle import load_model, save_model
from absa_jax.config import Config
from absa_jax.data import load_benchmark
from absa_jax.encoders import Rows, load_pretrained
from absa_jax.encoders.adapters import overlay
from absa_jax.errors import ModelError
from absa_jax.precision import ready_to_predict
from absa_jax.training.run import train
from absa_jax.training.start import initial_model

DEMO = load_benchmark("quad", "demo", "train")
TEXTS = [record.text for record in DEMO[:30]]
ROWS = Rows(np.arange(5, 25)[None], np.ones((1, 20), int), np.arange(20)[None])


def untrained(encoder, **settings):
    return initial_model(Config().updated({"encoder.name": str(encoder), "train": settings}), DEMO)


def encode(model):
    weights = overlay(model.params["encoder"], model.params.get("adapters", {}))
    return jax.jit(model.encoder.encode)(weights, ROWS)


@pytest.mark.parametrize("kind", ["bert", "roberta", "t5", "flan-t5"])
def test_adapters_start_as_nothing_and_merge_into_the_same_encoder(kind, tmp_path):
    model = untrained(write_tiny_encoder(kind, tmp_path)[0], adapter_rank=4)
    plain = encode(replace(model, params={"encoder": model.params["encoder"]}))
    np.testing.assert_allclose(encode(model), plain, atol=1e-6)

    model.params["adapters"] = jax.tree.map(lambda x: x + 0.01, model.params["adapters"])
    merged = ready_to_predict(model, "float32")
    assert jax.tree.structure(merged.params["encoder"]) == jax.tree.structure(
        model.params["encoder"]
    )
    np.testing.assert_allclose(encode(merged), encode(model), atol=1e-4)
    assert np.abs(encode(model) - plain).max() > 0.01


def test_training_changes_every_adapter_and_no_weight_of_the_encoder(tiny_run, tiny_encoder):
    params = load_model(tiny_run).params
    pretrained = load_pretrained(tiny_encoder).params
    jax.tree.map(np.testing.assert_array_equal, params["encoder"], pretrained)
    assert [leaf.any() for leaf in jax.tree.leaves(params["adapters"])] == [True] * 16


def test_export_makes_a_small_folder_and_a_whole_one_again(tiny_run, tmp_path):
    small, whole = tmp_path / "small", tmp_path / "deep/whole"
    assert "needs the encoder" in absa_here("export", tiny_run, small, "--adapters-only").stdout
    tensors = safetensors.numpy.load_file(small / "model.safetensors")
    assert {name.split("/")[0] for name in tensors} == {"adapters", "calibration", "head"}
    assert list(absa_jax.load(small).pipe(TEXTS)) == list(absa_jax.load(tiny_run).pipe(TEXTS))

    assert "needs nothing" in absa_here("export", small, whole).stdout
    for name in ("model.json", "model.safetensors"):
        assert (whole / name).read_bytes() == (tiny_run / "model" / name).read_bytes()
    refused = absa_here("export", tiny_run, small)
    assert (refused.returncode, "exists" in refused.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["deep", "small"]


def test_a_small_folder_names_its_encoder_by_hub_name_commit_and_checksum(tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = untrained(name)
    save_model(model, tmp_path / "small", adapters_only=True)
    source = json.loads((tmp_path / "small/model.json").read_text())["source"]
    assert (source["name"], len(source["revision"]), len(source["sha256"])) == (name, 40, 64)
    assert (tmp_path / "small/model.safetensors").stat().st_size < 6e6
    loaded = load_model(tmp_path / "small")
    jax.tree.map(np.testing.assert_array_equal, loaded.params, model.params)


@pytest.mark.parametrize("change", [lambda tensor: tensor + 1, lambda tensor: tensor[:1]])
def test_a_changed_or_missing_encoder_is_refused(tiny_encoder, tmp_path, change):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    save_model(untrained(encoder), tmp_path / "small", adapters_only=True)
    tensors = safetensors.numpy.load_file(encoder / "model.safetensors")
    changed = {name: change(tensor) for name, tensor in tensors.items()}
    safetensors.numpy.save_file(changed, encoder / "model.safetensors")
    with pytest.raises(ModelError, match="not the file that the adapters were trained on"):
        absa_jax.load(tmp_path / "small")
    shutil.rmtree(encoder)
    with pytest.raises(ModelError, match=r"no such folder.*absa export"):
        absa_jax.load(tmp_path / "small")


@pytest.mark.parametrize("settings", [{"adapter_rank": 0}, {"freeze_embeddings": False}])
def test_a_model_that_changes_its_encoder_has_no_small_folder(tiny_encoder, tmp_path, settings):
    with pytest.raises(ModelError, match="changed the encoder's own weights"):
        save_model(untrained(tiny_encoder, **settings), tmp_path / "small", adapters_only=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rank", [0, 4, 16])
def test_init_goes_on_from_the_same_encoder_at_any_rank(tiny_run, rank):
    init = load_model(tiny_run)
    model = initial_model(init.config.updated({"train.adapter_rank": rank}), DEMO, init)
    np.testing.assert_allclose(encode(model), encode(init), atol=1e-4)
    assert (model.source is not None) == (rank == 16)


def test_runs_from_models_that_differ_only_in_adapters_are_told_apart(tiny_run, monkeypatch):
    seen = []

    def stop(folder, identity):
        seen.append(identity["starting weights"])
        raise ModelError("seen")

    monkeypatch.setattr(run_folder, "claim", stop)
    for change in (0, 1):
        init = load_model(tiny_run)
        init.params["adapters"]["layer_0"]["attention"]["qkv"]["up"] += change
        with pytest.raises(ModelError, match="seen"):
            train(init.config, DEMO, DEMO, tiny_run, init=init)
    assert len(set(seen)) == 2


def test_a_folder_of_the_first_format_exports_and_opens(tmp_path):
    stored = ROOT / "tests/stored/model-v1"
    assert absa_here("export", stored, tmp_path / "copy").returncode == 0
    assert list(absa_jax.load(tmp_path / "copy").pipe(TEXTS)) == list(
        absa_jax.load(stored).pipe(TEXTS)
    )
