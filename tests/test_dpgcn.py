"""Each equation of DPGCN against a direct loop over words."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_jax import dpgcn
from absa_jax.config import DPGCNConfig
from absa_jax.dpgcn import DPGCN, SELF, UNKNOWN, Inputs

WIDTH, TYPES, TAGS, GROUPS, PADDED = 8, 5, 6, 5, 9
SMALL = {"relation_size": 4, "tag_size": 3, "window": 2}
VARIANTS = {
    "whole": {},
    "no SynFE": {"synfe": False},
    "no dependency types": {"dependency_types": False},
    "no POS groups": {"pos_groups": False},
    "plain GCN": {"dependency_types": False, "pos_groups": False},
    "no position encoding": {"position_encoding": False},
    "no SemFE": {"semfe": False},
    "no layers": {"layers": 0},
    "four layers": {"layers": 4},
}
seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=15)


def random_sentence(seed, size=PADDED):
    """Vectors and a random forest, with some types and tags that training never saw."""
    random = np.random.default_rng(seed)
    order, heads = random.permutation(size), np.full(size, -1)
    for rank in range(1, size):
        heads[order[rank]] = order[random.integers(rank)] if random.random() < 0.9 else -1
    first = random.integers(size)
    inputs = Inputs(
        aspect=np.isin(np.arange(size), first + np.arange(random.integers(1, 4))).astype(int),
        heads=heads,
        relations=random.choice([UNKNOWN, *range(1, TYPES)], size),
        tags=random.integers(UNKNOWN, TAGS, size),
        groups=random.integers(GROUPS, size=size),
    )
    return random.normal(size=(size, WIDTH)), inputs


def normal(seed, *shape):
    return np.random.default_rng([seed, *shape]).normal(size=shape) / 2


def batch(*arrays):
    return [jnp.asarray(array)[None] for array in arrays]


def graph_of(inputs):
    return dpgcn.dependency_graph(*batch(inputs.heads, inputs.relations))


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, atol=2e-5, rtol=1e-4)


def neighbours(inputs, i):
    """Each neighbour of word i, with the type of the edge."""
    found = {j: inputs.relations[j] for j, head in enumerate(inputs.heads) if head == i}
    if inputs.heads[i] >= 0:
        found[inputs.heads[i]] = inputs.relations[i]
    return found | {i: SELF}


def row(table, index):
    return np.zeros(table.shape[1:]) if index == UNKNOWN else table[index]


def loop_softmax(inputs, score):
    size = len(inputs.heads)
    weights = np.zeros((size, size))
    for i in range(size):
        for j, kind in neighbours(inputs, i).items():
            weights[i, j] = np.exp(score(i, j, kind))
    return weights / weights.sum(axis=1, keepdims=True)


def loop_eq_2(h, inputs):
    return loop_softmax(inputs, lambda i, j, _: h[i] @ h[j] / np.sqrt(WIDTH))


def loop_eqs_3_4(h, inputs, relations, tags):
    k, x = loop_eq_2(h, inputs), []
    for i in range(len(h)):
        edges = neighbours(inputs, i)
        o_d = sum(k[i, j] * row(relations, kind) for j, kind in edges.items())
        o_p = sum(k[i, j] * row(tags, inputs.tags[j]) for j in edges)
        x.append(np.concatenate([h[i], o_d, o_p]))
    return np.array(x)


def loop_eqs_5_6(h, inputs, alpha_of, matrices):
    def score(i, j, kind):
        ends = [h[word] @ matrices[inputs.groups[word]] for word in (i, j)]
        return max(alpha_of(kind) @ np.concatenate(ends), 0)

    return loop_softmax(inputs, score)


def loop_eq_8(h, g, kernel, bias):
    words = range(len(h))
    return np.maximum([sum(g[i, j] * (h[j] @ kernel + bias) for j in words) for i in words], 0)


def loop_eq_10(aspect, window):
    distances = [min(abs(t - a) for a in np.flatnonzero(aspect)) for t in range(len(aspect))]
    return np.array([1 - dis / len(aspect) if dis <= window else 0 for dis in distances])


def loop_eqs_11_to_14(h, aspect, d):
    p = [d[t] * h[t] for t in range(len(h))]
    delta = [sum(h[a] @ p_t for a in np.flatnonzero(aspect)) / np.sqrt(WIDTH) for p_t in p]
    gamma = np.exp(delta - np.max(delta)) * (d > 0)
    gamma /= gamma.sum()
    return sum(gamma[t] * p[t] for t in range(len(h))), gamma


def loop_model(config, params, h, inputs):
    params = jax.tree.map(lambda leaf: np.asarray(leaf, float), params)
    tables = params.get("labels", {})
    if config.synfe:
        h = loop_eqs_3_4(h, inputs, tables["relations"], tables["tags"])
    h = h @ params["input"]["kernel"] + params["input"]["bias"]
    matrices = params["pos_matrices"] if config.pos_groups else [np.eye(WIDTH)] * GROUPS
    for layer in range(config.layers):
        if config.dependency_types:
            g = loop_eqs_5_6(h, inputs, lambda kind: row(tables["alpha"], kind), matrices)
        elif config.pos_groups:
            g = loop_eqs_5_6(h, inputs, lambda _: tables["alpha"][0], matrices)
        else:
            g = loop_softmax(inputs, lambda *_: 0)
        h = loop_eq_8(h, g, params[f"kernel_{layer}"], params[f"bias_{layer}"])
    z = h[inputs.aspect > 0].mean(axis=0)
    if config.semfe:
        d = np.ones(len(h))
        if config.position_encoding:
            d = loop_eq_10(inputs.aspect, config.window)
        epsilon = 1 / (1 + np.exp(-params["mix"]))
        z = epsilon * z + (1 - epsilon) * loop_eqs_11_to_14(h, inputs.aspect, d)[0]
    return z @ params["output"]["kernel"] + params["output"]["bias"]


@quick
@given(seeds)
def test_eqs_2_to_4(seed):
    h, inputs = random_sentence(seed)
    relations, tags = normal(seed, TYPES, 4), normal(seed, TAGS, 3)
    assert_close(jax.jit(dpgcn.key_weights)(*batch(h), graph_of(inputs))[0], loop_eq_2(h, inputs))
    ours = jax.jit(dpgcn.syntactic_features)(
        *batch(h), graph_of(inputs), *batch(inputs.tags), relations, tags
    )
    assert_close(ours[0], loop_eqs_3_4(h, inputs, relations, tags))


@quick
@given(seeds)
def test_eqs_5_and_6(seed):
    h, inputs = random_sentence(seed)
    alpha, matrices = normal(seed, TYPES, 2 * WIDTH), normal(seed, GROUPS, WIDTH, WIDTH)
    kernel = jax.jit(dpgcn.attention_kernel)(alpha.reshape(TYPES, 2, WIDTH), matrices)
    ours = jax.jit(dpgcn.graph_attention)(
        *batch(h), graph_of(inputs), *batch(inputs.groups), kernel
    )
    assert_close(ours[0], loop_eqs_5_6(h, inputs, lambda kind: row(alpha, kind), matrices))


@quick
@given(seeds)
def test_eqs_8_and_9(seed):
    h, inputs = random_sentence(seed)
    g, kernel, bias = loop_eq_2(h, inputs), normal(seed, WIDTH, WIDTH), normal(seed, WIDTH)
    ours = jax.jit(dpgcn.graph_convolution)(*batch(h, g), kernel, bias)
    assert_close(ours[0], loop_eq_8(h, g, kernel, bias))


def test_the_worked_example_of_eq_10():
    served_food = jnp.array([[False, True, True, False, False]])
    assert_close(dpgcn.position_weights(served_food, jnp.array([5]), 1), [[0.8, 1, 1, 0.8, 0]])


@quick
@given(seeds, st.integers(1, 4))
def test_eqs_10_to_16(seed, window):
    h, inputs = random_sentence(seed)
    vectors, aspect = batch(h, inputs.aspect > 0)
    positions = dpgcn.position_weights(aspect, jnp.array([len(h)]), window)
    d = loop_eq_10(inputs.aspect, window)
    assert_close(positions[0], d)

    sentence, attention = jax.jit(dpgcn.semantic_features)(vectors, aspect, positions)
    s, gamma = loop_eqs_11_to_14(h, inputs.aspect, d)
    assert_close(attention[0], gamma)
    assert_close(sentence[0], s)

    z = dpgcn.mix(dpgcn.aspect_mean(vectors, aspect), sentence, jnp.log(3.0))
    assert_close(z[0], 0.75 * h[inputs.aspect > 0].mean(axis=0) + 0.25 * s)


def padded_batch(sentences):
    """With noise in the padding's vectors, and an unused slot at the end."""
    vectors = 10 * normal(0, len(sentences) + 1, PADDED, WIDTH)
    columns = np.full((len(Inputs._fields), len(sentences) + 1, PADDED), -1)
    for slot, (h, inputs) in enumerate(sentences):
        vectors[slot, : len(h)], columns[:, slot, : len(h)] = h, inputs
    return vectors, jnp.array([len(h) for h, _ in sentences] + [0]), Inputs(*columns)


def model_and_params(changes, arguments):
    model = DPGCN(DPGCNConfig(**SMALL, **changes), TYPES, TAGS)
    shapes = jax.eval_shape(model.init, jax.random.key(0), *arguments)["params"]
    random = np.random.default_rng(0)
    return model, jax.tree.map(lambda leaf: jnp.asarray(random.normal(0, 0.4, leaf.shape)), shapes)


@pytest.mark.parametrize("changes", VARIANTS.values(), ids=VARIANTS)
def test_a_padded_batch_gives_what_the_loops_give_for_each_sentence(changes):
    sentences = [random_sentence(seed, size=1 + seed % PADDED) for seed in range(30)]
    arguments = padded_batch(sentences)
    model, params = model_and_params(changes, arguments)
    logits = jax.jit(model.apply)({"params": params}, *arguments).logits
    assert_close(logits[:-1], [loop_model(model.config, params, *one) for one in sentences])


def test_every_parameter_gets_a_finite_gradient_and_padding_gets_none():
    vectors, sizes, inputs = padded_batch([random_sentence(seed, 6) for seed in range(4)])
    model, params = model_and_params({}, (vectors, sizes, inputs))

    def total(params, vectors):
        return model.apply({"params": params}, vectors, sizes, inputs).logits.sum()

    of_params, of_vectors = jax.jit(jax.grad(total, (0, 1)))(params, vectors)
    for gradient in jax.tree.leaves(of_params):
        assert np.isfinite(gradient).all()
        assert np.any(gradient)
    assert not np.any(of_vectors[:, 6:])
    assert not np.any(of_vectors[-1])


@pytest.mark.parametrize("transform", [jax.vmap, jax.pmap])
def test_the_model_maps_over_batches(transform):
    batches = [padded_batch([random_sentence(device)]) for device in range(jax.device_count())]
    model, params = model_and_params({}, batches[0])

    @jax.jit
    def logits(*arguments):
        return model.apply({"params": params}, *arguments).logits

    mapped = transform(logits)(*jax.tree.map(lambda *parts: np.stack(parts), *batches))
    assert_close(mapped, [logits(*arguments) for arguments in batches])
