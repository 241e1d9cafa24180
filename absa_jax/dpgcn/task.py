"""DPGCN as a task for the trainer and the predictor."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, Self, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax.config import Config
from absa_jax.dpgcn.features import Featurizer, Reader, SyntaxVocabulary, aspect_words
from absa_jax.dpgcn.head import DPGCN, FirstToken, Inputs, Outputs, edge_scorer
from absa_jax.errors import DataError
from absa_jax.schema import POLARITIES, TASK_PARTS, Opinion, Record, in_order
from absa_jax.task import Example, Features, Params
from absa_jax.text import TREEBANK_WORD, Segmenter

log = logging.getLogger(__name__)

_WORDS_PER_CALL = 768


class PolarityTask:
    """Classifies given aspects. See `absa_jax.task.Task` for the methods."""

    word_pattern = TREEBANK_WORD
    parts = TASK_PARTS["polarity"]

    def __init__(
        self,
        config: Config,
        segmenter: Segmenter,
        vocabulary: SyntaxVocabulary,
        polarities: Sequence[str] = POLARITIES,
    ) -> None:
        self._polarities = list(polarities)
        self._vocabulary = vocabulary
        self._noted: set[str] = set()
        self._read = Reader(config, segmenter)
        self._featurize = Featurizer(segmenter, vocabulary, config.dpgcn.cls_only)
        self.head = (
            FirstToken(config.dpgcn, len(polarities))
            if config.dpgcn.cls_only
            else DPGCN(
                config.dpgcn, len(vocabulary.relations), len(vocabulary.tags), len(polarities)
            )
        )

    @classmethod
    def fit(
        cls, config: Config, segmenter: Segmenter, records: Sequence[Record], known: Any = None
    ) -> Self:
        if not any(record.opinions for record in records):
            raise DataError("Every aspect fell into dev. Label more sentences, or give --dev.")
        parses = [record.parse for record, _ in Reader(config, segmenter)(records) if record.parse]
        vocabulary = _stored(known)[0] if known else SyntaxVocabulary(["self"], [])
        vocabulary = vocabulary.extended([] if config.dpgcn.cls_only else parses)
        polarities = in_order(str(one.polarity) for record in records for one in record.opinions)
        return cls(config, segmenter, vocabulary, polarities)

    @classmethod
    def restore(cls, config: Config, segmenter: Segmenter, vocabulary: Any) -> Self:
        return cls(config, segmenter, *_stored(vocabulary))

    def vocabulary(self) -> Any:
        return asdict(self._vocabulary) | {"polarities": self._polarities}

    def featurize(self, records: Iterable[Record]) -> Iterator[Features]:
        return itertools.starmap(self._featurize, self._read(self._noting_unknown(records)))

    def _noting_unknown(self, records: Iterable[Record]) -> Iterator[Record]:
        """Warns of a user's parses whose names differ from those that the model learned."""
        for record in records:
            parse = record.parse if isinstance(self.head, DPGCN) else None
            if parse and (names := self._vocabulary.unknown(parse) - self._noted):
                self._noted |= names
                log.warning(
                    f"{record.origin}: the parse has types or tags that training never saw, "
                    f"which count as unknown: {', '.join(sorted(names))}."
                )
            yield record

    def training_examples(self, records: Sequence[Record]) -> list[Example]:
        labelled = []
        for record, examples in self.featurize(records):
            if len(examples) < len(record.opinions):
                raise DataError(f"{record.origin}: an aspect holds no word. Correct its offsets.")
            for opinion, example in zip(record.opinions, examples, strict=True):
                target = np.int32(self._polarities.index(str(opinion.polarity)))
                labelled.append(replace(example, targets=target))
        counts = np.bincount([example.targets for example in labelled])
        shares = (f"{count:,} {name}" for name, count in zip(self._polarities, counts, strict=True))
        log.info(f"The {len(labelled):,} training aspects are {', '.join(shares)}.")
        return labelled

    def init(self, key: PRNGKeyArray, width: int) -> Params:
        word = jnp.zeros((1, 1), int)
        inputs = Inputs(word, word, word, word, word)
        variables = jax.jit(self.head.init)(key, jnp.zeros((1, 1, width)), word[0], inputs)
        return dict(variables["params"])

    def adapt(self, trained: Params, vocabulary: Any, fresh: Params) -> Params:
        def grow(old: Array, new: Array) -> Array:
            return old if old.shape == new.shape else new.at[: len(old)].set(old)

        known = _stored(vocabulary)[1]
        columns = np.array([known.index(one) if one in known else -1 for one in self._polarities])
        output = jax.tree.map(
            lambda old, new: np.where(columns >= 0, np.asarray(old)[..., columns], new),
            trained["output"],
            fresh["output"],
        )
        change = (
            "with added rows for new dependency types and tags"
            if known == self._polarities
            else "and rebuilding its label layer for the new polarities"
        )
        log.info(f"Keeping the encoder and the head of --init, {change}.")
        return jax.tree.map(grow, trained | {"output": output}, fresh)

    def precompute(self, params: Params) -> Params:
        if (alpha := params.get("labels", {}).get("alpha")) is None:
            return params
        return params | {"scorer": edge_scorer(alpha, params.get("pos_matrices"))}

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "batch words 1 width"],
        sizes: Int[Array, " batch"],
        inputs: Inputs | None,
        targets: Int[Array, " batch"],
        key: PRNGKeyArray,
    ) -> Float[Array, " batch"]:
        """Eq. 18's cross-entropy. The optimiser adds its L2 term."""
        logits = self.predict(params, vectors, sizes, inputs, key).logits
        return -(jax.nn.one_hot(targets, logits.shape[1]) * jax.nn.log_softmax(logits)).sum(axis=1)

    def predict(
        self,
        params: Params,
        vectors: Float[Array, "batch words 1 width"],
        sizes: Int[Array, " batch"],
        inputs: Inputs | None,
        key: PRNGKeyArray | None = None,
    ) -> Outputs:
        rngs = {} if key is None else {"dropout": key}
        outputs = self.head.apply({"params": params}, vectors[:, :, 0], sizes, inputs, rngs=rngs)
        return cast(Outputs, outputs)

    def examples_per_call(self, size: int) -> int:
        return max(_WORDS_PER_CALL // size, 1)

    def decode(self, features: Features, outputs: Sequence[Outputs]) -> list[Opinion]:
        """One opinion for each that was asked about, in order."""
        words = features.examples[0].words if features.examples else []
        answers = iter(outputs)
        return [
            _answer(asked, next(answers), self._polarities)
            if aspect_words(asked, words)
            else Opinion(asked.aspect)
            for asked in features.record.opinions
        ]


def _stored(vocabulary: Any) -> tuple[SyntaxVocabulary, list[str]]:
    syntax = SyntaxVocabulary(vocabulary["relations"], vocabulary["tags"])
    return syntax, list(vocabulary.get("polarities", POLARITIES))


def _answer(asked: Opinion, output: Outputs, polarities: Sequence[str]) -> Opinion:
    logits = np.asarray(output.logits, np.float64)
    shares = np.exp(logits - np.logaddexp.reduce(logits)).tolist()
    probabilities = dict(zip(polarities, shares, strict=True))
    polarity = polarities[int(logits.argmax())]
    return Opinion(
        asked.aspect,
        polarity=polarity,
        confidence=probabilities[polarity],
        probabilities=probabilities,
    )
