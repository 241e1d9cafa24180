"""A student learns from the teachers' labels, and then from the gold."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jax

from absa_jax import training
from absa_jax.bundle import load_model, save_model
from absa_jax.config import Config
from absa_jax.folders import RUN_CHECKPOINTS, RUN_MODEL
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.text.segmenter import has_few_capitals

_LARGER_BATCH = 2
_SHORTER = 4
_SLOWER = 2


def train_student(
    config: Config,
    model_labelled: Sequence[Record],
    records: Sequence[Record],
    dev: Sequence[Record],
    out: Path,
    passes: int = 1,
    domain: str | None = None,
    init: Model | None = None,
) -> Path:
    """Keeps each stage's run under `out`, and returns the model folder."""
    if all(record.opinions for record in records):
        # Teachers that never saw a sentence without an opinion are only unsure of these.
        model_labelled = [record for record in model_labelled if record.opinions]
    model_labelled = [replace(record, is_sentence=True) for record in model_labelled]
    first = _first_recipe(config, records, passes, init)
    warm = load_model(train_stage(first, model_labelled, dev, out / "student-1", domain, init))
    done = train_stage(_second_recipe(config), records, dev, out / "student-2", domain, warm)
    # Training that starts from the student wants the whole recipe, not its last stage.
    save_model(replace(load_model(done), config=config), out / RUN_MODEL)
    return out / RUN_MODEL


def train_stage(
    config: Config,
    records: Sequence[Record],
    dev: Sequence[Record],
    out: Path,
    domain: str | None,
    init: Model | None = None,
) -> Path:
    """A run that leaves no checkpoints and no compiled programs behind."""
    model = training.train(config, records, dev, out, domain=domain, init=init)
    shutil.rmtree(out / RUN_CHECKPOINTS, ignore_errors=True)
    jax.clear_caches()
    return model


def _first_recipe(
    config: Config, records: Sequence[Record], passes: int, init: Model | None
) -> Config:
    """The student reads the reviews in the letter case of the labels that it is to end on."""
    casing = config.encoder.casing
    if casing == "auto" and init is None:
        casing = "lower" if has_few_capitals(records) else "keep"
    return config.updated(
        {
            "encoder.casing": casing,
            "train.epochs": passes,
            "train.batch_size": _LARGER_BATCH * config.train.batch_size,
            "train.masking": config.train.masking / 2,
        }
    )


def _second_recipe(config: Config) -> Config:
    """Short and slow, so that the gold corrects what the teachers taught and does not erase it."""
    train = config.train
    shorter = replace(
        train,
        auto_steps=math.ceil(train.auto_steps / _SHORTER),
        auto_epochs=math.ceil(train.auto_epochs / _SHORTER),
        auto_rate_scale=train.auto_rate_scale / _SLOWER,
        head_learning_rate=train.head_learning_rate / _SLOWER,
    )
    return replace(config, train=shorter)
