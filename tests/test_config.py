import pytest
from helpers import ROOT

from absa_jax.config import Config, read_toml
from absa_jax.errors import ConfigError
from absa_jax.recipe import choose_recipe


def test_assignments_override_a_file_which_overrides_the_defaults(file_of):
    path = file_of("seed = 4\n[train]\nepochs = 7\nbatch_size = 8")
    config = (
        Config().with_file(path).with_assignments(["train.epochs=3", "grammar.bi_implicit=false"])
    )
    assert (config.seed, config.train.epochs, config.train.batch_size) == (4, 3, 8)
    assert config.grammar.bi_implicit is False
    assert config.encoder == Config().encoder


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epoch=3", "Did you mean 'train.epochs'"),
        ("train.lr=3", "Did you mean 'train.learning_rate'"),
        ("epochs=3", "Did you mean 'train.epochs'"),
        ("trian.batch_size=3", "Did you mean 'train.batch_size'"),
        ("train.epochs", "key=value"),
        ("train.epochs=many", "train.epochs: .*integer.*'many'"),
        ("train.epochs=0", "greater than or equal to 1"),
        ("train.learning_rate=nan", "train.learning_rate: .*finite"),
        ("task=quads", "'pair' or 'polarity'"),
    ],
)
def test_bad_assignments(assignment, message):
    with pytest.raises(ConfigError, match=message):
        Config().with_assignments([assignment])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[train]\nlerning_rate = 1", r"r\.toml: unknown key.*'train.learning_rate'"),
        ("[train]\nepochs = true", "not a switch"),
        ("[train", "not valid"),
    ],
)
def test_bad_files(file_of, content, message):
    with pytest.raises(ConfigError, match=message):
        Config().with_file(file_of(content, "r.toml"))


def test_the_shipped_recipes():
    paths = (ROOT / "configs").glob("*.toml")
    recipes = {path.stem: choose_recipe(path, None, None, None) for path in paths}
    assert recipes["quad-fast"].parser == Config().parser
    assert recipes["quad-paper"].encoder.name == "google-t5/t5-base"
    assert recipes["quad-paper"].train.learning_rate == 5e-5
    paper = recipes["polarity-paper"]
    assert (paper.encoder.name, paper.train.l2) == ("google-bert/bert-base-uncased", 1e-3)
    for settings in read_toml(ROOT / "configs/variants/grammar.toml").values():
        assert not recipes["quad-fast"].updated(settings).links_terms
    for settings in read_toml(ROOT / "configs/variants/dpgcn.toml").values():
        assert recipes["polarity-fast"].updated(settings).task == "polarity"


def test_a_model_of_the_grammar_starts_the_default_parser_without_its_own_settings():
    paper = Config().with_file(ROOT / "configs/quad-paper.toml")
    assert choose_recipe(None, None, None, None, init=paper) == paper
    linking = choose_recipe(None, ["parser.method=links"], None, None, init=paper)
    assert (linking.parser, linking.train) == (Config().parser, paper.train)


def test_a_task_brings_its_defaults_however_it_is_chosen(file_of):
    expected = Config.default("polarity")
    assert expected.train != Config().train
    assert choose_recipe(None, None, "polarity", None) == expected
    assert choose_recipe(None, ["task=polarity"], None, None) == expected
    assert choose_recipe(file_of('task = "polarity"'), None, None, None) == expected
    quads = Config().updated({"encoder.name": "mine"})
    from_quads = choose_recipe(None, None, "polarity", None, init=quads)
    assert (from_quads.encoder, from_quads.train) == (quads.encoder, expected.train)


def test_a_parser_of_triples_goes_on_to_quads_unless_a_task_is_given():
    assert choose_recipe(None, None, None, None, init=Config("triple")) == Config("quad")
    assert choose_recipe(None, None, "triple", None, init=Config("triple")).task == "triple"
