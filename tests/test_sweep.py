import json
import shutil
import statistics
import subprocess
import sys

import pytest
from helpers import ROOT, absa_here

from absa_jax.config import Config
from absa_jax.sweep import Cell, summarize, to_markdown


@pytest.fixture(scope="module")
def swept(tiny_encoder, tmp_path_factory):
    """A finished sweep of two variants over two seeds: its command, its folder and its rows."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "tiny.toml").write_text(
        f'task = "polarity"\nencoder.name = "{tiny_encoder}"\ndpgcn.cls_only = true\n'
    )
    (folder / "variants.toml").write_text("[one]\ntrain.epochs = 1\n[two]\ntrain.epochs = 2\n")
    command = ["sweep", folder / "tiny.toml", "--variants", folder / "variants.toml"]
    command += ["--domain", "demo", "--seeds", "2", "--out", folder / "runs"]
    result = absa_here(*command, "--json")
    assert result.returncode == 0, result.stderr
    return command, folder / "runs", json.loads(result.stdout)["results"]


def test_each_figure_is_what_evaluate_gives_for_that_run(swept):
    _, runs, rows = swept
    assert [(row["recipe"], row["seeds"]) for row in rows] == [("tiny: one", 2), ("tiny: two", 2)]
    folders = [runs / f"tiny-two/polarity-demo/seed-{seed}" for seed in (0, 1)]
    scores = [json.loads(absa_here("evaluate", "--ckpt", run, "--json").stdout) for run in folders]
    figures = [one["macro_f1"] for one in scores]
    assert rows[1]["macro_f1"] == {
        "mean": statistics.fmean(figures),
        "deviation": statistics.stdev(figures),
        "runs": figures,
    }
    assert [absa_config(run)["seed"] for run in folders] == [0, 1]


def absa_config(run):
    return json.loads((run / "model/model.json").read_text())["config"]


def test_only_what_is_missing_is_run_again(swept):
    command, runs, rows = swept
    shutil.rmtree(runs / "tiny-one/polarity-demo/seed-1")
    (runs / "tiny-two/polarity-demo/seed-0/scores-test.json").unlink()
    result = absa_here(*command, "--json")
    assert result.stderr.count("Training ") == 1
    assert json.loads(result.stdout)["results"] == rows


def test_a_finished_sweep_prints_its_table_without_jax(swept):
    command, _, rows = swept
    python = [sys.executable, "-X", "importtime", "-m", "absa_jax"]
    result = subprocess.run([*python, *command], capture_output=True, text=True, cwd=ROOT)
    assert result.stdout == to_markdown(rows, "test") + "\n"
    assert "jax" not in {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_a_changed_recipe_never_gets_the_old_scores(swept):
    result = absa_here(*swept[0], "--set", "dpgcn.dropout=0.2")
    assert (result.returncode, result.stdout) == (1, "")
    assert "dpgcn.dropout is 0.1 there and 0.2 here" in result.stderr


def test_the_table():
    rows = [
        summarize(Cell("a|b", Config(), "laptop"), [{"f1": 0.5}, {"f1": 0.7}]),
        summarize(Cell("c", Config(), "mams"), [{"accuracy": 0.8}]),
    ]
    assert to_markdown(rows, "dev").splitlines() == [
        "| Recipe | Set    | Seeds | Dev F1        | Dev accuracy |",
        "| ------ | ------ | ----- | ------------- | ------------ |",
        r"| a\|b   | laptop | 2     | 60.00 ± 14.14 |              |",
        "| c      | mams   | 1     |               | 80.00        |",
    ]


@pytest.mark.parametrize(
    ("arguments", "variants", "message"),
    [
        ("--domain demo --domain labtop", "[a]", "Did you mean 'laptop'"),
        ("--domain demo --domain DEMO", "[a]", "Two runs would share"),
        ("--domain demo", "[a]\nseed = 1", "cannot change seed"),
        ("--domain demo", "seed = 1", "give each variant a table"),
        ("--domain demo", "[a]\n[b]\ndpgcn.layer = 1", "[b]: unknown key"),
    ],
)
def test_mistakes_stop_a_sweep_before_its_first_run(
    file_of, tmp_path, arguments, variants, message
):
    out = tmp_path / "runs"
    result = absa_here("sweep", *arguments.split(), "--variants", file_of(variants), "--out", out)
    assert message in result.stderr
    assert not out.exists()
