"""The models inside the package. They download their encoders."""

import json

import pytest
from helpers import ROOT, absa_here

import absa_jax
from absa_jax import Opinion, Span
from absa_jax.bundle import load_model
from absa_jax.data import load_benchmark, read_records
from absa_jax.data.overlap import fingerprint
from absa_jax.folders import SHIPPED, shipped_names
from absa_jax.recipe import choose_recipe
from absa_jax.training.start import initial_model

CASES = {
    "Lovely garden.  Grumpy porter.": [("garden", "positive"), ("porter", "negative")],
    "Great tea\r\n\r\nThe scone was dry\n": [("tea", "positive"), ("scone", "negative")],
    "👍👍 THE ZOOM IS EXCELLENT!!": [("ZOOM", "positive")],
    "The pillow was not comfortable.": [("pillow", "negative")],
    "The plot and characters were wonderful.": [("plot", "positive"), ("characters", "positive")],
    "Soft pillows, stained carpet, rude porter.": [
        ("pillows", "positive"),
        ("carpet", "negative"),
        ("porter", "negative"),
    ],
    "That fan was noisy, but this fan is quiet.": [("fan", "negative"), ("fan", "positive")],
    "Way too expensive.": [(None, "negative")],
    "We took the bus on Monday.": [],
    "": [],
    "We took the bus on Monday. " * 150 + "The towels were dirty.": [("towels", "negative")],
}


@pytest.fixture(scope="module")
def fast():
    return absa_jax.load("general-fast")


def test_real_text_gets_its_opinions_with_offsets_into_it(fast):
    for (text, expected), answer in zip(CASES.items(), fast.pipe(CASES), strict=True):
        aspects = [(o.aspect and text[o.aspect.start : o.aspect.end], o) for o in answer.opinions]
        assert [(aspect, one.polarity) for aspect, one in aspects] == expected


@pytest.mark.parametrize(
    ("name", "text", "aspect", "category"),
    [
        ("restaurant-fast", "The waitress was rude.", "waitress", "SERVICE#GENERAL"),
        (
            "laptop-fast",
            "The battery life is poor.",
            "battery life",
            "BATTERY#OPERATION_PERFORMANCE",
        ),
    ],
)
def test_a_domains_model_gives_categories(name, text, aspect, category):
    (one,) = absa_jax.load(name)(text).opinions
    assert (one.aspect.text, one.category, one.polarity) == (aspect, category, "negative")


def test_a_named_aspect_is_judged_by_its_own_clause_with_no_model_given(english):
    text = "The zoom is sharp but the strap is awful. The case is awful but the flash is great."
    asked = [f"--aspect={name}" for name in ("zoom", "strap", "case", "flash")]
    found = json.loads(absa_here("predict", text, "--json", *asked).stdout)["opinions"]
    assert [one["polarity"] for one in found] == ["positive", "negative", "negative", "positive"]


def test_a_warm_start_takes_the_whole_recipe_and_rebuilds_the_label_layer():
    init = load_model("general-fast")
    config = choose_recipe(None, None, None, None, init=init.config)
    cold = choose_recipe(ROOT / "configs/quad-fast.toml", None, None, None)
    assert (config.task, config.train) == (cold.task, cold.train)
    labels = read_records(ROOT / "absa_jax/examples/labels.csv")
    model = initial_model(config, labels, init)
    assert model.params["head"]["terms"] is init.params["head"]["terms"]
    assert "battery" in model.task.vocabulary()["categories"]


def test_they_are_small_and_each_has_a_card_and_a_pinned_encoder():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 40e6
    assert len(shipped_names()) == 7
    for name in shipped_names():
        assert f"# {name}\n" in (SHIPPED / name / "README.md").read_text()
        source = json.loads((SHIPPED / name / "model.json").read_text())["source"]
        assert len(source["revision"]) == 40
    assert "Did you mean 'general'" in absa_here("predict", "Hi", "--model=genral").stderr


def test_swapping_a_noun_keeps_each_term_in_its_place(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes")
    from nouns import with_other_nouns

    labelled = load_benchmark("quad", "demo", "train")
    swapped = with_other_nouns(labelled, [absa_jax.Record("The xylophone is old. My xylophone!")])
    assert len(swapped) > len(labelled) / 2
    for record in swapped:
        assert {one.aspect.text for one in record.opinions if one.aspect} == {"xylophone"}
        terms = [term for one in record.opinions for term in one.terms]
        assert all(record.text[term.start : term.end] == term.text for term in terms)


@pytest.fixture
def contrasts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes")
    from contrasts import contrasts

    return contrasts


def labelled(text, aspect, opinion, polarity):
    terms = [Span(term, text.index(term), text.index(term) + 4) for term in (aspect, opinion)]
    return absa_jax.Record(text, [Opinion(terms[0], "FOOD", terms[1], polarity)])


def test_contrasts_mix_polarities_and_keep_each_term_in_its_place(contrasts):
    praise = labelled("such fine soup !", "soup", "fine", "positive")
    complaint = labelled("our soup was very cold .", "soup", "cold", "negative")
    made = contrasts([praise, complaint], 50)
    texts = {record.text for record in made}
    assert {"cold soup, fine soup.", "such fine soup, but our soup was very cold."} <= texts
    for record in made:
        assert {(one.opinion.text, one.polarity) for one in record.opinions} == {
            ("fine", "positive"),
            ("cold", "negative"),
        }
        terms = [term for one in record.opinions for term in one.terms]
        assert len(set(terms)) == len(terms)
        assert all(record.text[term.start : term.end] == term.text for term in terms)
    assert contrasts([praise], 50) == []


def test_lists_by_word_use_rare_words_and_not_outvoted_labels(contrasts):
    common = [labelled("fine soup", "soup", "fine", "positive")] * 1000
    rare = labelled("rich stew", "stew", "rich", "positive")
    complaint = labelled("cold rice", "rice", "cold", "negative")
    outvoted = labelled("fine kale", "kale", "fine", "negative")
    made = contrasts([*common, rare, complaint, outvoted], 10, by_word=True)
    aspects = {one.aspect.text for record in made for one in record.opinions}
    assert aspects == {"soup", "stew", "rice"}


def test_no_scored_sentence_is_in_their_labelled_text(data_dir, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "recipes")
    import corpus

    scored = {fingerprint(record.text) for record in corpus.scored()}
    raw = {fingerprint(record.text) for record in corpus.read("aste-rest14", "train")}
    assert raw & scored, "Without the filter, some would be."
    for train, _ in (corpus.triples(), corpus.left_out_triples(), corpus.polarities()):
        assert len(train) > 1000
        assert scored.isdisjoint(fingerprint(record.text) for record in train)
