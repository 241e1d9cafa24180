"""Raw text in, records out: what `absa_jax.load` returns."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from absa_jax import data, reviews
from absa_jax.config import Precision, PrecisionChoice
from absa_jax.data import Treebank
from absa_jax.dpgcn.explain import explain
from absa_jax.errors import ConfigError, DataError
from absa_jax.model import Model
from absa_jax.precision import ready_to_predict
from absa_jax.predictor import Predictor
from absa_jax.schema import TASK_PARTS, Explanation, Opinion, Record, TaskName
from absa_jax.text.aspects import find_aspects
from absa_jax.text.sentences import check_review

Aspects = str | Iterable[str]
Parses = Treebank | str | os.PathLike[str]


class Analyzer:
    """A trained model. Call it on one text, or `pipe` many through it.

    A polarity model needs `aspects`, and may be given CoNLL-U `parses` in place of spaCy's.
    """

    def __init__(
        self,
        model: Model,
        precision: PrecisionChoice = "auto",
        min_confidence: float | None = None,
    ) -> None:
        if min_confidence is not None:
            model = _with_threshold(model, min_confidence)
        self.model = ready_to_predict(model, precision)
        self._predictor = Predictor(self.model)

    @property
    def precision(self) -> Precision:
        """The one that it predicts in."""
        return self.model.encoder.precision

    def __call__(
        self, text: str, aspects: Aspects | None = None, parses: Parses | None = None
    ) -> Record:
        """The opinions in `text`, with offsets into it as given."""
        return next(self.predict([self._ask(text, aspects, _open(parses), "the text")]))

    def pipe(
        self,
        texts: Iterable[str | Record | tuple[str, Aspects]],
        aspects: Aspects | None = None,
        parses: Parses | None = None,
    ) -> Iterator[Record]:
        """One record for each text, in order. Lazy, and much faster than calling in a loop.

        `aspects` are asked of every text, except of one that comes as `(text, its aspects)`.
        A text that comes as a record keeps its id.
        """
        if isinstance(texts, str):
            raise DataError("pipe takes many texts. For one, call the model: model(text).")
        shared = None if aspects is None else _as_list(aspects, "aspects")
        treebank = _open(parses)

        def records() -> Iterator[Record]:
            for number, item in enumerate(texts, 1):
                text, asked = item if isinstance(item, tuple) and len(item) == 2 else (item, shared)
                yield self._ask(text, asked, treebank, f"text {number}")

        return self.predict(records())

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """Like `pipe`, for labelled records.

        Of their opinions a polarity model reads only the aspects, and any other model nothing.
        """
        return self._predictor(self.model.params, records)

    def scorable(
        self, records: Sequence[Record], task: TaskName | None = None
    ) -> tuple[TaskName, list[Record]]:
        """The task to score, and the labels for it, in the parts that this model predicts."""
        own = self.model.config.task
        task = task or own
        # A parser's aspects are its own, so its polarities are not those of given aspects.
        is_part = task != "polarity" and set(TASK_PARTS[task]) <= set(TASK_PARTS[own])
        if task != own and not is_part:
            raise ConfigError(f"This model was trained for {own}, not {task}. Drop --task.")
        parts = tuple(part for part in TASK_PARTS[task] if part in self.model.task.parts)
        return task, data.keep_parts(data.labels_for(task, records), parts)

    def explain(
        self, text: str, aspects: Aspects, parses: Parses | None = None
    ) -> list[Explanation]:
        """DPGCN's answer for each aspect, in its sentence, with its weights on edges and words."""
        config, task = self.model.config, self.model.task
        if config.task != "polarity" or config.dpgcn.cls_only:
            raise ConfigError("Only DPGCN has a graph to explain. Use the shipped 'polarity'.")
        asked = self._ask(text, aspects, _open(parses), "the text")
        parts = reviews.cut(asked, self.model.segmenter, config.task)
        featurized = task.featurize(part.record for part in parts)
        return [
            explanation
            for features, outputs in self._predictor.run(self.model.params, featurized)
            for explanation in explain(features.record, task.decode(features, outputs), outputs)
        ]

    def _ask(self, text: object, aspects: object, parses: Treebank | None, origin: str) -> Record:
        own_id = None
        if isinstance(text, Record):
            own_id, text = text.id, text.text
        if not isinstance(text, str):
            raise DataError(f"{origin}: {text!r:.40} is not a string. Give '' for a missing text.")
        record, task = Record(text, [], own_id, False, origin), self.model.config.task
        check_review(record)
        if task != "polarity":
            if aspects is not None or parses is not None:
                raise ConfigError(
                    f"This model finds {task}s by itself, so it takes no aspects and no parses. "
                    "Drop them, or use a polarity model, such as the shipped 'polarity'."
                )
            return record
        if aspects is None:
            raise ConfigError(
                "This model judges the aspects that you name. Give them, as in "
                "model(text, aspects=['lens']) or --aspect lens."
            )
        spans = find_aspects(text, _as_list(aspects, origin), self.model.segmenter.rules)
        record = replace(record, opinions=[Opinion(span) for span in spans])
        return parses.attach([record])[0] if parses else record


def _with_threshold(model: Model, threshold: float) -> Model:
    if model.confidence is None:
        reason = "answers for every aspect" if model.config.task == "polarity" else "has none"
        raise ConfigError(
            f"A least confidence needs a parser trained with parser.method=links. This model "
            f"{reason}. Drop --min-confidence."
        )
    if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise ConfigError(f"The least confidence is from 0 to 1, such as 0.8, not {threshold!r}.")
    return replace(model, confidence=replace(model.confidence, threshold=threshold))


def _open(parses: Parses | None) -> Treebank | None:
    return parses if parses is None or isinstance(parses, Treebank) else Treebank(parses)


def _as_list(aspects: object, origin: str) -> Sequence[str]:
    names: list[Any] = [aspects]
    if isinstance(aspects, Iterable) and not isinstance(aspects, str):
        names = list(aspects)
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise DataError(f"{origin}: {name!r:.40} is not an aspect. Give its words as a string.")
    return names
