"""DPGCN through the trainer, the model folder, Python and the command line."""

import itertools
import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import jax
import numpy as np
import pytest
from helpers import TINY_RECIPE, absa_here, conllu_of
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import absa_jax
from absa_jax.analyzer import Analyzer
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.data import Treebank, labels_for, load_benchmark, read_records, write_records
from absa_jax.dpgcn import UNKNOWN
from absa_jax.errors import ConfigError, DataError
from absa_jax.model import fit_task
from absa_jax.schema import POLARITIES, Opinion, Parse, Record, Span
from absa_jax.text import TREEBANK_WORD, Segmenter, TextRules
from absa_jax.training.start import initial_model

RECORDS = labels_for("polarity", load_benchmark("polarity", "demo", "train"))
ASKED = [(r.text, [opinion.aspect.text for opinion in r.opinions]) for r in RECORDS]
SENTENCE = "The soup is superb but the bread is stale."


def train(tiny_encoder, out, *options):
    command = ["train", "--task", "polarity", "--encoder", tiny_encoder, *TINY_RECIPE]
    result = absa_here(*command, "--out", out, *options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def run(english, tiny_encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "polarity"
    train(tiny_encoder, out, "--domain", "demo")
    return out


@pytest.fixture(scope="module")
def analyzer(run):
    return absa_jax.load(run)


def chances(record):
    return [[o.probabilities[name] for name in POLARITIES] for o in record.opinions if o.found]


def test_the_model_learns_and_is_that_of_the_last_epoch_if_dev_is_tiny(run):
    log = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    assert log[-1]["loss"] < log[0]["loss"] / 2
    scores = json.loads(absa_here("evaluate", "--ckpt", run, "--split", "dev", "--json").stdout)
    assert scores["accuracy"] == log[-1]["dev"]["accuracy"]
    assert 0 < scores["macro_f1"] <= 1


def test_each_occurrence_of_whole_words_gets_its_own_answer(analyzer):
    text = "The TEA was hot, the iced\n tea's stale; a noisy apartment, teak."
    opinions = analyzer(text, aspects=["Tea", "art", "ICED tea", "tea"]).opinions
    assert [opinion.aspect for opinion in opinions] == [
        Span("TEA", 4, 7),
        Span("tea", 27, 30),
        Span("art"),
        Span("iced\n tea", 21, 30),
    ]
    assert opinions[0].probabilities != opinions[1].probabilities
    assert opinions[2].to_dict() == {"aspect": {"text": "art"}, "found": False}
    for opinion in opinions[:2]:
        assert sum(opinion.probabilities.values()) == pytest.approx(1)
        assert opinion.probabilities[opinion.polarity] == max(opinion.probabilities.values())
        assert opinion.confidence == opinion.probabilities[opinion.polarity]


def test_packing_and_padding_change_no_answer(analyzer):
    long_text = " ".join(text for text, _ in ASKED[:20])
    asked = [*ASKED[:60], ("", ["tea"]), (long_text, ["was"]), (SENTENCE, []), ("soup", ["soup"])]
    for together, (text, aspects) in zip(analyzer.pipe(asked), asked, strict=True):
        alone = analyzer(text, aspects)
        assert [o.aspect for o in together.opinions] == [o.aspect for o in alone.opinions]
        np.testing.assert_allclose(chances(together), chances(alone), atol=1e-4)


def test_pipe_is_lazy_and_asks_the_same_aspects_of_each_text(analyzer):
    texts = itertools.cycle([SENTENCE, "No bread."])
    results = itertools.islice(analyzer.pipe(texts, iter(["soup", "bread"])), 3)
    found = [[opinion.found for opinion in record.opinions] for record in results]
    assert found == [[True, True], [False, True], [True, True]]


@pytest.mark.parametrize(
    ("text", "aspects", "message"),
    [
        ("soup", [" "], "' ' is not an aspect"),
        ("soup", [3], "3 is not an aspect"),
        ("a " * 100_001, ["a"], "200,002 characters"),
        ("a " * 300, ["a " * 300], "600 subwords with the aspect"),
    ],
    ids=["blank", "number", "long text", "long aspect"],
)
def test_a_bad_question_is_named_and_earlier_answers_not_lost(analyzer, text, aspects, message):
    results = analyzer.pipe([(SENTENCE, "soup"), (text, aspects)])
    assert next(results).opinions[0].polarity
    with pytest.raises(DataError, match=f"text 2: {message}"):
        next(results)


def test_each_family_says_what_it_takes(analyzer, tiny_run):
    with pytest.raises(ConfigError, match="--aspect"):
        analyzer(SENTENCE)
    with pytest.raises(ConfigError, match="the shipped 'polarity'"):
        absa_jax.load(tiny_run)(SENTENCE, aspects=["soup"])
    assert "Drop --task" in absa_here("evaluate", "--ckpt", tiny_run, "--task", "polarity").stderr


def test_predictions_are_the_same_without_the_gold_polarities(run, tmp_path):
    outputs = set()
    for polarity in ("positive", "negative", None):
        source, out = tmp_path / f"{polarity}", tmp_path / f"{polarity}.out"
        changed = [
            replace(r, opinions=[replace(o, polarity=polarity) for o in r.opinions])
            for r in RECORDS
        ]
        write_records(changed, source)
        result = absa_here("evaluate", "--ckpt", run, "--data", source, "--predictions", out)
        assert result.returncode == 0, result.stderr
        outputs.add(out.read_text())
    assert len(outputs) == 1
    assert len({o.polarity for record in read_records(out) for o in record.opinions}) > 1


def test_predict_prints_a_table_or_the_record(run, analyzer):
    command = ["predict", SENTENCE, "--model", run, "--aspect", "soup", "--aspect", "parking"]
    record = analyzer(SENTENCE, ["soup", "parking"])
    assert json.loads(absa_here(*command, "--json").stdout) == record.to_dict()
    *_, soup, parking = absa_here(*command).stdout.splitlines()
    assert soup.split()[:2] == ["soup", record.opinions[0].polarity]
    assert f"{record.opinions[0].confidence:.1%}" in soup
    assert parking.split() == ["parking", "(not", "found)"]


def test_the_page_draws_the_models_weights_and_keeps_text_as_text(run, analyzer, tmp_path):
    text, page = f"{SENTENCE} <script>", tmp_path / "new" / "page.html"
    command = ["predict", text, "--model", run, "--aspect", "soup", "--aspect", "<b>"]
    assert absa_here(*command, "--explain", page).returncode == 0
    html = page.read_text()
    assert "<script" not in html
    assert "&lt;b&gt;: not found" in html

    _, explanation = analyzer.explain(text, ["soup", "<b>"])
    assert explanation.opinion == analyzer(text, "soup").opinions[0]
    np.testing.assert_allclose(np.sum(explanation.edges, axis=2), 1, atol=1e-5)
    figures = (part.partition("</svg>")[0] for part in html.split("<svg")[1:])
    *layers, bars = (ElementTree.fromstring(f"<svg{figure}</svg>") for figure in figures)
    for layer, weights in zip(layers, explanation.edges, strict=True):
        assert f"nsubj {weights[1][3]:.0%}" in layer.itertext()  # From "soup" to "superb".
    heights = np.array([float(bar.get("height")) for bar in bars.iter("rect")])
    np.testing.assert_allclose(heights / heights.sum(), explanation.words, atol=0.01)

    page.write_text("mine")
    assert "--overwrite" in absa_here(*command, "--explain", page).stderr
    assert page.read_text() == "mine"


def hot_soup(relation, tag):
    parse = Parse([(0, 3), (4, 8)], [tag, "NN"], [1, -1], [relation, "root"])
    return Record("hot soup", [Opinion(Span("soup", 4, 8))], parse=parse)


def test_unseen_types_and_tags_are_all_the_same_unknown(analyzer):
    records = [hot_soup("new", "X1"), hot_soup("other", "X2"), hot_soup("amod", "JJ")]
    inputs = next(analyzer.model.task.featurize(records)).examples[0].inputs
    assert inputs.relations[0] == inputs.tags[0] == UNKNOWN
    new, other, known = (chances(next(analyzer.predict([record]))) for record in records)
    assert new == other != known


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_eq_1_is_the_tokenizers_own_pair(name):
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    text = "Our unbelievably smoky ramen bowl rocked"
    parse = Parse(TextRules(False).find_words(text), ["NN"] * 6, [-1] * 6, ["root"] * 6)
    record = Record(text, [Opinion(Span("ramen bowl", 23, 33))], parse=parse)
    segmenter = Segmenter(tokenizer, TextRules(False, TREEBANK_WORD))
    task = fit_task(Config.default("polarity"), segmenter, [record])
    (example,) = next(task.featurize([record])).examples

    expected = tokenizer.encode(f" {text}", " ramen bowl")
    assert example.tokens.tolist() == expected.ids
    assert example.token_types.tolist() == expected.type_ids
    assert example.picks[:, 0].tolist() == [expected.word_to_tokens(word)[0] for word in range(6)]
    assert example.inputs.aspect.tolist() == [0, 0, 0, 1, 1, 0]


def test_eq_18_is_the_cross_entropy_of_the_gold_polarity(analyzer):
    model, record = analyzer.model, next(r for r in RECORDS if len(r.opinions) == 1)
    task = fit_task(model.config.updated({"dpgcn.dropout": 0}), model.segmenter, RECORDS)
    (example,) = task.training_examples([record])
    vectors = np.random.default_rng(0).normal(size=(1, example.size, 1, 32))
    inputs, targets = jax.tree.map(lambda leaf: leaf[None], (example.inputs, example.targets))
    arguments = model.params["head"], vectors, np.array([example.size]), inputs
    shares = jax.nn.softmax(jax.jit(task.predict)(*arguments).logits[0])
    loss = jax.jit(task.loss)(*arguments, targets, jax.random.key(0))
    gold = POLARITIES.index(record.opinions[0].polarity)
    np.testing.assert_allclose(loss, [-np.log(shares[gold])], atol=1e-5)


def test_own_parses_serve_training_and_are_then_required(tiny_encoder, file_of, tmp_path):
    texts = [f"{word} {food}" for word in ("hot", "cold") for food in ("tea", "soup", "stew")]
    lines = "".join(f"{word} $T$\n{food}\n1\n" for word, food in map(str.split, texts))
    labels, parses = file_of(lines), file_of("\n".join(map(conllu_of, texts)), "own.conllu")
    out = tmp_path / "run"
    train(tiny_encoder, out, "--train", labels, "--parses", parses, "--set", "train.epochs=1")

    model = absa_jax.load(out)
    assert model.model.task.vocabulary() == {
        "relations": ["self", "next"],
        "tags": ["X"],
        "polarities": ["positive"],
    }
    assert model("hot tea", "tea", parses) == model("hot tea", "tea", Treebank(parses))
    foreign = file_of(conllu_of("hot tea").replace("next", "obl"), "foreign.conllu")
    result = absa_here("predict", "hot tea", "--aspect=tea", "--model", out, "--parses", foreign)
    assert "count as unknown: obl." in result.stderr
    command = ["evaluate", "--ckpt", out, "--split", "dev"]
    assert "Accuracy" in absa_here(*command, "--parses", parses).stdout
    assert "give them as CoNLL-U with --parses" in absa_here(*command).stderr


def test_the_baseline_needs_no_parser_and_starts_from_a_quad_model(
    tiny_encoder, tiny_run, tmp_path
):
    options = ["--set=dpgcn.cls_only=true", "--set=syntax.pipeline=absent", "--set=train.epochs=1"]
    result = train(tiny_encoder, tmp_path / "run", "--domain=demo", "--init", tiny_run, *options)
    assert "rebuilding its head" in result.stderr
    model = absa_jax.load(tmp_path / "run")
    assert model.model.segmenter.rules.word_pattern == TREEBANK_WORD
    soup, bread = chances(model(SENTENCE, ["soup", "bread"]))
    assert soup != bread
    with pytest.raises(ConfigError, match="Only DPGCN"):
        model.explain(SENTENCE, "soup")


def test_init_keeps_the_whole_head_and_adds_rows_for_new_names(run):
    old = load_model(run)
    config = old.config.updated({"dpgcn.dropout": 0.2})
    assert initial_model(config, RECORDS, old).params["head"] is old.params["head"]

    soup = hot_soup("new", "JJ")
    labelled = [replace(soup.opinions[0], polarity=name) for name in POLARITIES]
    model = initial_model(config, [replace(soup, opinions=labelled)], old)
    assert model.task.vocabulary()["relations"] == [*old.task.vocabulary()["relations"], "new"]
    assert Analyzer(model)(SENTENCE, "soup").opinions[0].probabilities == pytest.approx(
        Analyzer(old, "float32")(SENTENCE, "soup").opinions[0].probabilities, abs=1e-5
    )


def test_training_needs_an_aspect_outside_dev(run):
    model = load_model(run)
    with pytest.raises(DataError, match="Label more sentences"):
        initial_model(model.config, [Record("We came at noon.")], model)


def test_a_moved_model_predicts_the_same(run, analyzer, tmp_path):
    moved = absa_jax.load(shutil.copytree(run / "model", tmp_path / "moved"))
    assert moved(SENTENCE, "bread") == analyzer(SENTENCE, "bread")
