import json
import logging
import shutil
import signal
import subprocess
import time
from dataclasses import replace

import filelock
import jax
import numpy as np
import pytest
from helpers import ROOT, absa, absa_here, command_line, write_tiny_encoder

import absa_jax
from absa_jax import checking, training
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.data import load_benchmark
from absa_jax.data.exporting import FORMATS
from absa_jax.encoders import Rows
from absa_jax.errors import ConfigError, TrainingError
from absa_jax.metrics import Score
from absa_jax.opinion_tree import all_spans, hinge_loss, span_scores
from absa_jax.opinion_tree.linking.targets import LinkLabels
from absa_jax.schema import Opinion, Record, Span
from absa_jax.training import step
from absa_jax.training.adversary import worst_shift
from absa_jax.training.batches import Batches
from absa_jax.training.checkpoints import Progress
from absa_jax.training.dev import DevScorer
from absa_jax.training.optimizer import encoder_learning_rate, make_optimizer
from absa_jax.training.start import initial_model
from absa_jax.training.stepper import Stepper, count_epochs

PAPER = ROOT / "configs/quad-paper.toml"
FAST = ROOT / "configs/quad-fast.toml"
DEMO = load_benchmark("quad", "demo", "train")


def read_log(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


def saved_steps(run):
    return [int(path.name) for path in run.glob("checkpoints/*") if path.name.isdecimal()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def config(tiny_encoder):
    return Config().updated({"encoder.name": str(tiny_encoder), "train.epochs": 2})


def test_the_model_learns_and_is_that_of_the_last_epoch_if_dev_is_tiny(tiny_run):
    log = read_log(tiny_run)
    assert [entry["epoch"] for entry in log] == list(range(1, 26))
    assert log[-1]["loss"] < log[0]["loss"] / 3

    def f1(split):
        options = "--split", split, "--precision=float32", "--json"
        result = absa_here("evaluate", "--ckpt", tiny_run, *options)
        return json.loads(result.stdout)["f1"]

    assert f1("dev") == log[-1]["dev"]["f1"] > 0


@pytest.mark.parametrize(("gradient", "direction"), [(-30.0, 1), (-10.0, -1)])
def test_l2_is_part_of_the_loss_however_that_is_clipped(config, gradient, direction):
    """The penalty's gradient is 2 * 0.1 * 100 = 20, and Adam's first step goes against the sum."""
    model = initial_model(config.updated({"train.l2": 0.1}), load_benchmark("quad", "demo", "dev"))
    optimizer = make_optimizer(model, steps=10)
    params = {"encoder": np.float32(100), "head": np.float32(100)}
    gradients = dict.fromkeys(params, np.float32(gradient))
    updates, _ = optimizer.update(gradients, optimizer.init(params), params)
    assert np.sign(list(updates.values())).tolist() == [direction] * 2


@pytest.mark.parametrize(("steps", "epochs"), [(11, 1), (12, 2), (10_000, 20)])
def test_automatic_epochs_follow_the_size_of_the_data(config, steps, epochs):
    changed = config.updated({"train.epochs": "auto", "train.auto_steps": steps})
    assert count_epochs(changed.train, steps_per_epoch=11) == epochs


def test_the_worst_shift_follows_the_gradient_at_a_set_size_in_each_sentence():
    vectors, gradient = np.random.default_rng(0).normal(size=(2, 12, 4)).astype(np.float32)
    segments = np.array([[1, 1, 2, 2, 2, 0], [1, 1, 1, 1, 2, 2]])
    gradient[5] = 0
    shift = worst_shift(vectors, gradient, segments, 0.25)
    for at in (slice(0, 2), slice(2, 5), slice(6, 10), slice(10, 12)):
        size = 0.25 * np.linalg.norm(vectors[at], axis=1).mean()
        expected = size * gradient[at] / np.linalg.norm(gradient[at])
        np.testing.assert_allclose(shift[at], expected, atol=1e-5)
    assert not shift[5].any()


def test_masking_hides_its_share_of_the_subwords_and_no_special_token(config):
    model = initial_model(config, DEMO)
    tokens = np.tile([2, *range(10, 72), 3], (100, 1))
    masked = step._masked(model, Rows(tokens, tokens, tokens), jax.random.key(0)).tokens
    is_hidden = np.asarray(masked != tokens)
    assert not is_hidden[:, [0, -1]].any()
    assert is_hidden[:, 1:-1].mean() == pytest.approx(config.train.masking, abs=0.02)
    assert (masked[is_hidden] == model.segmenter.mask).all()


def test_a_killed_run_resumes_to_the_same_weights(tiny_command, tiny_run, tmp_path):
    out = tmp_path / "run"
    command = [*tiny_command, "--out", out]
    with subprocess.Popen(
        command_line(*command, "--set", "train.checkpoint_seconds=0"), cwd=ROOT
    ) as process:
        while process.poll() is None and max(saved_steps(out), default=0) < 26:
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "has not finished" in absa_here("predict", "Hi", "--model", out).stderr

    resumed = absa(*command)
    assert "Resuming from step" in resumed.stderr
    assert f"evaluate --ckpt {out}" in resumed.stdout
    weights = "model/model.safetensors"
    assert (out / weights).read_bytes() == (tiny_run / weights).read_bytes()
    assert read_log(out) == read_log(tiny_run)


def test_a_finished_run_is_kept_and_a_different_one_refused(tiny_command, tiny_run):
    before = contents(tiny_run)
    again = absa_here(*tiny_command, "--out", tiny_run)
    assert (again.returncode, "already finished" in again.stderr) == (0, True)
    other = absa_here(*tiny_command, "--out", tiny_run, "--seed", 5)
    assert other.returncode == 1
    assert "different run: seed is 0 there and 5 here" in other.stderr
    assert contents(tiny_run) == before


def test_other_data_a_foreign_folder_and_a_busy_one_are_refused(tiny_run, config, tmp_path):
    with pytest.raises(TrainingError, match="training data is"):
        training.train(load_model(tiny_run).config, DEMO[1:], DEMO, tiny_run)
    with filelock.FileLock(tmp_path / "run.lock"), pytest.raises(TrainingError, match="Another"):
        training.train(config, DEMO, DEMO, tmp_path)
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(TrainingError, match="not a run's folder"):
        training.train(config, DEMO, DEMO, tmp_path)


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(config, tmp_path, monkeypatch):
    make_step = step.make_step

    def make_failing_step(*arguments):
        healthy = make_step(*arguments)

        def failing(state, frozen, batch):
            if state.step == 3:
                frozen = jax.tree.map(lambda x: x * np.nan, frozen)
            return healthy(state, frozen, batch)

        return failing

    config = config.updated({"train.checkpoint_seconds": 0})
    with monkeypatch.context() as patch:
        patch.setattr(step, "make_step", make_failing_step)
        with pytest.raises(TrainingError, match=r"not finite at step 4.*step 3 is kept"):
            training.train(config, DEMO[:32], DEMO[:8], tmp_path / "run")
    assert saved_steps(tmp_path / "run") == [3]

    damaged = shutil.copytree(tmp_path / "run", tmp_path / "damaged")
    shutil.rmtree(damaged / "checkpoints/3/arrays")
    with pytest.raises(TrainingError, match="checkpoints/3 is damaged"):
        training.train(config, DEMO[:32], DEMO[:8], damaged)

    model = load_model(training.train(config, DEMO[:32], DEMO[:8], tmp_path / "run"))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(model.params))


@pytest.mark.parametrize(("opinions", "kept"), [(99, 4), (100, 3)])
def test_dev_chooses_the_epoch_only_if_it_is_large_enough(opinions, kept):
    scores = [Score(right, opinions, opinions).to_dict() for right in (50, 40, 50, 45)]
    epochs = [{"epoch": epoch, "dev": dev} for epoch, dev in enumerate(scores, 1)]
    assert Progress(epochs=epochs).best_epoch["epoch"] == kept


def test_the_best_epoch_is_restored_from_a_later_checkpoint(config, tmp_path, monkeypatch):
    scores, worse = iter([Score(100, 100, 100)]), Score(0, 100, 100)
    monkeypatch.setattr(DevScorer, "__call__", lambda *_: next(scores, worse).to_dict())
    folder = training.train(config, DEMO[:16], DEMO[:4], tmp_path)
    weights = (folder / "model.safetensors").read_bytes()
    shutil.rmtree(folder)
    training.train(config, DEMO[:16], DEMO[:4], tmp_path)
    assert (folder / "model.safetensors").read_bytes() == weights


def term_bias(head):
    return head["terms"]["hidden"]["bias"]


def take_one_step(config, monkeypatch, loss):
    model = initial_model(config, DEMO[:4])
    monkeypatch.setattr(model.task, "loss", loss)
    stepper = Stepper(model, model.task.training_examples(DEMO[:4]))
    first_loss = next(stepper.losses())
    return stepper.state, first_loss


def test_a_gradient_that_is_not_finite_spoils_a_finite_loss(config, monkeypatch):
    _, loss = take_one_step(
        config, monkeypatch, lambda params, *_: (term_bias(params)[:1] ** 2) ** 0.5
    )
    assert np.isnan(loss)


@pytest.mark.parametrize(("decay", "share_of_old"), [(0, 0), (0.05, 0.05), (0.995, 1 / 11)])
def test_the_result_is_a_moving_average(config, monkeypatch, decay, share_of_old):
    config = config.updated({"train.average_decay": decay})
    state = take_one_step(config, monkeypatch, lambda params, *_: term_bias(params)[:1])[0]
    assert term_bias(state.params["head"])[0] < 0  # It starts at 0.
    expected = (1 - share_of_old) * term_bias(state.params["head"])
    np.testing.assert_allclose(term_bias(state.result["head"]), expected, rtol=1e-5)


def test_own_triples_with_t5_and_a_sentence_of_512_subwords(tmp_path):
    encoder, _ = write_tiny_encoder("t5", tmp_path / "t5")
    opinion = Opinion(Span("tea", 1020, 1023), None, Span("good", 1024, 1028), "positive")
    longest = Record("a " * 510 + "tea good", [opinion])
    mine = tmp_path / "mine.txt"  # A benchmark's sentence is read whole.
    mine.write_text(FORMATS["acos"].write([longest, *DEMO[:12]]))
    command = ["train", "--task", "triple", "--train", mine, "--encoder", encoder]
    trained = absa_here(
        *command, "--config", PAPER, "--set", "train.epochs=1", "--out", tmp_path / "run"
    )
    assert trained.returncode == 0, trained.stderr
    assert "cannot hold 0 of" in trained.stderr
    assert longest.text not in (tmp_path / "run/dev.jsonl").read_text()
    scored = absa_here("evaluate", "--ckpt", tmp_path / "run", "--split", "dev", "--json")
    assert json.loads(scored.stdout)["task"] == "triple"
    assert "--data FILE" in absa_here("evaluate", "--ckpt", tmp_path / "run").stderr
    as_quads = absa_here("evaluate", "--ckpt", tmp_path / "run", "--split=dev", "--task=quad")
    assert "not quad" in as_quads.stderr
    (tmp_path / "run/run.json").unlink()  # Now dev.jsonl is just a file beside a model.
    assert "--data FILE" in absa_here("evaluate", "--ckpt", tmp_path / "run", "--split=dev").stderr

    mine.write_text(FORMATS["acos"].write([*DEMO[:12], Record("a " * 513)]))
    refused = absa_here(*command, "--out", tmp_path / "other")
    assert "mine.txt, line 13: 513 subwords" in refused.stderr
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(("method", "lost"), [("links", 0), ("grammar", 1)])
def test_what_cannot_be_learned_is_reported(config, caplog, monkeypatch, method, lost):
    config = config.updated({"parser.method": method})
    monkeypatch.setattr(logging.getLogger("absa_jax"), "propagate", True)
    caplog.set_level(logging.INFO, "absa_jax")
    held = Opinion(Span("teapot", 5, 11), "A", Span("nice", 0, 4), "positive")
    opinions = [held, replace(held, opinion=None), replace(held, aspect=Span("tea", 5, 8))]
    records = [Record("nice teapot", opinions, origin="f, line 2")]
    initial_model(config, records).task.training_examples(records)
    checking.warn(checking.check(records, None, "quad"))
    assert "f, line 2: the term 'tea' starts or ends inside a word" in caplog.text
    assert f"cannot hold {lost} of the 2 training" in caplog.text


def test_the_training_loss_and_gradient_are_those_of_the_plain_hinge_loss(config):
    model = initial_model(
        config.updated({"parser.method": "grammar", "parser.loss": "hinge"}), DEMO
    )
    task = model.task
    (batch,) = next(Batches(task.training_examples(DEMO[:8]), 8, seed=0).between(0, 1))
    picks, sizes, _, gold = batch.groups[0]
    vectors = model.encoder.encode(model.params["encoder"], batch.rows)[picks]

    def fast(params):
        return task.loss(params, vectors, sizes, None, gold, jax.random.key(0)).sum()

    def plain(params):
        mlp, posts = task.head.prepare(params, vectors)
        scores = span_scores(mlp, posts, *all_spans(posts.shape[1] - 1))
        return hinge_loss(scores, gold, sizes, task.chart_grammar).sum()

    one, other = (jax.jit(jax.value_and_grad(f))(model.params["head"]) for f in (fast, plain))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-3), one, other)


def test_init_keeps_what_fits(tiny_run):
    init = load_model(tiny_run)
    same = initial_model(init.config, DEMO, init)
    del init.params["calibration"]
    jax.tree.map(np.testing.assert_array_equal, same.params, init.params)
    triples = initial_model(init.config.updated({"task": "triple"}), DEMO, init)
    old, new = init.params["head"], triples.params["head"]
    jax.tree.map(np.testing.assert_array_equal, new["terms"], old["terms"])

    def column(model, part):
        labels = LinkLabels(*list(model.task.vocabulary().values())[:2])
        return model.params["head"]["links"]["parts"]["kernel"][:, list(labels.parts()).index(part)]

    positive = "polarity", "positive"
    np.testing.assert_array_equal(column(triples, positive), column(init, positive))
    assert column(init, positive).any()
    assert not column(triples, ("label", "", "positive")).any()


def test_init_of_the_papers_parser_gets_a_new_label_layer():
    init = load_model(ROOT / "tests/stored/model-v2")
    pairs = initial_model(init.config.updated({"task": "pair"}), DEMO, init)
    np.testing.assert_array_equal(pairs.params["head"]["kernel"], init.params["head"]["kernel"])
    assert pairs.params["head"]["labels"]["bias"].shape == (5,)


def test_a_setting_of_the_grammar_is_refused_without_it(config):
    with pytest.raises(ConfigError, match=r"grammar\.bi_implicit .* parser\.method=grammar"):
        initial_model(config.updated({"grammar.bi_implicit": False}), DEMO)


def test_the_learning_rate_suits_the_encoder_unless_it_is_set(config):
    tiny = initial_model(config, DEMO).encoder.architecture
    rate = encoder_learning_rate
    assert rate(config.train, replace(tiny, width=384)) == 1.5e-4
    assert 2e-5 < rate(config.train, replace(tiny, width=768)) < 5e-5
    assert rate(replace(config.train, learning_rate=0.5), tiny) == 0.5


def test_casing_follows_the_training_text(config):
    lower = [replace(record, text=record.text.lower()) for record in DEMO]
    assert initial_model(config, lower).segmenter.rules.lowercase
    assert not initial_model(config, DEMO).segmenter.rules.lowercase


def test_the_demo_trains_to_a_model_that_works(tmp_path, monkeypatch):
    monkeypatch.delenv("XLA_FLAGS")
    result = absa("train", "--domain", "demo", "--config", FAST, "--out", tmp_path / "demo")
    assert result.returncode == 0, result.stderr
    found = absa_jax.load(tmp_path / "demo")("The lentils were delicious, but the waiter was rude.")
    assert [(o.aspect.text, o.category, o.opinion.text, o.polarity) for o in found.opinions] == [
        ("lentils", "FOOD#QUALITY", "delicious", "positive"),
        ("waiter", "SERVICE#GENERAL", "rude", "negative"),
    ]
