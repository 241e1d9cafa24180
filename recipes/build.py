"""Trains a shipped model, and writes it to OUT/NAME. Repeat the command to resume.

python recipes/build.py NAME REVIEWS OUT

REVIEWS is a folder with restaurant.jsonl, laptop.jsonl, electronics.jsonl and hotel.jsonl.
"""

import argparse
import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import corpus
from contrasts import contrasts
from corpus import Split
from nouns import with_other_nouns

from absa_jax import data
from absa_jax.allocator import keep_freed_memory
from absa_jax.bundle import load_model, save_model
from absa_jax.cli.compilation_cache import keep_compiled_programs
from absa_jax.config import Config
from absa_jax.distillation import distill, pool_sentences
from absa_jax.distillation.labelling import label
from absa_jax.distillation.student import train_stage, train_student
from absa_jax.folders import RUN_LABELS, RUN_MODEL
from absa_jax.schema import Record

_BASE = Config().updated({"encoder.casing": "lower"})
_FAST = _BASE.with_file(Path(__file__).parent.parent / "configs/quad-fast.toml")
_POLARITY = {"train.adapter_rank": 16, "train.adversarial": 0, "train.auto_rate_scale": 1.0}
_RECIPES = {
    "general": _BASE.updated({"task": "triple"}),
    "general-fast": _FAST.updated({"task": "triple"}),
    "restaurant": _BASE,
    "restaurant-fast": _FAST,
    "laptop": _BASE,
    "laptop-fast": _FAST,
    "polarity": Config.default("polarity").updated(_POLARITY),
}
"""What each model's stages are variations of, and what `--init` takes from it."""

_DOMAINS = ("restaurant", "laptop", "electronics", "hotel")
_ROBERTA_EPOCHS = {"restaurant": 10, "laptop": 5}
_T5_EPOCHS = {"restaurant": 12, "laptop": 6}
_SENTENCES = {"quad": 12_000, "triple": 16_000}
_CONTRASTS = {"quad": 300, "triple": 1000}
_LIGHT_MASKING = {"train.masking": 0.08}
_LARGE_BATCH = {"train.batch_size": 32}
_T5 = {"encoder.name": "google/flan-t5-base"}
_GENTLE = {"train.auto_rate_scale": 0.5}
_FINISHING = {"train.auto_rate_scale": 0.25, "train.head_learning_rate": 2.5e-4}


class Builder:
    def __init__(self, name: str, reviews: Path, runs: Path) -> None:
        self._name, self._recipe = name, _RECIPES[name]
        self._domain, self._is_fast = name.removesuffix("-fast"), name.endswith("-fast")
        self._reviews, self._runs = reviews, runs

    def build(self) -> Path:
        if self._name == "polarity":
            return self._train("", 2, _LARGE_BATCH, corpus.polarities())
        if self._is_fast and self._domain != "general":
            return self._second_student(corpus.quads(self._domain))
        return self._add_contrasts(self._before_contrasts())

    def _before_contrasts(self) -> Path:
        match self._domain, self._is_fast:
            case "general", False:
                triples = corpus.triples()
                first = self._train("-left-out", 3, _LARGE_BATCH | _LIGHT_MASKING, triples)
                return self._add_left_out(first, triples)
            case "general", True:
                triples = corpus.triples()
                return self._add_left_out(self._taught_by_general(triples), triples)
            case "restaurant", False:
                return self._distilled(corpus.quads("restaurant"))
        return self._roberta_teacher(corpus.quads("laptop"))  # On dev, its student is no better.

    def _add_left_out(self, first: Path, triples: Split) -> Path:
        """Adds the domain that `first` never saw, among as much again of the others."""
        (train, dev), (new, new_dev) = triples, corpus.left_out_triples()
        mixed = new * 2 + random.Random(0).sample(train, 2 * len(new))
        settings = _LARGE_BATCH | _LIGHT_MASKING | _GENTLE
        return self._train("", 1, settings, (mixed, dev + new_dev), first)

    def _add_contrasts(self, first: Path) -> Path:
        settings = _LIGHT_MASKING | _FINISHING
        if self._domain == "general":
            (old, dev), (new, new_dev) = corpus.triples(), corpus.left_out_triples()
            made = contrasts(old + new, _CONTRASTS["triple"], by_word=True)
            train = new + random.Random(0).sample(old, len(new))
            dev, settings = dev + new_dev, settings | _LARGE_BATCH
        else:
            train, dev = corpus.quads(self._domain)
            made = contrasts(train, _CONTRASTS["quad"])
        return self._train("-contrasts", 1, settings, (train + made, dev), first)

    def _taught_by_general(self, triples: Split) -> Path:
        (train, dev), reviews = triples, corpus.reviews(self._reviews, *_DOMAINS)
        swapped = with_other_nouns(train, reviews)
        first = self._train("-left-out", 2, _LARGE_BATCH, (train + swapped, dev))
        labelled = self._label(reviews, self._start("general"), triples)
        return self._train("-taught", 1, _LARGE_BATCH, (labelled, dev), first)

    def _roberta_teacher(self, quads: Split) -> Path:
        epochs = _ROBERTA_EPOCHS[self._domain]
        return self._train("-teacher-1", epochs, _LIGHT_MASKING, quads, self._start("general"))

    def _distilled(self, quads: Split) -> Path:
        """What `absa distill --init` does, with two teachers of our own."""
        domain, roberta = self._domain, self._roberta_teacher(quads)
        t5 = self._train("-teacher-2", _T5_EPOCHS[domain], _LIGHT_MASKING | _T5, quads)
        pool = self._pool(corpus.reviews(self._reviews, domain), quads)
        # A student has few steps in which to learn Laptop's many categories anew.
        init = load_model(roberta if domain == "laptop" else self._start("general"))
        out, teachers = self._runs / domain, [roberta, t5]
        return distill(self._recipe, *quads, pool, out, teachers=teachers, domain=domain, init=init)

    def _second_student(self, quads: Split) -> Path:
        """Learns from the labels that the base-size student learned from."""
        out = self._runs / self._name
        if (out / RUN_MODEL).exists():
            return out / RUN_MODEL
        Builder(self._domain, self._reviews, self._runs)._distilled(quads)
        labelled = data.read_records(self._runs / self._domain / RUN_LABELS)
        init = load_model(self._start("general-fast"))
        return train_student(self._recipe, labelled, *quads, out, 2, self._domain, init)

    def _train(
        self,
        stage: str,
        epochs: int,
        settings: Mapping[str, object],
        split: Split,
        init: Path | None = None,
    ) -> Path:
        out = self._runs / f"{self._name}{stage}"
        if (out / RUN_MODEL).exists():
            return out / RUN_MODEL
        recipe = self._recipe.updated({**settings, "train.epochs": epochs})
        domain = self._domain if recipe.task == "quad" else None
        return train_stage(recipe, *split, out, domain, init and load_model(init))

    def _start(self, name: str) -> Path:
        return Builder(name, self._reviews, self._runs)._before_contrasts()

    def _pool(self, reviews: Sequence[Record], gold: Split) -> list[Record]:
        (train, dev), most = gold, _SENTENCES[self._recipe.task]
        return pool_sentences(reviews, [*corpus.scored(), *dev], train, most)

    def _label(self, reviews: Sequence[Record], teacher: Path, gold: Split) -> list[Record]:
        path = self._runs / f"{self._name}-{RUN_LABELS}"
        if not path.exists():
            labelled = label(self._pool(reviews, gold), [teacher], gold[1], self._recipe.task)
            data.write_records(labelled, path)
        return [replace(record, is_sentence=True) for record in data.read_records(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=_RECIPES)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("absa_jax").setLevel(logging.INFO)
    keep_freed_memory()
    keep_compiled_programs()
    name, out = arguments.name, arguments.out
    model = load_model(Builder(name, arguments.reviews, out / "runs").build())
    save_model(replace(model, config=_RECIPES[name]), out / name, adapters_only=True, rounded=True)


if __name__ == "__main__":
    main()
