"""Labelled files and public benchmarks, read into records."""

from absa_jax.data.benchmarks import load_benchmark
from absa_jax.data.files import Labels, as_records, parse_file, read_records, write_records
from absa_jax.data.labels import (
    count_labels,
    count_texts,
    given_aspects,
    hold_out,
    keep_parts,
    labels_for,
    require_labels,
    require_parts,
    require_same_polarities,
    train_and_dev,
    unify_categories,
)
from absa_jax.data.pairing import pair_aspects, pair_up
from absa_jax.data.sheet import Columns
from absa_jax.data.treebank import Treebank

__all__ = [
    "Columns",
    "Labels",
    "Treebank",
    "as_records",
    "count_labels",
    "count_texts",
    "given_aspects",
    "hold_out",
    "keep_parts",
    "labels_for",
    "load_benchmark",
    "pair_aspects",
    "pair_up",
    "parse_file",
    "read_records",
    "require_labels",
    "require_parts",
    "require_same_polarities",
    "train_and_dev",
    "unify_categories",
    "write_records",
]
