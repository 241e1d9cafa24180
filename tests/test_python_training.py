"""`absa_jax.train` and `absa_jax.evaluate`, on labels as teams have them."""

import pytest
from helpers import TINY_RECIPE, write_tiny_encoder

import absa_jax
from absa_jax import data
from absa_jax.schema import ABSENT

SETTINGS = dict(option.removeprefix("--set=").split("=") for option in TINY_RECIPE)
PHRASES = [("很好", "good"), ("太差", "bad")]
THINGS = ["电池", "屏幕", "键盘", "价格", "服务"]


def chinese_reviews():
    """Two sentences each, without spaces. They have no opinion terms and no categories."""
    for one in THINGS:
        for other in set(THINGS) - {one}:
            for (words, felt), (other_words, other_felt) in (PHRASES, PHRASES[::-1]):
                opinions = [
                    {"aspect": one, "polarity": felt},
                    {"aspect": other, "polarity": other_felt},
                ]
                yield {"text": f"{one}{words}。👍{other}{other_words}。", "opinions": opinions}


def test_whole_reviews_with_partial_labels_and_no_spaces_train_the_parts_that_they_have(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    reviews = sorted(chinese_reviews(), key=str)
    encoder = write_tiny_encoder("xlm-roberta", tmp_path / "encoder", "".join(map(str, reviews)))[0]
    arguments = {"encoder": str(encoder), "settings": SETTINGS | {"train.epochs": 40}}
    model = absa_jax.train(reviews, **arguments)
    found = model("屏幕很好。👍电池太差。").opinions
    assert [(o.aspect.start, o.aspect.end, o.polarity) for o in found] == [
        (0, 2, "good"),
        (6, 8, "bad"),
    ]
    assert {(one.opinion, one.category) for one in found} == {(ABSENT, None)}

    result = absa_jax.evaluate(model, reviews)
    assert (result.parts, result.score, result.mistakes()) == (("aspect", "polarity"), 1, [])
    (run,) = (tmp_path / "runs").iterdir()
    assert len(data.read_records(run / "dev.jsonl")) == 4
    absa_jax.train(reviews, **arguments)
    assert list((tmp_path / "runs").iterdir()) == [run]


def test_a_model_is_scored_on_the_parts_that_it_gives_and_no_others(tiny_run):
    gold = data.load_benchmark("quad", "demo", "dev")
    whole, triples = (absa_jax.evaluate(tiny_run, gold, task) for task in (None, "triple"))
    assert 0 < whole.score <= triples.score
    assert not any(one.category for record in triples.gold for one in record.opinions)
    assert whole.interval.low < whole.score < whole.interval.high
    with pytest.raises(absa_jax.AbsaError, match="trained for quad"):
        absa_jax.evaluate(tiny_run, gold, "polarity")
