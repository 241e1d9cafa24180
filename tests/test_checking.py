import json

from helpers import ROOT, absa_here


def record(text, *opinions):
    parts = "aspect", "opinion", "category", "polarity"
    return json.dumps(
        {"text": text, "opinions": [dict(zip(parts, o, strict=False)) for o in opinions]}
    )


FLAWED = [
    ("not_in_text", record("Cold soup", ("stew", "Cold", "service", "negative"))),
    ("repeated_term", record("A tea, good tea", ("tea", "good", "service", "positive"))),
    ("unreadable", record("Hot pie", ({"text": "pie", "start": 0, "end": 3}, "Hot"))),
    ("inside_a_word", record("Big teapot", ({"start": 4, "end": 7}, "Big", "service", "pos"))),
    ("duplicate", record("Bad jam", *[("jam", "Bad", "service", "negative")] * 2)),
    ("contradiction", record("Odd ham", *[("ham", "Odd", "service", p) for p in ("pos", "neg")])),
    ("spelling", record("Kind cook", ("cook", "Kind", "servise", "positive"))),
    ("rare", record("Low bill", ("bill", "Low", "price", "positive"))),
    ("incomplete", record("Dry bun", ("bun", "Dry", "service"))),
    ("unrepresentable", record("The rice. It was wet.", ("rice", "wet", "service", "neg"))),
    ("unreadable", '{"text": "No labels"}'),
]


def test_every_problem_is_reported_at_once_with_its_row(file_of):
    train = file_of("\n".join(line for _, line in FLAWED), "train.jsonl")
    dev = file_of(record("COLD SOUP!", ("SOUP", "COLD", "service", "negative")), "dev.jsonl")
    result = absa_here("check", train, "--dev", dev, "--json")
    found = json.loads(result.stdout)
    expected = {(kind, f"{train}, line {row}") for row, (kind, _) in enumerate(FLAWED, 1)}
    expected |= {("shared", f"{dev}, line 1"), ("rare", f"{train}, line 7")}
    assert {(one["kind"], one["origin"]) for one in found["problems"]} == expected
    assert (result.returncode, found["mistakes"]) == (1, 7)
    assert found["counts"]["train"]["category"] == {"service": 9, "servise": 1, "price": 1}

    printed = absa_here("check", train).stdout
    assert "'servise' may be meant as 'service'" in printed
    assert "Mistakes to correct: 6." in printed


def test_sound_labels_pass():
    examples = ROOT / "absa_jax/examples"
    result = absa_here("check", examples / "labels.csv", "--dev", examples / "test.csv")
    assert result.returncode == 0
    assert "Mistakes to correct: 0." in result.stdout


def test_an_unfinished_file_and_one_that_training_refuses_do_not_pass(file_of):
    rows = ["text,category,polarity", "Love it 😍,a,pos", "Love it 😡,a,neg"]
    path = file_of("\n".join(rows + [f"Review {n},," for n in range(10)]), "a.csv")
    found = json.loads(absa_here("check", path, "--task=polarity", "--json").stdout)["problems"]
    assert [one["kind"] for one in found if one["kind"] != "rare"] == ["untrainable", "unfinished"]
