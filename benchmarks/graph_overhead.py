"""What DPGCN's graph layers add to the encoder's time, as a ratio within one run.

    python benchmarks/graph_overhead.py [--encoder NAME] [--domain NAME]

Times prediction, from records to records, and the training step. DPGCN and the [CLS] baseline
share one encoder and take turns, so the difference is the graph layers, SynFE, SemFE and reading
the cached parses. The heads are untrained, which costs the same.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Callable

import jax

from absa_jax.analyzer import Analyzer
from absa_jax.config import Config
from absa_jax.data import labels_for, load_benchmark
from absa_jax.devices import keep_freed_memory
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.training import step
from absa_jax.training.batches import Batches
from absa_jax.training.start import initial_model

TARGET = 0.2
TRAINING_STEPS = 4


def prediction(model: Model, records: list[Record]) -> Callable[[], object]:
    analyzer = Analyzer(model)
    return lambda: list(analyzer.predict(records))


def training(model: Model, records: list[Record]) -> Callable[[], object]:
    config = model.config.train
    batches = Batches(model.task.training_examples(records), config.batch_size, seed=0)
    optimizer = step.make_optimizer(model, 10_000)
    trained, frozen = step.split_frozen(model.params, config)
    state, frozen = step.initial_state(trained, optimizer, config), jax.device_put(frozen)
    take_step, stream = step.make_step(model, optimizer), batches.between(0, 10_000)

    def work() -> None:
        nonlocal state
        for batch in itertools.islice(stream, TRAINING_STEPS):
            state, _ = jax.block_until_ready(take_step(state, frozen, batch))

    return work


def median_seconds(jobs: list[Callable[[], object]], rounds: int) -> list[float]:
    """The first round compiles and fills the parse cache, and is not counted."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _, (job, own) in itertools.product(range(1 + rounds), zip(jobs, seconds, strict=True)):
        start = time.perf_counter()
        job()
        own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--domain", default="lap14")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    keep_freed_memory()
    train, test = (
        labels_for("polarity", load_benchmark("polarity", options.domain, split))
        for split in ("train", "test")
    )
    config = Config.default("polarity").updated({"encoder.name": options.encoder})
    models = [initial_model(config.updated({"dpgcn.cls_only": c}), train) for c in (False, True)]

    worst = 0.0
    print(f"{options.encoder} on {options.domain}")
    for job, records, aspects in (
        (prediction, test, sum(len(record.opinions) for record in test)),
        (training, train, TRAINING_STEPS * config.train.batch_size),
    ):
        graph, plain = median_seconds([job(model, records) for model in models], options.rounds)
        worst = max(worst, graph / plain - 1)
        print(
            f"{job.__name__}: {aspects / graph:.0f} aspects a second, and {aspects / plain:.0f} "
            f"with [CLS]. The graph adds {graph / plain - 1:.1%}; the target is {TARGET:.0%}."
        )
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
