"""The opinion tree parser as a task for the trainer and the predictor."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax.config import Config
from absa_jax.errors import DataError
from absa_jax.opinion_tree.alignment import align, to_opinion
from absa_jax.opinion_tree.chart import Tree, all_spans, flatten, sum_labels
from absa_jax.opinion_tree.cky import cky
from absa_jax.opinion_tree.grammar import Grammar
from absa_jax.opinion_tree.head import SpanHead
from absa_jax.opinion_tree.labels import LabelSet
from absa_jax.opinion_tree.loss import cross_entropy_loss, hinge_loss
from absa_jax.opinion_tree.spans import span_scores
from absa_jax.schema import TASK_PARTS, Opinion, Parts, Record
from absa_jax.task import Example, Features, Params
from absa_jax.text import WORD, Segmenter

log = logging.getLogger(__name__)

_FAKE_SPELLINGS = ("aspect", "opinion")
_SPANS_PER_CALL = 4096


class OpinionTreeTask:
    """Extracts quads, triples or pairs. See `absa_jax.task.Task` for the methods."""

    word_pattern = WORD

    def __init__(self, config: Config, segmenter: Segmenter, labels: LabelSet) -> None:
        self._name = config.task
        self._segmenter = segmenter
        self._labels = labels
        self._grammar = Grammar(config.grammar)
        self.chart_grammar = labels.chart_grammar(self._grammar)
        self.head = SpanHead(config.parser, labels)
        spellings = _FAKE_SPELLINGS[: self._grammar.fake_words]
        self._fake_words = [segmenter.subwords(word)[:1] for word in spellings]

    @classmethod
    def fit(cls, config: Config, segmenter: Segmenter, records: Sequence[Record]) -> Self:
        grammar = Grammar(config.grammar)
        trees = (grammar.to_tree(align(r, segmenter(r).words, config.task)) for r in records)
        labels = {node.label for tree in trees for node in tree}
        if not labels:
            raise DataError(
                "The training data has no opinion that the grammar can hold. Check that its "
                "terms are whole words of their texts, and that the rules they need are on."
            )
        return cls(config, segmenter, LabelSet(labels))

    @classmethod
    def restore(cls, config: Config, segmenter: Segmenter, vocabulary: Any) -> Self:
        return cls(config, segmenter, LabelSet.from_json(vocabulary["labels"]))

    @property
    def parts(self) -> Parts:
        return TASK_PARTS[self._name]

    def vocabulary(self) -> Any:
        return {"labels": self._labels.to_json()}

    def featurize(self, records: Iterable[Record]) -> Iterator[Features]:
        return (Features(record, [self._example(record)]) for record in records)

    def _example(self, record: Record) -> Example:
        sentence = self._segmenter(record)
        opening, words = self._segmenter.opening, self._fake_words + sentence.subwords
        tokens = np.array([*opening, *itertools.chain(*words), *self._segmenter.closing], np.int32)
        # A fencepost lies between the last subword of one word and the first of the next.
        right = np.cumsum([len(opening), *map(len, words)], dtype=np.int32)
        picks = np.stack([right - 1, right], axis=1).clip(0, len(tokens) - 1)
        return Example(sentence.words, tokens, picks, size=len(words))

    def training_examples(self, records: Sequence[Record]) -> list[Example]:
        examples, total, held = [], 0, 0
        for record in records:
            example = self._example(record)
            quads = align(record, example.words, self._name)
            tree = self._grammar.to_tree(quads)
            total += len(quads)
            held += len(self._grammar.to_quads(tree))
            examples.append(replace(example, targets=self._labels.to_arrays(tree, example.size)))
        log.info(
            f"The grammar cannot hold {total - held:,} of the {total:,} training {self._name}s "
            f"({1 - held / total:.1%}). The others use {len(self._labels.labels):,} labels."
        )
        return examples

    def init(self, key: PRNGKeyArray, width: int) -> Params:
        return dict(self.head.init(key, jnp.zeros((1, 1, 2, width)))["params"])

    def adapt(self, trained: Params, vocabulary: Any, fresh: Params) -> Params:
        log.info("Keeping the encoder of --init and rebuilding its label layer for the new labels.")
        return trained | {"labels": fresh["labels"]}

    def precompute(self, params: Params) -> Params:
        return params

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "batch posts 2 width"],
        sizes: Int[Array, " batch"],
        inputs: None,
        targets: Tree,
        key: PRNGKeyArray,
    ) -> Float[Array, " batch"]:
        mlp, posts = self.head.prepare(params, vectors)
        scores = span_scores(mlp, posts, *all_spans(posts.shape[1] - 1))
        if self.head.config.loss == "cross_entropy":
            return cross_entropy_loss(scores, targets, sizes)

        def score_tree(tree: Tree) -> Float[Array, " batch"]:
            return sum_labels(span_scores(mlp, posts, flatten(tree.start), flatten(tree.end)), tree)

        return hinge_loss(scores, targets, sizes, self.chart_grammar, score_tree)

    def predict(
        self,
        params: Params,
        vectors: Float[Array, "batch posts 2 width"],
        sizes: Int[Array, " batch"],
        inputs: None,
    ) -> Tree:
        mlp, posts = self.head.prepare(params, vectors)
        scores = span_scores(mlp, posts, *all_spans(posts.shape[1] - 1))
        return cky(scores, sizes, self.chart_grammar)

    def examples_per_call(self, size: int) -> int:
        return max(2 * _SPANS_PER_CALL // size**2, 1)

    def decode(self, features: Features, outputs: Sequence[Tree]) -> list[Opinion]:
        (example,), (output,) = features.examples, outputs
        if not example.words:  # The fake words alone must not make an opinion.
            return []
        quads = self._grammar.to_quads(self._labels.to_nodes(output))
        return [to_opinion(quad, features.record.text, example.words) for quad in quads]
