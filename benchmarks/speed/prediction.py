"""Prediction, from text to records, beside the peers and the hardware's limit."""

import functools
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import jax
import jax.numpy as jnp
import workloads
from measuring import Check, Job, Result, median_seconds, rates, warmed
from peers import Peer, encoder_peers, generator_peer

from absa_jax import devices
from absa_jax.analyzer import Analyzer
from absa_jax.bundle import load_model
from absa_jax.config import Precision
from absa_jax.model import Model
from absa_jax.precision import choose_precision
from absa_jax.schema import Record

_BASE_SENTENCES = 400 if len(devices.fastest_precisions()) > 1 else 200
_SINGLE_SENTENCES = 40
_GENERATED_SENTENCES = 64
_LIMIT = "The limit in float32"


def measure(folders: Sequence[Path], rounds: int) -> Iterator[Result]:
    for folder in folders:
        with tempfile.TemporaryDirectory() as cache:
            with mock.patch.dict(os.environ, ABSA_JAX_CACHE=cache):
                model = load_model(folder)
            yield from _Contest(model, Path(cache), rounds).results()
        jax.clear_caches()


class _Contest:
    def __init__(self, model: Model, parse_cache: Path, rounds: int) -> None:
        self._model, self._parse_cache, self._rounds = model, parse_cache, rounds
        precisions: set[Precision] = {"int8", *devices.fastest_precisions()}
        self._ours = {f"absa-jax {p}": Analyzer(model, p) for p in sorted(precisions)}
        self._auto = f"absa-jax {choose_precision('auto', model.dev_scores)}"
        self._title = f"{model.config.task} on {model.config.encoder.name}; auto is {self._auto}"
        # A small encoder or an accelerator gets more, so that a turn lasts about as long.
        scale = (768 / model.encoder.architecture.width) ** 2 * (1 if devices.is_cpu() else 10)
        self._file = workloads.sentences(model.config.task, min(int(_BASE_SENTENCES * scale), 4000))

    def results(self) -> Iterator[Result]:
        texts = list(map(workloads.with_aspect, self._file))
        peers = encoder_peers(self._model.config.encoder.name, texts[::2])
        yield self._many("A file", self._file, peers, is_judged=True)
        long = workloads.long_sentences(self._file[: len(self._file) // 2])
        yield self._many("Long sentences", long, peers, is_judged=False)
        yield self._one_at_a_time(peers)
        if self._model.config.task != "polarity":
            yield self._against_generating()

    def _many(
        self, name: str, records: list[Record], peers: Sequence[Peer], is_judged: bool
    ) -> Result:
        texts = list(map(workloads.with_aspect, records))
        jobs = {name: warmed(piping(ours, records)) for name, ours in self._ours.items()}
        jobs |= {peer.name: functools.partial(peer, texts) for peer in peers}
        if self._model.config.task == "polarity":
            jobs[f"{self._auto}, parsing too"] = self._with_no_parses(jobs[self._auto])
        jobs[_LIMIT], matmul_flops = _matmuls(self._model)
        found = rates(jobs, len(records), self._rounds)
        found[_LIMIT] *= matmul_flops / _encoder_flops(self._model, records)
        checks = list(self._compare(found))
        if not is_judged:
            checks = [Check(check.name, check.value) for check in checks]
        return Result(
            f"{name} ({len(records):,}), sentences a second: {self._title}", found, checks
        )

    def _with_no_parses(self, job: Job) -> Job:
        def forgetful() -> None:
            for path in self._parse_cache.iterdir():
                path.unlink()
            job()

        return forgetful

    def _compare(self, found: dict[str, float]) -> Iterator[Check]:
        is_narrow = len(devices.fastest_precisions()) > 1
        auto, margin = found[self._auto], 2 if is_narrow else 1.5
        share = found["absa-jax float32"] / found[_LIMIT]
        yield Check("float32 over the limit", share, 0.85 if devices.is_cpu() else None)
        yield Check("auto over PyTorch's best", auto / _pytorch(found), margin)
        for precision, target in (("float32", margin), ("int8", 1.25 if is_narrow else None)):
            if (peer := f"ONNX Runtime {precision}") in found:
                yield Check(f"auto over {peer}", auto / found[peer], target)

    def _one_at_a_time(self, peers: Sequence[Peer]) -> Result:
        records = self._file[:_SINGLE_SENTENCES]
        texts = list(map(workloads.with_aspect, records))

        def ours(analyzer: Analyzer) -> Job:
            return lambda: [next(analyzer.predict([record])) for record in records]

        def theirs(peer: Peer) -> Job:
            return lambda: [peer([text]) for text in texts]

        jobs = {name: warmed(ours(analyzer)) for name, analyzer in self._ours.items()}
        jobs |= {peer.name: warmed(theirs(peer)) for peer in peers}
        found = rates(jobs, len(records), self._rounds)
        check = Check("auto over PyTorch's best", found[self._auto] / _pytorch(found), 1)
        return Result(f"One at a time, sentences a second: {self._title}", found, [check])

    def _against_generating(self) -> Result:
        few = [
            record.text
            for record in self._file[: _GENERATED_SENTENCES if devices.is_cpu() else None]
        ]
        peer = generator_peer(few[: len(few) // 4])
        name, ours = peer.name, piping(self._ours[self._auto], self._file)
        jobs = {self._auto: ours, name: functools.partial(peer, few)}
        taken = median_seconds(jobs, self._rounds)
        found = {self._auto: len(self._file) / taken[self._auto], name: len(few) / taken[name]}
        check = Check("auto over T5-base", found[self._auto] / found[name], 10)
        return Result(f"Against generating, sentences a second: {self._title}", found, [check])


def piping(analyzer: Analyzer, records: Sequence[Record]) -> Job:
    return lambda: list(analyzer.predict(records))


def _pytorch(found: dict[str, float]) -> float:
    return next(rate for name, rate in found.items() if name.startswith("PyTorch"))


def _matmuls(model: Model) -> tuple[Job, float]:
    """Large float32 matmuls of the encoder's shape and nothing else, and their FLOPs."""
    a, tokens = model.encoder.architecture, 2048 if devices.is_cpu() else 65_536
    x, kernel = jnp.ones((tokens, a.width)), jnp.ones((a.width, a.feed_forward_size))
    flops, multiply = 2 * tokens * kernel.size, devices.jit(jnp.matmul)
    repeats = max(int(5e11 / flops), 20)

    def job() -> None:
        for _ in range(repeats):
            multiply(x, kernel).block_until_ready()

    return warmed(job), repeats * flops


def _encoder_flops(model: Model, records: Sequence[Record]) -> float:
    """Of the matmuls on the model's own tokens, with no padding."""
    a = model.encoder.architecture
    inner = a.heads * a.head_size
    weights = a.width * (4 * inner + (3 if a.gated else 2) * a.feed_forward_size)
    lengths = [len(e.tokens) for each in model.task.featurize(records) for e in each.examples]
    return a.depth * sum(2 * weights * length + 4 * inner * length**2 for length in lengths)
