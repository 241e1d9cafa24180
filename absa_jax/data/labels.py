"""Checks and prepares whole sets of labelled records."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from absa_jax.config import Config
from absa_jax.data.overlap import fingerprint
from absa_jax.errors import DataError
from absa_jax.schema import (
    ABSENT,
    CONFLICT,
    POLARITIES,
    TASK_PARTS,
    TERM_PARTS,
    Opinion,
    Parts,
    Record,
    TaskName,
    labelled_parts,
)

log = logging.getLogger(__name__)

_MOST_LABELS = {"category": 2000, "polarity": 20}


def train_and_dev(
    config: Config, records: Sequence[Record], dev: Sequence[Record] | None
) -> tuple[list[Record], list[Record]]:
    """Checked labels for a run. Without `dev`, part of `records` is held out."""
    if not config.links_terms:
        require_parts([*records, *(dev or [])], config.task)
    records = unify_categories(labels_for(config.task, records))
    _refuse_too_many_labels(records)
    if dev is None:
        records, dev = hold_out(records, config.train.dev_share)
        log.info(f"Holding out {count_texts(dev):,} texts as dev.")
    else:
        dev = keep_parts(labels_for(config.task, dev), labelled_parts(records, "quad"))
        if "polarity" in TASK_PARTS[config.task]:
            require_same_polarities(records, dev)
    if not any(record.opinions for record in dev):
        raise DataError("Dev has no opinions to choose an epoch by. Give a --dev file with some.")
    return records, dev


def require_same_polarities(first: Sequence[Record], second: Sequence[Record]) -> None:
    """Refuses two sets of which only one has the usual names, since nothing would match."""
    names = [sorted(count_labels(records, "polarity")) for records in (first, second)]
    if all(names) and len({set(POLARITIES).isdisjoint(some) for some in names}) > 1:
        raise DataError(
            f"{first[0].origin} and on have the polarities {', '.join(names[0])}, and what they "
            f"are compared with has {', '.join(names[1])}. Give both the same names."
        )


def _refuse_too_many_labels(records: Sequence[Record]) -> None:
    for part, limit in _MOST_LABELS.items():
        names = count_labels(records, part)
        if len(names) > limit:
            raise DataError(
                f"{records[0].origin} and on: the {part} has {len(names):,} different values, "
                f"and the limit is {limit:,}. Check that it is read from the right column."
            )


def count_labels(records: Sequence[Record], part: str) -> Counter[str]:
    return Counter(filter(None, (getattr(one, part) for r in records for one in r.opinions)))


def count_texts(records: Sequence[Record]) -> int:
    """A `$T$` file repeats a sentence for each of its aspects."""
    return len({record.text for record in records})


def labels_for(task: TaskName, records: Sequence[Record]) -> list[Record]:
    """Checked records, with the labels that `task` trains on and is scored by."""
    if task == "polarity":
        require_parts(records, task)
        return given_aspects(records)
    require_labels(records)
    return list(records)


def keep_parts(records: Sequence[Record], parts: Parts) -> list[Record]:
    """As if the other parts had not been annotated."""
    others: dict[str, Any] = {
        part: ABSENT if part in TERM_PARTS else None
        for part in TASK_PARTS["quad"]
        if part not in parts
    }
    return [replace(r, opinions=[replace(one, **others) for one in r.opinions]) for r in records]


def given_aspects(records: Sequence[Record]) -> list[Record]:
    """Each record's distinct explicit aspects, with their polarities. Logs what has none."""
    kept, left_out = [], Counter[str]()
    for record in records:
        aspects = []
        for opinion in record.opinions:
            if not opinion.aspect:
                left_out["with an implicit aspect"] += 1
            elif opinion.polarity == CONFLICT:
                left_out[f"labelled '{CONFLICT}'"] += 1
            elif opinion.aspect.start is None and opinion.polarity:
                raise DataError(
                    f"{opinion.origin or record.origin}: the aspect {opinion.aspect.text!r} is not "
                    "in the text. Spell it as the text does."
                )
            else:
                aspects.append(Opinion(opinion.aspect, polarity=opinion.polarity))
        kept.append(replace(record, opinions=list(dict.fromkeys(aspects))))
    if left_out:
        counts = " and ".join(f"{count:,} {kind}" for kind, count in left_out.items())
        log.info(f"Polarity needs a named aspect with one feeling. Left out: {counts}.")
    if not any(record.opinions for record in kept):
        raise DataError(
            f"{records[0].origin}: neither this sentence nor any after it names an aspect. "
            "Give a file in which aspects are words of their sentences."
        )
    return kept


def require_labels(records: Sequence[Record]) -> None:
    for record in records:
        if not record.annotated:
            raise DataError(
                f"{record.origin}: no labels found. Give records as JSON Lines with an "
                "'opinions' list (empty if there are none), a spreadsheet, an export of Label "
                "Studio or doccano, or a file in a benchmark's format."
            )


def require_parts(records: Sequence[Record], task: TaskName, parts: Parts | None = None) -> None:
    """Refuses records that lack a part that `task` needs, or one of `parts`."""
    require_labels(records)
    for record in records:
        for opinion in record.opinions:
            missing = [part for part in parts or TASK_PARTS[task] if not opinion.has(part)]
            if not missing:
                continue
            fits = [name for name, parts in TASK_PARTS.items() if all(map(opinion.has, parts))]
            remedy = f"Add it, or use --task {fits[0]}" if fits else "Add it (null if implicit)"
            raise DataError(
                f"{opinion.origin or record.origin}: an opinion has no '{missing[0]}', which "
                f"--task {task} needs. {remedy}."
            )


def unify_categories(records: Sequence[Record]) -> list[Record]:
    """Gives categories that differ only in letter case their most common spelling."""
    counts = count_labels(records, "category")
    common = {name.casefold(): name for name, _ in reversed(counts.most_common())}

    def unify(record: Record) -> Record:
        opinions = [
            replace(opinion, category=opinion.category and common[opinion.category.casefold()])
            for opinion in record.opinions
        ]
        return replace(record, opinions=opinions)

    return [unify(record) for record in records]


def hold_out(records: Sequence[Record], share: float) -> tuple[list[Record], list[Record]]:
    """Splits into train and dev by text, the same way for every seed so that runs compare."""
    texts = list(dict.fromkeys(fingerprint(record.text) for record in records))
    if len(texts) < 2:
        raise DataError("One sentence cannot be split into train and dev. Add more, or give --dev.")
    size = min(max(round(share * len(texts)), 1), len(texts) - 1)
    held = set(random.Random(0).sample(texts, size))
    return (
        [record for record in records if fingerprint(record.text) not in held],
        [record for record in records if fingerprint(record.text) in held],
    )
