"""Finds every problem in a set of labels at once."""

import itertools
import logging
from collections.abc import Iterable, Sequence

from absa_jax.checking import each_text, whole_set
from absa_jax.data.problems import Kind, Problem
from absa_jax.schema import Record, TaskName, labelled_parts

__all__ = ["by_kind", "check", "warn"]

log = logging.getLogger(__name__)

_SHOWN = 5


def check(records: Sequence[Record], dev: Sequence[Record] | None, task: TaskName) -> list[Problem]:
    every, parts = [*records, *(dev or [])], labelled_parts(records, task)
    return [
        *(problem for record in every for problem in each_text.check(record, task, parts)),
        *whole_set.unfinished(records),
        *whole_set.repeated_texts(records, task),
        *whole_set.shared_texts(records, dev or []),
        *whole_set.spellings(every, parts),
        *whole_set.rare_labels(records, dev or [], parts),
    ]


def by_kind(problems: Iterable[Problem]) -> dict[Kind, list[Problem]]:
    """The gravest first."""
    ranked = sorted(problems, key=lambda problem: list(Kind).index(problem.kind))
    return {kind: list(some) for kind, some in itertools.groupby(ranked, lambda one: one.kind)}


def warn(problems: Iterable[Problem]) -> None:
    """Logs the first few mistakes of each kind, and counts the rest."""
    notes = []
    for kind, some in by_kind(problems).items():
        shown = some[:_SHOWN] if kind.is_mistake else []
        for problem in shown:
            log.warning("%s", problem)
        if rest := len(some) - len(shown):
            notes.append(f"{kind.value.lower()} ({rest:,}{' more' * bool(shown)})")
    if notes:
        log.info(f"absa check also lists: {', '.join(notes)}.")
