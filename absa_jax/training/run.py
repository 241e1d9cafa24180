"""A whole run: from labelled records to a model folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jax

from absa_jax import data, run_folder
from absa_jax.bundle import save_model
from absa_jax.config import Config
from absa_jax.errors import DataError
from absa_jax.folders import RUN_DEV, RUN_MODEL
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.training.loop import Trainer
from absa_jax.training.start import initial_model

log = logging.getLogger(__name__)


def train(
    config: Config,
    records: Sequence[Record],
    dev: Sequence[Record] | None,
    out: Path,
    *,
    domain: str | None = None,
    init: Model | None = None,
) -> Path:
    """Trains in the run folder `out`, or resumes there, and returns the model folder."""
    records = data.unify_categories(data.labels_for(config.task, records))
    if dev is None:
        records, dev = data.hold_out(records, config.train.dev_share)
        log.info(f"Holding out {_count_sentences(dev):,} sentences as dev.")
    else:
        dev = data.labels_for(config.task, dev)
    if not any(record.opinions for record in dev):
        raise DataError("Dev has no opinions to choose an epoch by. Give a --dev file with some.")

    model = replace(initial_model(config, records, init), domain=domain)
    list(model.task.featurize(dev))  # A text that is too long must not wait for the first epoch.
    identity = run_folder.identify(config, records, dev, jax.tree.leaves(model.params["encoder"]))
    with run_folder.claim(out, identity):
        if (out / RUN_MODEL).exists():
            log.info(f"The run in {out} has already finished.")
            return out / RUN_MODEL
        sentences = _count_sentences(records)
        log.info(f"Training {config.encoder.name} on {sentences:,} sentences, in {out}.")
        if domain is None:
            data.write_records(dev, out / RUN_DEV)
        trainer = Trainer(model, model.task.training_examples(records), dev)
        save_model(trainer.fit(out), out / RUN_MODEL)
    return out / RUN_MODEL


def _count_sentences(records: Sequence[Record]) -> int:
    """A `$T$` file repeats a sentence for each of its aspects."""
    return len({record.text for record in records})
