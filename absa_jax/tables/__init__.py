"""Files of reviews in, and files of opinions out, a row at a time."""

from absa_jax.tables.reading import Review, ReviewFile

__all__ = ["Review", "ReviewFile"]
