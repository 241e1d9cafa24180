import json
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import absa_here, write_tiny_encoder
from hypothesis import given
from hypothesis import strategies as st

import absa_jax
from absa_jax import batching, devices, processor
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.data import load_benchmark
from absa_jax.encoders.int8 import int8_matmul, quantize
from absa_jax.encoders.staged import StagedEncoder
from absa_jax.errors import ConfigError
from absa_jax.packing import plan_calls
from absa_jax.precision import choose_precision, ready_to_predict
from absa_jax.task import Example
from absa_jax.training.start import initial_model

DEMO = load_benchmark("quad", "demo", "train")
NARROW = ["bfloat16", "int8"]


def untrained(encoder):
    return initial_model(Config().updated({"encoder.name": str(encoder)}), DEMO)


def random_examples(lengths):
    random = np.random.default_rng(0)
    return [Example(None, random.integers(4, 200, length), None, 0) for length in lengths]


def encoding_with(model):
    staged = StagedEncoder(model.encoder)

    def encode(examples):
        found = {}
        for call in plan_calls([len(example.tokens) for example in examples], 1024, devices=1):
            rows, starts = batching.pack(examples, call.rows, call.length)
            vectors = np.asarray(staged(jax.device_get(model.params["encoder"]), rows))
            found |= {i: vectors[at : at + len(examples[i].tokens)] for i, at in starts.items()}
        return [found[index] for index in range(len(examples))]

    return encode


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_smoothing_saves_int8_from_outlying_channels():
    random = np.random.default_rng(0)
    x, kernel = random.standard_normal((2, 256, 256), np.float32)
    x[:, 0], x[:, 1], kernel[:2] = 60 * x[:, 0], x[:, 1] + 300, kernel[:2] / 60
    params = {"kernel": kernel, "bias": kernel[5]}
    statistics = {"center": x.mean(axis=0), "spread": x.std(axis=0)}
    plain, smoothed = (
        relative_error(jax.jit(int8_matmul)(x, quantize(given)), x @ kernel + kernel[5:6])
        for given in (params, params | statistics)
    )
    assert smoothed < 0.03 < 0.15 < plain


def test_rotating_saves_int8_from_each_tokens_own_outlier():
    x, kernel = np.random.default_rng(0).standard_normal((2, 256, 256), np.float32)
    x += 40 * np.eye(256)
    rotated, plain = (  # An odd number of channels has no blocks.
        relative_error(
            int8_matmul(x[:, :n], quantize({"kernel": kernel[:n]})), x[:, :n] @ kernel[:n]
        )
        for n in (256, 255)
    )
    assert rotated < plain / 3


def test_int8_is_exact_on_whole_numbers_and_survives_zeros():
    x, kernel = np.random.default_rng(0).integers(-127, 128, (2, 41, 41)).astype(np.float32)
    x[:, 0], kernel[0] = -127, 127
    x[3], kernel[:, 7] = 0, 0
    found = jax.jit(int8_matmul)(x, quantize({"kernel": kernel}))
    np.testing.assert_allclose(found, x @ kernel, rtol=1e-6)


@pytest.mark.parametrize("kind", ["bert", "flan-t5"])
def test_every_precision_gives_nearly_the_encoders_vectors(kind, tmp_path):
    model, examples = untrained(write_tiny_encoder(kind, tmp_path)[0]), random_examples([20])
    rows, _ = batching.pack(examples, [[0]], 20)
    expected = jax.jit(model.encoder.encode)(model.params["encoder"], rows)
    errors = [
        relative_error(encoding_with(ready_to_predict(model, precision))(examples)[0], expected)
        for precision in ("float32", *NARROW)
    ]
    assert errors[0] < 1e-5 < errors[1] < errors[2] < 0.06


@pytest.mark.parametrize("precision", NARROW)
def test_neighbours_change_no_bit_of_a_sentences_vectors(precision, monkeypatch):
    monkeypatch.setitem(devices.CPU_OPTIONS, "xla_backend_optimization_level", 3)  # As for users.
    if precision not in devices.fastest_precisions():
        pytest.skip(f"this processor has no instructions for {precision}")
    model = untrained("sentence-transformers/all-MiniLM-L6-v2")
    encode = encoding_with(ready_to_predict(model, precision))
    examples = random_examples([*range(5, 64, 3), 45, 45, 75, 100, 130, 199, 300, 301])
    for example, packed in zip(examples, encode(examples), strict=True):
        np.testing.assert_array_equal(encode([example])[0], packed)


@pytest.mark.parametrize(
    ("fastest", "bfloat16", "int8", "chosen"),
    [
        (["int8", "bfloat16", "float32"], 0.6, 0.598, "int8"),
        (["int8", "bfloat16", "float32"], 0.6, 0.596, "bfloat16"),
        (["int8", "bfloat16", "float32"], 0.5, 0.5, "float32"),
        (["bfloat16", "int8", "float32"], 0.6, 0.61, "bfloat16"),
        (["float32"], 0.6, 0.6, "float32"),
    ],
)
def test_auto_is_the_fastest_that_keeps_the_dev_score(monkeypatch, fastest, bfloat16, int8, chosen):
    monkeypatch.setattr(devices, "fastest_precisions", lambda: fastest)
    scores = {"float32": 0.6, "bfloat16": bfloat16, "int8": int8}
    assert choose_precision("auto", scores) == chosen
    assert choose_precision("auto", {}) == "float32"
    assert choose_precision("int8", scores) == "int8"


@pytest.mark.parametrize(
    ("flags", "narrow"),
    [("avx2 fma", set()), ("avx2 avx_vnni", {"int8"}), ("avx512_vnni avx512_bf16", set(NARROW))],
)
def test_precisions_follow_the_processor(monkeypatch, flags, narrow):
    monkeypatch.setattr(processor, "describe", lambda _: flags)
    monkeypatch.setattr(devices, "is_cpu", lambda: True)
    *faster, last = devices.fastest_precisions()
    assert (set(faster), last) == (narrow, "float32")


def test_an_unknown_precision_is_refused(tiny_run):
    with pytest.raises(ConfigError, match="Did you mean 'bfloat16'"):
        absa_jax.load(tiny_run, precision="bfloat")


@pytest.mark.parametrize("precision", ["float32", *NARROW])
def test_the_stored_dev_scores_are_what_each_precision_scores(tiny_run, precision):
    command = "evaluate", "--ckpt", tiny_run, "--split=dev", "--json", "--precision", precision
    stored = load_model(tiny_run).dev_scores[precision]
    assert json.loads(absa_here(*command).stdout)["f1"] == stored > 0
    assert absa_jax.load(tiny_run, precision).precision == precision


def test_calibration_holds_the_statistics_of_the_text_without_padding(tiny_encoder):
    model, examples = untrained(tiny_encoder), random_examples([9, 30])
    params = model.params["encoder"]
    rows, _ = batching.pack(examples, [[0, 1]], 64)
    found = StagedEncoder(model.encoder).calibrate(params, [rows])["layer_0"]["attention"]["qkv"]
    inputs = model.encoder.apply({"params": params}, rows, method="embed")[0][:39]
    np.testing.assert_allclose(found["center"], inputs.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(found["spread"], inputs.std(axis=0), atol=1e-5)


def test_int8_uses_the_stored_calibration(tiny_run):
    model, examples = load_model(tiny_run), random_examples([20])
    plain = replace(model, params=model.params | {"calibration": {}})
    one, other = (encoding_with(ready_to_predict(m, "int8"))(examples)[0] for m in (model, plain))
    assert 0 < relative_error(one, other) < 0.2


@given(
    st.lists(st.integers(2, 40) | st.integers(2, 520), min_size=1, max_size=200),
    st.integers(1, 8),
    st.booleans(),
)
def test_calls_hold_each_sentence_once_in_rows_that_the_devices_share(lengths, device_count, pads):
    calls = list(plan_calls(lengths, 1024, device_count, pads))
    assert sorted(i for call in calls for row in call.rows for i in row) == [*range(len(lengths))]
    for rows, length in calls:
        assert len(rows) % device_count == 0
        assert all(sum(lengths[index] for index in row) <= length for row in rows)


def test_rows_are_full_and_shapes_are_few_whatever_the_input():
    random = np.random.default_rng(0)
    usual = (5 + random.gamma(3, 5, 800).astype(int)).tolist()
    room, with_long = (
        sum(len(rows) * length for rows, length in plan_calls(lengths, 1024, 1))
        for lengths in (usual, [*usual, 520])
    )
    assert sum(usual) / room > 0.98
    assert with_long == room + 520
    inputs = (random.integers(2, random.integers(3, 521), n).tolist() for n in [*range(1, 99)] * 9)
    shapes = {(len(rows), n) for lengths in inputs for rows, n in plan_calls(lengths, 1024, 1)}
    assert len(shapes) <= 18
