"""What the trainer and the predictor need from a model family. They know nothing else of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax.schema import Opinion, Parts, Record, Words

Params = dict[str, Any]
PyTree = Any


@dataclass(frozen=True, slots=True)
class Example:
    """One pass through the encoder: a sentence, or a sentence with one of its aspects.

    Batching lengthens the first axis of `picks` and of every leaf of `inputs` and `targets` by
    the same amount, filling with -1. Scalars stay as they are.
    """

    words: Words
    tokens: Int[np.ndarray, " tokens"]
    """The encoder's input."""
    picks: Int[np.ndarray, "places picks"]
    """The tokens whose vectors the head reads."""
    size: int
    """The length by which the head's work is grouped."""
    targets: PyTree = None
    inputs: PyTree = None
    """What the head reads besides the vectors."""
    token_types: Int[np.ndarray, " tokens"] | int = 0


class Features(NamedTuple):
    """A record with the examples that answer it, which may be none."""

    record: Record
    examples: list[Example]


class Task(Protocol):
    """A head on top of an encoder, with the way from records to its arrays and back."""

    @property
    def parts(self) -> Parts:
        """Those of an opinion that it gives."""

    def vocabulary(self) -> Any:
        """What was learned from the training labels, as JSON, for the model folder."""

    def featurize(self, records: Iterable[Record]) -> Iterator[Features]:
        """The model's input, lazily. It never depends on what the model is to predict."""

    def training_examples(self, records: Sequence[Record]) -> list[Example]:
        """Inputs with targets. Logs whatever the model cannot learn from."""

    def init(self, key: PRNGKeyArray, width: int) -> Params:
        """New parameters for the head."""

    def adapt(self, trained: Params, vocabulary: Any, fresh: Params) -> Params:
        """What can be kept of a head that was trained with another `vocabulary`. Logs the rest."""

    def precompute(self, params: Params) -> Params:
        """`params` with whatever `loss` would work out from them anew for each size. Pure."""

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "batch places picks width"],
        sizes: Int[Array, " batch"],
        inputs: PyTree,
        targets: PyTree,
        key: PRNGKeyArray,
    ) -> Float[Array, " batch"]:
        """Each example's loss. Pure."""

    def predict(
        self,
        params: Params,
        vectors: Float[Array, "batch places picks width"],
        sizes: Int[Array, " batch"],
        inputs: PyTree,
    ) -> PyTree:
        """Arrays with a leading batch axis. Pure."""

    def examples_per_call(self, size: int) -> int:
        """How many examples of `size` to give `predict` at once."""

    def decode(self, features: Features, outputs: Sequence[PyTree]) -> list[Opinion]:
        """A record's opinions, from each of its examples' slices of `predict`'s arrays."""
