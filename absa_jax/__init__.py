"""Aspect-based sentiment analysis in JAX: reviews in, opinions out."""

from absa_jax.api import evaluate, load, train
from absa_jax.errors import AbsaError
from absa_jax.schema import Opinion, Record, Span

__all__ = ["AbsaError", "Opinion", "Record", "Span", "evaluate", "load", "train"]
__version__ = "0.1.0"
