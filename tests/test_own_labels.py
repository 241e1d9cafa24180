"""Spreadsheets and annotation tools' exports in, and other formats out."""

import json

import openpyxl
import pytest
from helpers import ROOT, absa_here

from absa_jax import AbsaError, Opinion, Record, Span, data
from absa_jax.data import preannotations
from absa_jax.metrics import match
from absa_jax.schema import ABSENT, TASK_PARTS

DEMO = ROOT / "absa_jax/data/demo/train.jsonl"
TEXT = "👍 Great grip"
GRIP = Opinion(Span("grip", 8, 12), None, Span("Great", 2, 7), "positive")
SOUP = Record(
    "Cold soup. Never again.",
    [
        Opinion(Span("soup", 5, 9), "food", Span("Cold", 0, 4), "negative"),
        Opinion(None, "general", None, "negative"),
    ],
)
ROWS = [
    ["review", "aspect", "category", "opinion", "polarity"],
    [SOUP.text, "soup", "food", "cold", "Negative"],
    [SOUP.text, "", "general", "", "NEG"],
    ["We came.", "", "", "", ""],
]


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", lines(ROWS)),
        ("a.tsv", lines(ROWS, "\t")),
        ("a.txt", "Labels\n\n" + lines(ROWS, "\t")),
        ("a.CSV", "\ufeffOur labels\r\n\r\n" + lines(ROWS, ";").replace("\n", "\r\n") + ";;;;\r\n"),
        ("a.csv", lines([[name.upper() for name in ROWS[0]], *ROWS[1:]])),
        ("a.csv", lines([*ROWS[:2], ["", "NULL", "general", "-", "negative"], ROWS[3]])),
    ],
)
def test_a_spreadsheet_gives_a_record_for_each_review(file_of, name, content):
    assert data.read_records(file_of(content, name)) == [SOUP, Record("We came.")]


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert data.read_records(tmp_path / "a.xlsx") == [SOUP, Record("We came.")]


def test_unusual_headers_work_once_they_are_named(file_of):
    path = file_of("review,term,label\nSharp lens,lens,Good\n", "a.csv")
    with pytest.raises(AbsaError, match=r"--aspect-column.*term"):
        data.read_records(path)
    out, flags = path.with_suffix(".jsonl"), ["--aspect-column=Term", "--polarity-column=label"]
    assert absa_here("convert", path, out, *flags).returncode == 0
    lens = Opinion(Span("lens", 6, 10), None, ABSENT, "good")
    assert data.read_records(out) == [Record("Sharp lens", [lens])]


@pytest.mark.parametrize("shift", [0, 1], ids=["code points", "UTF-16"])
def test_doccano_and_label_studio_offsets_are_read_in_either_unit(file_of, shift):
    regions = {"aspect": (8 + shift, 12 + shift), "opinion": (2 + shift, 7 + shift)}
    doccano = {
        "text": TEXT,
        "entities": [
            {"id": role, "label": role.upper(), "start_offset": start, "end_offset": end}
            for role, (start, end) in regions.items()
        ],
        "relations": [{"id": 1, "from_id": "opinion", "to_id": "aspect", "type": "Positive"}],
    }
    results = [
        {"id": role, "type": "labels", "value": {"start": start, "end": end, "labels": [role]}}
        for role, (start, end) in regions.items()
    ]
    results += [{"type": "relation", "from_id": "aspect", "to_id": "opinion", "labels": ["POS"]}]
    studio = [{"data": {"text": TEXT}, "annotations": [{"result": results}]}]
    for export in (doccano, studio):
        assert data.read_records(file_of(json.dumps(export))) == [Record(TEXT, [GRIP])]


def test_preannotations_come_least_confident_first_and_train_again_once_submitted(file_of):
    records = data.read_records(DEMO)
    unsure = Record(TEXT, [Opinion(GRIP.aspect, "feel", GRIP.opinion, "positive", 0.4)])
    tasks = json.loads(preannotations.format_tasks([*records, unsure]))
    assert tasks[0]["data"]["text"] == TEXT
    with pytest.raises(AbsaError, match="nobody has submitted it"):
        data.read_records(file_of(json.dumps(tasks)))

    submitted = [task | {"annotations": task["predictions"]} for task in tasks[1:]]
    back = data.read_records(file_of(json.dumps(submitted)))
    assert [(r.text, set(r.opinions)) for r in back] == [(r.text, set(r.opinions)) for r in records]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("acos", "quad"),
        ("asqp", "quad"),
        ("aste", "triple"),
        ("three-line", "polarity"),
        ("semeval", "polarity"),
    ],
)
def test_each_benchmark_format_gives_back_what_was_written(tmp_path, name, task):
    records = [
        record
        for record in data.read_records(DEMO)
        if len(record.opinions) == 1 and len(record.opinions[0].terms) == 2
    ]
    data.write_records(records, source := tmp_path / "in.jsonl")
    assert absa_here("convert", source, tmp_path / "out.txt", "--to", name).returncode == 0
    back = data.read_records(tmp_path / "out.txt")
    score = match(records, back, TASK_PARTS[task], by_offsets=False)
    assert score.correct == score.predicted == score.gold == len(records) > 20


def test_a_conversion_loses_nothing_unasked(tmp_path):
    command = ["convert", DEMO, out := tmp_path / "out.txt"]
    assert "--to one of" in absa_here(*command).stderr
    assert "is implicit, which aste cannot hold" in absa_here(*command, "--to=aste").stderr
    assert not out.exists()
    assert "Left out" in absa_here(*command, "--to=aste", "--leave-out").stderr
    assert "--overwrite" in absa_here(*command, "--to=acos").stderr


def test_records_in_memory_are_checked_like_a_file():
    typed = Record(TEXT, [Opinion(Span("grip"), None, Span("great"), "POS")])
    for given in (typed, typed.to_dict()):
        assert data.as_records([given], "train") == [Record(TEXT, [GRIP])]
    with pytest.raises(AbsaError, match="train, record 2: "):
        data.as_records([typed, Record(TEXT, [Opinion(Span("grip", 0, 4))])], "train")
    with pytest.raises(AbsaError, match="train, record 1: "):
        data.as_records(["Only a text."], "train")


@pytest.mark.parametrize(
    "content",
    [
        "text,Aspects,Opinion words,polarity\n👍 Great grip,grip,great,1.0\nx,x,,-1.0\n",
        "text,aspect,from,to,opinion,category,polarity\n👍 Great grip,,8.0,12.0,Great,n/a,pos\n",
        "text,aspect,opinion,polarity\n👍 Great grip,,,\n👍 Great\u00a0grip ,grip,Great,pos\n",
    ],
)
def test_cells_as_pandas_and_people_write_them(file_of, content):
    assert data.read_records(file_of(content, "a.csv"))[0] == Record(TEXT, [GRIP])


def doccano_line(tags, relation):
    entities = [
        {"id": at, "label": tag, "start_offset": start, "end_offset": end}
        for at, (tag, start, end) in enumerate(zip(tags, (0, 6), (5, 10), strict=True))
    ]
    relations = [{"from_id": 0, "to_id": 1, "type": relation}] * bool(relation)
    return json.dumps({"text": "Great grip", "entities": entities, "relations": relations})


@pytest.mark.parametrize(
    ("tags", "relation", "labels"),
    [
        (("OPN", "ASP"), "very positive", (None, "very positive")),
        (("positive", "feel"), "has_opinion", ("feel", "positive")),
    ],
)
def test_a_teams_own_tags(file_of, tags, relation, labels):
    (one,) = data.read_records(file_of(doccano_line(tags, relation)))[0].opinions
    assert (one.aspect.text, one.opinion.text, one.category, one.polarity) == (
        "grip",
        "Great",
        *labels,
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", doccano_line(("Evaluation", "Feature"), "pos"), "which of .* is the aspect"),
        ("a.jsonl", doccano_line(("opinion", "aspect"), None), "no relation"),
        ("a.csv", "text,aspect,polarity,aspect 2\na b,a,pos,b\n", "a row of its own"),
        ("a.csv", "text,aspect,polarity,opinion phrase\na b,a,pos,b\n", "not obvious"),
        ("a.csv", "id,text,aspect,polarity\n1,a,a,pos\n2,,a,neg\n", "line 3: .* no text"),
    ],
)
def test_what_is_ambiguous_is_not_guessed(file_of, name, content, cause):
    with pytest.raises(AbsaError, match=cause):
        data.read_records(file_of(content, name))


def test_a_typed_apostrophe_finds_a_curly_one():
    said = {"text": "It doesn\u2019t fit", "opinions": [{"opinion_term": "doesn't fit"}]}
    assert data.as_records([said], "train")[0].opinions[0].opinion.start == 3


def test_a_text_that_loses_every_opinion_is_not_written_as_having_none(tmp_path):
    data.write_records([Record("Never again.", SOUP.opinions[1:]), SOUP], source := tmp_path / "a")
    absa_here("convert", source, tmp_path / "b", "--to=aste", "--leave-out")
    assert [record.text for record in data.read_records(tmp_path / "b")] == [
        "Cold soup . Never again."
    ]
