"""A model: a segmenter, an encoder and a task's head, with their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from absa_jax.confidence import ConfidenceScale
from absa_jax.config import Config, Precision
from absa_jax.dpgcn.task import PolarityTask
from absa_jax.encoders import Encoder, Source
from absa_jax.opinion_tree.linking.task import LinkingTask
from absa_jax.opinion_tree.task import OpinionTreeTask
from absa_jax.schema import Record
from absa_jax.task import Params, Task
from absa_jax.text import Segmenter


@dataclass(frozen=True)
class Model:
    config: Config
    segmenter: Segmenter
    encoder: Encoder
    task: Task
    params: Params
    """Under `encoder` and `head`; `adapters` and int8's `calibration` overlay the encoder's."""
    domain: str | None = None
    """The benchmark that it was trained on, if any."""
    source: Source | None = None
    """Where the encoder's weights came from, if they are still as they came."""
    dev_scores: Mapping[Precision, float] = field(default_factory=dict)
    """F1 or accuracy in each precision."""
    confidence: ConfidenceScale | None = None
    """Without one, the head's own confidences stand and no opinion is left out."""


def family(config: Config) -> type[LinkingTask] | type[OpinionTreeTask] | type[PolarityTask]:
    if config.task == "polarity":
        return PolarityTask
    return LinkingTask if config.links_terms else OpinionTreeTask


def fit_task(
    config: Config, segmenter: Segmenter, records: Sequence[Record], init: Model | None = None
) -> Task:
    """The task that `config` names, with a vocabulary from training records.

    DPGCN adds to the vocabulary of `init`, since a few new sentences lack most dependency types.
    """
    if init and init.config.task == config.task == "polarity":
        return PolarityTask.fit(config, segmenter, records, init.task.vocabulary())
    return family(config).fit(config, segmenter, records)


def restore_task(config: Config, segmenter: Segmenter, vocabulary: Any) -> Task:
    """The task that `config` names, with a stored vocabulary."""
    return family(config).restore(config, segmenter, vocabulary)
