"""The sentences that are timed. They are the benchmarks' own, and none is repeated."""

import itertools
from collections.abc import Sequence

from absa_jax import data
from absa_jax.schema import Opinion, Record, Span, TaskName

_JOINED = 5


def sentences(task: TaskName, count: int) -> list[Record]:
    """Restaurant sentences and then laptop ones, test first, without their answers."""
    task = task if task == "polarity" else "quad"
    records = [
        record
        for domain in ("restaurant", "laptop")
        for split in ("test", "train")
        for record in data.labels_for(task, data.load_benchmark(task, domain, split))
    ]
    distinct = list({record.text: record for record in records}.values())[:count]
    if task != "polarity":
        return [Record(record.text) for record in distinct]
    return [Record(r.text, [Opinion(o.aspect) for o in r.opinions[:1]]) for r in distinct]


def long_sentences(records: Sequence[Record]) -> list[Record]:
    """Each five in a row as one, with the first's aspect. It is read whole, as the peers do."""
    return [
        Record(" ".join(one.text for one in some), some[0].opinions, is_sentence=True)
        for some in itertools.batched(records, _JOINED, strict=False)
    ]


def with_aspect(record: Record) -> str | tuple[str, str]:
    """What a user gives: a text, or a text and its aspect."""
    aspect = record.opinions[0].aspect if record.opinions else None
    return (record.text, aspect.text) if isinstance(aspect, Span) else record.text
