"""Trains a shipped model, and writes it to OUT/NAME. Repeat the command to resume.

python recipes/build.py NAME REVIEWS OUT

REVIEWS is a folder with restaurant.jsonl, laptop.jsonl, electronics.jsonl and hotel.jsonl.
"""

import argparse
import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import corpus
from nouns import with_other_nouns

from absa_jax import data
from absa_jax.allocator import keep_freed_memory
from absa_jax.bundle import load_model, save_model
from absa_jax.cli.compilation_cache import keep_compiled_programs
from absa_jax.config import Config
from absa_jax.distillation import pool_sentences
from absa_jax.distillation.labelling import label
from absa_jax.distillation.student import train_stage, train_student
from absa_jax.folders import DEFAULT_MODEL, RUN_MODEL
from absa_jax.schema import Record, TaskName

_FAST = Config().with_file(Path(__file__).parent.parent / "configs/quad-fast.toml")
_TEACHER = Config().updated({"train.batch_size": 32, "train.auto_epochs": 40})
_TEACHERS = {
    "roberta": _TEACHER,
    "flan-t5": _TEACHER.updated({"encoder.name": "google/flan-t5-base"}),
}
_GENERAL = Config("triple").updated({"encoder.casing": "lower"})
_GENERAL_FAST = _FAST.updated({"task": "triple", "encoder.casing": "lower"})
_DOMAINS = ("restaurant", "laptop", "electronics", "hotel")
_SENTENCES = {"quad": 36_000, "triple": 16_000}
_PASSES, _FAST_PASSES = 2, 3
_LARGE_SET = {"train.batch_size": 32, "train.masking": 0.08}
_POLARITY = {
    "train.adapter_rank": 16,
    "train.adversarial": 0,
    "train.auto_rate_scale": 1.0,
    "train.batch_size": 32,
    "train.epochs": 4,
}


class Builder:
    def __init__(self, reviews: Path, runs: Path) -> None:
        self._reviews, self._runs = reviews, runs

    def build(self, name: str) -> Path:
        domain, is_fast = name.removesuffix("-fast"), name.endswith("-fast")
        if name == "polarity":
            recipe = Config.default("polarity").updated(_POLARITY)
            return self._train(name, recipe, *corpus.polarities())
        if domain == "general":
            return self._general(is_fast)
        train, dev = corpus.quads(domain)
        teachers = [
            self._train(f"{domain}-teacher-{encoder}", recipe, train, dev, domain)
            for encoder, recipe in _TEACHERS.items()
        ]
        labelled = self._label(domain, [domain], teachers, train, dev, "quad")
        recipe, passes = (_FAST, _FAST_PASSES) if is_fast else (Config(), _PASSES)
        return train_student(recipe, labelled, train, dev, self._runs / name, passes, domain)

    def _general(self, is_fast: bool) -> Path:
        """The last stage adds the domain that was left out, among as much again of the others."""
        (train, dev), (new, new_dev) = corpus.triples(), corpus.left_out_triples()
        first = self._taught_by_general() if is_fast else self._left_out()
        recipe = _GENERAL_FAST if is_fast else _GENERAL
        last = recipe.updated(_LARGE_SET | {"train.epochs": 1, "train.auto_rate_scale": 0.5})
        mixed = new * 2 + random.Random(0).sample(train, 2 * len(new))
        name = "general-fast" if is_fast else "general"
        return self._train(name, last, mixed, dev + new_dev, init=first)

    def _left_out(self) -> Path:
        """It never sees one domain, so that it shows how new domains fare."""
        recipe = _GENERAL.updated(_LARGE_SET | {"train.epochs": 3})
        return self._train("general-left-out", recipe, *corpus.triples())

    def _left_out_fast(self) -> Path:
        train, dev = corpus.triples()
        train += with_other_nouns(train, corpus.reviews(self._reviews, *_DOMAINS))
        recipe = _GENERAL_FAST.updated({"train.epochs": 2, "train.batch_size": 32})
        return self._train("general-fast-left-out", recipe, train, dev)

    def _taught_by_general(self) -> Path:
        train, dev = corpus.triples()
        labelled = self._label("general", _DOMAINS, [DEFAULT_MODEL], train, dev, "triple")
        sentences = [replace(record, is_sentence=True) for record in labelled]
        recipe = _GENERAL_FAST.updated({"train.epochs": 1, "train.batch_size": 32})
        return self._train(
            "general-fast-taught", recipe, sentences, dev, init=self._left_out_fast()
        )

    def _train(
        self,
        name: str,
        recipe: Config,
        train: Sequence[Record],
        dev: Sequence[Record],
        domain: str | None = None,
        init: Path | None = None,
    ) -> Path:
        if (self._runs / name / RUN_MODEL).exists():
            return self._runs / name / RUN_MODEL
        return train_stage(recipe, train, dev, self._runs / name, domain, init and load_model(init))

    def _label(
        self,
        name: str,
        domains: Sequence[str],
        teachers: Sequence[Path],
        train: Sequence[Record],
        dev: Sequence[Record],
        task: TaskName,
    ) -> list[Record]:
        path = self._runs / f"{name}-model-labelled.jsonl"
        if not path.exists():
            reviews = corpus.reviews(self._reviews, *domains)
            pool = pool_sentences(reviews, [*corpus.scored(), *dev], train, _SENTENCES[task])
            data.write_records(label(pool, teachers, dev, task), path)
        return data.read_records(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parsers = [
        f"{name}{end}" for name in ("general", "restaurant", "laptop") for end in ("", "-fast")
    ]
    parser.add_argument("name", choices=[*parsers, "polarity"])
    parser.add_argument("reviews", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("absa_jax").setLevel(logging.INFO)
    keep_freed_memory()
    keep_compiled_programs()
    model = load_model(Builder(arguments.reviews, arguments.out / "runs").build(arguments.name))
    if arguments.name.startswith("general"):  # `--init` wants a whole recipe, not a last stage.
        model = replace(model, config=_GENERAL if arguments.name == "general" else _GENERAL_FAST)
    save_model(model, arguments.out / arguments.name, adapters_only=True, rounded=True)


if __name__ == "__main__":
    main()
