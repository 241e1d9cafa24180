"""The parser's maths, directly and under a caller's own transformations."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from absa_jax.opinion_tree import (
    ChartGrammar,
    SpanMLP,
    all_spans,
    cky,
    cross_entropy_loss,
    fenceposts,
    hinge_loss,
    span_scores,
)

GRAMMAR = ChartGrammar(aspect_labels=2, opinion_labels=3, lone_labels=1)
WORDS, WIDTH, HIDDEN = 7, 6, 8
LENGTHS = np.array([7, 4])


def normal(seed, *shape):
    return jax.random.normal(jax.random.key(seed), shape)


@pytest.fixture(scope="module")
def inputs():
    shapes = (WIDTH, HIDDEN), (HIDDEN,), (HIDDEN,), (HIDDEN,), (HIDDEN, 7), (7,)
    mlp = SpanMLP(*(normal(seed, *shape) for seed, shape in enumerate(shapes)))
    gold = cky(normal(8, 2, len(all_spans(WORDS)[0]), GRAMMAR.labels), LENGTHS, GRAMMAR)
    return mlp, normal(7, 2, WORDS + 2, WIDTH), gold, LENGTHS


def scores_of(mlp, words):
    return span_scores(mlp, fenceposts(words[..., :-1, :], words[..., 1:, :]), *all_spans(WORDS))


def loss_and_tree(mlp, words, gold, lengths):
    scores = scores_of(mlp, words)
    loss = hinge_loss(scores, gold, lengths, GRAMMAR) + cross_entropy_loss(scores, gold, lengths)
    return loss, cky(scores, lengths, GRAMMAR)


def test_span_scores_follow_equations_2_and_3(inputs):
    mlp, words = jax.tree.map(np.asarray, inputs[:2])
    scores = scores_of(*inputs[:2])[0]

    def post(at):
        return np.concatenate([words[0, at, :3], words[0, at + 1, 3:]])

    for row, (start, end) in enumerate(zip(*all_spans(WORDS), strict=True)):
        hidden = (post(end) - post(start)) @ mlp.hidden_kernel + mlp.hidden_bias
        hidden = (hidden - hidden.mean()) / np.sqrt(hidden.var() + 1e-5)
        hidden = np.maximum(hidden * mlp.norm_scale + mlp.norm_bias, 0)
        np.testing.assert_allclose(
            scores[row], hidden @ mlp.label_kernel + mlp.label_bias, atol=1e-4
        )


def test_a_start_kernel_makes_the_span_vector_a_concatenation(inputs):
    mlp, posts = inputs[0], normal(10, 2, WIDTH)
    start_kernel, span = normal(11, WIDTH, HIDDEN), (np.array([0]), np.array([1]))
    joined = mlp._replace(hidden_kernel=jnp.concatenate([-start_kernel, mlp.hidden_kernel]))
    expected = span_scores(joined, jnp.stack([jnp.zeros(2 * WIDTH), posts.ravel()]), *span)
    found = span_scores(mlp._replace(start_kernel=start_kernel), posts, *span)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_cross_entropy_is_a_softmax_on_each_span_of_the_sentence(inputs):
    mlp, words, gold, lengths = inputs
    scores = scores_of(mlp, words)
    odds, (starts, labels) = np.exp(scores[1]), (np.asarray(part[1]) for part in gold)
    expected = 0
    for row, (start, end) in enumerate(zip(*all_spans(lengths[1]), strict=True)):
        label = labels[end - 1][starts[end - 1] == start]
        expected -= np.log((odds[row, label[0]] if len(label) else 1) / (1 + odds[row].sum()))
    assert (labels >= 0).any()
    assert cross_entropy_loss(scores, gold, lengths)[1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("transform", [jax.vmap, jax.pmap])
def test_mapping_over_sentences_equals_a_jitted_batch(inputs, transform):
    if transform is jax.pmap and jax.device_count() < 2:
        pytest.skip("needs two devices")
    mapped = transform(loss_and_tree, in_axes=(None, 0, 0, 0))(*inputs)
    batched = jax.jit(loss_and_tree)(*inputs)
    for one, other in zip(jax.tree.leaves(mapped), jax.tree.leaves(batched), strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-5)


def test_the_gradient_matches_finite_differences(inputs):
    mlp, words, gold, lengths = inputs
    loss = jax.jit(lambda words: loss_and_tree(mlp, words, gold, lengths)[0].sum())
    gradient, direction = jax.grad(loss)(words), normal(9, *words.shape)
    slope = (loss(words + 1e-3 * direction) - loss(words - 1e-3 * direction)) / 2e-3
    assert jnp.vdot(gradient, direction) == pytest.approx(float(slope), rel=0.02)
    assert not gradient[1, 6:].any(), "padding must get no gradient"
