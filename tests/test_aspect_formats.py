"""Files of given aspects, and their scores."""

import json
from collections import Counter

import pytest
from helpers import absa_here

from absa_jax import metrics
from absa_jax.data import hold_out, labels_for, load_benchmark, read_records, write_records
from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Record, Span

TEXT = "Hot tea & cold soup"
TEA, SOUP = Span("tea", 4, 7), Span("cold soup", 10, 19)
LINES = "Hot $T$ & cold soup\ntea\n1\nHot tea & $T$\ncold soup\n-1\n"
TERMS = (
    '<aspectTerm term="tea" polarity="positive" from="4" to="7"/>'
    '<aspectTerm term="cold soup" polarity="negative" from="10" to="19"/>'
)
EXPECTED = [(TEXT, TEA, "positive"), (TEXT, SOUP, "negative")]


def xml(labels):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<sentences><sentence id="a">'
        f"<text>Hot tea &amp; cold soup</text><aspectTerms>{labels}</aspectTerms>"
        "</sentence></sentences>"
    )


def aspects_in(path):
    records = labels_for("polarity", read_records(path))
    return [(r.text, o.aspect, o.polarity) for r in records for o in r.opinions]


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n1", "\n Positive ").replace("-1", "NEGATIVE"),
        LINES.replace("\n1", "\n+1").replace("-1", "neg").rstrip(),
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
        xml(TERMS),
        "\ufeff\n" + xml(TERMS.replace("positive", "POSITIVE").replace("aspectTerm", "AspectTerm")),
        xml(TERMS.replace(' from="4" to="7"', "")),
        xml(TERMS.replace("aspectTerm term", 'Opinion category="A#B" target')),
        json.dumps(
            {
                "text": TEXT,
                "opinions": [
                    {"aspect": "tea", "polarity": "POS"},
                    {"aspect": SOUP.to_dict(), "opinion": "cold", "polarity": "negative"},
                    {"aspect": SOUP.to_dict(), "opinion": "soup", "polarity": "negative"},
                ],
            }
        ),
    ],
)
def test_every_format_gives_the_same_aspects(file_of, content):
    assert aspects_in(file_of(content)) == EXPECTED


def test_the_first_of_several_placeholders_is_the_aspect(file_of):
    path = file_of("$T$ , more $T$ , sea$t$\ntea\n0\n")
    assert aspects_in(path) == [("tea , more tea , sea$t$", Span("tea", 0, 3), "neutral")]


def test_a_record_that_mentions_the_placeholder_stays_a_record(file_of):
    path = file_of(json.dumps({"text": "It said $T$", "opinions": []}))
    assert read_records(path) == [Record("It said $T$")]


@pytest.mark.parametrize("second", ["positive", "negative", None])
def test_aspects_without_offsets_are_whole_words_placed_whatever_their_polarity(file_of, second):
    labels = [("tea", "positive"), ("tea", second), ("art", None)]
    opinions = [{"aspect": aspect, "polarity": polarity} for aspect, polarity in labels]
    (record,) = read_records(file_of(json.dumps({"text": "Tea, tart, tea", "opinions": opinions})))
    placed = [opinion.aspect for opinion in record.opinions]
    assert placed == [Span("Tea", 0, 3), Span("tea", 11, 14), Span("art")]


def test_conflicts_and_implicit_aspects_are_counted_aloud(file_of):
    others = (
        '<aspectTerm term="Hot" polarity="conflict" from="0" to="3"/>'
        '<Opinion target="NULL" category="A#B" polarity="neutral" from="0" to="0"/>'
    )
    path = file_of(xml(TERMS + others))
    result = absa_here("evaluate", "--task", "polarity", "--gold", path, "--pred", path, "--json")
    assert json.loads(result.stdout)["aspects"] == 2
    assert "1 labelled 'conflict' and 1 with an implicit aspect" in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("My labels\n" + LINES, r"line 1: the sentence has no \$T\$"),
        (LINES.replace("$T$", "$t$"), "line 1: .* in capitals"),
        (LINES.replace("tea\n1\n", "tea\n"), "line 1: .* not followed by"),
        (LINES.removesuffix("-1\n"), "line 4: .* not followed by"),
        (LINES.replace("-1", "2"), "line 6: the polarity '2'"),
        (xml(TERMS)[:-5], "not well-formed XML .*line 2"),
        (xml(TERMS.replace('from="4"', 'from="3"').replace('"7"', '"6"')), "sentence 1: .*' te'"),
        (xml(TERMS.replace('to="7"', 'to="x"')), "sentence 1: 'from' and 'to'"),
        (xml(TERMS.replace("positive", "great")), "sentence 1: the polarity 'great'"),
        (xml(TERMS.replace(' polarity="positive"', "")), "sentence 1: .* no 'polarity'"),
        (xml(TERMS.replace("term=", "word=")), "sentence 1: a label has no 'term'"),
        (xml(TERMS).replace("text>", "body>"), "sentence 1: there is no <text>"),
        (xml("").replace("</sentences>", f"{TERMS}</sentences>"), "outside every <sentence>"),
        (xml(""), "names an aspect"),
        ("<?xml version='1.0'?><rows/>", "has no <sentence>"),
        ('<!DOCTYPE s [<!ENTITY a "b">]><sentences>&a;</sentences>', "declares XML entities"),
        ('{"text": "Tea", "opinions": [{"aspect": "soup", "polarity": "neg"}]}', "not in the text"),
    ],
)
def test_a_bad_file_is_named_with_the_place(file_of, content, message):
    with pytest.raises(DataError, match=message):
        aspects_in(file_of(content))


@pytest.mark.parametrize(
    ("domain", "train", "test"),
    [
        ("twitter", (1561, 1560, 3127), (173, 173, 346)),
        ("lap14", (994, 870, 464), (341, 128, 169)),
        ("rest14", (2164, 807, 637), (728, 196, 196)),
        ("rest15", (912, 256, 36), (326, 182, 34)),
        ("rest16", (1240, 439, 69), (469, 117, 30)),
    ],
)
def test_the_counts_of_the_papers_table_1(data_dir, domain, train, test):
    def count(*splits):
        loaded = (load_benchmark("polarity", domain, split, data_dir) for split in splits)
        records = [record for split in loaded for record in labels_for("polarity", split)]
        counts = Counter(opinion.polarity for record in records for opinion in record.opinions)
        return counts["positive"], counts["negative"], counts["neutral"]

    assert (count("train", "dev"), count("test")) == (train, test)


def test_mams_keeps_its_own_dev_split(data_dir):
    splits = (load_benchmark("polarity", "mams", s, data_dir) for s in ("train", "dev", "test"))
    counts = [sum(len(r.opinions) for r in labels_for("polarity", split)) for split in splits]
    assert counts == [11186, 1332, 1336]


def test_all_copies_of_a_sentence_fall_on_one_side_of_the_split():
    records = [Record(text) for n in range(50) for text in (f"Tea {n}, hot.", f"tea {n} , hot .")]
    train, dev = ({r.text.split()[1].strip(",") for r in part} for part in hold_out(records, 0.2))
    assert (len(train), len(dev), train & dev) == (40, 10, set())


def labelled(*polarities):
    return [
        Record(f"tea {n}", [Opinion(Span("tea", 0, 3), polarity=p)])
        for n, p in enumerate(polarities)
    ]


def test_accuracy_and_macro_f1_by_hand():
    gold = labelled("positive", "positive", "positive", "negative", "neutral")
    given = labelled("positive", "positive", "negative", "negative", "positive")
    scores = metrics.score_polarities(gold, given)
    assert scores.accuracy == 3 / 5
    assert scores.macro_f1 == pytest.approx((2 / 3 + 2 / 3 + 0) / 3)
    assert metrics.score_polarities(gold[:4], gold[:4]).macro_f1 == 1


def test_any_systems_answers_are_found_however_they_are_grouped(file_of, tmp_path):
    answers = [Opinion(SOUP, polarity="neutral"), Opinion(TEA, polarity="positive")]
    command = ["evaluate", "--task", "polarity", "--gold", file_of(LINES), "--pred", tmp_path / "p"]
    write_records([Record(TEXT, answers)], tmp_path / "p")
    assert json.loads(absa_here(*command, "--json").stdout)["accuracy"] == 0.5
    assert "Accuracy 50.00, macro-F1 33.33" in absa_here(*command).stdout

    write_records([Record(TEXT, answers[1:])], tmp_path / "p")
    assert "line 4: no prediction for the aspect" in absa_here(*command).stderr
    write_records([Record(TEXT, [*answers, Opinion(TEA, polarity="negative")])], tmp_path / "p")
    assert "line 1: contradictory predictions" in absa_here(*command).stderr
