"""Labelled files and public benchmarks, read into records."""

from absa_jax.data.benchmarks import load_benchmark
from absa_jax.data.files import read_records, write_records
from absa_jax.data.labels import (
    count_sentences,
    given_aspects,
    hold_out,
    labels_for,
    require_parts,
    train_and_dev,
    unify_categories,
)
from absa_jax.data.pairing import pair_aspects, pair_up
from absa_jax.data.treebank import Treebank

__all__ = [
    "Treebank",
    "count_sentences",
    "given_aspects",
    "hold_out",
    "labels_for",
    "load_benchmark",
    "pair_aspects",
    "pair_up",
    "read_records",
    "require_parts",
    "train_and_dev",
    "unify_categories",
    "write_records",
]
