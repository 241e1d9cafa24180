"""Runs recipes over benchmarks and seeds, and tabulates their scores."""

from absa_jax.sweep.runs import Cell, run_sweep
from absa_jax.sweep.table import summarize, to_markdown

__all__ = ["Cell", "run_sweep", "summarize", "to_markdown"]
