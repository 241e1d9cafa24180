"""Pages for people to read. They need no model and no network."""

from absa_jax.report.explanation import render_explanations
from absa_jax.report.mistakes import render_mistakes
from absa_jax.report.overview import render_report
from absa_jax.report.totals import group_by

__all__ = ["group_by", "render_explanations", "render_mistakes", "render_report"]
