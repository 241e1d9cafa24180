"""The losses: the paper's cost-augmented hinge (eqs. 5 and 6), and cross-entropy on each span."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from absa_jax.opinion_tree.chart import EMPTY, ChartGrammar, Tree, all_spans, tree_score
from absa_jax.opinion_tree.cky import cky


def hamming(tree: Tree, gold: Tree) -> Int[Array, "*batch"]:
    """The number of spans that the two trees label differently, the empty label included."""
    cost = _extra_cost(tree.label, _labels_at(gold, tree.start[..., :, :, None]))
    return (jnp.where(tree.label == EMPTY, 0, cost) + (gold.label != EMPTY)).sum(axis=(-2, -1))


def hinge_loss(
    scores: Float[Array, "*batch spans labels"],
    gold: Tree,
    lengths: Int[ArrayLike, "*batch"],
    grammar: ChartGrammar,
    score_tree: Callable[[Tree], Float[Array, "*batch"]] | None = None,
) -> Float[Array, "*batch"]:
    """`max(0, max_T [s(T) + hamming(T, gold)] - s(gold))` for each sentence.

    The gradient reaches only the spans of two trees. A `score_tree` that scores those afresh
    spares the backward pass all the other spans.
    """
    score_tree = score_tree or functools.partial(tree_score, scores)
    gold = jax.tree.map(jnp.asarray, gold)
    words = gold.label.shape[-2]
    start, end = all_spans(words)
    starts = jnp.broadcast_to(jnp.arange(words)[:, None], (*gold.label.shape[:-1], words, 1))
    gold_labels = _labels_at(gold, starts)[..., end - 1, start]
    labels = jax.lax.broadcasted_iota(int, scores.shape, scores.ndim - 1)
    rival = cky(scores + _extra_cost(labels, gold_labels[..., None]), lengths, grammar)
    return jax.nn.relu(score_tree(rival) + hamming(rival, gold) - score_tree(gold))


def cross_entropy_loss(
    scores: Float[Array, "*batch spans labels"], gold: Tree, lengths: Int[ArrayLike, "*batch"]
) -> Float[Array, "*batch"]:
    """The sum over spans of `-log softmax(scores)[gold label]`, with the empty label at 0.

    Scores become log-odds against the empty label, so CKY finds the likeliest well-formed tree.
    """
    gold = jax.tree.map(jnp.asarray, gold)
    _, end = all_spans(gold.label.shape[-2])
    in_sentence = jnp.broadcast_to(end, scores.shape[:-1]) <= jnp.asarray(lengths)[..., None]
    normalizers = jax.nn.softplus(jax.nn.logsumexp(scores, axis=-1))
    return normalizers.sum(axis=-1, where=in_sentence) - tree_score(scores, gold)


def _labels_at(
    tree: Tree, starts: Int[Array, "*batch words starts 1"]
) -> Int[Array, "*batch words starts"]:
    """The tree's label for the span from each start to each word."""
    same_span = tree.start[..., None, :] == starts
    return jnp.where(same_span, tree.label[..., None, :], EMPTY).max(axis=-1)


def _extra_cost(label: Int[Array, "..."], gold_label: Int[Array, "..."]) -> Int[Array, "..."]:
    """What labelling a span adds to the Hamming distance, over leaving it empty."""
    return (label != gold_label).astype(int) - (gold_label != EMPTY)
