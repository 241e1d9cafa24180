"""The model that a run starts from."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import jax

from absa_jax.config import Config
from absa_jax.encoders import Encoder, Pretrained, load_pretrained
from absa_jax.encoders.adapters import merged, new_adapters
from absa_jax.model import Model, family, fit_task
from absa_jax.reviews import labelled_passages
from absa_jax.schema import Record
from absa_jax.task import Params, Task
from absa_jax.text import Segmenter, TextRules
from absa_jax.text.segmenter import has_few_capitals

log = logging.getLogger(__name__)


def initial_model(config: Config, records: Sequence[Record], init: Model | None = None) -> Model:
    """A pretrained encoder under a new head, or as much of `init` as fits the records."""
    if init is None:
        pretrained = load_pretrained(config.encoder.name)
    else:
        init = _merged_unless_rank(init, config.train.adapter_rank)
        architecture, tokenizer = init.encoder.architecture, init.segmenter.tokenizer
        pretrained = Pretrained(architecture, tokenizer, init.params["encoder"], init.source)
    segmenter = Segmenter(pretrained.tokenizer, _text_rules(config, records, init))
    task = fit_task(config, segmenter, passages_of(records, segmenter, config), init)
    head = task.init(jax.random.key(config.seed), pretrained.architecture.width)
    if init is not None:
        head = _transfer_head(init, config, task, head)
    params = {"encoder": pretrained.params, "head": head}
    if rank := config.train.adapter_rank:
        trained = init.params.get("adapters") if init else None
        params["adapters"] = trained or new_adapters(pretrained.params, rank, config.seed)
    source = pretrained.source if rank and config.train.freeze_embeddings else None
    encoder = Encoder(pretrained.architecture, config.encoder.dropout)
    return Model(config, segmenter, encoder, task, params, source=source)


def passages_of(records: Sequence[Record], segmenter: Segmenter, config: Config) -> list[Record]:
    return [one for record in records for one in labelled_passages(record, segmenter, config.task)]


def check_dev(model: Model, dev: Sequence[Record]) -> None:
    """A text that is too long must not wait for an epoch."""
    list(model.task.featurize(passages_of(dev, model.segmenter, model.config)))


def _merged_unless_rank(model: Model, rank: int) -> Model:
    """Adapters of another rank cannot train on, so they become part of the encoder."""
    if "adapters" not in model.params or model.config.train.adapter_rank == rank:
        return model
    encoder = merged(model.params["encoder"], model.params["adapters"])
    return replace(model, params={"encoder": encoder, "head": model.params["head"]}, source=None)


def _text_rules(config: Config, records: Sequence[Record], init: Model | None) -> TextRules:
    if config.encoder.casing != "auto":
        lowercase = config.encoder.casing == "lower"
    elif init is not None:
        lowercase = init.segmenter.rules.lowercase
    else:
        lowercase = has_few_capitals(records)
    if init is not None and family(init.config) is family(config):
        return replace(init.segmenter.rules, lowercase=lowercase)
    return TextRules(lowercase, family(config).word_pattern)


def _transfer_head(init: Model, config: Config, task: Task, fresh: Params) -> Params:
    if _head_design(init.config) != _head_design(config):
        log.info("Keeping the encoder of --init and rebuilding its head, whose settings differ.")
        return fresh
    if init.task.vocabulary() == task.vocabulary():
        return init.params["head"]
    return task.adapt(init.params["head"], init.task.vocabulary(), fresh)


def _head_design(config: Config) -> object:
    """The settings that give a head's parameters their meaning."""
    if config.task == "polarity":
        return replace(config.dpgcn, dropout=0, window=1)
    return replace(config.parser, dropout=0)
