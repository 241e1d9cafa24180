"""The one path from a text to its words and subwords, for training and for prediction."""

from absa_jax.text.segmenter import MAX_SUBWORDS, Segmenter, Sentence, TextRules, Words

__all__ = ["MAX_SUBWORDS", "Segmenter", "Sentence", "TextRules", "Words"]
