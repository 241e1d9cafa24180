"""Keeps parses on disk under a hash of their words. It holds no text."""

import contextlib
import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

_MOST_PARSES = 1_000_000


class ParseCache:
    """Holds the newest `most`, or nothing if its file cannot be used. Processes may share it."""

    def __init__(self, path: Path, most: int = _MOST_PARSES) -> None:
        self._path, self._most = path, most
        self._is_usable = True

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Any]:
        """The values of those `keys` that it has."""
        found = {}
        if self._is_usable:
            with self._tolerating_faults(), self._connect() as database:
                for key in keys:
                    for (value,) in database.execute("SELECT value FROM parses WHERE key=?", [key]):
                        found[key] = json.loads(value)
        return found

    def put(self, values: Mapping[bytes, Any]) -> None:
        rows = [(key, json.dumps(value, separators=(",", ":"))) for key, value in values.items()]
        if self._is_usable:
            with self._tolerating_faults(), self._connect() as database:
                database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?)", rows)
                database.execute(
                    "DELETE FROM parses WHERE rowid <= (SELECT max(rowid) FROM parses) - ?",
                    [self._most],
                )

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        # A connection for each use, since one cannot pass between threads.
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self._path)) as database, database:
            database.execute("PRAGMA synchronous=OFF")
            database.execute("CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, value TEXT)")
            yield database

    @contextlib.contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, sqlite3.Error) as error:
            self._is_usable = False
            log.warning(
                f"Parses are not cached, since {self._path} cannot be used ({error}). "
                "Delete it, or set ABSA_JAX_CACHE to a folder that you can write to."
            )
