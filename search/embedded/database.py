"""A SQLite file that threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from radsift.classifiers.errors import RadsiftError, UnavailableError

FORMAT = 1

_BUSY_SECONDS = 120


class Database:
    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._guarded():
            self._connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
        try:
            self._prepare(schema)
        except RadsiftError:
            self.close()
            raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, parameters).fetchall()

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Run `sql` for each row in one durable transaction, and count the rows changed."""
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            return self._connection.executemany(sql, rows).rowcount

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, schema: str) -> None:
        [(found,)] = self.rows("PRAGMA user_version")
        if found not in (0, FORMAT):
            raise RadsiftError(f"{self._path} has format {found}; this Radsift reads {FORMAT}.")
        if not found:
            # A change of journal mode fails at once, without waiting, if another is under way.
            with FileLock(self._path.with_suffix(".lock")), self._guarded():
                self._connection.executescript(
                    "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
                    f"{schema}; PRAGMA user_version = {FORMAT}; COMMIT"
                )
        self.rows("PRAGMA synchronous = FULL")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise UnavailableError(f"{self._path} cannot be used: {error}.") from error
