"""F1 of pairs, triples and quads on ACOS Restaurant, and the share of well-formed outputs.

python recipes/schemas.py OUT [TASK ...]

The parser has the paper's grammar and the fast encoder. Repeat the command to resume.
"""

import itertools
import sys
from collections.abc import Collection
from pathlib import Path

import absa_jax
from absa_jax import Record, data
from absa_jax.allocator import keep_freed_memory
from absa_jax.schema import TASK_PARTS, Parts

_FAST = Path(__file__).parent.parent / "configs/quad-fast.toml"


def is_well_formed(answer: Record, parts: Parts, labels: Collection[object]) -> bool:
    """Each opinion has all parts, labels that training had, and terms of the text that nest."""
    terms = {term for one in answer.opinions for term in one.terms}
    named = [part for part in parts if part in ("category", "polarity")]
    return (
        all(one.has(part) for one in answer.opinions for part in parts)
        and all(getattr(one, part) in labels for one in answer.opinions for part in named)
        and all(answer.text[term.start : term.end] == term.text for term in terms)
        and not any(a.start < b.start < a.end < b.end for a, b in itertools.permutations(terms, 2))
    )


def main() -> None:
    keep_freed_memory()
    splits = ("train", "dev", "test")
    train, dev, test = (data.load_benchmark("quad", "restaurant", split) for split in splits)
    labels = {name for r in train for one in r.opinions for name in (one.category, one.polarity)}
    for task in sys.argv[2:] or ("pair", "triple", "quad"):
        out, settings = Path(sys.argv[1], task), {"parser.method": "grammar"}
        absa_jax.train(train, dev, out=out, task=task, config=_FAST, settings=settings)
        result = absa_jax.evaluate(absa_jax.load(out, "float32"), test)
        sound = sum(is_well_formed(answer, TASK_PARTS[task], labels) for answer in result.predicted)
        print(f"{task}: {result}; {sound} of {len(test)} outputs are well-formed", flush=True)


if __name__ == "__main__":
    main()
