import pytest
from helpers import tiny_tokenizer
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from absa_jax.errors import DataError
from absa_jax.schema import Record
from absa_jax.text import Segmenter, TextRules

SEGMENTER = Segmenter(tiny_tokenizer(), TextRules(lowercase=True))


def words(text):
    return [text[start:end] for start, end in SEGMENTER(Record(text)).words]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Didn't  like\r\nit!!", ["Did", "n", "'", "t", "like", "it", "!", "!"]),
        ("cre\u0302pes 👍🏽 zero\u200bwidth", ["cre\u0302pes", "👍🏽", "zero", "width"]),
        ("好吃wifi", ["好", "吃", "wifi"]),
        (" \t", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("negation", ["wasn ' t", "was n't", "was n ' t"])
def test_raw_and_tokenised_text_reach_the_encoder_alike(negation):
    raw, tokenised = Record("It WASN\u2019T fresh."), Record(f"it {negation} fresh .")
    assert SEGMENTER(raw).subwords == SEGMENTER(tokenised).subwords


@given(st.text(st.characters(), max_size=40))
def test_every_letter_is_in_a_word_and_every_word_has_a_subword(text):
    sentence = SEGMENTER(Record(text))
    covered = [at for start, end in sentence.words for at in range(start, end)]
    assert covered == sorted(set(covered))
    assert {at for at, character in enumerate(text) if character.isalnum()} <= set(covered)
    assert all(sentence.subwords)


@pytest.mark.parametrize(
    "name",
    ["sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base", "google-t5/t5-base"],
)
def test_subwords_are_those_of_the_published_tokenizer(name):
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    segmenter = Segmenter(tokenizer, TextRules(lowercase=False))
    text = " Unforgettable gnocchi , really" * 40
    inner = [token for word in segmenter(Record(text)).subwords for token in word]
    assert len(inner) > 128
    assert [*segmenter.opening, *inner, *segmenter.closing] == tokenizer.encode(text).ids


def test_a_text_past_a_limit_is_refused_with_its_place():
    assert len(words("a " * 512)) == 512
    with pytest.raises(DataError, match="f, line 3: 513 subwords, and the limit is 512"):
        SEGMENTER(Record("a " * 513, origin="f, line 3"))
    with pytest.raises(DataError, match="characters"):
        SEGMENTER(Record("a" * 1_000_000))
