"""Pages for people to read. They need no model, no script and no network."""

from absa_jax.report.explanation import render_explanations

__all__ = ["render_explanations"]
