"""CKY under the opinion grammar: one scan fills the chart, and one walks back through it.

Every rule has the paper's form `X -> Y I term`, with irrelevant words I between a run of terms
and the next one. So the chart fills column by column, each cell is a max-plus product, and the
backtrace needs no stack.
"""

import functools
import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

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


class _Chart(NamedTuple):
    runs: Float[Array, "3 end start"]
    """The best run of each kind from a start to an end, irrelevant words after it included."""
    closes: Bool[Array, " words"]
    """Whether the best parse up to each word ends with a Q."""
    choice: Int[Array, " words"]
    """The start of that Q, plus `words` if it is a lone term."""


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
    parse = functools.partial(_parse, grammar=grammar)
    for _ in scores.shape[:-2]:
        parse = jax.vmap(parse)
    return parse(lax.stop_gradient(scores), jnp.asarray(lengths))


def _parse(
    scores: Float[Array, "spans labels"], length: Int[Array, ""], grammar: ChartGrammar
) -> Tree:
    rules = _BASIC + (_ONE_TO_MANY if grammar.one_to_many else ())
    columns = _best_per_role(scores, length, grammar)
    start, role = _backtrace(_fill(columns, rules), columns, rules)

    # Only the few chosen spans need to know which of their role's labels won.
    end = jnp.arange(1, len(start) + 1)[:, None]
    label_roles = np.repeat(np.arange(4), grammar.blocks)[None, None, :]
    candidates = jnp.where(label_roles == role[..., None], scores[span_index(start, end)], -jnp.inf)
    empty = role == EMPTY
    return Tree(jnp.where(empty, EMPTY, start), jnp.where(empty, EMPTY, candidates.argmax(axis=-1)))


def _best_per_role(
    scores: Float[Array, "spans labels"], length: Int[Array, ""], grammar: ChartGrammar
) -> Float[Array, "last 4 start"]:
    """Each span's best score in each role, by last and first word; -inf where forbidden."""
    words = count_words(len(scores))
    edges = itertools.pairwise(itertools.accumulate(grammar.blocks, initial=0))
    best = jnp.stack([scores[:, low:high].max(axis=1, initial=-jnp.inf) for low, high in edges])

    start, end = all_spans(words)
    rows = np.zeros((words, words), np.int32)
    rows[end - 1, start] = np.arange(len(start))
    allowed = np.repeat(np.tri(words, dtype=bool)[:, None, :], 4, axis=1)
    if grammar.bi_implicit:
        allowed[:, :, :FAKE_WORDS] = False
        for role, (first, stop) in FAKE_NODES:
            allowed[stop - 1, role, first] = True
    in_sentence = jnp.arange(words)[:, None, None] < length
    return jnp.where(allowed & in_sentence, best[:, rows].swapaxes(0, 1), -jnp.inf)


def _fill(columns: Float[Array, "last 4 start"], rules: tuple[Rule, ...]) -> _Chart:
    words = len(columns)

    def add_word(
        carry: tuple[Array, Array, Array, Array], column: tuple[Array, Array]
    ) -> tuple[tuple[Array, Array, Array, Array], tuple[Array, Array]]:
        runs, roots, run_so_far, root_so_far = carry
        word, spans = column
        runs = lax.dynamic_update_index_in_dim(runs, run_so_far, word, axis=1)
        roots = lax.dynamic_update_index_in_dim(roots, root_so_far, word, axis=0)

        def apply(rule: Rule) -> Float[Array, " start"]:
            if rule.run == NOTHING:
                return spans[rule.term]
            return (runs[rule.run] + spans[rule.term][:, None]).max(axis=0)

        ending_here = [
            functools.reduce(jnp.maximum, (apply(rule) for rule in rules if rule.parent == parent))
            for parent in (ASPECTS, OPINIONS, BOTH)
        ]
        # S -> S I Q. On a tie the word stays irrelevant.
        options = jnp.concatenate([roots + ending_here[BOTH] + spans[QUAD], roots + spans[LONE]])
        best = options.max()
        run_so_far = jnp.maximum(run_so_far, jnp.stack(ending_here))
        carry = runs, roots, run_so_far, jnp.maximum(root_so_far, best)
        return carry, (best > root_so_far, options.argmax())

    nothing = functools.partial(jnp.full, fill_value=-jnp.inf, dtype=columns.dtype)
    initial = nothing((3, words, words)), nothing(words), nothing((3, words))
    (runs, *_), (closes, choice) = lax.scan(
        add_word, (*initial, jnp.zeros((), columns.dtype)), (jnp.arange(words), columns)
    )
    return _Chart(runs, closes, choice)


def _backtrace(
    chart: _Chart, columns: Float[Array, "last 4 start"], rules: tuple[Rule, ...]
) -> tuple[Int[Array, "words 2"], Int[Array, "words 2"]]:
    """The start and the role of the Q and of the term that end at each word.

    Searching again in the one cell on the best path costs less than storing pointers for all.
    """
    words = len(columns)
    parents, left_runs, terms = (jnp.array(field) for field in zip(*rules, strict=True))

    def visit_word(
        carry: tuple[Array, Array, Array], column: tuple[Array, Array, Array, Array]
    ) -> tuple[tuple[Array, Array, Array], tuple[Array, Array]]:
        # `run` is what the current Q, from `first`, still holds in the words before `boundary`.
        run, first, boundary = carry
        word, spans, closes, choice = column
        is_free = word < boundary
        q_ends = is_free & (run == NOTHING) & closes
        is_lone = choice >= words
        first = jnp.where(q_ends, choice % words, first)
        run = jnp.where(q_ends & ~is_lone, BOTH, run)

        at_first = jnp.where(jnp.arange(words) == first, 0, -jnp.inf)
        left = jnp.concatenate([chart.runs[:, :, first], at_first[None]])
        options = jnp.where((parents == run)[:, None], left[left_runs] + spans[terms], -jnp.inf)
        rule, split = jnp.divmod(options.argmax(), words)
        term_ends = is_free & (run != NOTHING) & (q_ends | (options.max() > left[run, word]))

        q_role = jnp.where(q_ends, jnp.where(is_lone, LONE, QUAD), EMPTY)
        found = (
            jnp.stack([first, split]),
            jnp.stack([q_role, jnp.where(term_ends, terms[rule], EMPTY)]),
        )
        run = jnp.where(term_ends, left_runs[rule], run)
        boundary = jnp.where(term_ends, split, jnp.where(q_ends, first, boundary))
        return (run, first, boundary), found

    initial = jnp.array(NOTHING), jnp.array(0), jnp.array(words)
    steps = jnp.arange(words), columns, chart.closes, chart.choice
    return lax.scan(visit_word, initial, steps, reverse=True)[1]
