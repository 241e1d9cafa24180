"""The linking parser as a task for the trainer and the predictor."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import jax
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from absa_jax.config import Config
from absa_jax.errors import ConfigError, DataError
from absa_jax.opinion_tree.alignment import align, to_opinion
from absa_jax.opinion_tree.grammar import Quad
from absa_jax.opinion_tree.linking.head import LinkHead, Links
from absa_jax.opinion_tree.linking.targets import LinkLabels, Targets, hold, to_targets
from absa_jax.schema import ABSENT, TASK_PARTS, TERM_PARTS, Opinion, Parts, Record, labelled_parts
from absa_jax.task import Example, Features, Params
from absa_jax.text import WORD, Segmenter

log = logging.getLogger(__name__)

USUAL_WIDTHS = 16
"""The words of the longest term, unless training has a longer one."""
_LEAST_CHANCE = 0.01
_WORDS_PER_CALL = 384


class LinkingTask:
    """Extracts quads, triples or pairs. See `absa_jax.task.Task` for the methods."""

    word_pattern = WORD

    def __init__(
        self, config: Config, segmenter: Segmenter, labels: LinkLabels, widths: int
    ) -> None:
        self._name = config.task
        self._segmenter = segmenter
        self._labels = labels
        self._widths = widths
        self._unlabelled: dict[str, Any] = dict.fromkeys({*TERM_PARTS} - {*labels.roles}, ABSENT)
        self._head = LinkHead(config.parser, labels, widths)

    @classmethod
    def fit(cls, config: Config, segmenter: Segmenter, records: Sequence[Record]) -> Self:
        _refuse_grammar_settings(config)
        quads = [quad for r in records for quad in align(r, segmenter(r).words, config.task)]
        if not quads:
            raise DataError(
                "The training data has no opinion to learn from. Check that its terms are whole "
                "words of their texts."
            )
        labels = LinkLabels(
            categories=tuple(sorted({quad.category for quad in quads} - {""})) or ("",),
            polarities=tuple(sorted({quad.polarity for quad in quads} - {""})) or ("",),
            roles=tuple(
                part for part in labelled_parts(records, config.task) if part in TERM_PARTS
            ),
        )
        terms = (term for quad in quads for term in (quad.aspect, quad.opinion) if term)
        return cls(config, segmenter, labels, max([USUAL_WIDTHS, *(b - a for a, b in terms)]))

    @classmethod
    def restore(cls, config: Config, segmenter: Segmenter, vocabulary: Any) -> Self:
        return cls(config, segmenter, _stored_labels(vocabulary), vocabulary["longest_term"])

    @property
    def parts(self) -> Parts:
        named = {"category": self._labels.categories, "polarity": self._labels.polarities}
        known = {*self._labels.roles, *(part for part, names in named.items() if any(names))}
        return tuple(part for part in TASK_PARTS["quad"] if part in known)

    def vocabulary(self) -> Any:
        return asdict(self._labels) | {"longest_term": self._widths}

    def featurize(self, records: Iterable[Record]) -> Iterator[Features]:
        examples = ((record, self._example(record)) for record in records)
        return (Features(record, [one] if one.words else []) for record, one in examples)

    def _example(self, record: Record) -> Example:
        (words, subwords), opening = self._segmenter(record), self._segmenter.opening
        tokens = [*opening, *itertools.chain(*subwords), *self._segmenter.closing]
        edges = np.cumsum([len(opening), *map(len, subwords)], dtype=np.int32)
        picks = np.stack([edges[:-1], edges[1:] - 1], axis=1)  # First and last subwords.
        length = np.array(len(words), np.int32)
        return Example(words, np.array(tokens, np.int32), picks, len(words), inputs=length)

    def training_examples(self, records: Sequence[Record]) -> list[Example]:
        examples, total, kept = [], 0, 0
        for record in records:
            example = self._example(record)
            quads = align(record, example.words, self._name)
            held = hold(quads, self._widths)
            total, kept = total + len(quads), kept + len(held)
            if example.words:
                roles = record.labelled(self._labels.roles)
                targets = to_targets(held, example.size, self._widths, self._labels, roles)
                size = np.shape(targets.pairs)[0]
                picks = np.pad(example.picks, ((0, size - example.size), (0, 0)))
                examples.append(replace(example, picks=picks, size=size, targets=targets))
        log.info(
            f"The parser learns {', '.join(self.parts)}. It cannot hold {total - kept:,} of the "
            f"{total:,} training opinions ({1 - kept / total:.1%})."
        )
        return examples

    def init(self, key: PRNGKeyArray, width: int) -> Params:
        return jax.jit(self._head.init, static_argnums=1)(key, width)

    def adapt(self, trained: Params, vocabulary: Any, fresh: Params) -> Params:
        """A new label starts from what was learned of its polarity and the words of its name."""
        known = {part: column for column, part in enumerate(_stored_labels(vocabulary).parts())}
        columns = np.array([known.get(part, -1) for part in self._labels.parts()])
        if list(known) != list(self._labels.parts()):
            log.info(
                "Keeping the encoder and the head of --init, and rebuilding its label layer for "
                "the new labels."
            )
        parts = jax.tree.map(
            lambda old, new: np.where(columns >= 0, np.asarray(old)[..., columns], new),
            trained["links"]["parts"],
            fresh["links"]["parts"],
        )
        return trained | {"links": trained["links"] | {"parts": parts}}

    def precompute(self, params: Params) -> Params:
        return params

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "batch size 2 width"],
        sizes: Int[Array, " batch"],
        inputs: Int[Array, " batch"],
        targets: Targets,
        key: PRNGKeyArray,
    ) -> Float[Array, " batch"]:
        keys = jax.random.split(key, len(sizes))
        return jax.vmap(self._head.loss, (None, 0, 0, 0, 0))(params, vectors, inputs, targets, keys)

    def predict(
        self,
        params: Params,
        vectors: Float[Array, "batch size 2 width"],
        sizes: Int[Array, " batch"],
        inputs: Int[Array, " batch"],
    ) -> Links:
        return jax.vmap(self._head.predict, (None, 0, 0))(params, vectors, inputs)

    def examples_per_call(self, size: int) -> int:
        return max(_WORDS_PER_CALL // size, 1)

    def decode(self, features: Features, outputs: Sequence[Links]) -> list[Opinion]:
        if not outputs:
            return []
        (example,), (links,) = features.examples, outputs
        aspects, opinions = links.counts.tolist()
        chances, found = np.asarray(links.chances[: aspects * opinions]), []
        for pair, rank in np.argwhere(chances >= _LEAST_CHANCE).tolist():
            slots = divmod(pair, opinions)
            extents = [links.terms[role, slot].tolist() for role, slot in enumerate(slots)]
            found.append((extents, int(links.labels[pair, rank]), float(chances[pair, rank])))

        def opinion(extents: list[list[int]], label: int, chance: float) -> Opinion:
            aspect, opinion = ((start, end) if start < end else None for start, end in extents)
            category, polarity = self._labels[label]
            quad = Quad(aspect, category, opinion, polarity)
            whole = to_opinion(quad, features.record.text, example.words, chance)
            return replace(whole, **self._unlabelled) if self._unlabelled else whole

        found.sort(key=lambda link: [extent for extent in link[0] if extent[1]])  # In text order.
        return list(itertools.starmap(opinion, found))


def _refuse_grammar_settings(config: Config) -> None:
    defaults = Config().grammar_settings()
    for key, value in config.grammar_settings().items():
        if value != defaults[key]:
            raise ConfigError(
                f"{key} belongs to the paper's grammar, so it would change nothing. "
                "Drop it, or add --set parser.method=grammar."
            )


def _stored_labels(vocabulary: Any) -> LinkLabels:
    roles = tuple(vocabulary.get("roles", TERM_PARTS))
    return LinkLabels(tuple(vocabulary["categories"]), tuple(vocabulary["polarities"]), roles)
