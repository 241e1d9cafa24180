"""Whole reviews, cut into sentences and windows and put together again."""

import itertools
import re

import pytest
from helpers import ROOT, absa_here, tiny_tokenizer
from hypothesis import given
from hypothesis import strategies as st

from absa_jax import reviews
from absa_jax.display import as_html
from absa_jax.schema import Opinion, Record, Span
from absa_jax.text import MAX_SUBWORDS, Segmenter, TextRules
from absa_jax.text.aspects import find_aspects
from absa_jax.text.sentences import passages

SEGMENTER = Segmenter(tiny_tokenizer(), TextRules(lowercase=True))
PIECES = st.sampled_from(
    [
        "cold soup ",
        ". ",
        "\r\n\r\n",
        "and so " * 70,
        "x" * 700 + " ",
        " " * 900,
        "😋 ",
        "\ud83d ",
        "好。",
    ]
)


def find_cold_soup(records):
    for record in records:
        SEGMENTER(record)
        found = [
            Opinion(Span("soup", *match.span(2)), None, Span("cold", *match.span(1)))
            for match in re.finditer("(cold) (soup)", record.text)
        ]
        yield Record(record.text, found)


def by_passage(records, predict, task="quad"):
    return list(reviews.predict_by_passage(records, SEGMENTER, task, predict))


@given(st.lists(st.lists(PIECES, max_size=12).map("".join), max_size=3))
def test_each_opinion_is_found_once_wherever_it_stands(texts):
    answers = by_passage(map(Record, texts), find_cold_soup)
    assert [answer.text for answer in answers] == texts
    for text, answer in zip(texts, answers, strict=True):
        starts = [match.start() for match in re.finditer("soup", text)]
        assert [opinion.aspect.start for opinion in answer.opinions] == starts


@given(st.lists(PIECES | st.text(), max_size=12).map("".join))
def test_every_word_is_in_the_core_of_a_passage_that_an_encoder_can_read(text):
    found = list(passages(text, SEGMENTER))
    assert all(a.core_end <= b.core_start for a, b in itertools.pairwise(found))
    for start, _ in SEGMENTER.rules.find_words(text):
        assert any(max(p.start, p.core_start) <= start < min(p.end, p.core_end) for p in found)
    for passage in found:
        subwords = SEGMENTER(Record(text[passage.start : passage.end])).subwords
        assert sum(map(len, subwords)) <= MAX_SUBWORDS


def test_an_opinion_with_no_terms_is_given_once():
    def predict(records):
        return (
            Record(r.text, [Opinion(None, "A", None, "positive", len(r.text))]) for r in records
        )

    (answer,) = by_passage([Record("Go. Go there.")], predict)
    assert [opinion.confidence for opinion in answer.opinions] == [9]


def test_each_aspect_is_judged_in_its_own_sentence_and_answered_in_the_order_asked():
    def predict(records):
        for r in records:
            yield Record(r.text, [Opinion(o.aspect, r.text.strip()) for o in r.opinions])

    text = "Good tea. Bad Yahoo! Mail and tea."
    asked = find_aspects(text, ["yahoo! mail", "milk", "tea"], SEGMENTER.rules)
    record = Record(text, [*map(Opinion, asked)])
    (answer,) = by_passage([record], predict, "polarity")
    assert [opinion.aspect for opinion in answer.opinions] == asked
    contexts = [opinion.category for opinion in answer.opinions]
    assert (contexts[0][:15], contexts[1:3]) == ("Bad Yahoo! Mail", ["", "Good tea."])


def test_a_labelled_review_trains_on_the_sentences_that_prediction_reads():
    text = "We came. The soup arrived. It was cold. Kind staff."
    soup, cold, kind, staff = (
        Span(word, text.index(word), text.index(word) + len(word))
        for word in ("soup", "cold", "Kind", "staff")
    )
    review = Record(text, [Opinion(soup, None, cold, "negative"), Opinion(staff, None, kind)])
    found = reviews.labelled_passages(review, SEGMENTER, "triple")
    assert [(one.text.strip(), one.opinions) for one in found] == [
        ("We came.", []),
        ("The soup arrived.", []),
        ("It was cold.", [Opinion(None, None, Span("cold", 7, 11), "negative")]),
        ("Kind staff.", [Opinion(Span("staff", 5, 10), None, Span("Kind", 0, 4))]),
    ]


@pytest.mark.parametrize("options", [[], ["--tree"]])
def test_the_terminal_gets_text_as_text(options):
    text = "[bold]The lamb stew was \x1b[31m wonderful."
    printed = absa_here("predict", text, "--model", ROOT / "tests/stored/model-v3", *options).stdout
    assert printed.startswith("[bold]The lamb stew was  [31m wonderful.\n")
    assert ("── Q" in printed, "Confidence" in printed) == (bool(options), not options)


def test_a_notebook_gets_text_as_text():
    record = Record("<b>cold", [Opinion(Span("<b>", 0, 3), "<i>", Span("cold", 3, 7), "negative")])
    page = record._repr_html_()
    assert page == as_html(record)
    assert ("&lt;b&gt;" in page, "<b>" in page, "<i>" in page) == (True, False, False)
    assert "underline" in page
