"""spaCy's parses, their re-heading and their cache, and users' own parses."""

import itertools
import json
import shutil
import sys

import pytest
from helpers import conllu_of
from hypothesis import given
from hypothesis import strategies as st

from absa_jax.config import SyntaxConfig
from absa_jax.data import Treebank
from absa_jax.errors import DataError, ModelError
from absa_jax.schema import Opinion, Parse, Record, Span
from absa_jax.text import TREEBANK_RULES as RULES
from absa_jax.text.parse_cache import ParseCache
from absa_jax.text.rehead import rehead
from absa_jax.text.syntax import DependencyParser, Unparsed
from absa_jax.text.tags import POS_GROUPS, choose_tag, pos_group


def spellings(text):
    return [RULES.spell(text[start:end]) for start, end in RULES.find_words(text)]


def parse(text, **config):
    sentence = Unparsed(RULES.find_words(text), spellings(text))
    return DependencyParser(SyntaxConfig(**config))([sentence])[0]


def edges(text, **config):
    words, tree = [*spellings(text), "root"], parse(text, **config)
    pairs = enumerate(zip(tree.heads, tree.relations, strict=True))
    return {f"{words[head]} {relation} {words[word]}" for word, (head, relation) in pairs}


def test_raw_and_tokenised_text_give_the_same_words():
    raw = "I didn\u2019t love Ann's \u201cnew\u201d pie (3.5 stars)... it's dry--OK?"
    tokenised = "I did n't love Ann 's `` new '' pie -LRB- 3.5 stars -rrb- ... it 's dry -- OK ?"
    expected = "I did n't love Ann 's \" new \" pie ( 3.5 stars ) ... it 's dry -- OK ?"
    assert spellings(raw) == spellings(tokenised) == expected.split()
    assert spellings("The 'S' key, 2.5GHz") == ["The", "'", "S", "'", "key", ",", "2.5", "GHz"]


@pytest.mark.usefixtures("english")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The food is delicious.", ["delicious nsubj food", "delicious cop is"]),
        ("The soup wasn't a success.", ["success nsubj soup", "success neg n't"]),
        ("We sat on the terrace.", ["sat nmod terrace", "terrace case on"]),
        ("The key is under the mat.", ["mat nsubj key", "mat cop is", "mat case under"]),
        ("There is a fee.", ["root root is", "is nsubj fee"]),
        ("It tastes great.", ["tastes xcomp great"]),
        ("We left without paying.", ["left advcl paying", "paying mark without"]),
        ("I bought tea, milk and bread.", ["tea conj milk", "tea conj bread", "tea cc and"]),
        (
            "The food is good and the staff are quick and kind.",
            ["good conj quick", "quick conj kind", "quick nsubj staff"],
        ),
    ],
)
def test_content_words_become_the_heads(text, expected):
    assert set(expected) <= edges(text)


@pytest.mark.usefixtures("english")
def test_reheading_can_be_turned_off():
    assert {"is nsubj food", "is acomp delicious"} <= edges("The food is delicious.", rehead=False)


@given(st.data(), st.integers(1, 9))
def test_reheading_keeps_a_forest_a_forest(data, size):
    def some(*choices):
        return data.draw(st.lists(st.sampled_from(choices), min_size=size, max_size=size))

    order, heads = data.draw(st.permutations(range(size))), [-1] * size
    for rank in range(1, size):
        heads[order[rank]] = data.draw(st.sampled_from([*order[:rank], -1]))
    relations = some("prep", "pobj", "pcomp", "acomp", "attr", "expl", "conj", "cc", "nmod")
    before = Parse([], some("IN", "NN"), list(heads), relations)
    after = rehead(before, some("is", "word"))

    assert before.heads == heads
    assert after.heads.count(-1) == heads.count(-1)
    for word in range(size):
        for _ in range(size):
            word = after.heads[word] if word >= 0 else word
        assert word == -1


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_JAX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.usefixtures("english")
def test_a_parse_is_made_once_and_the_cache_holds_no_text(cache, monkeypatch):
    first = parse("The saffron is splendid.")
    assert b"saffron" not in b"".join(path.read_bytes() for path in cache.iterdir())

    monkeypatch.setitem(sys.modules, "spacy.tokens", None)
    assert parse("The saffron is splendid.") == first
    assert parse("The  saffron is splendid .").heads == first.heads
    with pytest.raises(ImportError):
        parse("The saffron is stale.")


@pytest.mark.usefixtures("english")
def test_a_damaged_cache_changes_no_parse(cache, caplog):
    first = parse("The tea is hot.")
    next(cache.iterdir()).write_bytes(b"not a database" * 100)
    assert parse("The tea is hot.") == first
    assert caplog.text.count("Parses are not cached") == 1


def test_a_full_cache_forgets_its_oldest_parses_and_stops_growing(tmp_path):
    cache, sizes = ParseCache(tmp_path / "parses", most=100), []
    keys = [b"%04d" % number for number in range(3000)]
    for batch in itertools.batched(keys, 50, strict=True):
        cache.put(dict.fromkeys(batch, "tree" * 100))
        sizes.append((tmp_path / "parses").stat().st_size)
    assert list(cache.get(keys)) == keys[-100:]
    assert sizes[-1] < 1.5 * sizes[3]


def test_a_pipeline_that_changes_in_its_folder_is_run_again(english, cache, tmp_path):
    import spacy

    folder = tmp_path / "pipeline"
    spacy.load(english, exclude=["ner", "lemmatizer", "senter"]).to_disk(folder)
    assert parse("The tea is hot.", pipeline=str(folder)) == parse("The tea is hot.")

    shutil.rmtree(folder)
    spacy.blank("en").to_disk(folder)
    with pytest.raises(ModelError, match="has no dependency parser"):
        parse("The tea is hot.", pipeline=str(folder))


def test_a_missing_pipeline_gets_the_command_that_installs_it():
    with pytest.raises(ModelError, match=r"-m spacy download xx_absent_sm$"):
        parse("Hello", pipeline="xx_absent_sm")
    with pytest.raises(ModelError, match="not the folder of a spaCy pipeline"):
        parse("Hello", pipeline="no/such.folder")


@pytest.mark.parametrize(
    ("specific", "universal", "tag", "group"),
    [
        ("NNS", "NOUN", "NNS", "noun"),
        ("VBZ", "AUX", "VBZ", "verb"),
        ("MD", "AUX", "MD", "other"),
        ("", "ADV", "ADV", "adverb"),
        ("ADJA", "ADJ", "ADJ", "adjective"),
        ("ART", "DET", "ART", "other"),
    ],
)
def test_tags_of_any_treebank_find_their_group(specific, universal, tag, group):
    assert choose_tag(specific, universal) == tag
    assert list(POS_GROUPS)[pos_group(tag)] == group


TEA = "1\tHot\t_\tADJ\tJJ\t_\t2\tamod\t_\t_\n2\ttea\t_\tNOUN\tNN\t_\t0\troot\t_\t_\n"
TEA_PARSE = Parse([(0, 3), (4, 7)], ["JJ", "NN"], [1, -1], ["amod", "root"])


def own_parse(path, text):
    record = Record(text, [Opinion(Span(text[0], 0, 1))], origin="line 7")
    return Treebank(path).attach([record])[0].parse


@pytest.mark.parametrize(
    "content",
    [
        TEA,
        f"\ufeff# sent_id = 1\n# text = Hot tea\n{TEA}\n\n".replace("\n", "\r\n"),
        f"{conllu_of('Hot soup')}\n{TEA}\n{conllu_of('Hot tea !')}",
        TEA.replace("amod", "AMOD").replace("JJ", "jj"),
        TEA + "3\t \t_\tSPACE\t_SP\t_\t2\tdep\t_\t_\n",
        TEA + "2.1\tis\t_\tAUX\tVBZ\t_\t_\t_\t2:cop\t_\n",
    ],
)
def test_conllu_is_found_by_its_words(file_of, content):
    assert own_parse(file_of(content), "Hot tea") == TEA_PARSE


def test_a_text_may_span_several_conllu_sentences(file_of):
    path = file_of(f"{TEA}\n{conllu_of('No')}\n{TEA}\n{conllu_of('Yes !')}")
    found = own_parse(path, " Hot  tea\nYes!")
    assert found.words == [(1, 4), (6, 9), (10, 13), (13, 14)]
    assert found.heads == [1, -1, -1, 2]


def test_escapes_and_quotes_need_not_match(file_of):
    path = file_of(conllu_of("-LRB- is n't -RRB-"))
    assert own_parse(path, "(isn\u2019t)").words == [(0, 1), (1, 3), (3, 6), (6, 7)]
    assert own_parse(file_of(conllu_of("( a")), "-LRB- a").words == [(0, 5), (6, 7)]


def test_the_parts_of_a_multiword_token_share_its_place(file_of):
    content = "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n" + conllu_of("de el mar")
    assert own_parse(file_of(content), "del mar").words == [(0, 3), (0, 3), (4, 7)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (conllu_of("Hot soup"), "line 7: .* has no parse of 'Hot tea'"),
        ("", "has no parse"),
        ("Hot tea", "is not CoNLL-U"),
        (json.dumps({"token": ["Hot", "tea"]}), "is not CoNLL-U"),
        (TEA.replace("\t2\tamod", "\t9\tamod"), "sentence 1: the heads above word 1"),
        (TEA.replace("\t2\tamod", "\t1\tamod"), "sentence 1: the heads above word 1"),
        (TEA.replace("\t2\tamod", "\t_\t_"), "sentence 1: word 1 has no head"),
        ("1\tHot\n2\ttea\n", "sentence 1: word 1 has no head"),
        (TEA.replace("\t0\troot", "\t1\troot"), "do not lead to a root"),
        (TEA + "3-4\tab\t_\n", "sentence 1: word 3 is missing"),
        ("1-2\tab\t_\n", "sentence 1: word 1 is missing"),
        (TEA + TEA, "sentence 1: word 3 is missing"),
    ],
)
def test_bad_conllu_is_named(file_of, content, message):
    with pytest.raises(DataError, match=message):
        own_parse(file_of(content), "Hot tea")
