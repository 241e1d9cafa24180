"""How good predictions are, how sure that is, and where they go wrong."""

from absa_jax.evaluation.mistakes import Mistake, find_mistakes
from absa_jax.evaluation.result import Evaluation
from absa_jax.evaluation.significance import Comparison

__all__ = ["Comparison", "Evaluation", "Mistake", "find_mistakes"]
