"""CKY over trees of terms. One recurrence gives the sum over all trees, and the best of them.

A tree is a set of aspect and opinion spans of which no two cross. Its score is the sum of theirs,
plus `nesting` for each span that has a term strictly inside it or is a term in both roles.
`scores[role, w, i]` is that of the `w + 1` words from word `i`. With terms of at most `widths`
words, time and memory grow in proportion to the sentence.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

IMPOSSIBLE = -1e9
"""Finite, so that no gradient is NaN."""

Combine = Callable[[Float[Array, "..."]], Float[Array, "..."]]
"""Reduces the first axis, which holds the options."""


def log_partition(
    scores: Float[Array, "*batch 2 widths words"], lengths: Int[ArrayLike, "*batch"], nesting: float
) -> Float[Array, "*batch"]:
    """`log sum exp(score)` over all trees. Words past `lengths` are padding."""
    return _over_batch(_inside, scores, lengths, nesting, _log_sum)


def term_marginals(
    scores: Float[Array, "*batch 2 widths words"], lengths: Int[ArrayLike, "*batch"], nesting: float
) -> Float[Array, "*batch 2 widths words"]:
    """The probability that each term is in a tree that is drawn in proportion to `exp(score)`."""
    return _over_batch(jax.grad(_inside), scores, lengths, nesting, _log_sum)


def best_terms(
    scores: Float[Array, "*batch 2 widths words"], lengths: Int[ArrayLike, "*batch"], nesting: float
) -> Bool[Array, "*batch 2 widths words"]:
    """The terms of the tree with the highest score. The gradient of a maximum is its backtrace."""
    return _over_batch(jax.grad(_inside), scores, lengths, nesting, _first_best) > 0


def _over_batch(
    function: Callable[..., Array], scores: Array, lengths: ArrayLike, *shared: Any
) -> Array:
    batch, flat = scores.shape[:-3], scores.reshape(-1, *scores.shape[-3:])
    found = jax.vmap(lambda *own: function(*own, *shared))(flat, jnp.ravel(lengths))
    return found.reshape((*batch, *found.shape[1:]))


def _inside(
    scores: Float[Array, "2 widths words"], length: Int[Array, ""], nesting: float, combine: Combine
) -> Float[Array, ""]:
    widths, words = scores.shape[1:]
    fits = jnp.arange(widths)[:, None] + jnp.arange(words)[None] < length
    aspect, opinion = jnp.where(fits[None], scores, IMPOSSIBLE)
    labelled = combine(jnp.stack([aspect, opinion, aspect + opinion + nesting]))
    return _root(_subtrees(labelled, nesting, combine), combine)


def _subtrees(
    labelled: Float[Array, "widths words"], nesting: float, combine: Combine
) -> Float[Array, "widths words"]:
    """Each span as a term, with whatever is nested in it. A scan over the width."""
    nothing, never = jnp.zeros_like(labelled[0]), jnp.full_like(labelled, IMPOSSIBLE)

    def either(one: Array, other: Array) -> Array:
        return combine(jnp.stack([one, other]))

    def widen(carry: tuple[Array, Array, Array], step: tuple[Array, Array]) -> tuple[Any, Array]:
        # Row k splits each span after k + 1 words: any terms on the left, and one on the right.
        # `shorter` has at least one term, and lacks the span's last word.
        (lefts, rights, shorter), (row, label) = carry, step
        inner = either(shorter, combine(lefts + rights))
        term = label + either(nothing, inner + nesting)
        some = either(inner, term)
        lefts = lefts.at[row].set(either(nothing, some))
        rights = jnp.concatenate([term[None], rights[:-1]])
        return (lefts, jnp.concatenate([rights[:, 1:], never[:, :1]], axis=1), some), term

    return lax.scan(widen, (never, never, never[0]), (jnp.arange(len(labelled)), labelled))[1]


def _root(terms: Float[Array, "widths words"], combine: Combine) -> Float[Array, ""]:
    """A row of terms and bare words, built from the right."""

    def prepend(rests: Float[Array, " widths"], starting_here: Array) -> tuple[Array, None]:
        best = combine(jnp.concatenate([rests[:1], starting_here + rests]))
        return jnp.concatenate([best[None], rests[:-1]]), None

    return lax.scan(prepend, jnp.zeros_like(terms[:, 0]), terms.T, reverse=True)[0][0]


def _log_sum(options: Float[Array, "..."]) -> Float[Array, "..."]:
    return jax.nn.logsumexp(options, axis=0)


def _first_best(options: Float[Array, "..."]) -> Float[Array, "..."]:
    """`max`, whose own gradient would be shared among ties."""
    values = lax.stop_gradient(options)
    places = lax.broadcasted_iota(jnp.float32, options.shape, 0)
    first = jnp.where(values == values.max(0, keepdims=True), places, jnp.inf).min(0, keepdims=True)
    return jnp.where(places == first, options, 0).sum(axis=0)
