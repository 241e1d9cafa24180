"""`absa predict --input`."""

import contextlib
import hashlib
import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absa_jax.cli.options import print_json, resumable
from absa_jax.folders import expand_home
from absa_jax.tables import ReviewFile
from absa_jax.tables.journal import journal_for
from absa_jax.tables.writing import publish
from absa_jax.terminal import stderr, track

if TYPE_CHECKING:
    from absa_jax.analyzer import Analyzer


@contextlib.contextmanager
def opening(path: Path, text_column: str | None) -> Iterator[ReviewFile]:
    """Standard input, as `-`, and other pipes are copied to a file, since they are read twice."""
    path = expand_home(path)
    if str(path) != "-" and not path.is_fifo():
        yield ReviewFile(path, text_column)
        return
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "input")
        with (
            copy.open("wb") as file,
            path.open("rb") if path.is_fifo() else sys.stdin.buffer as pipe,
        ):
            shutil.copyfileobj(pipe, file)
        yield ReviewFile(copy, text_column, "The input")


def print_records(reviews: ReviewFile, analyzer: Analyzer, aspects: list[str] | None) -> None:
    for entry in _entries(reviews, analyzer, aspects, skip=0, shows_bar=not sys.stdout.isatty()):
        print_json(entry)


def write_file(
    reviews: ReviewFile,
    analyzer: Analyzer,
    aspects: list[str] | None,
    output: Path,
    model_folder: Path,
) -> None:
    identity = {
        "input": _digest(reviews.path),
        "text column": reviews.text_column,
        "model": [_digest(path) for path in sorted(model_folder.glob("model.*"))],
        "list of aspects": aspects,
        "precision or least confidence": f"{analyzer.precision} {analyzer.model.confidence}",
    }
    with journal_for(output, identity) as journal:
        if journal.done:
            stderr.print(f"Resuming after row {journal.done:,} of {len(reviews):,}.")
        with resumable():
            journal.extend(_entries(reviews, analyzer, aspects, journal.done, shows_bar=True))
        publish(journal, output)
    stderr.print(f"Wrote the opinions of {len(reviews):,} reviews to {output}.")


def _entries(
    reviews: ReviewFile, analyzer: Analyzer, aspects: list[str] | None, skip: int, shows_bar: bool
) -> Iterator[dict[str, Any]]:
    asked, carried = itertools.tee(itertools.islice(reviews, skip, None))
    answers = analyzer.pipe((review.record for review in asked), aspects)
    if shows_bar:
        answers = track(answers, "Predicting", len(reviews), skip)
    for answer, (_, columns) in zip(answers, carried, strict=True):
        yield answer.to_dict() | ({"columns": columns} if columns else {})


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
