"""Timing in turns, and what a measurement reports."""

import importlib.metadata
import logging
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import jax
import torch

from absa_jax import devices, processor

Job = Callable[[], object]
"""Returns only when its work is done."""

_PACKAGES = ("absa-jax", "jax", "torch", "transformers", "onnxruntime", "torch-struct")


@dataclass(frozen=True)
class Check:
    name: str
    value: float
    at_least: float | None = None
    under: float | None = None

    @property
    def is_met(self) -> bool:
        is_enough = self.at_least is None or self.value >= self.at_least
        return is_enough and (self.under is None or self.value < self.under)

    def __str__(self) -> str:
        if self.at_least is None and self.under is None:
            return f"{self.name}: {self.value:.2f}"
        target = f"at least {self.at_least}" if self.under is None else f"under {self.under}"
        return f"{self.name}: {self.value:.2f}, {target}: {'met' if self.is_met else 'MISSED'}"


@dataclass(frozen=True)
class Result:
    title: str
    figures: dict[str, float]
    checks: list[Check]

    def __str__(self) -> str:
        figures = (f"  {value:10,.2f}  {name}" for name, value in self.figures.items())
        return "\n".join([self.title, *figures, *(f"  {check}" for check in self.checks)])


def run_section(measure: Callable[..., Iterable[Result]], *arguments: object) -> list[Result]:
    """Prints each result as it comes."""
    logging.getLogger("absa_jax").setLevel(logging.ERROR)
    results = []
    for result in measure(*arguments):
        print(f"\n{result}", flush=True)
        results.append(result)
    return results


def seconds(job: Job) -> float:
    time.sleep(0.1)  # The last job's threads spin for a moment before they sleep.
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def median_seconds(jobs: Mapping[str, Job], rounds: int) -> dict[str, float]:
    """The jobs take turns, so that a machine's changing speed meets them all. Warm them first."""
    times = [{name: seconds(job) for name, job in jobs.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in times) for name in jobs}


def rates(jobs: Mapping[str, Job], items: int, rounds: int) -> dict[str, float]:
    return {name: items / taken for name, taken in median_seconds(jobs, rounds).items()}


def warmed(job: Job) -> Job:
    job()
    return job


def torch_device() -> torch.device:
    return torch.device("cpu" if devices.is_cpu() else "cuda")


def torch_dtypes() -> list[torch.dtype]:
    """Those worth trying. Without instructions for it, bfloat16 is many times slower."""
    has_bfloat16 = "bfloat16" in devices.fastest_precisions()
    return [torch.float32, torch.bfloat16] if has_bfloat16 else [torch.float32]


def short_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def describe_machine() -> dict[str, str]:
    name = processor.describe("model name") or platform.processor()
    return {
        "processor": f"{os.cpu_count()} x {name}",
        "device": f"{jax.device_count()} x {jax.devices()[0].device_kind}",
        "precisions": ", ".join(devices.fastest_precisions()),
        "Python": platform.python_version(),
    } | {
        package.name: package.version
        for package in importlib.metadata.distributions()
        if package.name.replace("_", "-").removesuffix("-gpu") in _PACKAGES
    }
