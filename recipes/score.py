"""Prints the test figures of a model's card, in float32.

python recipes/score.py MODEL [SET ...]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import corpus

import absa_jax
from absa_jax import Opinion, Record, Span
from absa_jax.analyzer import Analyzer
from absa_jax.data.overlap import fingerprint
from absa_jax.evaluation import Evaluation


def by_letters(records: Sequence[Record]) -> list[Record]:
    """Terms as their letters and digits, which tokenising does not change."""

    def bare(one: Opinion) -> Opinion:
        aspect, opinion = (t and Span(fingerprint(t.text)) for t in (one.aspect, one.opinion))
        return replace(one, aspect=aspect, opinion=opinion)

    return [replace(record, opinions=list(map(bare, record.opinions))) for record in records]


def score_raw_text(model: Analyzer, tokenised: Evaluation) -> None:
    """SemEval-2016 has ACOS Restaurant's sentences as written, and those with no opinion."""
    raw = corpus.read("semeval16-restaurant", "test")
    written = {fingerprint(record.text): record.text for record in raw}
    texts = [written.get(fingerprint(record.text), record.text) for record in tokenised.gold]
    found = sum(fingerprint(record.text) in written for record in tokenised.gold)
    for name, answers in (("tokenised", tokenised.predicted), ("raw", list(model.pipe(texts)))):
        result = Evaluation(tokenised.task, by_letters(tokenised.gold), by_letters(answers))
        print(f"By letters, {name} ({found} of {len(texts)} have raw text): {result}")
    silent = [record.text for record in raw if not record.opinions]
    given = sum(bool(answer.opinions) for answer in model.pipe(silent))
    print(f"Opinion-free sentences that get an opinion: {given} of {len(silent)}")


def main() -> None:
    model = absa_jax.load(sys.argv[1], "float32")
    for name in sys.argv[2:] or ("acos-restaurant", "acos-laptop", corpus.LEFT_OUT_DOMAIN):
        result = absa_jax.evaluate(model, corpus.read(name, "test"))
        print(f"{name}: {result}")
        if error := result.to_dict().get("calibration_error"):
            print(f"Calibration error: {error:.3f}")
        if name == "acos-restaurant":
            score_raw_text(model, result)


if __name__ == "__main__":
    main()
