from dataclasses import replace

import pytest

from absa_jax.data import pair_up
from absa_jax.errors import DataError
from absa_jax.metrics import Score, score
from absa_jax.schema import Opinion, Record, Span

TEXT = "good tea, more tea"
FIRST = Opinion(Span("tea", 5, 8), "DRINKS", Span("good", 0, 4), "positive")
SECOND = replace(FIRST, aspect=Span("tea", 15, 18))


def scores(gold, predicted, task="quad"):
    return score([Record(TEXT, gold)], [Record(TEXT, predicted)], task)


def test_a_term_twice_counts_twice_by_offsets_and_once_by_strings():
    found = scores([FIRST, SECOND], [FIRST])
    assert (found.offsets.precision, found.offsets.recall) == (1, 0.5)
    assert found.offsets.f1 == pytest.approx(2 / 3)
    assert found.strings.f1 == 1


def test_duplicates_earn_nothing():
    assert scores([FIRST, FIRST], [FIRST, FIRST, SECOND]).offsets == Score(1, 2, 1)


@pytest.mark.parametrize(
    ("part", "wrong"),
    [
        ("aspect", None),
        ("category", "FOOD"),
        ("opinion", Span("good tea", 0, 8)),
        ("polarity", "neutral"),
    ],
)
def test_one_wrong_part_is_a_miss_and_shows_in_its_element(part, wrong):
    found = scores([FIRST], [replace(FIRST, **{part: wrong})])
    assert found.offsets.f1 == found.strings.f1 == 0
    assert [name for name in FIRST.to_dict() if found.elements[name].f1 < 1] == [part]


def test_smaller_schemas_ignore_the_other_parts():
    predicted = [replace(FIRST, category=None, polarity="neutral")]
    assert [scores([FIRST], predicted, task).offsets.f1 for task in ("triple", "pair")] == [0, 1]


def test_kinds_split_the_total():
    gold = [FIRST, replace(FIRST, aspect=None), replace(FIRST, aspect=None, opinion=None)]
    assert scores(gold, [FIRST, replace(FIRST, opinion=None)]).kinds == {
        "explicit": Score(1, 1, 1),
        "implicit_aspect": Score(0, 0, 1),
        "implicit_opinion": Score(0, 1, 0),
        "implicit_both": Score(0, 0, 1),
    }


def test_a_term_that_is_not_in_the_text_is_not_an_implicit_one():
    found = scores([replace(FIRST, aspect=Span("coffee"))], [replace(FIRST, aspect=None)])
    assert found.offsets == found.strings == Score(0, 1, 1)


def test_no_predictions_score_zero():
    assert scores([FIRST], []).offsets.precision == scores([], []).offsets.f1 == 0


def test_predictions_pair_by_text_and_then_by_id():
    gold = [Record("a", id=1), Record("b", id=2), Record("a", id=3)]
    assert pair_up(gold, gold[::-1]) == gold
    assert [r.text for r in pair_up(gold, [Record(text) for text in "baa"])] == ["a", "b", "a"]
    with pytest.raises(DataError, match="no prediction for 'a'"):
        pair_up(gold, gold[:2])
    with pytest.raises(DataError, match="no gold sentence"):
        pair_up(gold[:2], gold)
