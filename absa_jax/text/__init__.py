"""The one path from a text to its words, subwords and parse, for training and for prediction."""

from absa_jax.text.segmenter import (
    MAX_SUBWORDS,
    PLAIN_RULES,
    TREEBANK_RULES,
    TREEBANK_WORD,
    WORD,
    Segmenter,
    Sentence,
    TextRules,
)

__all__ = [
    "MAX_SUBWORDS",
    "PLAIN_RULES",
    "TREEBANK_RULES",
    "TREEBANK_WORD",
    "WORD",
    "Segmenter",
    "Sentence",
    "TextRules",
]
