"""CKY and the hinge loss against every tree there is."""

import functools
import itertools
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from absa_jax.config import GrammarConfig
from absa_jax.opinion_tree import (
    ChartGrammar,
    Grammar,
    Label,
    LabelSet,
    Node,
    Role,
    all_spans,
    cky,
    hamming,
    hinge_loss,
    tree_score,
)

WORDS = 6
Q = Label(Role.QUAD)
TERMS = [
    Label(Role.ASPECT, ("A",)),
    Label(Role.ASPECT, ("B",)),
    Label(Role.OPINION, (), ("positive",)),
]
LONE = [Label(Role.LONE_ASPECT, ("A",), ("negative",))]
GRAMMARS = {
    "all rules": GrammarConfig(),
    "no fake words": GrammarConfig(bi_implicit=False),
    "basic": GrammarConfig(False, False, False, False),
}


def sequences(start, end, options):
    """Every way to place disjoint items between two fenceposts."""
    if start == end:
        return [[]]
    found = sequences(start + 1, end, options)
    for stop in range(start + 1, end + 1):
        rest = sequences(stop, end, options)
        found += [item + more for item in options(start, stop) for more in rest]
    return found


@functools.cache
def all_trees(rules, length):
    """Any Qs over any terms, filtered by the grammar's own definition of well-formed."""

    def terms(start, end):
        return [[Node(start, end, label)] for label in TERMS]

    def clauses(start, end):
        lone = [[Node(start, end, label)] for label in LONE]
        full = [[Node(start, end, Q), *inner] for inner in sequences(start, end, terms)]
        return [clause for clause in lone + full if Grammar(rules).is_well_formed(clause)]

    return [sorted(tree) for tree in sequences(0, length, functools.cache(clauses))]


def setting(rules):
    labels = LabelSet(TERMS + LONE * rules.mono_implicit)
    return labels, labels.chart_grammar(Grammar(rules))


def random_scores(labels, ties, count=28):
    random = np.random.default_rng(0)
    shape = count, len(all_spans(WORDS)[0]), len(labels.labels)
    scores = random.integers(-1, 2, shape) if ties else random.normal(size=shape)
    return jnp.asarray(scores, jnp.float32), np.arange(count) % (WORDS + 1)


def scorer(labels, scores):
    table = {
        Node(start, end, label): score
        for start, end, row in zip(*all_spans(WORDS), scores.tolist(), strict=True)
        for label, score in zip(labels.labels, row, strict=True)
    }
    return lambda tree: sum(table[node] for node in tree)


def distance(one, other):
    return len({node[:2] for node in set(one) ^ set(other)})


def stack(labels, trees):
    return jax.tree.map(lambda *x: jnp.stack(x), *(labels.to_arrays(t, WORDS) for t in trees))


def test_the_enumeration_counts_what_can_be_counted_by_hand():
    # The empty tree; 2 labels x 2 orders in each of 2 adjacent pairs; 3 ways to span all words.
    assert len(all_trees(GRAMMARS["basic"], 3)) == 1 + 4 * (2 + 3)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("rules", GRAMMARS.values(), ids=GRAMMARS)
def test_cky_finds_the_best_well_formed_tree(rules, ties):
    labels, grammar = setting(rules)
    scores, lengths = random_scores(labels, ties)
    trees = jax.jit(cky, static_argnums=2)(scores, lengths, grammar)
    totals = tree_score(scores, trees)
    for index, length in enumerate(lengths):
        score = scorer(labels, scores[index])
        found = labels.to_nodes(jax.tree.map(lambda x, index=index: x[index], trees))
        assert found in all_trees(rules, length)
        assert score(found) == pytest.approx(max(map(score, all_trees(rules, length))), abs=1e-5)
        assert totals[index] == pytest.approx(score(found), abs=1e-5)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("rules", GRAMMARS.values(), ids=GRAMMARS)
def test_the_hinge_loss_is_the_worst_margin_violation(rules, ties):
    labels, grammar = setting(rules)
    scores, lengths = random_scores(labels, ties, count=14)
    random = np.random.default_rng(1)
    gold = [all_trees(rules, n)[random.integers(len(all_trees(rules, n)))] for n in lengths]
    losses = jax.jit(hinge_loss, static_argnums=3)(scores, stack(labels, gold), lengths, grammar)
    for index, length in enumerate(lengths):
        score = scorer(labels, scores[index])
        worst = max(score(tree) + distance(tree, gold[index]) for tree in all_trees(rules, length))
        assert losses[index] == pytest.approx(worst - score(gold[index]), abs=1e-5)


def test_hamming_counts_differently_labelled_spans():
    rules = GRAMMARS["no fake words"]
    labels, _ = setting(rules)
    ones, others = zip(*itertools.product(all_trees(rules, 4)[::17], repeat=2), strict=True)
    found = hamming(stack(labels, ones), stack(labels, others))
    assert found.tolist() == list(map(distance, ones, others, strict=True))


def test_long_sentences_give_well_formed_trees_whatever_the_padding():
    labels, grammar = setting(GrammarConfig())
    scores = jax.random.normal(jax.random.key(0), (len(all_spans(48)[0]), grammar.labels))
    padded = labels.to_nodes(cky(scores, np.int32(30), grammar))
    exact = labels.to_nodes(cky(scores[: len(all_spans(30)[0])], np.int32(30), grammar))
    assert padded == exact
    assert len(exact) > 10
    assert Grammar().is_well_formed(exact)


def test_scores_of_the_wrong_shape_are_refused():
    _, grammar = setting(GrammarConfig())
    with pytest.raises(ValueError, match="all_spans"):
        cky(jnp.zeros((7, grammar.labels)), np.int32(3), grammar)
    with pytest.raises(ValueError, match="labels"):
        cky(jnp.zeros((6, 2)), np.int32(3), grammar)


def test_an_empty_batch_gives_no_trees():
    grammar = ChartGrammar(1, 1)
    scores = jnp.zeros((0, 6, grammar.labels))
    assert cky(scores, np.zeros(0, int), grammar).label.shape == (0, 3, 2)


def test_a_chart_that_grows_in_stages_gives_the_trees_of_one_that_does_not(monkeypatch):
    grammar, random = ChartGrammar(2, 2, 2, bi_implicit=True), np.random.default_rng(0)
    scores = random.standard_normal((8, 45 * 46 // 2, grammar.labels), np.float32) - 1.5
    scores[..., 0] += 3
    lengths = random.integers(20, 46, 8)
    staged = jax.jit(lambda: cky(jnp.asarray(scores), lengths, grammar))()
    monkeypatch.setattr(sys.modules["absa_jax.opinion_tree.cky"], "_STAGES", 1)
    whole = jax.jit(lambda: cky(jnp.asarray(scores), lengths, grammar))()
    jax.tree.map(np.testing.assert_array_equal, staged, whole)
    assert (staged.label[:, 23:] >= 0).any()
