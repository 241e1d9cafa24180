"""What the trainer and the predictor need from a model family. They know nothing else of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax.schema import Opinion, Record
from absa_jax.text import Words

Params = dict[str, Any]
PyTree = Any


@dataclass(frozen=True, slots=True)
class Example:
    """One sentence as arrays.

    Batching lengthens the first axis of `picks` and of every leaf of `targets` by the same
    amount, filling with -1.
    """

    words: Words
    tokens: Int[np.ndarray, " tokens"]
    """The encoder's input."""
    picks: Int[np.ndarray, "places picks"]
    """The tokens whose vectors the head reads."""
    size: int
    """The length by which the head's work is grouped."""
    targets: PyTree = None


class Task(Protocol):
    """A head on top of an encoder, with the way from records to its arrays and back."""

    def vocabulary(self) -> Any:
        """What was learned from the training labels, as JSON, for the model folder."""

    def featurize(self, record: Record) -> Example:
        """The model's input. It never depends on the record's opinions."""

    def training_examples(self, records: Sequence[Record]) -> list[Example]:
        """Inputs with targets. Logs whatever the model cannot learn from."""

    def init(self, key: PRNGKeyArray, width: int) -> Params:
        """New parameters for the head. Those under `labels` depend on the vocabulary."""

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "batch places picks width"],
        sizes: Int[Array, " batch"],
        targets: PyTree,
        key: PRNGKeyArray,
    ) -> Float[Array, " batch"]:
        """Each sentence's loss. Pure."""

    def predict(
        self,
        params: Params,
        vectors: Float[Array, "batch places picks width"],
        sizes: Int[Array, " batch"],
    ) -> PyTree:
        """Arrays with a leading batch axis. Pure."""

    def decode(self, text: str, example: Example, output: PyTree) -> list[Opinion]:
        """The opinions in one sentence's slice of `predict`'s arrays."""
