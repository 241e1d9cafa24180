import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from absa_jax import data
from absa_jax.errors import DataError
from absa_jax.schema import ABSENT, Opinion, Record, Span

TEXT = "the hot soup was cold"
SOUP, COLD = Span("hot soup", 4, 12), Span("cold", 17, 21)
QUAD = Opinion(SOUP, "FOOD", COLD, "negative")
IMPLICIT = Opinion(None, "PLACE", None, "neutral")
LINES = {
    "acos": f"{TEXT}\t1,3 FOOD 0 4,5\t-1,-1 PLACE 1 -1,-1",
    "asqp": f"{TEXT}####[['hot soup', 'FOOD', 'negative', 'cold'], "
    "['NULL', 'PLACE', 'neutral', 'NULL']]",
    "aste": f"{TEXT}####[([1, 2], [4], 'NEG')]",
    "records": json.dumps(Record(TEXT, [QUAD, IMPLICIT]).to_dict()),
}


def expected(name):
    return Record(
        TEXT, [Opinion(SOUP, None, COLD, "negative")] if name == "aste" else [QUAD, IMPLICIT]
    )


def record_line(text=TEXT, **opinion):
    return json.dumps({"text": text, "opinions": [opinion]})


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize(
    "layout", ["{0}\n{0}\n", "\ufeff{0}\r\n{0}", "\n{0} \n\t\t\n\n{0}\t\n", "{0}\r{0}\r"]
)
def test_each_format_however_it_was_saved(file_of, name, layout):
    assert data.read_records(file_of(layout.format(LINES[name]))) == [expected(name)] * 2


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("acos", "a b 0,1 FOOD 2 1,2", "no tab"),
        ("acos", "a b\t0,1 FOOD 2", "is not one"),
        ("acos", "a b\t0,1 FOOD 2 1,2 0,1 PLACE 2 1,2", "is not one"),
        ("acos", "a b\t0,1 FOOD -1 1,2", "polarity -1"),
        ("acos", "a b\t0,3 FOOD 2 1,2", "sentence of 2 words"),
        ("asqp", "a b", "no '####"),
        ("asqp", "a b####[['a', 'FOOD', 'positive'", "not a complete list"),
        ("asqp", "a b####[['a', 'FOOD', 'positive']]", "4 items"),
        ("asqp", "a b####[['a', 'FOOD', 'happy', 'b']]", "'happy'"),
        ("asqp", "a b####[print('a')]", "not a complete list"),
        ("aste", "a b c####[([0, 2], [1], 'POS')]", "consecutive"),
        ("aste", "a b####[([], [1], 'POS')]", "consecutive"),
        ("records", '{"text": "a",}', "trailing comma at column 14"),
        ("records", "[1]", "JSON object"),
        ("records", '{"opinions": []}', "text: Field required"),
        ("records", record_line(aspect={"text": "soup", "start": 0, "end": 4}), "are 'the '"),
        ("records", record_line(aspect={"start": 0, "end": 99}), "21 characters"),
        ("records", record_line(aspect={"text": "soup", "start": 8}), "needs"),
    ],
)
def test_a_malformed_line_is_named_with_its_cause(file_of, name, line, cause):
    with pytest.raises(DataError, match=rf"bad\.txt, line 3: .*{cause}"):
        data.read_records(file_of(f"{LINES[name]}\n\n{line}\n", "bad.txt"))


def test_unreadable_files(file_of, tmp_path):
    for path, cause in [
        (tmp_path / "missing", "No such file"),
        (file_of("\n \n", "empty"), "is empty"),
        (file_of("fine\ncrêpe".encode("latin-1"), "latin"), "line 2: not UTF-8"),
        (file_of(f"My labels\t\t\n{LINES['acos']}", "titled"), "line 1: .*title"),
        (file_of(f"[{LINES['records']}", "array"), "not one whole JSON list"),
        (file_of("id,review", "reviews.csv"), "has no rows"),
        (file_of("a" * 1_000_001, "long"), "limit"),
    ]:
        with pytest.raises(DataError, match=cause):
            data.read_records(path)


def test_a_term_without_offsets_takes_the_whole_word_nearest_its_partner(file_of):
    line = (
        "steak tea , Tea or tea cold####[['tea', 'A', 'neg', 'cold'], ['ice', 'A', 'neg', 'NULL']]"
    )
    near, missing = data.read_records(file_of(line))[0].opinions
    assert near.aspect == Span("tea", 19, 22)
    assert missing.aspect == Span("ice")


def test_terms_without_offsets_neither_overlap_nor_collapse(file_of):
    inside = "pizza , best pizza####[['pizza', 'A', 'pos', 'best pizza']]"
    twice = "good tea , good tea####" + str([["tea", "A", "pos", "good"]] * 2)
    one, other = data.read_records(file_of(f"{inside}\n{twice}"))
    assert one.opinions[0].aspect.start == 0
    assert [(o.opinion.start, o.aspect.start) for o in other.opinions] == [(0, 5), (11, 16)]


def test_one_odd_sentence_does_not_decide_the_format(file_of):
    lines = [LINES["acos"], '{ " a " }\t2,3 A 1 -1,-1']
    assert len(data.read_records(file_of("\n".join(lines)))) == 2
    lines = ["a####[]", "b####[]", LINES["aste"]]
    assert data.read_records(file_of("\n".join(lines)))[2] == expected("aste")


def test_acos_as_a_spreadsheet_quotes_it(file_of):
    lines = '" so , so "\t1,4 A 1 -1,-1\n""" so , so """\t"1,4 A 1 -1,-1"'
    plain, quoted = data.read_records(file_of(lines))
    assert plain == quoted
    assert plain.opinions[0].aspect == Span("so , so", 2, 9)


def test_records_as_people_type_them(file_of):
    line = record_line(
        Aspect="Hot Soup", Category=" FOOD", Opinion={"start": 16, "end": 21}, Polarity="NEG"
    )
    assert data.read_records(file_of(line))[0].opinions == [QUAD]
    line = record_line(aspect="NULL", category="PLACE", opinion="NULL", polarity="neutral")
    assert data.read_records(file_of(line))[0].opinions == [IMPLICIT]


def test_null_is_implicit_and_a_missing_key_is_not_annotated(file_of):
    records = data.read_records(file_of(record_line(aspect=None, polarity="positive")))
    assert records[0].opinions == [Opinion(None, None, ABSENT, "positive")]
    with pytest.raises(DataError, match="line 1: an opinion has no 'opinion'"):
        data.require_parts(records, "pair")
    with pytest.raises(DataError, match=r"no 'category'.*--task triple"):
        data.require_parts(data.read_records(file_of(LINES["aste"])), "quad")
    with pytest.raises(DataError, match="no labels"):
        data.require_parts(data.read_records(file_of(TEXT)), "quad")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=st.text(), after=st.text(), identifier=st.none() | st.text() | st.integers(0, 9))
def test_records_survive_writing_and_reading(tmp_path, before, after, identifier):
    span = Span("tea", len(before), len(before) + 3)
    records = [
        Record(f"{before}tea{after}", [Opinion(span, "A", None, "neutral", 0.5)], identifier)
    ]
    data.write_records(records, tmp_path / "out.jsonl")
    assert data.read_records(tmp_path / "out.jsonl") == records


def test_categories_take_their_most_common_spelling():
    records = [Record("a", [Opinion(category=name)]) for name in ("food", "Food", "Food")]
    assert {r.opinions[0].category for r in data.unify_categories(records)} == {"Food"}


def test_a_repeated_text_is_never_in_both_train_and_dev():
    train, dev = data.hold_out([Record(str(n % 20)) for n in range(60)], 0.1)
    assert (len(train), len(dev)) == (54, 6)
    assert not {record.text for record in train} & {record.text for record in dev}
