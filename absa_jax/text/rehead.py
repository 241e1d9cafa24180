"""Turns spaCy's English trees into ones like CoreNLP's, in which content words are the heads.

In "the food is delicious" spaCy hangs both words on "is", two hops apart. DPGCN wants the direct
edge. The rules go by spaCy's English labels.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from absa_jax.schema import Parse

_BE = {"be", "been", "being", "am", "is", "are", "was", "were", "'m", "'s", "'re", "ai"}
_PREPOSITIONS = ("prep", "agent", "dative")
_UNIVERSAL_NAMES = {
    "acomp": "xcomp",
    "agent": "nmod",
    "attr": "xcomp",
    "dative": "iobj",
    "intj": "discourse",
    "npadvmod": "nmod:npmod",
    "oprd": "xcomp",
    "pcomp": "mwe",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prep": "nmod",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}


def rehead(parse: Parse, spellings: Sequence[str]) -> Parse:
    """`parse` with prepositions under their objects and copulas under their predicates."""
    tree = _Tree(list(parse.heads), list(parse.relations))
    for word in range(len(spellings)):
        _join_first_conjunct(tree, word)
    backwards = range(len(spellings) - 1, -1, -1)  # Inner phrases first, as in "out of stock".
    for word in backwards:
        _demote_preposition(tree, word, parse.tags)
    for word in backwards:
        if spellings[word].lower() in _BE:
            _demote_copula(tree, word)
    relations = [_UNIVERSAL_NAMES.get(relation, relation) for relation in tree.relations]
    return replace(parse, heads=tree.heads, relations=relations)


class _Tree:
    def __init__(self, heads: list[int], relations: list[str]) -> None:
        self.heads = heads
        self.relations = relations

    def children(self, word: int, relations: Collection[str]) -> list[int]:
        return [
            child
            for child, head in enumerate(self.heads)
            if head == word and self.relations[child] in relations
        ]

    def promote(self, child: int, relation: str, demoted_relation: str) -> None:
        """Puts `child` in its head's place, over that head and the other dependents."""
        old = self.heads[child]
        above = self.heads[old]
        self.heads = [child if head == old else head for head in self.heads]
        self.heads[child], self.relations[child] = above, relation
        self.heads[old], self.relations[old] = child, demoted_relation


def _demote_preposition(tree: _Tree, word: int, tags: Sequence[str]) -> None:
    relation = tree.relations[word]
    is_preposition = relation in _PREPOSITIONS and tags[word] in ("IN", "TO", "RB", "VBG", "VBN")
    if objects := tree.children(word, ("pobj", "nmod") if is_preposition else ("pobj",)):
        tree.promote(
            objects[0], "nmod" if relation in (*_PREPOSITIONS, "pcomp") else relation, "case"
        )
    elif is_preposition and (clauses := tree.children(word, ("pcomp",))):
        tree.promote(
            clauses[0], "acl" if tags[tree.heads[word]].startswith("NN") else "advcl", "mark"
        )


def _demote_copula(tree: _Tree, word: int) -> None:
    if tree.children(word, ("expl",)):  # In "there is a fee", "is" stays the head.
        for subject in tree.children(word, ("attr",)):
            tree.relations[subject] = "nsubj"
        return
    places = [child for child in tree.children(word, ("nmod",)) if child > word]
    if predicates := tree.children(word, ("acomp", "attr")):
        tree.promote(predicates[-1], tree.relations[word], "cop")
    elif places and not tree.children(word, ("xcomp", "cop")):
        tree.promote(places[0], tree.relations[word], "cop")


def _join_first_conjunct(tree: _Tree, word: int) -> None:
    """spaCy chains "a, b and c", each word to the one before."""
    head = tree.heads[word]
    if (
        tree.relations[word] in ("conj", "cc")
        and 0 <= head < word
        and tree.relations[head] == "conj"
    ):
        tree.heads[word] = tree.heads[head]
