"""Part-of-speech tags, and the five groups that DPGCN sorts them into."""

POS_GROUPS = {
    "noun": ("NN", "NNS", "NNP", "NNPS", "NOUN", "PROPN"),
    "verb": ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "VERB", "AUX"),
    "adjective": ("JJ", "JJR", "JJS", "ADJ"),
    "adverb": ("RB", "RBR", "RBS", "ADV"),
    "other": (),
}
_GROUP_OF = {tag: group for group, tags in enumerate(POS_GROUPS.values()) for tag in tags}
_OTHER = len(POS_GROUPS) - 1


def pos_group(tag: str) -> int:
    """The index in `POS_GROUPS` of a Penn or a universal tag."""
    return _GROUP_OF.get(tag, _OTHER)


def choose_tag(specific: str, universal: str) -> str:
    """The treebank's own tag, unless only the universal one tells the word's group."""
    is_foreign = specific not in _GROUP_OF and universal in _GROUP_OF
    # Penn has these outside the four groups, though their universal tags are inside.
    is_penn = specific in ("MD", "TO", "WRB", "EX", "AFX")
    return universal if not specific or (is_foreign and not is_penn) else specific
