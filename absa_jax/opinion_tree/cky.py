"""CKY under the opinion grammar: a scan fills the chart, and others walk back through it.

Every rule has the paper's form `X -> Y I term`, with irrelevant words I between a run of terms
and the next one. So the chart fills column by column, each cell is a max-plus product, and the
backtrace needs no stack. Sentences lie along the last axis, where a processor's vectors span them.
"""

import functools
import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from absa_jax.opinion_tree.chart import (
    EMPTY,
    ChartGrammar,
    Tree,
    all_spans,
    count_words,
    span_index,
)
from absa_jax.opinion_tree.grammar import FAKE_NODES, FAKE_WORDS

# What a span can be, in the order of the grammar's label blocks.
QUAD, ASPECT, OPINION, LONE = range(4)
# What a run of terms inside a Q holds.
ASPECTS, OPINIONS, BOTH, NOTHING = range(4)


class Rule(NamedTuple):
    parent: int
    run: int
    term: int


_BASIC = (
    Rule(ASPECTS, NOTHING, ASPECT),
    Rule(OPINIONS, NOTHING, OPINION),
    Rule(BOTH, ASPECTS, OPINION),
    Rule(BOTH, OPINIONS, ASPECT),
)
_ONE_TO_MANY = (
    Rule(ASPECTS, ASPECTS, ASPECT),
    Rule(OPINIONS, OPINIONS, OPINION),
    Rule(BOTH, BOTH, ASPECT),
    Rule(BOTH, BOTH, OPINION),
)
# The chart grows in this many stages, so that early words do not pay for the whole square.
_STAGES = 4
_SHORTEST_STAGE = 20


class _Chart(NamedTuple):
    lefts: Float[Array, "split 4 start batch"]
    """For each product, the best run from a start that a term at the split may follow."""
    runs: Float[Array, "3 start batch"]
    """The best run of each kind up to the current word, irrelevant words after it included."""
    roots: Float[Array, "start batch"]
    """The best parse of the words before each start."""
    root: Float[Array, " batch"]
    """The same before the current word."""


class _Clauses(NamedTuple):
    """The children of the root."""

    first: Int[Array, "words batch"]
    """Where the Q around each word starts. For a word outside all, the word itself."""
    role: Int[Array, "words batch"]
    """`QUAD` or `LONE` at a Q's last word, and `EMPTY` elsewhere."""


def cky(
    scores: Float[Array, "*batch spans labels"],
    lengths: Int[ArrayLike, "*batch"],
    grammar: ChartGrammar,
) -> Tree:
    """The well-formed tree with the highest score, in O(n^3) time and O(n^2) memory.

    `scores` has a row for each span of `all_spans(words)`. Words past `lengths` are padding.
    """
    if scores.shape[-1] != grammar.labels:
        raise ValueError(f"Scores have {scores.shape[-1]} labels, the grammar {grammar.labels}.")
    batch, scores = scores.shape[:-2], lax.stop_gradient(scores).reshape(-1, *scores.shape[-2:])
    rules = _BASIC + (_ONE_TO_MANY if grammar.one_to_many else ())
    spans = _best_per_role(scores, jnp.asarray(lengths).ravel(), grammar)
    clauses = _trace_clauses(*_fill(spans, rules))
    terms = _trace_terms(clauses, spans, rules)
    start, role = (jnp.stack(pair).transpose(2, 1, 0) for pair in zip(clauses, terms, strict=True))
    tree = _label(scores, start, role, grammar)
    return jax.tree.map(lambda part: part.reshape(*batch, *part.shape[1:]), tree)


def _best_per_role(
    scores: Float[Array, "batch spans labels"], lengths: Int[Array, " batch"], grammar: ChartGrammar
) -> Float[Array, "last 4 first batch"]:
    """Each span's best score in each role, by last and first word; -inf where forbidden."""
    words = count_words(scores.shape[1])
    start, end = all_spans(words)
    edges = itertools.pairwise(itertools.accumulate(grammar.blocks, initial=0))
    best = [scores[..., low:high].max(axis=-1, initial=-jnp.inf).T for low, high in edges]
    best = [jnp.where(end[:, None] <= lengths[None], one, -jnp.inf) for one in best]
    table = jnp.concatenate([jnp.full_like(best[0][:1], -jnp.inf), *best])

    rows = np.zeros((words, 4, words), np.int32)  # Row 0 forbids.
    rows[end - 1, :, start] = 1 + np.arange(len(start))[:, None] + len(start) * np.arange(4)
    if grammar.bi_implicit:
        is_fake_node = np.zeros((words, 4, FAKE_WORDS), bool)
        for role, (first, stop) in FAKE_NODES:
            is_fake_node[stop - 1, role, first] = True
        rows[..., :FAKE_WORDS] *= is_fake_node
    return table[rows]


def _fill(
    spans: Float[Array, "last 4 first batch"], rules: tuple[Rule, ...]
) -> tuple[Int[Array, "words batch"], Int[Array, "words batch"]]:
    """The start and the role of the Q that ends the best parse up to each word, if one does."""
    words, batch = len(spans), spans.shape[-1]
    # Rules that add the same term to make the same parent share one max-plus product.
    products = [(ASPECTS, ASPECT), (OPINIONS, OPINION), (BOTH, ASPECT), (BOTH, OPINION)]
    extended = [[rule.run for rule in rules if (rule.parent, rule.term) == p] for p in products]

    def add_word(carry: _Chart, word: Array) -> tuple[_Chart, tuple[Array, Array]]:
        lefts, runs, roots, root = carry
        size = len(roots)
        column = spans[word, :, :size]
        nothing = jnp.where(jnp.arange(size)[:, None] == word, jnp.zeros_like(roots), -jnp.inf)
        kinds = [*runs, nothing]
        left = [functools.reduce(jnp.maximum, [kinds[run] for run in some]) for some in extended]
        lefts, roots = lefts.at[word].set(jnp.stack(left)), roots.at[word].set(root)

        terms = jnp.stack([column[term] for _, term in products], axis=1)
        aspects, opinions, *both = (lefts + terms[:, :, None]).max(axis=0)
        ending_here = jnp.stack([aspects, opinions, jnp.maximum(*both)])
        # S -> S I Q. On a tie the word stays irrelevant.
        options = [roots + ending_here[BOTH] + column[QUAD], roots + column[LONE]]
        best, choice = _best(jnp.concatenate(options))
        role = jnp.where(best > root, jnp.where(choice < size, QUAD, LONE), EMPTY)
        carry = _Chart(lefts, jnp.maximum(runs, ending_here), roots, jnp.maximum(root, best))
        return carry, (choice % size, role)

    def grown(table: Array, *shape: int) -> Array:
        added = [(0, new - old) for new, old in zip(shape, table.shape, strict=True)]
        return jnp.pad(table, added, constant_values=-jnp.inf)

    zeros = functools.partial(jnp.zeros, dtype=spans.dtype)
    carry = _Chart(zeros((0, 4, 0, 0)), zeros((3, 0, 0)), zeros((0, 0)), zeros(batch))
    found = []
    for stage in np.array_split(np.arange(words), np.clip(words // _SHORTEST_STAGE, 1, _STAGES)):
        (lefts, runs, roots, root), size = carry, int(stage[-1]) + 1
        lefts, runs = grown(lefts, size, 4, size, batch), grown(runs, 3, size, batch)
        carry = _Chart(lefts, runs, grown(roots, size, batch), root)
        carry, some = lax.scan(add_word, carry, jnp.asarray(stage))
        found.append(some)
    return jax.tree.map(lambda *parts: jnp.concatenate(parts), *found)


def _trace_clauses(start: Int[Array, "words batch"], role: Int[Array, "words batch"]) -> _Clauses:
    def visit_word(first: Array, step: tuple[Array, Array, Array]) -> tuple[Array, _Clauses]:
        word, start, role = step
        role = jnp.where(word < first, role, EMPTY)
        first = jnp.where(role == EMPTY, jnp.minimum(first, word), start)
        return first, _Clauses(first, role)

    words, batch = start.shape
    steps = jnp.arange(words), start, role
    return lax.scan(visit_word, jnp.full(batch, words, start.dtype), steps, reverse=True)[1]


def _trace_terms(
    clauses: _Clauses, spans: Float[Array, "last 4 first batch"], rules: tuple[Rule, ...]
) -> tuple[Int[Array, "words batch"], Int[Array, "words batch"]]:
    """The start and the role of the term that ends at each word.

    Each word is now in one Q, so searching again takes O(n^2), less than storing pointers would.
    """
    words, batch = clauses.first.shape
    places = jnp.arange(words)
    parents, left_runs, terms = (np.array(field) for field in zip(*rules, strict=True))

    def add_word(carry: tuple[Array, Array], step: tuple[Array, Array]) -> tuple[Any, Any]:
        (lefts, runs), (word, first) = carry, step
        opens = (first == word)[None]
        runs = jnp.where(opens, -jnp.inf, runs)
        kinds = jnp.concatenate([runs, jnp.where(opens, 0, -jnp.inf)])
        lefts = lefts.at[word].set(kinds[left_runs])
        inside = jnp.where(places[None, :, None] >= first[None, None], spans[word], -jnp.inf)
        by_rule, split = _best(lefts + jnp.stack([inside[term] for term in terms], axis=1))
        makes = (parents[:, None] == np.arange(3)[None])[..., None]
        ending_here, rule = _best(jnp.where(makes, by_rule[:, None], -jnp.inf))
        pointers = rule, jnp.take_along_axis(split, rule, axis=0), ending_here > runs
        return (lefts, jnp.maximum(runs, ending_here)), pointers

    def visit_word(carry: tuple[Array, Array], step: Any) -> tuple[Any, tuple[Array, Array]]:
        # `run` is what the current Q still holds in the words before `boundary`.
        (run, boundary), (word, q_ends, pointers) = carry, step
        run = jnp.where(q_ends, BOTH, run)
        rule, split, gains = (lax.select_n(jnp.minimum(run, BOTH), *some) for some in pointers)
        ends = q_ends | ((word < boundary) & (run != NOTHING) & gains)
        run = jnp.where(ends, jnp.asarray(left_runs)[rule], run)
        role = jnp.where(ends, jnp.asarray(terms)[rule], EMPTY)
        return (run, jnp.where(ends, split, boundary)), (split, role)

    empty = functools.partial(jnp.full, fill_value=-jnp.inf, dtype=spans.dtype)
    tables = empty((words, len(rules), batch)), empty((3, batch))
    pointers = lax.scan(add_word, tables, (places, clauses.first))[1]
    outside = jnp.full_like(places, NOTHING, shape=batch), jnp.full_like(places, words, shape=batch)
    return lax.scan(visit_word, outside, (places, clauses.role == QUAD, pointers), reverse=True)[1]


def _label(
    scores: Float[Array, "batch spans labels"],
    start: Int[Array, "batch words 2"],
    role: Int[Array, "batch words 2"],
    grammar: ChartGrammar,
) -> Tree:
    """Only the few chosen spans need to know which of their role's labels won."""
    rows = span_index(start, Tree(start, role).end)
    candidates = jax.vmap(lambda scores, rows: scores[rows])(scores, rows)
    has_role = np.repeat(np.arange(4), grammar.blocks)[None, None, None] == role[..., None]
    label = _best(jnp.where(has_role, candidates, -jnp.inf), axis=3)[1]
    return Tree(jnp.where(role == EMPTY, EMPTY, start), jnp.where(role == EMPTY, EMPTY, label))


def _best(options: Float[Array, "..."], axis: int = 0) -> tuple[Array, Array]:
    """`max` and `argmax`, of which XLA's own does not use a processor's vectors."""
    best, last = options.max(axis, keepdims=True), options.shape[axis] - 1
    places = lax.broadcasted_iota(jnp.float32, options.shape, axis)
    return best.squeeze(axis), jnp.where(options == best, places, last).min(axis).astype(int)
