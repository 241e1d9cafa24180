import json
import subprocess
import sys

import pytest
from helpers import ROOT, absa_here

import absa_jax

DEMO = ROOT / "absa_jax/data/demo/train.jsonl"


def test_predict_prints_a_table_or_the_record(tiny_run):
    text = "The lamb stew was wonderful."
    record = absa_jax.load(tiny_run)(text)
    as_json = absa_here("predict", text, "--model", tiny_run, "--json")
    assert json.loads(as_json.stdout) == record.to_dict()
    table = absa_here("predict", text, "--model", tiny_run).stdout
    assert record.opinions[0].category in table
    assert "No opinions" in absa_here("predict", "", "--model", tiny_run).stdout


def test_saved_predictions_score_as_the_model_did_and_are_not_overwritten(tiny_run, tmp_path):
    out = tmp_path / "out.jsonl"
    command = ["evaluate", "--ckpt", tiny_run, "--split", "train", "--predictions", out]
    direct = json.loads(absa_here(*command, "--json").stdout)
    rescored = absa_here("evaluate", "--task", "quad", "--gold", DEMO, "--pred", out, "--json")
    assert json.loads(rescored.stdout) == direct
    assert 0 < direct["f1"] < 1

    out.write_text("mine")
    assert "--overwrite" in absa_here(*command).stderr
    assert out.read_text() == "mine"
    assert f"{100 * direct['f1']:.2f}" in absa_here(*command, "--overwrite").stdout


def test_predictions_never_replace_their_input(tiny_run, file_of):
    gold = file_of(DEMO.read_bytes())
    command = ["evaluate", "--ckpt", tiny_run, "--data", gold, "--predictions", gold, "--overwrite"]
    assert "is the input" in absa_here(*command).stderr
    assert gold.read_bytes() == DEMO.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --task quad", "--domain NAME"),
        ("train --domain demo --train a.jsonl", "either"),
        ("train --domain demo --set train.epoch=1", "train.epochs"),
        ("train --domain demo --config none.toml", "none.toml"),
        ("train --train [bold]none.jsonl", "[bold]none.jsonl"),
        ("train --domain laptop --data-dir none", "laptop_quad_train.tsv is missing"),
        ("train --domain rest14", "--task triple or pair"),
        ("predict Hello --model ~typo/model", "no such folder"),
        ("evaluate --gold a.tsv", "--pred"),
        ("evaluate --ckpt none", "no such folder"),
        ("predict Hello --explain why.html", "--aspect"),
        ("predict Hello --model .", "no model.json"),
    ],
)
def test_mistakes_get_one_line_and_no_traceback(arguments, message):
    result = absa_here(*arguments.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["train.py", "--help"], 0),
        (["train.py", "--domain", "demo", "--set", "typo=1"], 1),
        (["evaluate.py", "--gold", DEMO, "--pred", DEMO], 0),
        (["-m", "absa_jax", "predict", "--typo"], 2),
    ],
)
def test_help_argument_errors_and_scoring_import_no_jax(arguments, code):
    command = [sys.executable, "-X", "importtime", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == code
    assert "absa_jax.cli" in imported
    assert "jax" not in imported
