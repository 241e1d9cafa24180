import itertools
import json
import shutil
import threading
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import absa_here, nearly

import absa_jax
from absa_jax import batching, devices
from absa_jax.data import load_benchmark, write_records
from absa_jax.errors import DataError, ModelError

RECORDS = load_benchmark("quad", "demo", "train")
TEXTS = [record.text for record in RECORDS]


@pytest.fixture(scope="module")
def analyzer(tiny_run):
    return absa_jax.load(tiny_run, "float32")


def test_pipe_gives_what_calls_give_in_order(analyzer):
    texts = [*TEXTS, TEXTS[0], " ".join(TEXTS[:20]), "", " \n", "a " * 512]
    piped = list(analyzer.pipe(texts))
    assert piped == [nearly(analyzer(text)) for text in texts]
    assert [record.text for record in piped] == texts
    assert sum(bool(record.opinions) for record in piped) > 100
    assert piped[-3].to_dict() == {"text": "", "opinions": []}


def test_an_accelerators_layout_gives_a_processors_answers(analyzer, tiny_run, monkeypatch):
    texts = [*TEXTS * 3, "a " * 300]
    expected = list(map(nearly, analyzer.pipe(texts)))
    monkeypatch.setattr(devices, "is_cpu", lambda: False)
    assert list(absa_jax.load(tiny_run, "float32").pipe(texts)) == expected


def test_a_sentence_scores_the_same_alone_and_packed(tiny_run):
    model = absa_jax.load(tiny_run, "float32").model
    examples = [features.examples[0] for features in model.task.featurize(RECORDS[:4])]

    def word_vectors(rows, length):
        packed, starts = batching.pack(examples, rows, length)
        vectors = model.encoder.encode(model.params["encoder"], packed)
        return vectors[examples[2].picks + starts[2]]

    np.testing.assert_allclose(
        word_vectors([[2]], 24), word_vectors([[0], [1, 2, 3]], 96), atol=1e-5
    )


def test_offsets_point_into_the_text_as_given(analyzer):
    checked = 0
    for text in TEXTS[:40]:
        messy = "\u200b " + text.upper().replace(" ", " \r\n\u00a0")
        for plain, found in zip(analyzer(text).opinions, analyzer(messy).opinions, strict=True):
            if found.aspect:
                assert messy[found.aspect.start : found.aspect.end] == found.aspect.text
                assert found.aspect.text.split() == plain.aspect.text.upper().split()
                checked += 1
    assert checked > 10


def test_pipe_is_lazy(analyzer):
    endless = itertools.cycle(TEXTS)
    assert [r.text for r in itertools.islice(analyzer.pipe(endless), 3)] == TEXTS[:3]


def test_compilations_are_few_and_a_second_pass_needs_none(tiny_run):
    analyzer, events = absa_jax.load(tiny_run), []

    def count_compilations(texts):
        events.clear()
        assert len(list(analyzer.pipe(texts))) == len(texts)
        return sum(event.endswith("backend_compile_duration") for event in events)

    def listen(event, *_, **__):
        events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        assert 0 < count_compilations(TEXTS * 20) <= 12
        assert count_compilations(TEXTS * 20) == 0
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


def test_bad_texts_are_named_and_earlier_results_not_lost(analyzer):
    with pytest.raises(DataError, match="model"):
        analyzer.pipe("one text")
    for bad, message in [(None, "None is not a string"), ("a" * 200_001, "200,001 characters")]:
        results = analyzer.pipe(["Fine.", bad])
        assert next(results).text == "Fine."
        with pytest.raises(DataError, match=f"text 2: {message}"):
            next(results)


def test_a_bad_text_after_many_loses_none_of_them_and_texts_are_read_in_this_thread(analyzer):
    readers, results = set(), []

    def texts():
        for text in [*TEXTS * 60, None]:
            readers.add(threading.current_thread())
            yield text

    with pytest.raises(DataError, match="None is not a string"):
        results.extend(analyzer.pipe(texts()))
    assert [record.text for record in results] == TEXTS * 60
    assert readers == {threading.current_thread()}


def test_predictions_are_the_same_without_the_gold_labels(tiny_run, tmp_path):
    versions = {
        "gold": RECORDS,
        "emptied": [replace(record, opinions=[]) for record in RECORDS],
        "unlabelled": [replace(record, annotated=False) for record in RECORDS],
    }
    outputs = set()
    for name, records in versions.items():
        source, out = tmp_path / name, tmp_path / f"{name}.out"
        write_records(records, source)
        result = absa_here("evaluate", "--ckpt", tiny_run, "--data", source, "--predictions", out)
        assert result.returncode == 0, result.stderr
        outputs.add(out.read_text())
    assert len(outputs) == 1
    assert outputs.pop().count('"polarity"') > 100


@pytest.fixture
def moved(tiny_run, tmp_path):
    return shutil.copytree(tiny_run / "model", tmp_path / "moved")


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "model.json").read_text())
    edit(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def test_a_model_folder_needs_nothing_outside_it(analyzer, moved):
    edit_manifest(moved, lambda manifest: manifest["config"]["encoder"].update(name="/gone"))
    assert {p.name for p in moved.iterdir()} == {
        "model.json",
        "tokenizer.json",
        "model.safetensors",
    }
    assert list(absa_jax.load(str(moved), "float32").pipe(TEXTS)) == list(analyzer.pipe(TEXTS))


@pytest.mark.parametrize("name", ["model.json", "tokenizer.json", "model.safetensors"])
def test_a_truncated_file_is_reported(moved, name):
    (moved / name).write_bytes((moved / name).read_bytes()[:200])
    with pytest.raises(ModelError, match="damaged"):
        absa_jax.load(moved)


def test_a_newer_format_and_foreign_weights_are_refused(moved):
    edit_manifest(moved, lambda manifest: manifest["vocabulary"]["categories"].pop())
    with pytest.raises(ModelError, match="does not belong"):
        absa_jax.load(moved)
    edit_manifest(moved, lambda manifest: manifest.update(format_version=99))
    with pytest.raises(ModelError, match="Upgrade"):
        absa_jax.load(moved)
