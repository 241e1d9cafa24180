import itertools
from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_jax.config import GrammarConfig
from absa_jax.opinion_tree import Grammar, Label, LabelSet, Node, Quad, Role

RULES = [field.name for field in fields(GrammarConfig)]
EXAMPLES = {
    "one_to_many": [
        Quad((6, 7), "BAR", (1, 2), "positive"),
        Quad((6, 7), "BAR", (5, 6), "positive"),
    ],
    "mono_implicit": [
        Quad(None, "FOOD", (0, 1), "positive"),
        Quad((3, 4), "BAR", None, "negative"),
    ],
    "bi_implicit": [Quad(None, "PLACE", None, "positive")],
    "cross_mapping": [
        Quad((3, 4), "LOOK", (0, 1), "positive"),
        Quad((3, 4), "SIZE", (0, 1), "positive"),
    ],
}

categories = st.sampled_from("ABC")
polarities = st.sampled_from(["positive", "negative"])
extents = st.builds(
    lambda start, width: (start, start + width), st.integers(0, 8), st.integers(1, 2)
)
any_quads = st.lists(
    st.builds(Quad, st.none() | extents, categories, st.none() | extents, polarities), max_size=6
)
any_rules = st.builds(GrammarConfig, *[st.booleans()] * 4)


@st.composite
def holdable_quads(draw):
    """Clauses of every kind that the paper describes, side by side."""
    steps = itertools.count()

    def term():
        start = 3 * next(steps) + draw(st.integers(0, 1))
        return start, start + draw(st.integers(1, 2))

    def quad(aspect, opinion):
        return Quad(aspect, draw(categories), opinion, draw(polarities))

    quads = [quad(None, None) for _ in range(draw(st.integers(0, 2)))]
    for kind in draw(st.lists(st.sampled_from(["opinions", "aspects", "lone"]), max_size=4)):
        if kind == "lone":
            pair = draw(st.permutations([term(), None]))
            quads += [quad(*pair) for _ in range(draw(st.integers(1, 3)))]
        else:
            one, *many = draw(st.permutations([term() for _ in range(draw(st.integers(2, 4)))]))
            quads += [
                quad(one, other) if kind == "opinions" else quad(other, one) for other in many
            ]
    return quads


@given(holdable_quads())
def test_opinions_survive_the_round_trip(quads):
    grammar = Grammar()
    tree = grammar.to_tree(quads)
    labels = LabelSet.from_json(LabelSet(node.label for node in tree).to_json())
    assert set(grammar.to_quads(labels.to_nodes(labels.to_arrays(tree, 64)))) == set(quads)


@given(any_quads, any_rules)
def test_a_tree_is_well_formed_and_invents_nothing(quads, rules):
    grammar = Grammar(rules)
    tree = grammar.to_tree(quads)
    assert grammar.is_well_formed(tree)
    assert set(grammar.to_quads(tree)) <= set(quads)
    assert grammar.to_tree(reversed(quads)) == tree


@pytest.mark.parametrize(("off", "needed"), list(itertools.product(RULES, RULES)))
def test_each_rule_is_needed_for_its_own_case_only(off, needed):
    grammar = Grammar(GrammarConfig(**{off: False}))
    held = grammar.to_quads(grammar.to_tree(EXAMPLES[needed]))
    assert (set(held) == set(EXAMPLES[needed])) == (off != needed)


def test_cross_mapping_pairs_the_stack_with_opinions_in_text_order():
    # FA FO Great but expensive laptop
    quads = [
        Quad((3, 4), "GENERAL", (0, 1), "positive"),
        Quad((3, 4), "A_PRICE", (2, 3), "negative"),
    ]
    assert Grammar().to_tree(quads) == [
        Node(2, 3, Label(Role.OPINION, (), ("positive",))),
        Node(2, 6, Label(Role.QUAD)),
        Node(4, 5, Label(Role.OPINION, (), ("negative",))),
        Node(5, 6, Label(Role.ASPECT, ("GENERAL", "A_PRICE"))),
    ]


@pytest.mark.parametrize(
    "other",
    [
        Quad((1, 2), "B", (2, 3), "negative"),
        Quad((2, 3), "B", (6, 7), "negative"),
        Quad((0, 1), "B", None, "negative"),
    ],
    ids=["nested", "crossing", "explicit and implicit"],
)
def test_one_of_two_clashing_quads_is_kept(other):
    grammar = Grammar()
    assert (
        len(grammar.to_quads(grammar.to_tree([Quad((0, 1), "A", (4, 5), "positive"), other]))) == 1
    )
