"""A SQLite file that threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from radsift.classifiers.errors import RadsiftError, UnavailableError
from radsift.search.checksums import unsealed

FORMAT = 1

_BUSY_SECONDS = 120
# Checking a file of this size takes about a hundredth of a second.
_CHECKED_ON_OPENING_BYTES = 4 << 20


class Database:
    def __init__(self, path: Path, schema: str | None) -> None:
        """Without a `schema` it must exist: an empty one in its place would hide the loss."""
        self._path = path
        self._lock = threading.Lock()
        if not (schema or (path.exists() and path.stat().st_size)):
            raise self._damaged("it is missing or empty")
        with self._guarded():
            self._connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
        try:
            self._prepare(schema)
            if self.is_small:
                self.check()
        except RadsiftError:
            self.close()
            raise

    @property
    def is_small(self) -> bool:
        return self._path.stat().st_size <= _CHECKED_ON_OPENING_BYTES

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, parameters).fetchall()

    def change(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Run `sql` for each row in one durable transaction, and count the rows changed."""
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            return self._connection.executemany(sql, rows).rowcount

    def checked(self, name: object, stored: object) -> bytes:
        """A value that was stored `sealed`. SQLite has no checksums of its own."""
        if (data := unsealed(name, stored)) is None:
            raise self._damaged("a checksum does not match")
        return data

    def check(self) -> None:
        """Damage to the trees themselves can hide a row without any error."""
        if (found := self.rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
            raise self._damaged(found.splitlines()[-1])

    def purge(self) -> None:
        """Old rows linger in free pages, in the gaps of pages in use, and in the log."""
        self.rows("VACUUM")
        if self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise UnavailableError(f"Another program keeps {self._path} busy; try again.")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, schema: str | None) -> None:
        [(found,)] = self.rows("PRAGMA user_version")
        _require_format(self._path, found)
        if schema and not found:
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
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if type(error) in (sqlite3.DatabaseError, UnicodeDecodeError):
                raise self._damaged(error) from error
            hint = "; the disk may be full" if "I/O" in str(error) else ""
            raise UnavailableError(f"{self._path} cannot be used: {error}{hint}.") from error

    def _damaged(self, cause: object) -> UnavailableError:
        return UnavailableError(f"{self._path} is damaged ({cause}); restore a backup.")


def require_known_format(path: Path) -> None:
    """Opened in the usual way, even to read, the file would get a log beside it, or take one in."""
    address, found = f"{path.absolute().as_uri()}?mode=ro&immutable=1", 0
    # If it is absent, damaged or being written, the usual opening has the say.
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(address, uri=True)) as peek:
        [(found,)] = peek.execute("PRAGMA user_version").fetchall()
    _require_format(path, found)


def _require_format(path: Path, found: int) -> None:
    if found not in (0, FORMAT):
        raise RadsiftError(f"{path} has format {found}; this Radsift reads {FORMAT}.")
