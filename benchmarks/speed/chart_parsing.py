"""CKY with its backtrace, against torch-struct's on the same number of spans and labels."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
import numpy as np
import torch
import torch_struct
from measuring import Check, Result, rates, torch_device, warmed

from absa_jax.opinion_tree import ChartGrammar, all_spans, cky

_BATCH = 64
_GRAMMAR = ChartGrammar(aspect_labels=12, opinion_labels=3, lone_labels=16, bi_implicit=True)


def measure(_: Sequence[Path], rounds: int) -> Iterator[Result]:
    for words in (20, 40, 80):
        yield _compare(words, max(rounds, 7))


def _compare(words: int, rounds: int) -> Result:
    shape = _BATCH, words, words, _GRAMMAR.labels
    square = np.random.default_rng(0).standard_normal(shape, np.float32)
    start, end = all_spans(words)
    scores, lengths = jax.device_put((square[:, start, end - 1], np.full(_BATCH, words)))
    potentials = torch.from_numpy(square).to(torch_device())
    parse = jax.jit(functools.partial(cky, grammar=_GRAMMAR))

    def theirs() -> float:
        with warnings.catch_warnings(action="ignore"):  # It predates `arg_constraints`.
            return torch_struct.TreeCRF(potentials).argmax[0, 0, 0, 0].item()

    jobs = {
        "absa-jax": warmed(lambda: jax.block_until_ready(parse(scores, lengths))),
        "torch-struct": warmed(theirs),
    }
    found = rates(jobs, _BATCH, rounds)
    check = Check("Over torch-struct", found["absa-jax"] / found["torch-struct"], 5)
    return Result(f"CKY on {words} words, sentences a second", found, [check])
