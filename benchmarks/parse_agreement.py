"""How many of CoreNLP's edges spaCy's parses have, before and after re-heading.

python benchmarks/parse_agreement.py [--split train]

The CoreNLP parses are those that Sun et al. (2019) made of the SemEval-2014 sentences.
"""

import argparse
import json

from absa_jax.config import SyntaxConfig
from absa_jax.data.benchmarks import Source, fetch
from absa_jax.text import TextRules
from absa_jax.text.syntax import DependencyParser, Unparsed

REPO, COMMIT = "CCChenhao997/DualGCN-ABSA", "e8975264b0802f1fca4ebbc96f30a03ec2717311"
DIGESTS = {
    ("Laptops", "train"): "0831ea165174bb94105acb4e3977c5e8d73e8c3277af263e237040a7af62fd8f",
    ("Laptops", "test"): "95db13168fcf9dfc5d7a5348d00656cb9b483e26e8c4ea483e306de727c54765",
    ("Restaurants", "train"): "75cd8354f31256250ace4ff68cd9379aea3b5c4cb7cce4112620ae0b57c18d62",
    ("Restaurants", "test"): "3053575281951386aeccfe1ed5c760db83099447bdb9306bb08cd19ff96e1493",
}


def edges(heads, relations, tags):
    """Undirected, as DPGCN reads them, and without punctuation."""
    return {
        (frozenset((word, head)), relation.lower())
        for word, (head, relation) in enumerate(zip(heads, relations, strict=True))
        if head >= 0 and tags[word][0].isalpha() and tags[head][0].isalpha()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    split = parser.parse_args().split
    spell = TextRules(lowercase=False).spell
    print("| Set | Parses | Edges that agree | With the same type |\n|---|---|---|---|")
    for name in ("Laptops", "Restaurants"):
        path = f"DualGCN/dataset/{name}_corenlp/{split}.json"
        theirs = json.loads(fetch(Source(REPO, COMMIT, path, DIGESTS[name, split])).read_bytes())
        sentences = [Unparsed([], [spell(word) for word in one["token"]]) for one in theirs]
        for rehead in (False, True):
            total = linked = typed = 0
            ours = DependencyParser(SyntaxConfig(rehead=rehead))(sentences)
            for one, parse in zip(theirs, ours, strict=True):
                wanted = edges([int(head) - 1 for head in one["head"]], one["deprel"], one["pos"])
                found = edges(parse.heads, parse.relations, one["pos"])
                total += len(wanted)
                linked += len({pair for pair, _ in wanted} & {pair for pair, _ in found})
                typed += len(wanted & found)
            kind = "re-headed" if rehead else "spaCy's own"
            print(f"| {name} | {kind} | {linked / total:.1%} | {typed / total:.1%} |")


if __name__ == "__main__":
    main()
