"""The sentences that are timed. They are the benchmarks' own, and none is repeated."""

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
    """Each five in a row as one, with the first's aspect."""
    return [
        Record(" ".join(record.text for record in records[at : at + _JOINED]), records[at].opinions)
        for at in range(0, len(records), _JOINED)
    ]


def with_aspect(record: Record) -> str | tuple[str, str]:
    """What a user gives: a text, or a text and its aspect."""
    aspect = record.opinions[0].aspect if record.opinions else None
    return (record.text, aspect.text) if isinstance(aspect, Span) else record.text
