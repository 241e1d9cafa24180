"""DPGCN's attention, read off its outputs."""

from collections.abc import Sequence

import numpy as np

from absa_jax.dpgcn.features import aspect_words
from absa_jax.dpgcn.head import Outputs
from absa_jax.schema import Explanation, Opinion, Parse, Record


def explain(
    record: Record, answers: Sequence[Opinion], outputs: Sequence[Outputs]
) -> list[Explanation]:
    """One explanation for each answer. Those of aspects that were not found hold no weights."""
    parse, remaining = record.parse or Parse([], [], [], []), iter(outputs)
    size = len(parse.words)
    explanations = []
    for answer in answers:
        aspect = aspect_words(answer, parse.words)
        edges, words = [], None
        if aspect:
            output = next(remaining)
            edges = [np.asarray(layer)[:size, :size].tolist() for layer in output.edges]
            words = None if output.words is None else np.asarray(output.words)[:size].tolist()
        explanations.append(Explanation(record.text, answer, parse, aspect, edges, words))
    return explanations
