"""The head as a whole, on one sentence: its loss, and its terms and links with their chances."""

from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from absa_jax.config import ParserConfig
from absa_jax.encoders.dropout import dropout
from absa_jax.opinion_tree.linking.chart import (
    IMPOSSIBLE,
    best_terms,
    log_partition,
    term_marginals,
)
from absa_jax.opinion_tree.linking.layers import LinkScorer, LinkScores, TermScorer
from absa_jax.opinion_tree.linking.targets import MOST_LABELS, ROWS_PER_PAIR, LinkLabels, Targets
from absa_jax.schema import TERM_PARTS
from absa_jax.task import Params

_NESTING = -10.0
"""Terms seldom nest, so two that overlap are rivals unless the evidence for both is strong."""
_LEAST_TERM = 0.1
_PAIRS_AT_ONCE = 8


class Links(NamedTuple):
    """With `A, O = counts`, row `i * O + j` of `labels` links aspect i to opinion j."""

    terms: Int[Array, "*batch 2 slots 2"]
    """Each role's starts and ends. Slot 0 is the implicit term."""
    counts: Int[Array, "*batch 2"]
    labels: Int[Array, "*batch pairs most_labels"]
    chances: Float[Array, "*batch pairs most_labels"]


class LinkHead:
    def __init__(self, config: ParserConfig, labels: LinkLabels, widths: int) -> None:
        self._config, self._widths = config, widths
        self._table = len(labels.categories), len(labels.polarities)
        self._roles = np.isin(TERM_PARTS, labels.roles)
        self._terms, self._links = TermScorer(config), LinkScorer(config, labels)

    def init(self, key: Array, width: int) -> Params:
        keys, words = jax.random.split(key), jnp.zeros((1, width))
        terms = self._terms.init(keys[0], words, 1)
        links = self._links.init(keys[1], words, jnp.ones(1, bool), jnp.zeros((1, 2, 2), int))
        return {"terms": terms["params"], "links": links["params"]}

    def loss(
        self,
        params: Params,
        vectors: Float[Array, "size picks width"],
        length: Int[Array, ""],
        gold: Targets,
        key: Array,
    ) -> Float[Array, ""]:
        """The negative log-likelihood of the gold tree, and of the gold links given its terms.

        A part that is not annotated costs nothing, whatever the model makes of it.
        """
        keys = jax.random.split(key, 3)
        words = dropout(keys[0], _word_vectors(vectors), self._config.dropout)
        scores = self._score_terms(params, words, {"dropout": keys[1]})
        terms, nestings, pairs, labels, *has_roles = map(jnp.asarray, gold)
        is_annotated = jnp.stack(has_roles) > 0
        scores = jnp.where(is_annotated[:, None, None], scores, IMPOSSIBLE)
        pairs, labels = (rows[: len(rows) // ROWS_PER_PAIR] for rows in (pairs, labels))
        is_gold = terms.transpose(1, 2, 0)[:, : scores.shape[1]] > 0
        tree = scores.sum(where=is_gold) + _NESTING * nestings

        links = self._score_links(params, words, length, pairs, {"dropout": keys[2]})
        by_label = _with_margins(links.labels.reshape(-1, *self._table)).reshape(len(pairs), -1)
        wanted = jax.nn.one_hot(labels, by_label.shape[1]).sum(axis=1)
        counts = jax.nn.one_hot((labels >= 0).sum(axis=1), 1 + MOST_LABELS)
        counts *= (is_annotated >= self._roles).all()  # Or a term may only seem to be implicit.
        by_pair = (counts * links.counts).sum(axis=1) + (wanted * by_label).sum(axis=1)
        linked = by_pair.sum(where=pairs[:, 0, 0] >= 0)
        return log_partition(scores, length, _NESTING) - tree - linked

    def predict(
        self, params: Params, vectors: Float[Array, "size picks width"], length: Int[Array, ""]
    ) -> Links:
        words = _word_vectors(vectors)
        terms, term_chances = _find_terms(self._score_terms(params, words), length)
        counts = (term_chances > 0).sum(axis=1)
        roles = jnp.arange(2)[None]

        def label_some(turn: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
            first = turn * _PAIRS_AT_ONCE
            slots = jnp.stack(jnp.divmod(first + jnp.arange(_PAIRS_AT_ONCE), counts[1]), axis=1)
            labels, chances = _likeliest(
                self._score_links(params, words, length, terms[roles, slots])
            )
            new = labels, chances * term_chances[roles, slots].prod(axis=1, keepdims=True)
            return jax.tree.map(lambda rows, some: rows.at[turn].set(some), found, new)

        # Most sentences have a few pairs and any may have many, so the loop's length is not fixed.
        shape = -(-(terms.shape[1] ** 2) // _PAIRS_AT_ONCE), _PAIRS_AT_ONCE, MOST_LABELS
        empty = jnp.zeros(shape, jnp.int32), jnp.zeros(shape)
        found = lax.fori_loop(0, -(-counts.prod() // _PAIRS_AT_ONCE), label_some, empty)
        return Links(terms, counts, *(rows.reshape(-1, MOST_LABELS) for rows in found))

    def _score_terms(self, params: Params, words: Array, rngs: Params | None = None) -> Array:
        widths = min(self._widths, len(words))
        scores = self._terms.apply({"params": params["terms"]}, words, widths, rngs=rngs)
        return jnp.where(self._roles[:, None, None], cast(Array, scores), IMPOSSIBLE)

    def _score_links(
        self, params: Params, words: Array, length: Array, pairs: Array, rngs: Params | None = None
    ) -> LinkScores:
        in_sentence = jnp.arange(len(words)) < length
        links = self._links.apply({"params": params["links"]}, words, in_sentence, pairs, rngs=rngs)
        return cast(LinkScores, links)


def _word_vectors(vectors: Float[Array, "size picks width"]) -> Float[Array, "size width"]:
    """Standardised, since encoders differ tenfold in the scale of their outputs."""
    return jax.nn.standardize(vectors[:, 0] + vectors[:, 1])


def _with_margins(table: Float[Array, "pairs rows columns"]) -> Float[Array, "pairs _ _"]:
    """Log-probabilities, with those of each whole row and column added as the last."""
    for axis in (1, 2):
        table = jnp.concatenate([table, jax.nn.logsumexp(table, axis, keepdims=True)], axis)
    return table


def _find_terms(
    scores: Float[Array, "2 widths words"], length: Int[Array, ""]
) -> tuple[Int[Array, "2 slots 2"], Float[Array, "2 slots"]]:
    """The tree with the most right terms expected. Each role's come likeliest first."""
    words = scores.shape[-1]
    marginals = term_marginals(scores, length, _NESTING)
    # Nesting pays only if both terms are likelier than not, when they cannot be mere rivals.
    chosen = best_terms(marginals - _LEAST_TERM, length, nesting=_LEAST_TERM - 0.5)
    chances, places = lax.top_k(jnp.where(chosen, marginals, 0).reshape(2, -1), words)
    width, start = jnp.divmod(places, words)
    terms = jnp.pad(jnp.stack([start, start + width + 1], axis=-1), ((0, 0), (1, 0), (0, 0)))
    return terms, jnp.pad(chances, ((0, 0), (1, 0)), constant_values=1)


def _likeliest(
    links: LinkScores,
) -> tuple[Int[Array, "pairs most_labels"], Float[Array, "pairs most_labels"]]:
    """As many labels as each pair most likely has if it has any, with the chance of each."""
    counts, ranks = jnp.exp(links.counts[:, 1:]), jnp.arange(MOST_LABELS)[None]
    expected = (counts * (ranks + 1)).sum(axis=1, keepdims=True)
    spare = max(MOST_LABELS - links.labels.shape[1], 0)
    shares, labels = lax.top_k(jnp.pad(jnp.exp(links.labels), ((0, 0), (0, spare))), MOST_LABELS)
    chances = jnp.minimum(expected * shares, counts.sum(axis=1, keepdims=True))
    return labels, jnp.where(ranks <= counts.argmax(axis=1, keepdims=True), chances, 0)
