"""Raw text in, records out: what `absa_jax.load` returns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import jax

from absa_jax.errors import DataError
from absa_jax.model import Model
from absa_jax.predictor import Predictor
from absa_jax.schema import Record


class Analyzer:
    """A trained model. Call it on one text, or `pipe` many through it."""

    def __init__(self, model: Model) -> None:
        self.model = replace(model, params=jax.device_put(model.params))
        self._predictor = Predictor(self.model)

    def __call__(self, text: str) -> Record:
        """The opinions in `text`, with offsets into it as given."""
        return next(self.predict([_as_record(text, "the text")]))

    def pipe(self, texts: Iterable[str]) -> Iterator[Record]:
        """One record for each text, in order. Lazy, and much faster than calling in a loop."""
        if isinstance(texts, str):
            raise DataError("pipe takes many texts. For one, call the model: model(text).")
        return self.predict(_as_record(text, f"text {n}") for n, text in enumerate(texts, 1))

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        """Like `pipe`, for records. It keeps their ids and never reads their opinions."""
        return self._predictor(self.model.params, records)


def _as_record(text: object, origin: str) -> Record:
    if not isinstance(text, str):
        raise DataError(f"{origin}: {text!r:.40} is not a string. Give '' for a missing text.")
    return Record(text, annotated=False, origin=origin)
