"""The public benchmarks by name: from a data folder, or downloaded from a pinned commit."""

import csv
import hashlib
import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

from absa_jax.config import TrainConfig
from absa_jax.data.files import read_records
from absa_jax.data.labels import hold_out
from absa_jax.errors import DataError, suggest
from absa_jax.folders import cache_folder, expand_home
from absa_jax.schema import Record, TaskName

log = logging.getLogger(__name__)

HOST = "https://raw.githubusercontent.com"
DATA_VARIABLE = "ABSA_JAX_DATA"
_HERE = Path(__file__).parent

_ASTE = {name: f"aste-{name}" for name in ("lap14", "rest14", "rest15", "rest16")}
_ASTE |= {"laptop": "aste-lap14", "restaurant": "aste-rest14"}
_BENCHMARKS = {
    "quad": {
        "laptop": "acos-laptop",
        "restaurant": "acos-restaurant",
        "rest15": "asqp-rest15",
        "rest16": "asqp-rest16",
    },
    "triple": _ASTE,
    "pair": _ASTE,
    "polarity": {name: name for name in ("twitter", "lap14", "rest14", "rest15", "rest16", "mams")}
    | {"laptop": "lap14", "restaurant": "rest14"},
}


@dataclass(frozen=True)
class Source:
    """One file of a GitHub repository, pinned."""

    repo: str
    commit: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        return f"{HOST}/{self.repo}/{self.commit}/{self.path}"

    def under(self, folder: Path) -> Path:
        return folder / self.repo / self.path


def load_benchmark(
    task: TaskName,
    domain: str,
    split: str,
    data_dir: Path | None = None,
    dev_share: float = TrainConfig.dev_share,
) -> list[Record]:
    """The train, dev or test split of the benchmark that `domain` names for `task`.

    Where none was published, dev is `dev_share` of the training file, and train is the rest.
    """
    if domain == "demo":
        records = read_records(_HERE / "demo" / f"{split}.jsonl")
        return [replace(record, is_sentence=True) for record in records]
    sources = find_sources(task, domain)
    if split == "test" or "dev" in sources:
        return read_records(fetch(sources[split], data_dir))
    train, dev = hold_out(read_records(fetch(sources["train"], data_dir)), dev_share)
    return dev if split == "dev" else train


def find_sources(task: TaskName, domain: str) -> dict[str, Source]:
    """A benchmark's files, by split."""
    names = _BENCHMARKS[task]
    if domain not in names:
        tasks = [other for other, known in _BENCHMARKS.items() if domain in known]
        hint = f"Use --task {' or '.join(tasks)}." if tasks else suggest(domain, [*names, "demo"])
        raise DataError(f"--task {task} has no domain '{domain}'. {hint}")
    return sources_of(names[domain])


def sources_of(name: str) -> dict[str, Source]:
    """The files of a set in `sources.tsv`, which also has sets that only the shipped models use."""
    with (_HERE / "sources.tsv").open(encoding="utf-8") as table:
        rows = csv.reader(table, delimiter="\t")
        return {row[1]: Source(*row[2:]) for row in rows if row[0] == name}


def fetch(source: Source, data_dir: Path | None = None) -> Path:
    """The path of a checked copy of `source`. With a data folder, nothing is downloaded."""
    folder = data_dir or os.environ.get(DATA_VARIABLE)
    if not folder:
        return _download(source)
    path = source.under(expand_home(folder))
    if not path.is_file():
        raise DataError(
            f"{path} is missing. Download {source.url} and save it there, or drop "
            f"{DATA_VARIABLE} and --data-dir to have it downloaded."
        )
    if hashlib.sha256(path.read_bytes()).hexdigest() != source.sha256:
        log.warning("%s differs from the published file, so scores on it may not compare.", path)
    return path


def _download(source: Source) -> Path:
    import pooch  # Slow to import, and rarely needed.

    path = source.under(cache_folder() / "data")
    try:
        pooch.retrieve(source.url, f"sha256:{source.sha256}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise DataError(
            f"Cannot download {source.url} ({cause}). Fetch it another way and save it as "
            f"{path}, or as {source.under(Path('DIR'))} with {DATA_VARIABLE}=DIR."
        ) from None
    return path
