"""Files of reviews in, and files of opinions out."""

import csv
import datetime
import json
import subprocess
import sys

import openpyxl
import pyarrow.parquet
import pytest
from helpers import ROOT, absa_here, command_line

from absa_jax.cli import predict_file
from absa_jax.errors import ConfigError, DataError
from absa_jax.tables import ReviewFile
from absa_jax.tables.journal import journal_for
from absa_jax.tables.writing import publish

MODEL = ROOT / "tests/stored/model-v3"
CLEAN = 'stars,review\n5,"Good, ""hot""\nsoup; yes"\n1,\n2,Meh\n'
ROWS = [('Good, "hot"\nsoup; yes', {"stars": "5"}), ("", {"stars": "1"}), ("Meh", {"stars": "2"})]


def read(path, column=None):
    return [(review.record.text, review.columns) for review in ReviewFile(path, column)]


@pytest.mark.parametrize("name", ["r.csv", "r.TSV", "piped"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("review", " Review Text"),
        "Reviews\n\n" + CLEAN,
        "Export, of March\n,\n" + CLEAN.replace("\n1,", "\n\n,\n1,"),
        'sep=;\nstars;review;;\n5;"Good, ""hot""\nsoup; yes";;\n1;;;\n2;Meh;;',
        'stars\treview\r\n5\t"Good, ""hot""\nsoup; yes"\r\n1\t\r\n2\tMeh\r\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(file_of, content, name):
    assert read(file_of(content, name)) == ROWS


def test_one_column_and_plain_lines_keep_their_empty_reviews(file_of):
    expected = [("Hot, fresh", {}), ("", {}), ("Tab\there", {})]
    assert read(file_of('review\n"Hot, fresh"\n""\nTab\there\n', "r.csv")) == expected
    assert read(file_of("Hot, fresh\r\n\r\nTab\there\r\n", "r.txt")) == expected
    assert read(file_of("Hot, fresh\n\nTab\there", "piped")) == expected


def test_typed_formats_carry_their_values(file_of, tmp_path):
    day = datetime.datetime(2026, 3, 1)
    rows = [{"Body": "Good", "n": 5, "day": day}, {"Body": None, "n": 1, "day": None}]
    book = openpyxl.Workbook()
    for cells in (["Title"], [], list(rows[0]), *(list(row.values()) for row in rows)):
        book.active.append(cells)
    book.create_sheet()
    book.save(tmp_path / "r.xlsx")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "r.parquet")
    file_of("\n\n".join(json.dumps(row, default=str) for row in rows), "r.jsonl")
    expected = [("Good", {"n": 5, "day": str(day)}), ("", {"n": 1, "day": None})]
    for name in ("r.xlsx", "r.parquet", "r.jsonl"):
        assert read(tmp_path / name) == expected
        assert read((tmp_path / name).rename(tmp_path / "piped"), "body") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", "a,b\n1,2", "not obvious. Give --text-column one of: 'a', 'b'"),
        ("r.csv", "text,review\n1,2", "one of: 'text', 'review'"),
        ("r.csv", "review,review\n1,2", "one of: 'review', 'review_'"),
        ("r.csv", "Nice soup\nBad tea", "save it as .txt"),
        ("r.csv", 'n,text\n1,ok\n2,"open\n3,lost', "line 3: a cell starts with a quote"),
        ("r.csv", "n,text\n1,ok\n2,ok\n3,one,two", "line 4: 3 cells under a header of 2"),
        ("r.csv", "n,text\n", "no rows"),
        ("r.csv", "n,text\n1,café".encode("cp1252"), "not UTF-8"),
        ("r.txt", "ok\n" + "a" * 200_001, "line 2: 200,001 characters"),
        ("r.jsonl", '{"text": "ok"}\n{"txt": "b"}', "line 2: there is no one column 'text'"),
        ("r.jsonl", '{"text": "ok"}\n[1]', "line 2: not one whole JSON object"),
        ("r.xlsx", "text", "not a whole .xlsx file"),
        ("r.parquet", "text", "cannot be read as Parquet"),
        ("r.xls", "text", "Save the table as .csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_place(file_of, name, content, message):
    with pytest.raises(DataError) as error:
        read(file_of(content, name))
    assert message in str(error.value)


def test_a_flat_table_has_every_review_and_runs_no_formula(tmp_path):
    opinion = {
        "aspect": {"text": "=A1", "start": 0, "end": 3},
        "opinion": None,
        "polarity": "neutral",
    }
    entries = [
        {"text": "=A1", "opinions": [opinion] * 2, "columns": {"aspect": "-5", "@n": 1}},
        {"text": "", "opinions": [], "columns": {"aspect": " +x", "@n": 2.5}},
    ]
    for name in ("out.csv", "out.parquet"):
        with journal_for(tmp_path / name, {}) as journal:
            journal.extend(entries)
            publish(journal, tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "out.parquet"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(r["row"], r["aspect"], r["aspect_"], r["'@n"]) for r in csv.DictReader(file)]
    assert rows == [("1", "'=A1", "-5", "1.0")] * 2 + [("2", "", "' +x", "2.5")]
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["aspect"], table["@n"]) == (["=A1", "=A1", None], [1, 1, 2.5])


def test_an_unfinished_run_serves_only_itself(tmp_path):
    with pytest.raises(KeyboardInterrupt), journal_for(tmp_path / "out", {"model": 1}):
        raise KeyboardInterrupt
    refused = pytest.raises(ConfigError, match="another model")
    with refused, journal_for(tmp_path / "out", {"model": 2}):
        pass


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(file_of, tmp_path, monkeypatch):
    rows = "".join(f"{n},{'The lamb stew was wonderful.' * (n % 2)}\n" for n in range(6))
    source, out = file_of(f"id,review\n{rows}", "r.csv"), tmp_path / "out.jsonl"
    command = "predict", "--input", source, "--model", MODEL, "--precision=float32"
    with monkeypatch.context() as patch:
        patch.setattr(predict_file, "publish", lambda *_: sys.exit(9))
        assert absa_here(*command, "--output", out).returncode == 9
    journal = tmp_path / "out.jsonl.partial/records.jsonl"
    whole = journal.read_bytes()
    journal.write_bytes(whole[: whole.index(b'{"id": "3"') + 20])
    assert not out.exists()

    assert "Resuming after row 3 of 6" in absa_here(*command, "--output", out).stderr
    assert out.read_bytes() == whole
    records = [json.loads(line) for line in whole.splitlines()]
    assert [(r["id"], bool(r["opinions"])) for r in records] == [(str(n), n % 2) for n in range(6)]
    assert "--overwrite" in absa_here(*command, "--output", out).stderr
    assert "is the input" in absa_here(*command, "--output", source, "--overwrite").stderr


def test_standard_input_gives_a_record_for_each_line():
    command = command_line("predict", "--model", MODEL)
    result = subprocess.run(command, input="Good.\n\n", capture_output=True, text=True, cwd=ROOT)
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["Good.", ""]
