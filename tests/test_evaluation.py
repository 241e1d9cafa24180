"""Intervals, the paired test, and the kinds of mistake."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import absa_here
from hypothesis import given
from hypothesis import strategies as st

from absa_jax import AbsaError, Opinion, Record, Span, data
from absa_jax.evaluation import Evaluation, find_mistakes, significance
from absa_jax.schema import TASK_PARTS

TEXT = "cold <b>tomato soup, kind staff"


def span(words):
    return Span(words, TEXT.index(words), TEXT.index(words) + len(words))


SOUP = Opinion(span("<b>tomato soup"), "food", span("cold"), "negative")
STAFF = Opinion(span("staff"), "service", span("kind"), "positive")


def counts(right, wrong):
    return np.array([[1, 1, 1]] * right + [[0, 1, 1]] * wrong)


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    margin = 1.96 * math.sqrt(0.7 * 0.3 / 1000)
    expected = pytest.approx((0.7 - margin, 0.7 + margin), abs=0.002)
    assert significance.interval(counts(700, 300)) == expected


def test_the_paired_test_of_two_accuracies_is_the_sign_test():
    first = np.vstack([counts(12, 4), counts(500, 500)])
    second = np.vstack([counts(0, 12), counts(4, 0), counts(500, 500)])
    found = significance.compare(first, second)
    exact = 2 * sum(math.comb(16, wins) for wins in range(5)) / 2**16
    assert found.p_value == pytest.approx(exact, abs=0.01)
    assert found.difference == pytest.approx(8 / 1016)
    assert found.interval.high - found.interval.low < 0.02  # Unpaired, it would be 0.09.
    assert significance.compare(first, first) == (0, (0, 0), 1)


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ([SOUP, STAFF], []),
        ([replace(SOUP, polarity="neutral"), STAFF], ["polarity"]),
        ([replace(SOUP, category="price"), STAFF], ["category"]),
        ([SOUP, replace(SOUP, category="price"), STAFF], ["category"]),
        ([replace(SOUP, aspect=span("soup")), STAFF], ["boundary"]),
        ([replace(SOUP, aspect=None), STAFF], ["pairing"]),
        ([SOUP, replace(SOUP, opinion=STAFF.opinion), STAFF], ["pairing"]),
        ([SOUP], ["missed"]),
        ([SOUP, Opinion(None, "food", None, "negative")], ["missed", "invented"]),
    ],
)
def test_each_kind_of_mistake(predicted, kinds):
    found = find_mistakes(Record(TEXT, [SOUP, STAFF]), Record(TEXT, predicted), TASK_PARTS["quad"])
    assert [mistake.kind for mistake in found] == kinds


TERMS = st.sampled_from([None, *map(span, ("cold", "soup", "tomato soup", "staff"))])
LABELS = st.sampled_from("ab")
OPINIONS = st.lists(st.builds(Opinion, TERMS, LABELS, TERMS, LABELS), max_size=5)


@given(OPINIONS, OPINIONS)
def test_the_mistakes_are_exactly_what_the_score_counts(gold, predicted):
    result = Evaluation("quad", [Record(TEXT, gold)], [Record(TEXT, predicted)])
    score, mistakes = result.scores.offsets, result.mistakes()
    assert sum(one.gold is not None for one in mistakes) == score.gold - score.correct
    assert sum(one.predicted is not None for one in mistakes) == score.predicted - score.correct


def test_only_answers_for_the_same_gold_compare():
    one, other = ([Record(TEXT, [opinion])] for opinion in (SOUP, STAFF))
    with pytest.raises(AbsaError, match="same labels"):
        Evaluation("quad", one, one).against(Evaluation("quad", other, other))


def test_the_command_compares_and_writes_a_page_in_which_text_stays_text(tmp_path):
    gold, weak, page = tmp_path / "gold.jsonl", tmp_path / "weak.jsonl", tmp_path / "errors.html"
    for path, opinion in ((gold, SOUP), (weak, replace(SOUP, polarity="neutral"))):
        data.write_records([Record(f"{TEXT} {n}", [opinion, STAFF]) for n in range(20)], path)
    command = ["evaluate", "--gold", gold, "--pred", weak, "--against", gold]
    found = json.loads(absa_here(*command, "--errors", page, "--json").stdout)
    assert (found["f1"], found["interval"], found["against"]["difference"]) == (
        0.5,
        [0.5, 0.5],
        -0.5,
    )
    assert found["against"]["p_value"] < 0.001
    assert "-50.00 (-50.0 to -50.0) is unlikely to be chance" in absa_here(*command).stdout

    html = page.read_text()
    assert "Polarity (20)" in html
    assert html.count('<mark class="aspect">&lt;b&gt;tomato soup</mark>') == 40
    assert "<b>tomato" not in html
    assert "--overwrite" in absa_here(*command, "--errors", page).stderr


def test_a_blank_in_one_gold_opinion_excuses_no_other():
    gold = Record(TEXT, [replace(SOUP, polarity=None), STAFF])
    result = Evaluation("quad", [gold], [Record(TEXT, [SOUP, replace(STAFF, polarity="negative")])])
    assert (result.score, [one.kind for one in result.mistakes()]) == (0.5, ["polarity"])


def test_polarities_under_other_names_are_refused_and_not_scored_as_wrong():
    with pytest.raises(AbsaError, match=r"negative, and .* has 1\."):
        Evaluation("quad", [Record(TEXT, [SOUP])], [Record(TEXT, [replace(SOUP, polarity="1")])])
