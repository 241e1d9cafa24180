"""Cuts a review into sentences."""

import sentencex


def split_sentences(text: str) -> list[str]:
    """By English's rules, which also end sentences at the full stops of other scripts."""
    return [sentence for part in sentencex.segment("en", text) if (sentence := part.strip())]
