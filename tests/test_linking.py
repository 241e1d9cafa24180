"""The chart of terms against every tree there is, and quads through the head and back."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import tiny_tokenizer
from hypothesis import given
from hypothesis import strategies as st

from absa_jax.config import Config, ParserConfig
from absa_jax.data import load_benchmark
from absa_jax.opinion_tree import Quad
from absa_jax.opinion_tree.alignment import align
from absa_jax.opinion_tree.linking import best_terms, log_partition, term_marginals
from absa_jax.opinion_tree.linking.head import LinkHead
from absa_jax.opinion_tree.linking.layers import LinkScores
from absa_jax.opinion_tree.linking.targets import (
    MOST_LABELS,
    LinkLabels,
    count_nestings,
    hold,
    to_targets,
)
from absa_jax.opinion_tree.linking.task import USUAL_WIDTHS, LinkingTask
from absa_jax.schema import Record
from absa_jax.text import Segmenter, TextRules

NESTING = -0.7
LABELS = LinkLabels(("A#X", "A#Y", "B#X"), ("negative", "positive"))


def crosses(one, other):
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]


def every_tree(words, widths):
    """Each tree's terms as a mask over a chart of four words, and its number of nestings."""
    spans = [(i, j) for i, j in itertools.combinations(range(words + 1), 2) if j - i <= widths]
    trees = [[]]
    for span in spans:
        fitting = [tree for tree in trees if not any(crosses(span, other) for _, other in tree)]
        for roles in ([0], [1], [0, 1]):
            trees += [tree + [(role, span) for role in roles] for tree in fitting]
    masks = np.zeros((len(trees), 2, widths, 4), bool)
    for mask, tree in zip(masks, trees, strict=True):
        for role, (start, end) in tree:
            mask[role, end - start - 1, start] = True
    by_role = ([{span for r, span in tree if r == role} for role in (0, 1)] for tree in trees)
    return masks, np.array([count_nestings(*terms) for terms in by_role])


@pytest.mark.parametrize("widths", [1, 2, 4])
def test_the_sum_the_marginals_and_the_best_are_those_of_all_trees(widths):
    lengths = np.array([[0, 1, 2], [3, 4, 4]])
    scores = 2 * np.random.default_rng(widths).standard_normal((2, 3, 2, widths, 4), np.float32)
    sums, marginals, best = (
        jax.jit(function, static_argnums=2)(scores, lengths, NESTING)
        for function in (log_partition, term_marginals, best_terms)
    )
    for at in np.ndindex(lengths.shape):
        masks, nestings = every_tree(lengths[at], widths)
        totals = (masks * scores[at]).sum(axis=(1, 2, 3)) + NESTING * nestings
        total = np.logaddexp.reduce(totals)
        np.testing.assert_allclose(sums[at], total, atol=1e-4)
        expected = np.tensordot(np.exp(totals - total), masks, 1)
        np.testing.assert_allclose(marginals[at], expected, atol=1e-4)
        np.testing.assert_array_equal(best[at], masks[totals.argmax()])


def test_ties_still_give_one_tree():
    scores = np.random.default_rng(0).integers(-1, 2, (50, 2, 3, 4)).astype(np.float32)
    masks, _ = every_tree(4, 3)
    for one, found in zip(scores, np.asarray(best_terms(scores, np.full(50, 4), 0)), strict=True):
        assert (masks == found).all(axis=(1, 2, 3)).any()
        assert (found * one).sum() == (masks * one).sum(axis=(1, 2, 3)).max()


def test_a_terms_score_depends_on_its_own_words_alone():
    head, words = LinkHead(ParserConfig(hidden_size=8), LABELS, 4), np.random.default_rng(0)
    params, vectors = (
        jax.jit(head.init, static_argnums=1)(jax.random.key(0), 6),
        words.standard_normal((7, 6), np.float32),
    )
    score = jax.jit(head._score_terms)
    moved = vectors.copy()  # JAX may still be reading an array after the call has returned.
    moved[3] += 1
    has_changed = np.abs(score(params, moved) - score(params, vectors)).min(axis=0) > 1e-5
    for width, start in itertools.product(range(4), range(4)):
        assert has_changed[width, start] == (start <= 3 <= start + width)


TERMS = st.none() | st.builds(lambda at, n: (at, at + n), st.integers(0, 8), st.integers(1, 4))
QUADS = st.sets(
    st.builds(
        Quad, TERMS, st.sampled_from(LABELS.categories), TERMS, st.sampled_from(LABELS.polarities)
    ),
    max_size=6,
)


class Oracle(LinkHead):
    """Its parameters are a sentence's targets, which it scores as certain."""

    def _score_terms(self, gold, words):
        return 60.0 * gold.terms.transpose(1, 2, 0) - 30

    def _score_links(self, gold, words, length, pairs):
        same = (pairs[:, None] == gold.pairs[None]).all(axis=(2, 3))
        table = len(LABELS.categories) + 1, len(LABELS.polarities) + 1
        with_margins = jax.nn.one_hot(gold.labels[same.argmax(axis=1)], np.prod(table)).sum(axis=1)
        labels = with_margins.reshape(-1, *table)[:, :-1, :-1].reshape(len(pairs), -1)
        count = labels.sum(axis=1, keepdims=True)
        counts = jax.nn.one_hot(count[:, 0].astype(int), 1 + MOST_LABELS)
        return LinkScores(jnp.log(counts), jnp.log(labels / jnp.maximum(count, 1)))


PREDICT = jax.jit(Oracle(ParserConfig(), LABELS, 4).predict)
TASK = LinkingTask(Config(), Segmenter(tiny_tokenizer(), TextRules(True)), LABELS, 4)


def through_the_head(quads, words):
    gold = to_targets(quads, words, 4, LABELS)
    links = jax.device_get(PREDICT(gold, np.ones((len(gold.terms), 2, 2)), words))
    (features,) = TASK.featurize([Record("a " * words)])
    found = TASK.decode(features, [links])
    assert all(opinion.confidence > 0.99 for opinion in found)
    return set(align(Record("a " * words, found), features.examples[0].words, "quad"))


@given(QUADS)
def test_whatever_is_held_is_read_back(quads):
    held = hold(quads, 4)
    terms = {term for quad in quads for term in (quad.aspect, quad.opinion) if term}
    if len(quads) <= MOST_LABELS and not any(
        crosses(*two) for two in itertools.permutations(terms, 2)
    ):
        assert set(held) == quads
    assert through_the_head(held, 12) == set(held)


def test_a_sentence_may_have_more_opinions_than_words():
    quads = {
        Quad((i, i + 1), "A#X", (j, j + 1), "positive") for i in range(6) for j in range(6, 12)
    }
    assert through_the_head(hold(quads, 4), 12) == quads


def test_of_too_many_pairs_only_unlinked_ones_are_not_trained_on():
    quads = [Quad((i, i + 1), "A#X", (99 - i, 100 - i), "positive") for i in range(50)]
    gold = to_targets(hold(quads, 4), 100, 4, LABELS)
    assert (len(gold.pairs), (gold.labels[:260] >= 0).sum()) == (520, 50)


def test_padding_changes_neither_the_loss_nor_the_links():
    head = LinkHead(ParserConfig(hidden_size=8, dropout=0), LABELS, 4)
    key, random = jax.random.key(0), np.random.default_rng(0)
    params = jax.tree.map(lambda x: x + random.normal(0, 0.5, x.shape), head.init(key, 6))
    params["terms"]["widths"] += 3
    gold = to_targets([Quad((0, 2), "B#X", None, "negative")], 9, 4, LABELS)
    vectors = random.standard_normal((64, 2, 6), np.float32)

    def pad(array):
        rows = [(0, 32), *[(0, 0)] * (array.ndim - 1)]
        return np.pad(array, rows, constant_values=-1) if array.ndim else array

    loss, predict = jax.jit(head.loss), jax.jit(head.predict)
    short = loss(params, vectors[:32], 9, gold, key)
    assert short > 0
    np.testing.assert_allclose(short, loss(params, vectors, 9, jax.tree.map(pad, gold), key), 1e-5)
    one, other = predict(params, vectors[:9], 9), predict(params, vectors, 9)
    pairs = one.counts.prod()
    assert pairs > 8
    np.testing.assert_allclose(one.chances[:pairs], other.chances[:pairs], atol=1e-5)


@pytest.mark.parametrize(
    ("task", "domain"),
    [("quad", name) for name in ("restaurant", "laptop", "rest15", "rest16")]
    + [("triple", name) for name in ("lap14", "rest14", "rest15", "rest16")],
)
def test_nearly_every_training_opinion_is_held(task, domain, data_dir):
    records = load_benchmark(task, domain, "train", data_dir)
    quads = [set(align(r, TextRules(False).find_words(r.text), task)) for r in records]
    assert sum(len(hold(some, USUAL_WIDTHS)) for some in quads) > 0.998 * sum(map(len, quads))
