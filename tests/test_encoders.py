import json
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
import torch
import transformers
from helpers import write_tiny_encoder

from absa_jax.encoders import Encoder, Rows, load_pretrained
from absa_jax.encoders.dropout import dropout
from absa_jax.errors import ModelError

KINDS = ["bert", "roberta", "mpnet", "t5", "flan-t5"]
LARGE = [
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "sentence-transformers/all-mpnet-base-v2",
    "google-t5/t5-base",
    "google/flan-t5-base",
]


def one_row(*sentences):
    segments = [np.full(len(tokens), n) for n, tokens in enumerate(sentences)]
    positions = [np.arange(len(tokens)) for tokens in sentences]
    return Rows(*(np.concatenate(part)[None] for part in (sentences, segments, positions)))


def encode(pretrained, rows, params=None):
    return jax.jit(Encoder(pretrained.architecture).encode)(params or pretrained.params, rows)


def encode_in_torch(reference, tokens):
    return reference(torch.tensor(np.array([tokens]))).last_hidden_state[0]


@pytest.fixture(scope="module", params=KINDS)
def pair(request, tmp_path_factory):
    folder, reference = write_tiny_encoder(request.param, tmp_path_factory.mktemp("encoder"))
    return load_pretrained(folder), reference


def test_packed_sentences_match_pytorch_on_each_alone(pair):
    pretrained, reference = pair
    sentences = [np.random.default_rng(n).integers(4, 200, n) for n in (9, 512, 1, 40)]
    expected = torch.cat([encode_in_torch(reference, tokens) for tokens in sentences])
    np.testing.assert_allclose(
        encode(pretrained, one_row(*sentences)), expected.detach(), atol=1e-4
    )


@pytest.mark.parametrize("transform", [jax.vmap, jax.pmap])
def test_an_encoder_maps_over_batches(tiny_encoder, transform):
    pretrained = load_pretrained(tiny_encoder)
    batches = [one_row(np.arange(5, 12) + device) for device in range(jax.device_count())]
    mapped = transform(Encoder(pretrained.architecture).encode, in_axes=(None, 0))(
        pretrained.params, jax.tree.map(lambda *parts: np.stack(parts), *batches)
    )
    np.testing.assert_allclose(mapped, [encode(pretrained, rows) for rows in batches], atol=1e-5)


def test_token_types_match_pytorch(tmp_path):
    folder, reference = write_tiny_encoder("bert", tmp_path)
    tokens, types = np.arange(5, 15), np.repeat([[0, 1]], [7, 3], axis=1)
    expected = reference(torch.tensor(tokens[None]), token_type_ids=torch.tensor(types))
    ours = encode(load_pretrained(folder), one_row(tokens)._replace(types=types))
    np.testing.assert_allclose(ours, expected.last_hidden_state[0].detach(), atol=1e-4)


def test_a_shift_moves_the_subwords_vectors(tiny_encoder):
    pretrained = load_pretrained(tiny_encoder)
    table, one, other = (
        pretrained.params["subwords"]["embedding"],
        np.arange(5, 9),
        np.arange(9, 13),
    )
    shifted = jax.jit(Encoder(pretrained.architecture).encode)(
        pretrained.params, one_row(one), shift=table[other] - table[one]
    )
    np.testing.assert_allclose(shifted, encode(pretrained, one_row(other)), atol=1e-5)


def test_bfloat16_gives_nearly_the_same_gradients(tiny_encoder):
    pretrained, rows = load_pretrained(tiny_encoder), one_row(np.arange(5, 25))
    weights = np.random.default_rng(0).normal(size=(20, 32))

    def gradient(precision):
        encoder = Encoder(pretrained.architecture, precision=precision)
        of = jax.jit(jax.grad(lambda params: jnp.vdot(encoder.encode(params, rows), weights)))
        return np.concatenate([leaf.ravel() for leaf in jax.tree.leaves(of(pretrained.params))])

    exact = gradient("float32")
    assert 0 < np.linalg.norm(gradient("bfloat16") - exact) < 0.02 * np.linalg.norm(exact)


def test_gradients_match_pytorch(pair):
    pretrained, reference = pair
    tokens, weights = np.arange(5, 25), np.random.default_rng(0).normal(size=(20, 32))
    reference.zero_grad()
    (encode_in_torch(reference, tokens) * torch.tensor(weights)).sum().backward()
    ours = jax.grad(lambda params: jnp.vdot(encode(pretrained, one_row(tokens), params), weights))(
        pretrained.params
    )
    expected = reference.get_input_embeddings().weight.grad
    np.testing.assert_allclose(ours["subwords"]["embedding"], expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        *(pytest.param(name, marks=pytest.mark.large_download) for name in LARGE),
    ],
)
def test_published_encoders_match_pytorch(name):
    pretrained = load_pretrained(name)
    pretrained.tokenizer.no_padding()
    tokens = pretrained.tokenizer.encode("The lamb stew was wonderful, unlike the wait.").ids
    kind = transformers.T5EncoderModel if "t5" in name else transformers.AutoModel
    expected = encode_in_torch(kind.from_pretrained(name).eval(), tokens)
    np.testing.assert_allclose(encode(pretrained, one_row(tokens)), expected.detach(), atol=1e-4)


@pytest.fixture
def copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


def edit_tensors(folder, edit):
    path = folder / "model.safetensors"
    safetensors.numpy.save_file(edit(safetensors.numpy.load_file(path)), path)


def test_old_layer_norm_names_and_half_precision_load(copy, tiny_encoder):
    def old_name(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    edit_tensors(
        copy, lambda tensors: {old_name(k): v.astype(np.float16) for k, v in tensors.items()}
    )
    found, expected = (load_pretrained(f).params["norm"]["scale"] for f in (copy, tiny_encoder))
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: {k: v for k, v in t.items() if "1.output" not in k}, "1.output.* is missing"),
        (lambda t: t | {"bert.encoder.extra": np.zeros(1)}, "encoder.extra has no place"),
        (lambda t: {k: v[:-1] for k, v in t.items()}, "disagrees with config.json"),
    ],
)
def test_weights_load_strictly(copy, edit, message):
    edit_tensors(copy, edit)
    with pytest.raises(ModelError, match=message):
        load_pretrained(copy)


def test_other_models_and_incomplete_folders_are_refused(copy):
    (copy / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match=r"no tokenizer\.json"):
        load_pretrained(copy)
    (copy / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(ModelError, match=r"'gpt2'.*BERT, RoBERTa"):
        load_pretrained(copy)
    with pytest.raises(ModelError, match="no such folder"):
        load_pretrained(copy / "missing")


def test_dropout_masks_have_the_right_rate_and_are_independent():
    one, other = (dropout(jax.random.key(seed), jnp.ones((512, 512)), 0.25) for seed in (0, 1))
    assert one.mean() == pytest.approx(1, abs=0.01)
    assert (one == 0).mean() == pytest.approx(0.25, abs=0.005)
    for neighbour in (other, jnp.roll(one, 1, axis=0), jnp.roll(one, 1, axis=1)):
        assert ((one == 0) & (neighbour == 0)).mean() == pytest.approx(0.25**2, abs=0.003)
