"""Times absa-jax beside its peers, on the same sentences in one run, and checks the ratios.

    python benchmarks/speed [--only SECTION ...] [--model DIR ...] [--json FILE]

It needs `pip install -e ".[benchmark]"` and an idle machine. It runs on a GPU if JAX has one, and
fails if a target is missed. docs/speed.md gives the method.
"""

import argparse
import json
import multiprocessing
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU.

import chart_parsing
import graph
import prediction
import processes
import training
from measuring import describe_machine, run_section

from absa_jax.cli.compilation_cache import keep_compiled_programs

SECTIONS = {
    "prediction": prediction.measure,
    "training": training.measure,
    "cky": chart_parsing.measure,
    "graph": graph.measure,
    "processes": processes.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", action="append", choices=SECTIONS, help="May be repeated.")
    parser.add_argument(
        "--model",
        action="append",
        type=Path,
        help="A model to time. Default: one of each family and size, trained for an epoch.",
    )
    parser.add_argument("--out", type=Path, default=Path("runs/speed"), help="Holds those models.")
    parser.add_argument("--rounds", type=int, default=3, help="Each figure is the median of these.")
    parser.add_argument("--json", type=Path, help="Also write the figures to this new file.")
    options = parser.parse_args()
    if options.json and options.json.exists():
        parser.error(f"{options.json} exists. Name another file.")

    keep_compiled_programs()
    sections, results = options.only or list(SECTIONS), []
    models = options.model or ([] if sections == ["cky"] else processes.train_models(options.out))
    machine = _in_a_new_process(describe_machine)
    print("; ".join(f"{name} {value}" for name, value in machine.items()))
    for section in sections:
        results += _in_a_new_process(run_section, SECTIONS[section], models, options.rounds)
    if options.json:
        record = {"machine": machine, "results": [asdict(result) for result in results]}
        options.json.write_text(json.dumps(record, indent=1), encoding="utf-8")
    sys.exit(not all(check.is_met for result in results for check in result.checks))


def _in_a_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """No section inherits another's threads, memory or allocator settings."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
