"""A whole run: from labelled records to a model folder."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from absa_jax import checking, data, hosts, run_folder
from absa_jax.bundle import save_model
from absa_jax.config import Config
from absa_jax.errors import TrainingError
from absa_jax.folders import RUN_DEV, RUN_IDENTITY, RUN_MODEL
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.task import Example
from absa_jax.training.dev import DevScorer, calibrated
from absa_jax.training.loop import fit
from absa_jax.training.optimizer import join_frozen, split_frozen
from absa_jax.training.start import check_dev, initial_model, passages_of
from absa_jax.training.stepper import Stepper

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
    checking.warn(checking.check(records, dev, config.task))
    records, dev = data.train_and_dev(config, records, dev)
    with hosts.together():
        model = replace(initial_model(config, records, init), domain=domain)
        check_dev(model, dev)
    with _claiming(out, run_folder.identify(config, records, dev, _starting_weights(model, init))):
        if all(hosts.gather((out / RUN_MODEL).exists())):
            log.info(f"The run in {out} has already finished.")
            return out / RUN_MODEL
        passages = passages_of(records, model.segmenter, config)
        sentences = data.count_texts(passages)
        log.info(f"Training {config.encoder.name} on {sentences:,} sentences, in {out}.")
        if domain is None and hosts.is_first():
            data.write_records(dev, out / RUN_DEV)
        examples, scorer = model.task.training_examples(passages), DevScorer(model, dev)
        model = calibrated(_fit(model, examples, scorer, out), examples, scorer)
        with hosts.together():
            if hosts.is_first():
                save_model(model, out / RUN_MODEL)
    return out / RUN_MODEL


def _starting_weights(model: Model, init: Model | None) -> list[np.ndarray]:
    """Those that the settings do not decide. Two models may differ only in their adapters."""
    adapters = init.params.get("adapters") if init else None
    return jax.tree.leaves([model.params["encoder"], adapters])


@contextlib.contextmanager
def _claiming(out: Path, identity: dict[str, Any]) -> Iterator[None]:
    """The first host claims the folder, and the others check that they see that same run."""
    with contextlib.ExitStack() as held:
        with hosts.together():
            if hosts.is_first():
                held.enter_context(run_folder.claim(out, identity))
        with hosts.together():
            if not (out / RUN_IDENTITY).is_file():
                raise TrainingError(f"This host cannot see {out}. Give --out a shared folder.")
            run_folder.check(out, identity)
        yield


def _fit(model: Model, examples: Sequence[Example], scorer: DevScorer, out: Path) -> Model:
    stepper, frozen = Stepper(model, examples), split_frozen(model.params, model.config.train)[1]
    log.info(f"{stepper}.")
    model.params.clear()  # A base encoder's starting weights take 400 MB.
    return replace(model, params=join_frozen(fit(stepper, scorer, out), frozen))
