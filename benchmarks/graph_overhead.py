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
from functools import partial

from absa_jax.allocator import keep_freed_memory
from absa_jax.analyzer import Analyzer
from absa_jax.config import Config, Precision
from absa_jax.data import labels_for, load_benchmark
from absa_jax.devices import fastest_precisions
from absa_jax.model import Model
from absa_jax.schema import Record
from absa_jax.training.start import initial_model
from absa_jax.training.stepper import Stepper

TARGET = 0.2
TRAINING_STEPS = 4


def prediction(model: Model, records: list[Record], precision: Precision) -> Callable[[], object]:
    analyzer = Analyzer(model, precision)
    return lambda: list(analyzer.predict(records))


def training(model: Model, records: list[Record]) -> Callable[[], object]:
    losses = Stepper(model, model.task.training_examples(records)).losses()
    return lambda: list(itertools.islice(losses, TRAINING_STEPS))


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
    asked = sum(len(record.opinions) for record in test)
    jobs = {
        f"prediction in {precision}": (
            partial(prediction, records=test, precision=precision),
            asked,
        )
        for precision in dict.fromkeys(["float32", fastest_precisions()[0]])
    }
    jobs["training"] = partial(training, records=train), TRAINING_STEPS * config.train.batch_size
    for name, (job, aspects) in jobs.items():
        graph, plain = median_seconds([job(model) for model in models], options.rounds)
        worst = max(worst, graph / plain - 1)
        print(
            f"{name}: {aspects / graph:.0f} aspects a second, and {aspects / plain:.0f} "
            f"with [CLS]. The graph adds {graph / plain - 1:.1%}; the target is {TARGET:.0%}."
        )
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
