"""Our training step against PyTorch fine-tuning the same encoder, as a ratio within one run.

    python benchmarks/training_speed.py [--encoder NAME] [--domain NAME]

Ours is the whole step: building the batch, the encoder, span scores, CKY, the loss and Adam.
PyTorch has the lighter job of a linear tagger, on shuffled batches of 16 padded to their longest
sentence, with fused Adam. Both use float32 and dropout, and both train the subword table or both
freeze it. Each runs alone in a process of its own, with the same allocator settings.
"""

import argparse
import importlib.metadata
import itertools
import multiprocessing
import platform
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from absa_jax.config import Config
from absa_jax.data import load_benchmark
from absa_jax.devices import keep_freed_memory
from absa_jax.schema import Record

TARGET = 2.2
WARM_UP_STEPS = 5


def our_steps(config: Config, records: list[Record]) -> Iterator[int]:
    import jax

    from absa_jax.training import step
    from absa_jax.training.batches import Batches
    from absa_jax.training.start import initial_model

    model = initial_model(config, records)
    batches = Batches(model.task.training_examples(records), config.train.batch_size, seed=0)
    steps = 10_000
    optimizer = step.make_optimizer(model, steps)
    trained, frozen = step.split_frozen(model.params, config.train)
    state, frozen = step.initial_state(trained, optimizer, config.train), jax.device_put(frozen)
    take_step = step.make_step(model, optimizer)
    for batch in batches.between(0, steps):
        state, _ = jax.block_until_ready(take_step(state, frozen, batch))
        yield sum(int((group.sizes > 0).sum()) for group in batch.groups)


def pytorch_steps(config: Config, records: list[Record]) -> Iterator[int]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, size = config.encoder.name, config.train.batch_size
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    encoder = transformers.AutoModelForTextEncoding.from_pretrained(name, dtype="float32").train()
    encoder.get_input_embeddings().requires_grad_(not config.train.freeze_embeddings)
    tagger = torch.nn.Linear(encoder.config.hidden_size, 5)
    trained = [p for p in (*encoder.parameters(), *tagger.parameters()) if p.requires_grad]
    optimizer = torch.optim.Adam(trained, lr=5e-5, fused=True)
    tokens = tokenizer([record.text for record in records])["input_ids"]
    shuffler = random.Random(0)
    while True:
        shuffler.shuffle(tokens)
        for start in range(0, len(tokens) - size + 1, size):
            batch = tokenizer.pad({"input_ids": tokens[start : start + size]}, return_tensors="pt")
            logits = tagger(encoder(**batch).last_hidden_state).flatten(0, 1)
            torch.nn.functional.cross_entropy(logits, batch["input_ids"].flatten() % 5).backward()
            torch.nn.utils.clip_grad_norm_(trained, config.train.clip_norm)
            optimizer.step()
            optimizer.zero_grad()
            yield size


def sentences_per_second(ours: bool, config: Config, domain: str, steps: int) -> float:
    keep_freed_memory()
    sizes = (our_steps if ours else pytorch_steps)(config, load_benchmark("quad", domain, "train"))
    sum(itertools.islice(sizes, WARM_UP_STEPS))
    start = time.perf_counter()
    return sum(itertools.islice(sizes, steps)) / (time.perf_counter() - start)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(names)} x {names[0]}" if names else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--domain", default="restaurant")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    config = Config().updated({"encoder.name": options.encoder}).with_assignments(options.set)

    rates = []
    for ours in (True, False):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            job = ours, config, options.domain, options.steps
            rates.append(pool.apply(sentences_per_second, job))
    ratio = rates[0] / rates[1]
    versions = (f"{name} {importlib.metadata.version(name)}" for name in ("jax", "torch"))
    print(f"{options.encoder} on {options.domain}; {processor()}; {', '.join(versions)}")
    print(f"Sentences a second: absa-jax {rates[0]:.1f}, PyTorch {rates[1]:.1f}")
    print(f"Ratio {ratio:.2f}, target {TARGET}")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    main()
