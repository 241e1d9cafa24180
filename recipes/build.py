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
from corpus import Split
from nouns import with_other_nouns

from absa_jax import data
from absa_jax.allocator import keep_freed_memory
from absa_jax.bundle import load_model, save_model
from absa_jax.cli.compilation_cache import keep_compiled_programs
from absa_jax.config import Config
from absa_jax.distillation import pool_sentences
from absa_jax.distillation.labelling import label
from absa_jax.distillation.student import train_stage
from absa_jax.folders import RUN_MODEL, SHIPPED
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
_EPOCHS = {"restaurant": 10, "laptop": 5}
_SENTENCES = {"quad": 8_000, "triple": 16_000}
_LIGHT_MASKING = {"train.masking": 0.08}
_LARGE_BATCH = {"train.batch_size": 32}
_GENTLE = {"train.auto_rate_scale": 0.5}


class Builder:
    def __init__(self, name: str, reviews: Path, runs: Path) -> None:
        self._name, self._recipe = name, _RECIPES[name]
        self._domain, self._is_fast = name.removesuffix("-fast"), name.endswith("-fast")
        self._reviews, self._runs = reviews, runs

    def build(self) -> Path:
        match self._domain, self._is_fast:
            case "polarity", _:
                return self._train("", 2, _LARGE_BATCH, corpus.polarities())
            case "general", False:
                triples = corpus.triples()
                first = self._train("-left-out", 3, _LARGE_BATCH | _LIGHT_MASKING, triples)
                return self._add_left_out(first, triples)
            case "general", True:
                triples = corpus.triples()
                return self._add_left_out(self._taught_by_general(triples), triples)
            case domain, False:
                quads = corpus.quads(domain)
                return self._train("", _EPOCHS[domain], _LIGHT_MASKING, quads, SHIPPED / "general")
        return self._taught_in_domain()

    def _add_left_out(self, first: Path, triples: Split) -> Path:
        """Adds the domain that `first` never saw, among as much again of the others."""
        (train, dev), (new, new_dev) = triples, corpus.left_out_triples()
        mixed = new * 2 + random.Random(0).sample(train, 2 * len(new))
        settings = _LARGE_BATCH | _LIGHT_MASKING | _GENTLE
        return self._train("", 1, settings, (mixed, dev + new_dev), first)

    def _taught_by_general(self, triples: Split) -> Path:
        (train, dev), reviews = triples, corpus.reviews(self._reviews, *_DOMAINS)
        swapped = with_other_nouns(train, reviews)
        first = self._train("-left-out", 2, _LARGE_BATCH, (train + swapped, dev))
        labelled = self._label(reviews, SHIPPED / "general", triples)
        return self._train("-taught", 1, _LARGE_BATCH, (labelled, dev), first)

    def _taught_in_domain(self) -> Path:
        quads = corpus.quads(self._domain)
        reviews = corpus.reviews(self._reviews, self._domain)
        labelled = self._label(reviews, SHIPPED / self._domain, quads)
        start = SHIPPED / "general-fast"
        first = self._train("-taught", 2, _LARGE_BATCH, (labelled, quads[1]), start)
        return self._train("", 4, _GENTLE, quads, first)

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

    def _label(self, reviews: Sequence[Record], teacher: Path, gold: Split) -> list[Record]:
        path, (train, dev) = self._runs / f"{self._name}-model-labelled.jsonl", gold
        if not path.exists():
            task = self._recipe.task
            pool = pool_sentences(reviews, [*corpus.scored(), *dev], train, _SENTENCES[task])
            data.write_records(label(pool, [teacher], dev, task), path)
        return [replace(record, is_sentence=True) for record in data.read_records(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=_RECIPES)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("absa_jax").setLevel(logging.INFO)
    keep_freed_memory()
    keep_compiled_programs()
    name, out = arguments.name, arguments.out
    model = load_model(Builder(name, arguments.reviews, out / "runs").build())
    save_model(replace(model, config=_RECIPES[name]), out / name, adapters_only=True, rounded=True)


if __name__ == "__main__":
    main()
