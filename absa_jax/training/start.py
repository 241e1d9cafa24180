"""The model that a run starts from."""

import logging
from collections.abc import Sequence

import jax

from absa_jax.config import Config
from absa_jax.encoders import Encoder, Pretrained, load_pretrained
from absa_jax.model import Model, fit_task
from absa_jax.schema import Record
from absa_jax.task import Params, Task
from absa_jax.text import Segmenter, TextRules

log = logging.getLogger(__name__)


def initial_model(config: Config, records: Sequence[Record], init: Model | None = None) -> Model:
    """A pretrained encoder under a new head, or as much of `init` as fits the records."""
    if init is None:
        pretrained = load_pretrained(config.encoder.name)
    else:
        architecture, tokenizer = init.encoder.architecture, init.segmenter.tokenizer
        pretrained = Pretrained(architecture, tokenizer, init.params["encoder"])
    segmenter = Segmenter(pretrained.tokenizer, _text_rules(config, records, init))
    task = fit_task(config, segmenter, records)
    head = task.init(jax.random.key(config.seed), pretrained.architecture.width)
    if init is not None:
        head = _transfer_head(init, config, task, head)
    encoder = Encoder(pretrained.architecture, config.encoder.dropout)
    return Model(config, segmenter, encoder, task, {"encoder": pretrained.params, "head": head})


def _text_rules(config: Config, records: Sequence[Record], init: Model | None) -> TextRules:
    if config.encoder.casing != "auto":
        return TextRules(lowercase=config.encoder.casing == "lower")
    if init is not None:
        return init.segmenter.rules
    # A model that has hardly seen a capital must not meet them for the first time in use.
    cased = sum(record.text != record.text.lower() for record in records)
    return TextRules(lowercase=cased < 0.05 * len(records))


def _transfer_head(init: Model, config: Config, task: Task, fresh: Params) -> Params:
    if init.config.parser != config.parser:
        log.info("Keeping the encoder of --init and rebuilding its head, whose settings differ.")
        return fresh
    if init.task.vocabulary() != task.vocabulary():
        log.info("Keeping the encoder of --init and rebuilding its label layer for the new labels.")
        return init.params["head"] | {"labels": fresh["labels"]}
    return init.params["head"]
