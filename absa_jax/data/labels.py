"""Checks and prepares whole sets of labelled records."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from absa_jax.errors import DataError
from absa_jax.schema import TASK_PARTS, Record, TaskName


def require_parts(records: Sequence[Record], task: TaskName) -> None:
    """Refuses records that lack a part that `task` needs."""
    for record in records:
        if not record.annotated:
            raise DataError(
                f"{record.origin}: no labels found. Give records as JSON Lines with an "
                "'opinions' list (empty if there are none), or an ACOS, ASQP or ASTE file."
            )
        for opinion in record.opinions:
            missing = [part for part in TASK_PARTS[task] if not opinion.has(part)]
            if not missing:
                continue
            fits = [name for name, parts in TASK_PARTS.items() if all(map(opinion.has, parts))]
            remedy = f"Add it, or use --task {fits[0]}" if fits else "Add it (null if implicit)"
            raise DataError(
                f"{record.origin}: an opinion has no '{missing[0]}', which a {task} needs. "
                f"{remedy}."
            )


def unify_categories(records: Sequence[Record]) -> list[Record]:
    """Gives categories that differ only in letter case their most common spelling."""
    counts = Counter(o.category for record in records for o in record.opinions if o.category)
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
    texts = list(dict.fromkeys(record.text for record in records))
    if len(texts) < 2:
        raise DataError("One sentence cannot be split into train and dev. Add more, or give --dev.")
    size = min(max(round(share * len(texts)), 1), len(texts) - 1)
    held = set(random.Random(0).sample(texts, size))
    return (
        [record for record in records if record.text not in held],
        [record for record in records if record.text in held],
    )
