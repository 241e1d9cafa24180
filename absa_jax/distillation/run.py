"""The stages of a distillation. Each is kept in the run folder, so that a repeat resumes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jax

from absa_jax import data, run_folder
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.distillation.labelling import label
from absa_jax.distillation.student import train_stage, train_student
from absa_jax.errors import ConfigError
from absa_jax.folders import RUN_DEV, RUN_LABELS, RUN_MODEL
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.training.start import check_dev, initial_model

log = logging.getLogger(__name__)

TEACHER_ENCODERS = ("FacebookAI/roberta-base", "google/flan-t5-base")
"""They err in different places, so their average is better than either."""


def distill(
    config: Config,
    records: Sequence[Record],
    dev: Sequence[Record],
    sentences: Sequence[Record],
    out: Path,
    *,
    teachers: Sequence[Path] = (),
    passes: int = 1,
    domain: str | None = None,
    init: Model | None = None,
) -> Path:
    """Trains a student on the teachers' labels for `sentences`, and then on `records`.

    With no `teachers`, one is trained on `records` for each of `TEACHER_ENCODERS`.
    Only the student starts from `init`.
    """
    student = initial_model(config, records, init)  # A wrong recipe must not wait for teachers.
    categories = {opinion.category for record in records for opinion in record.opinions}
    digests = [_check_teacher(folder, config, categories, domain) for folder in teachers]
    check_dev(student, dev)
    del student
    weights = jax.tree.leaves(init.params) if init else ()
    identity = run_folder.identify(config, records, dev, weights) | {
        "unlabelled text": run_folder.digest_records(sentences),
        "teachers": digests,
        "passes": passes,
    }
    with run_folder.claim(out, identity):
        if (out / RUN_MODEL).exists():
            log.info(f"The run in {out} has already finished.")
            return out / RUN_MODEL
        if domain is None:
            data.write_records(dev, out / RUN_DEV)
        if not (out / RUN_LABELS).exists():
            teachers = teachers or [
                train_stage(recipe, records, dev, out / f"teacher-{number}", domain)
                for number, recipe in enumerate(_teacher_recipes(config), 1)
            ]
            draft = out / f"{RUN_LABELS}.partial"
            data.write_records(label(sentences, teachers, dev, config.task), draft)
            draft.replace(out / RUN_LABELS)
        model_labelled = data.read_records(out / RUN_LABELS)
        return train_student(config, model_labelled, records, dev, out, passes, domain, init)


def _check_teacher(
    folder: Path, config: Config, categories: set[str | None], domain: str | None
) -> str:
    """Returns a digest of its weights."""
    teacher = load_model(folder)
    if not teacher.config.links_terms or teacher.config.task != config.task:
        raise ConfigError(
            f"The teacher {folder} does not give {config.task}s with confidences. Give one that "
            f"was trained with --task {config.task} and parser.method=links."
        )
    if domain and teacher.domain not in (None, domain):
        raise ConfigError(
            f"The teacher {folder} was trained on {teacher.domain}, which may hold test sentences "
            f"of {domain}. Give one that was trained on {domain}."
        )
    if foreign := set(teacher.task.vocabulary()["categories"]) - {"", *categories}:
        raise ConfigError(
            f"The teacher {folder} has categories that the labels lack, such as {min(foreign)}. "
            "Give one that was trained on these labels."
        )
    return run_folder.digest_arrays(jax.tree.leaves(teacher.params))


def _teacher_recipes(student: Config) -> list[Config]:
    """The default recipe, since the student's may be one for a small encoder."""
    default = replace(Config.default(student.task), seed=student.seed)
    return [default.updated({"encoder.name": name}) for name in TEACHER_ENCODERS]
