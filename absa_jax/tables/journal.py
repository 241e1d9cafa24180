"""The results so far of predicting a file, from which a stopped run resumes."""

import contextlib
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from absa_jax.errors import ConfigError


class Journal:
    """Lines of JSON in a folder beside the output, which appears only when it is whole."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "records.jsonl"
        self.done = 0
        with self.path.open("a+b") as file:
            file.seek(0)
            whole = 0
            for line in file:
                if line.endswith(b"\n"):  # A killed run may have left half a line.
                    self.done, whole = self.done + 1, whole + len(line)
            file.truncate(whole)

    def extend(self, entries: Iterable[dict[str, Any]]) -> None:
        with self.path.open("ab") as file:
            file.writelines(map(_json_line, entries))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            yield from map(json.loads, file)


def _json_line(entry: dict[str, Any]) -> bytes:
    # Half of a surrogate pair becomes its JSON escape.
    return (json.dumps(entry, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


@contextlib.contextmanager
def journal_for(output: Path, identity: dict[str, Any]) -> Iterator[Journal]:
    """It is kept if the block fails, and serves only a run of the same `identity`."""
    folder = output.with_name(f"{output.name}.partial")
    folder.mkdir(parents=True, exist_ok=True)
    stored = folder / "identity.json"
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ConfigError(f"Another process is writing {output}. Wait for it to end.") from None
    with lock:
        if {path.name for path in folder.iterdir()} <= {"lock", stored.name}:
            stored.write_text(json.dumps(identity), encoding="utf-8")
        earlier = json.loads(stored.read_bytes()) if stored.is_file() else {}
        if changed := [key for key, value in identity.items() if earlier.get(key) != value]:
            raise ConfigError(
                f"{folder} holds an unfinished run with another {changed[0]}. Delete it to start "
                "again, or name another output."
            )
        yield Journal(folder)
    shutil.rmtree(folder)
