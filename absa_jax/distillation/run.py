"""The stages of a distillation. Each is kept in the run folder, so that a repeat resumes."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import jax

from absa_jax import data, metrics, run_folder, training
from absa_jax.analyzer import Analyzer
from absa_jax.bundle import load_model
from absa_jax.confidence import fit_scale
from absa_jax.config import Config
from absa_jax.distillation.ensemble import average
from absa_jax.errors import ConfigError, DataError
from absa_jax.folders import RUN_CHECKPOINTS, RUN_DEV, RUN_MODEL
from absa_jax.schema import Record
from absa_jax.terminal import track
from absa_jax.text.segmenter import has_few_capitals
from absa_jax.training.start import initial_model

log = logging.getLogger(__name__)

TEACHER_ENCODERS = ("FacebookAI/roberta-base", "google/flan-t5-base")
"""They err in different places, so their average is better than either."""
_LABELS = "model-labelled.jsonl"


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
) -> Path:
    """Trains a student on the teachers' labels for `sentences`, and then on `records`.

    With no `teachers`, one is trained on `records` for each of `TEACHER_ENCODERS`.
    """
    student = initial_model(config, records)  # A wrong recipe must not wait for the teachers.
    categories = {opinion.category for record in records for opinion in record.opinions}
    digests = [_check_teacher(folder, config, categories, domain) for folder in teachers]
    list(student.task.featurize(dev))
    del student
    identity = run_folder.identify(config, records, dev, ()) | {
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

        def stage(name: str, recipe: Config, labels: Sequence[Record], init: Path | None) -> Path:
            start = load_model(init) if init else None
            model = training.train(recipe, labels, dev, out / name, domain=domain, init=start)
            shutil.rmtree(out / name / RUN_CHECKPOINTS, ignore_errors=True)
            jax.clear_caches()
            return model

        if not (out / _LABELS).exists():
            teachers = teachers or [
                stage(f"teacher-{number}", _teacher_recipe(config, name), records, None)
                for number, name in enumerate(TEACHER_ENCODERS, 1)
            ]
            draft = out / f"{_LABELS}.partial"
            data.write_records(_label(sentences, teachers, config, records, dev), draft)
            draft.replace(out / _LABELS)
        first = _first_recipe(config, records, passes)
        warm = stage("student-1", first, data.read_records(out / _LABELS), None)
        stage("student-2", config, records, warm).rename(out / RUN_MODEL)
    return out / RUN_MODEL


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


def _teacher_recipe(student: Config, encoder: str) -> Config:
    """The default recipe, since the student's may be one for a small encoder."""
    default = Config.default(student.task)
    return default.updated({"encoder.name": encoder, "seed": student.seed})


def _first_recipe(config: Config, records: Sequence[Record], passes: int) -> Config:
    """The student reads the reviews in the letter case of the labels that it is to end on."""
    casing = config.encoder.casing
    if casing == "auto":
        casing = "lower" if has_few_capitals(records) else "keep"
    return config.updated({"train.epochs": passes, "encoder.casing": casing})


def _label(
    sentences: Sequence[Record],
    teachers: Sequence[Path],
    config: Config,
    records: Sequence[Record],
    dev: Sequence[Record],
) -> list[Record]:
    texts = [*dev, *sentences]
    answers = [_ask(folder, texts) for folder in teachers]
    joint = [average(some) for some in zip(*answers, strict=True)]
    scale = fit_scale(dev, joint[: len(dev)], config.task)
    joint = list(map(scale, joint))
    score = metrics.overall(dev, joint[: len(dev)], config.task).to_dict()
    log.info(f"Together the teachers have dev {metrics.headline(score)}.")

    labelled = joint[len(dev) :]
    if all(record.opinions for record in records):
        # Teachers that never saw a sentence without an opinion are only unsure of these.
        labelled = [record for record in labelled if record.opinions]
    if not any(record.opinions for record in labelled):
        raise DataError(
            "The teachers found no opinion in the reviews. Give reviews like the labelled ones, "
            "and another --out."
        )
    log.info(f"They labelled {len(labelled):,} of the {len(sentences):,} sentences.")
    return labelled


def _ask(teacher: Path, texts: Sequence[Record]) -> list[Record]:
    answers = Analyzer(load_model(teacher), min_confidence=0).predict(texts)
    log.info(f"Asking {teacher}.")
    return list(track(answers, "Labelling", len(texts)))
