"""Self-training: teachers label unlabelled reviews, and one student learns from their labels."""

from absa_jax.distillation.pool import pool_sentences
from absa_jax.distillation.run import distill

__all__ = ["distill", "pool_sentences"]
