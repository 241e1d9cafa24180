import json
import shutil
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import ROOT, TINY_RECIPE, absa_here
from hypothesis import given
from hypothesis import strategies as st

from absa_jax.bundle import load_model, save_model
from absa_jax.data import load_benchmark, read_records, write_records
from absa_jax.data.overlap import HeldOut, fingerprint
from absa_jax.distillation import pool_sentences
from absa_jax.distillation.ensemble import average
from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Record, Span

SCORED = "the lamb did n ' t arrive until we had finished dessert ."


def pooled(*reviews, labelled=(), most=100):
    scored = [Record(SCORED), Record("great food !")]
    pool = pool_sentences([*map(Record, reviews)], scored, map(Record, labelled), most)
    return sorted(record.text for record in pool)


def test_no_dev_or_test_sentence_is_pooled_however_it_is_typed():
    assert pooled(
        "Nice room. The lamb didn't arrive until we had finished dessert!! Never again.",
        "Sadly, the lamb didn't arrive. Until we had finished dessert",
        "Great food. Great food and wine. Cold soup. Kind staff. KIND STAFF",
        "word " * 65,
        labelled=["cold soup ."],
    ) == ["Great food and wine.", "KIND STAFF"]


def test_each_sentence_of_a_scored_review_is_kept_out_with_or_without_its_accents():
    scored = [Record("The crème brûlée was a thing of real beauty. We left at ten.")]
    reviews = ["The creme brulee was a thing of real beauty!", "We left at ten.", "Fine."]
    assert [r.text for r in pool_sentences([*map(Record, reviews)], scored, [], 9)] == ["Fine."]


def test_the_pool_is_a_sample_of_at_most_the_size_asked_for_and_never_empty():
    reviews = [f"Dish {number} was fine." for number in range(50)]
    assert len(pooled(*reviews, most=7)) == 7
    assert pooled(*reviews, most=7) == pooled(*reviews, most=7)
    with pytest.raises(DataError, match="None of the 2 reviews"):
        pooled(SCORED, " ")


@given(st.text(), st.text())
def test_a_distinctive_sentence_is_found_anywhere(before, after):
    assert before + SCORED.upper() + after in HeldOut([SCORED])


def said(*opinions):
    return Record(
        "",
        [
            Opinion(Span("", *aspect), category, None, "positive", confidence)
            for aspect, category, confidence in opinions
        ],
    )


def test_teachers_are_averaged_and_the_likelier_of_two_readings_stands():
    one = said(((0, 4), "A", 0.8), ((5, 9), "A", 0.6), ((20, 24), "A", 0.5), ((20, 24), "B", 0.4))
    other = said(((0, 4), "B", 0.7), ((5, 14), "A", 0.9), ((20, 24), "A", 1.0))
    expected = said(
        ((20, 24), "A", 0.75), ((5, 14), "A", 0.6), ((0, 4), "A", 0.4), ((20, 24), "B", 0.2)
    )
    assert average([one, other]) == expected


@pytest.fixture
def command(tiny_encoder, tmp_path):
    splits = [load_benchmark("quad", "demo", split) for split in ("train", "dev", "test")]
    reviews = [Record(f"{record.text[:-1]} today.") for record in splits[0][:40]]
    reviews += [replace(record, annotated=False) for record in splits[1] + splits[2]]
    write_records(reviews, tmp_path / "reviews.jsonl")
    recipe = "--encoder", tiny_encoder, *TINY_RECIPE, "--set=train.epochs=1"
    unlabelled = "--unlabelled", tmp_path / "reviews.jsonl"
    return "distill", "--domain=demo", *unlabelled, *recipe, "--out", tmp_path / "run"


def test_a_student_learns_from_the_teachers_labels_and_then_from_the_gold(
    command, tiny_run, tmp_path
):
    run, command = tmp_path / "run", (*command, "--teacher", tiny_run)
    result = absa_here(*command)
    assert result.returncode == 0, result.stderr
    assert "Together the teachers have dev F1" in result.stderr
    labelled = read_records(run / "model-labelled.jsonl")
    assert any(record.opinions for record in labelled)
    scored = load_benchmark("quad", "demo", "dev") + load_benchmark("quad", "demo", "test")
    assert not {fingerprint(r.text) for r in labelled} & {fingerprint(r.text) for r in scored}
    first, second = (json.loads((run / f"student-{n}/log.jsonl").read_text()) for n in (1, 2))
    assert (first["step"] < 4, second["step"]) == (True, 11)
    assert absa_here("predict", "Good soup.", "--model", run).returncode == 0

    assert "already finished" in absa_here(*command).stderr
    assert "passes is 1 there and 2 here" in absa_here(*command, "--passes=2").stderr
    shutil.rmtree(run / "model")
    resumed = absa_here(*command)
    assert ("Asking" in resumed.stderr, (run / "model").is_dir()) == (False, True)


def test_a_student_starts_from_a_model_and_takes_its_recipe(command, tiny_run, tmp_path):
    start = load_model(tiny_run)
    marked = replace(start, config=start.config.updated({"train.clip_norm": 0.5}))
    save_model(marked, tmp_path / "start")
    still = "--set=train.learning_rate=1e-12", "--set=train.head_learning_rate=1e-12"
    command = *command, "--teacher", tiny_run, *still
    result = absa_here(*command, "--init", tmp_path / "start")
    assert result.returncode == 0, result.stderr
    student = load_model(tmp_path / "run")
    assert student.config.train.clip_norm == 0.5
    terms = (jax.tree.leaves(model.params["head"]["terms"]) for model in (student, start))
    assert all(np.allclose(*pair, atol=1e-6) for pair in zip(*terms, strict=True))
    assert "starting weights" in absa_here(*command).stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (f"--teacher={ROOT}/tests/stored/model-v2", "parser.method=links"),
        ("--set=parser.loss=hinge", "parser.method=grammar"),
        ("--task=polarity", "trains a parser"),
    ],
)
def test_mistakes_are_refused_before_any_work(command, tmp_path, option, message):
    result = absa_here(*command, option)
    assert (result.returncode, message in result.stderr) == (1, True)
    assert not (tmp_path / "run").exists()
