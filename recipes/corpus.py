"""The labelled and unlabelled text that the shipped models learn from, and what is kept out."""

import functools
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from absa_jax import data
from absa_jax.data.benchmarks import fetch, sources_of
from absa_jax.data.overlap import HeldOut, fingerprint
from absa_jax.schema import CONFLICT, TASK_PARTS, Record
from absa_jax.tables import ReviewFile

OATS = ("oats-hotels", "oats-food", "oats-courses")
LEFT_OUT_DOMAIN = "memd-books"
SCORED = (
    *("acos-restaurant", "acos-laptop", "semeval16-restaurant", "semeval16-laptop"),
    *("lap14", "rest14", "mams", LEFT_OUT_DOMAIN),
)
"""No shipped model learns from a dev or test sentence of these."""

_FROM_EACH_OATS = 1500
_OPINION_FREE_DEV = 0.2

Split = tuple[list[Record], list[Record]]
"""Train and dev."""


def read(name: str, split: str) -> list[Record]:
    return data.read_records(fetch(sources_of(name)[split]))


@functools.cache
def scored() -> list[Record]:
    splits = [(name, split) for name in SCORED for split in sources_of(name) if split != "train"]
    return [record for split in splits for record in read(*split)]


def without(records: Iterable[Record], *others: Iterable[Record]) -> list[Record]:
    """Drops what is scored, or is among `others`."""
    held_out = HeldOut(record.text for record in itertools.chain(scored(), *others))
    return [record for record in records if record.text not in held_out]


def quads(domain: str) -> Split:
    """ACOS, with the sentences of SemEval-2016 that hold no opinion."""
    bare = [one for one in without(read(f"semeval16-{domain}", "train")) if not one.opinions]
    bare, bare_dev = data.hold_out(bare, _OPINION_FREE_DEV)
    dev = read(f"acos-{domain}", "dev") + bare_dev
    return without(read(f"acos-{domain}", "train") + bare, dev), dev


def triples() -> Split:
    """Every domain but the one that is left out."""
    restaurant, laptop = quads("restaurant"), quads("laptop")
    train, dev = restaurant[0] + laptop[0], restaurant[1] + laptop[1]
    train += [one for name in ("aste-rest14", "aste-lap14") for one in read(name, "train")]
    for name in OATS:
        train += random.Random(0).sample(list(_oats(name)), _FROM_EACH_OATS)
    return _as_triples(_distinct(without(train, dev))), _as_triples(dev)


def left_out_triples() -> Split:
    train, dev = (read(LEFT_OUT_DOMAIN, split) for split in ("train", "dev"))
    return _as_triples(without(train)), _as_triples(dev)


def polarities() -> Split:
    """MAMS has only sentences whose aspects differ in polarity."""
    train, dev = read("mams", "train"), read("mams", "dev")
    for name in ("lap14", "rest14"):
        train += data.load_benchmark("polarity", name, "train")
        dev += data.load_benchmark("polarity", name, "dev")
    return without(train, dev), dev


def reviews(folder: Path, *domains: str) -> list[Record]:
    """Whole reviews, and the sentences of other labelled sets without their labels."""
    found = [one.record for name in domains for one in ReviewFile(folder / f"{name}.jsonl")]
    others = {
        "restaurant": ("semeval14-restaurant", "mams"),
        "laptop": ("semeval14-laptop", "semeval16-laptop"),
    }
    names = [name for domain in domains for name in others.get(domain, ())]
    return found + [Record(one.text) for name in names for one in read(name, "train")]


def is_placed(record: Record) -> bool:
    return all(term.start is not None for one in record.opinions for term in one.terms)


def _oats(name: str) -> Iterator[Record]:
    """Its opinion terms are whole phrases, and those of the other sets are a word or two.

    So that the model learns one way, a sentence with a longer one gives only its other parts.
    """
    for record in read(name, "train"):
        opinions = record.opinions
        if not is_placed(record) or any(one.polarity == CONFLICT for one in opinions):
            continue
        if not opinions and name == "oats-hotels":  # Many of these do hold an opinion.
            continue
        if all(one.opinion and " " not in one.opinion.text for one in opinions):
            yield record
        else:
            yield data.keep_parts([record], TASK_PARTS["polarity"])[0]


def _distinct(records: Sequence[Record]) -> list[Record]:
    """Of two sets' labels for one sentence, the first set's stand."""
    return list({fingerprint(one.text): one for one in reversed(records)}.values())[::-1]


def _as_triples(records: Sequence[Record]) -> list[Record]:
    triples = data.keep_parts(records, TASK_PARTS["triple"])
    return [replace(one, opinions=list(dict.fromkeys(one.opinions))) for one in triples]
