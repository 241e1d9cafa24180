"""What only a new process shows: the time to a first answer, and the peak of memory."""

import functools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import workloads
from measuring import Check, Result, median_seconds, warmed

from absa_jax import devices
from absa_jax.bundle import load_model
from absa_jax.config import Config

_ENCODERS = ("sentence-transformers/all-MiniLM-L12-v2", Config().encoder.name)
_GIGABYTE = 1e9
# A child inherits its parent's peak in `ru_maxrss`, so each reads its own from the kernel.
_REPORTING_PEAK = """
import atexit, re
peak = lambda: 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
atexit.register(lambda: print(peak()))
"""
_TRAIN = "from absa_jax.cli import main; main()"
_PIPE = """
import itertools, json, sys, time
import absa_jax
model, texts = absa_jax.load(sys.argv[1]), json.load(open(sys.argv[2]))
texts = [text if isinstance(text, str) else tuple(text) for text in texts]
list(model.pipe(texts))
start = time.perf_counter()
for record in model.pipe(itertools.islice(itertools.cycle(texts), int(sys.argv[3]))):
    json.dumps(record.to_dict())
print(time.perf_counter() - start)
"""


def train_models(out: Path) -> list[Path]:
    """One of each family and size. An epoch gives them outputs as costly to build as real ones."""
    folders = []
    for task in ("quad", "polarity"):
        for encoder in _ENCODERS:
            folders.append(out / f"{task}-{Path(encoder).name}")
            _python("-m", "absa_jax", *_training(task, encoder, folders[-1]))
    return folders


def measure(folders: Sequence[Path], rounds: int) -> Iterator[Result]:
    for folder in folders:
        model = load_model(folder)
        is_base, config = model.encoder.architecture.width >= 768, model.config
        yield _first_answer(folder, config, max(rounds, 5), is_judged=not is_base)
        if is_base and sys.platform == "linux" and devices.is_cpu():
            yield _growth(folder, config)
            yield _training_memory(config)


def _first_answer(folder: Path, config: Config, rounds: int, is_judged: bool) -> Result:
    predict = ["-m", "absa_jax", "predict", "The soup was cold.", "--model", folder]
    predict += ["--aspect", "soup"] * (config.task == "polarity")
    commands = {"absa predict": predict, "import jax": ["-c", "import jax"]}
    jobs = {name: warmed(functools.partial(_python, *words)) for name, words in commands.items()}
    found = median_seconds(jobs, rounds)
    ratio = found["absa predict"] / found["import jax"]
    check = Check("Over importing JAX", ratio, under=4 if is_judged else None)
    title = f"A second command, seconds: {config.task} on {config.encoder.name}"
    return Result(title, found, [check])


def _growth(folder: Path, config: Config) -> Result:
    count = 200 if config.task == "polarity" else 400
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "texts.json")
        path.write_text(
            json.dumps([*map(workloads.with_aspect, workloads.sentences(config.task, count))])
        )
        (short, low), (long, high) = (
            _with_peak(_PIPE, folder, path, size) for size in (count, 10 * count)
        )
    figures = {f"seconds for {count:,}": short, f"seconds for {10 * count:,}": long}
    figures |= {"GB for the first": low / _GIGABYTE, "GB for the second": high / _GIGABYTE}
    checks = [
        Check("Time for ten times the input", long / short, under=11),
        Check("Memory for ten times the input", high / low, under=1.15),
        Check("GB", high / _GIGABYTE, under=1.5),
    ]
    return Result(
        f"A large file from Python: {config.task} on {config.encoder.name}", figures, checks
    )


def _training_memory(config: Config) -> Result:
    task, encoder = "quad" if config.links_terms else config.task, config.encoder.name
    with tempfile.TemporaryDirectory() as scratch:
        peak = _with_peak(_TRAIN, *_training(task, encoder, Path(scratch, "run")))[-1]
    check = Check("GB", peak / _GIGABYTE, under=4)
    return Result(f"The peak of a training run: {task} on {encoder}", {}, [check])


def _training(task: str, encoder: str, out: Path) -> list[object]:
    recipe = "--task", task, "--domain", "rest15", "--set", "train.epochs=1"
    return ["train", *recipe, "--encoder", encoder, "--out", out]


def _with_peak(program: str, *arguments: object) -> list[float]:
    """The numbers that `program` prints on lines of their own, and then its peak in bytes."""
    lines = _python("-c", _REPORTING_PEAK + program, *arguments).splitlines()
    return [float(line) for line in lines if line[:1].isdigit()]


def _python(*arguments: object) -> str:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout
