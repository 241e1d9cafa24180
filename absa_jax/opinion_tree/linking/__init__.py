"""The default parser: CKY finds a tree of terms, and each aspect is linked to each opinion."""

from absa_jax.opinion_tree.linking.chart import best_terms, log_partition, term_marginals

__all__ = ["best_terms", "log_partition", "term_marginals"]
