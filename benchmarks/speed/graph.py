"""What DPGCN's graph adds to the time of the [CLS] baseline on the same encoder.

The difference is the graph layers, SynFE, SemFE and reading the cached parses. The heads are
untrained, which costs the same.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import workloads
from measuring import Check, Result, rates, warmed
from prediction import piping

from absa_jax import data, devices
from absa_jax.analyzer import Analyzer
from absa_jax.bundle import load_model
from absa_jax.config import Config
from absa_jax.training.start import initial_model

_MOST_ADDED = 0.2
_ASPECTS = 400


def measure(folders: Sequence[Path], rounds: int) -> Iterator[Result]:
    train = data.labels_for("polarity", data.load_benchmark("polarity", "lap14", "train"))
    records = workloads.sentences("polarity", _ASPECTS)
    configs = [load_model(folder).config for folder in folders]
    for name in dict.fromkeys(c.encoder.name for c in configs if c.task == "polarity"):
        config = Config.default("polarity").updated({"encoder.name": name})
        models = {
            head: initial_model(config.updated({"dpgcn.cls_only": head == "[CLS]"}), train[:200])
            for head in ("DPGCN", "[CLS]")
        }
        precisions = dict.fromkeys(["float32", devices.fastest_precisions()[0]])
        jobs = {
            f"{head} {precision}": warmed(piping(Analyzer(model, precision), records))
            for precision in precisions
            for head, model in models.items()
        }
        found = rates(jobs, len(records), rounds)
        checks = [
            Check(f"Added in {p}", found[f"[CLS] {p}"] / found[f"DPGCN {p}"] - 1, under=_MOST_ADDED)
            for p in precisions
        ]
        yield Result(f"The graph, aspects a second: {name}", found, checks)
