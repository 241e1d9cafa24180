"""Quad F1 on a new domain by the number of labelled sentences. Repeat the command to resume.

python recipes/warm_start.py OUT [--config RECIPE] [--init MODEL] [--sentences N ...]

MODEL must not have seen MEMD Books. Without one, the run starts cold.
"""

import argparse
import random
from pathlib import Path

import corpus
import jax

import absa_jax
from absa_jax.allocator import keep_freed_memory
from absa_jax.cli.compilation_cache import keep_compiled_programs
from absa_jax.config import Config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--init", type=Path)
    parser.add_argument("--sentences", type=int, nargs="+", default=[50, 100, 300, 1000])
    options = parser.parse_args()
    keep_freed_memory()
    keep_compiled_programs()
    labels = corpus.without(corpus.read(corpus.LEFT_OUT_DOMAIN, "train"))
    random.Random(0).shuffle(labels)
    # A stage of a shipped model stores its own short recipe, so the whole one is spelled out.
    recipe = Config().with_file(options.config) if options.config else Config()
    start = "warm" if options.init else "cold"
    for size in options.sentences:
        out = options.out / f"{start}-{size}"
        absa_jax.train(labels[:size], out=out, init=options.init, settings=recipe.settings())
        test = corpus.read(corpus.LEFT_OUT_DOMAIN, "test")
        result = absa_jax.evaluate(absa_jax.load(out, "float32"), test)
        print(f"{start}, {size} sentences: {result}", flush=True)
        jax.clear_caches()


if __name__ == "__main__":
    main()
