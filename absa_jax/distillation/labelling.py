"""Teachers label sentences."""

import logging
from collections.abc import Sequence
from pathlib import Path

from absa_jax import api, metrics
from absa_jax.confidence import fit_scale
from absa_jax.distillation.ensemble import average
from absa_jax.errors import DataError
from absa_jax.schema import Record, TaskName
from absa_jax.terminal import track

log = logging.getLogger(__name__)


def label(
    sentences: Sequence[Record], teachers: Sequence[Path], dev: Sequence[Record], task: TaskName
) -> list[Record]:
    """The opinions that the teachers are sure enough of together, judging by dev."""
    answers = [_ask(folder, [*dev, *sentences]) for folder in teachers]
    joint = [average(some) for some in zip(*answers, strict=True)]
    scale = fit_scale(dev, joint[: len(dev)], task)
    joint = list(map(scale, joint))
    score = metrics.overall(dev, joint[: len(dev)], task).to_dict()
    log.info(f"Together the teachers have dev {metrics.headline(score)}.")

    labelled = joint[len(dev) :]
    found = sum(bool(record.opinions) for record in labelled)
    if not found:
        raise DataError(
            "The teachers found no opinion in the reviews. Give reviews like the labelled ones, "
            "and another --out."
        )
    log.info(f"They found opinions in {found:,} of the {len(sentences):,} sentences.")
    return labelled


def _ask(teacher: Path, texts: Sequence[Record]) -> list[Record]:
    answers = api.load(teacher, min_confidence=0).predict(texts)
    log.info(f"Asking {teacher}.")
    return list(track(answers, "Labelling", len(texts)))
