"""Labelled files and public benchmarks, read into records."""

from absa_jax.data.benchmarks import load_benchmark
from absa_jax.data.files import read_records, write_records
from absa_jax.data.labels import hold_out, require_parts, unify_categories
from absa_jax.data.pairing import pair_up

__all__ = [
    "hold_out",
    "load_benchmark",
    "pair_up",
    "read_records",
    "require_parts",
    "unify_categories",
    "write_records",
]
