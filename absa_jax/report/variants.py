"""Merges the ways in which people spell one aspect."""

import re
import unicodedata
from collections import Counter

_ARTICLE = re.compile(r"^(the|an?|my|our|their|its)\s+(?=\S)")
_PLURALS = (("ies", "y"), ("s", ""), ("es", ""))
_SHORTEST_TYPO = 7
"""Shorter words one letter apart are often different things, such as waiter and water."""
_LONGEST_TYPO = 30
_RARER = 4


def merge_variants(counts: Counter[str]) -> dict[str, str]:
    """For each spelling, the commonest of its variants, in lower case.

    Variants differ in letter case, accents, spaces, punctuation, an article or a plural ending.
    A long word that is one letter from a far commoner one is taken as a slip.
    """
    keys = {spelling: _key(spelling) for spelling in counts}
    known = set(keys.values())
    keys = {spelling: _singular(key, known) for spelling, key in keys.items()}
    totals, lowered = Counter[str](), Counter[tuple[str, str]]()
    for spelling, count in counts.items():
        totals[keys[spelling]] += count
    meant = _correct_slips(totals)
    for spelling, count in counts.items():
        lowered[meant[keys[spelling]], " ".join(spelling.lower().split())] += count
    names = dict(key_and_name for key_and_name, _ in reversed(lowered.most_common()))
    return {spelling: names[meant[key]] for spelling, key in keys.items()}


def _key(spelling: str) -> str:
    plain = _ARTICLE.sub("", unicodedata.normalize("NFKD", spelling).casefold().strip())
    return re.sub(r"[\u0300-\u036f\s'\u2019_.-]", "", plain) or spelling


def _singular(key: str, known: set[str]) -> str:
    stems = (key.removesuffix(plural) + end for plural, end in _PLURALS if key.endswith(plural))
    return next((stem for stem in stems if stem in known and len(stem) > 2), key)


def _correct_slips(totals: Counter[str]) -> dict[str, str]:
    """Two words are one slip apart if dropping a letter from either or both makes them equal."""
    meant: dict[str, str] = {}
    by_shortening: dict[str, str] = {}
    for key, count in totals.most_common():
        is_word = key.isalpha() and _SHORTEST_TYPO <= len(key) <= _LONGEST_TYPO
        forms = [key, *(key[:at] + key[at + 1 :] for at in range(1, len(key)))] if is_word else []
        near = (by_shortening[form] for form in forms if form in by_shortening)
        meant[key] = next((other for other in near if totals[other] >= _RARER * count), key)
        if meant[key] == key:
            for form in forms:
                by_shortening.setdefault(form, key)
    return meant
