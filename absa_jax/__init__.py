"""Aspect-based sentiment analysis in JAX: reviews in, opinions out."""

import os
from typing import TYPE_CHECKING

from absa_jax.errors import AbsaError
from absa_jax.schema import Opinion, Record, Span

if TYPE_CHECKING:
    from absa_jax.analyzer import Analyzer
    from absa_jax.config import PrecisionChoice

__all__ = ["AbsaError", "Opinion", "Record", "Span", "load"]
__version__ = "0.1.0"


def load(
    folder: str | os.PathLike[str],
    precision: "PrecisionChoice" = "auto",
    min_confidence: float | None = None,
) -> "Analyzer":
    """Opens a model folder, or a run folder that holds one.

    `precision` is `float32`, `bfloat16`, `int8`, or `auto` for the fastest that keeps its answers.
    A parser leaves out opinions below `min_confidence`, by default the one that is best for F1.
    """
    # Imported here so that `import absa_jax` and `absa --help` do not wait for JAX.
    from absa_jax.analyzer import Analyzer
    from absa_jax.bundle import load_model

    return Analyzer(load_model(folder), precision, min_confidence)
