"""The opinion tree parser (Bao et al., Findings of ACL 2023), as pure functions."""

from absa_jax.opinion_tree.chart import EMPTY, ChartGrammar, Tree, all_spans, tree_score
from absa_jax.opinion_tree.cky import cky
from absa_jax.opinion_tree.grammar import Grammar, Label, Node, Quad, Role
from absa_jax.opinion_tree.labels import LabelSet
from absa_jax.opinion_tree.loss import cross_entropy_loss, hamming, hinge_loss
from absa_jax.opinion_tree.spans import SpanMLP, fenceposts, span_scores

__all__ = [
    "EMPTY",
    "ChartGrammar",
    "Grammar",
    "Label",
    "LabelSet",
    "Node",
    "Quad",
    "Role",
    "SpanMLP",
    "Tree",
    "all_spans",
    "cky",
    "cross_entropy_loss",
    "fenceposts",
    "hamming",
    "hinge_loss",
    "span_scores",
    "tree_score",
]
