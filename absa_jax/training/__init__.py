"""One trainer for every task."""

from absa_jax.training.run import train

__all__ = ["train"]
