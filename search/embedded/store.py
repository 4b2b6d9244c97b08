"""`archive.sqlite` holds the notes, and `generations/N/` each generation's entries and index."""

import json
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from radsift.classifiers.errors import UnavailableError
from radsift.search.checksums import sealed
from radsift.search.embedded.database import Database, require_known_format
from radsift.search.embedded.text_index import TextIndex
from radsift.search.store import Change, Criteria, Entry, Matches, embedding_version, packed_facets

ARCHIVE_FILE = "archive.sqlite"

_ENTRIES_FILE = "entries.sqlite"
_BATCH = 1_000
_NOTES = """
CREATE TABLE IF NOT EXISTS notes (
    shelf TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (shelf, key)
) WITHOUT ROWID"""
# Replacing a row gives it a new position, so the table is its own change feed. The vectors
# also stand apart from the JSON, so that FAISS loads without parsing any.
_ENTRIES = """
CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL,
    embedding TEXT, facets TEXT NOT NULL, fingerprint BLOB NOT NULL, vectors BLOB NOT NULL,
    body BLOB NOT NULL
)"""
_LISTED = "(SELECT value FROM json_each(?))"


class EmbeddedGeneration:
    def __init__(self, folder: Path) -> None:
        self._folder, self._database = folder, Database(folder / _ENTRIES_FILE, None)
        self._text = TextIndex(folder, self._last_write, self._writes_after)

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        rows = self._database.rows(
            f"SELECT id, body FROM entries WHERE id IN {_LISTED}", json.dumps(ids)
        )
        return {id_: self._entry(id_, body) for id_, body in rows}

    def fingerprints(self, ids: Sequence[str]) -> dict[str, bytes]:
        sql = f"SELECT id, fingerprint FROM entries WHERE id IN {_LISTED}"
        rows = self._database.rows(sql, json.dumps(ids))
        return {id_: self._database.checked(id_, fingerprint) for id_, fingerprint in rows}

    def write(self, entries: Sequence[Entry]) -> None:
        self._database.change(
            "REPLACE INTO entries (id, version, embedding, facets, fingerprint, vectors, body)"
            " SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7"
            " WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = ?1 AND version > ?2)",
            list(map(_row, entries)),
        )

    def scan(self, after_id: str = "") -> Iterator[list[Entry]]:
        sql = "SELECT id, body FROM entries WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._database.rows(sql, after_id, _BATCH):
            after_id = rows[-1][0]
            yield [self._entry(id_, body) for id_, body in rows]

    def refresh(self) -> None:
        self._text.searcher()

    def match(
        self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str] = ()
    ) -> Matches:
        return self._text.match(criteria, offset, limit, facets)

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        return self._text.spellings(prefix, criteria, limit)

    def cache_folder(self) -> Path:
        """The text index's own, which is rebuilt if it is ahead of the store."""
        self.refresh()
        return self._text.folder

    def changes(self, cursor: int | None) -> tuple[list[Change], int | None]:
        rows = self._after(cursor or 0, "id, embedding, facets, vectors")
        changes = [
            Change(
                id_, embedding, self._database.checked(f"{id_}{embedding}{facets}", vectors), facets
            )
            for _, id_, embedding, facets, vectors in rows
        ]
        return changes, rows[-1][0] if rows else cursor

    def purge(self) -> None:
        """Whatever else is in the folder is a cache, and is made again."""
        self._database.purge()
        with self._text.dropped():
            for cache in self._folder.iterdir():
                if cache.is_dir():
                    shutil.rmtree(cache)
                elif not (cache.name.startswith(_ENTRIES_FILE) or cache.suffix == ".lock"):
                    cache.unlink(missing_ok=True)

    def check(self) -> None:
        self._database.check()

    def close(self) -> None:
        self._database.close()

    def _entry(self, id_: str, body: bytes) -> Entry:
        return Entry.model_validate_json(self._database.checked(id_, body))

    def _last_write(self) -> int:
        return int(self._database.rows("SELECT max(position) FROM entries")[0][0] or 0)

    def _writes_after(self, position: int) -> Iterator[tuple[int, Entry]]:
        while rows := self._after(position, "id, body"):
            for position, id_, body in rows:
                yield position, self._entry(id_, body)

    def _after(self, position: int, columns: str) -> list[Any]:
        return self._database.rows(
            f"SELECT position, {columns} FROM entries WHERE position > ? ORDER BY position LIMIT ?",
            position,
            _BATCH,
        )


class EmbeddedStore:
    has_atomic_writes = True

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for file in (folder / ARCHIVE_FILE, *folder.glob(f"generations/*/{_ENTRIES_FILE}")):
            require_known_format(file)
        is_new = not (folder / "generations").exists()
        self._database = Database(folder / ARCHIVE_FILE, _NOTES if is_new else None)
        self._open: dict[int, EmbeddedGeneration] = {}
        self._lock = threading.Lock()
        try:
            if self._database.is_small:
                self._check_rows()
        except UnavailableError:
            self.close()
            raise

    def generation(self, number: int) -> EmbeddedGeneration:
        with self._lock:
            if number not in self._open:
                # A long-running server would otherwise keep dropped generations' disk space.
                for dropped in [n for n in self._open if not self._path(n).exists()]:
                    self._open.pop(dropped).close()
                self._open[number] = EmbeddedGeneration(self._path(number))
            return self._open[number]

    def create_generation(self, number: int) -> None:
        if any(int(later.name) > number for later in self._folder.glob("generations/[0-9]*")):
            raise UnavailableError(f"{self._folder / ARCHIVE_FILE} is damaged; restore a backup.")
        self._path(number).mkdir(parents=True, exist_ok=True)
        Database(self._path(number) / _ENTRIES_FILE, _ENTRIES).close()

    def drop_generation(self, number: int) -> None:
        with self._lock:
            if number in self._open:
                self._open.pop(number).close()
        shutil.rmtree(self._path(number), ignore_errors=True)

    def notes(self, shelf: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        sql = "SELECT key, value FROM notes WHERE shelf = ?"
        if keys is None:
            rows = self._database.rows(sql, shelf)
        else:
            rows = self._database.rows(f"{sql} AND key IN {_LISTED}", shelf, json.dumps(keys))
        return {key: self._note(shelf, key, value) for key, value in rows}

    def put_notes(self, shelf: str, notes: Mapping[str, str]) -> None:
        rows = [(shelf, key, _sealed(shelf, key, value)) for key, value in notes.items()]
        self._database.change("REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def swap_note(self, shelf: str, key: str, old: str | None, new: str) -> bool:
        sql = (
            "REPLACE INTO notes SELECT ?1, ?2, ?4"
            " WHERE (SELECT value FROM notes WHERE shelf = ?1 AND key = ?2) IS ?3"
        )
        values = (None if value is None else _sealed(shelf, key, value) for value in (old, new))
        return self._database.change(sql, [(shelf, key, *values)]) > 0

    def remove_notes(self, shelf: str, keys: Sequence[str]) -> None:
        rows = [(shelf, key) for key in keys]
        self._database.change("DELETE FROM notes WHERE shelf = ? AND key = ?", rows)

    def purge_notes(self) -> None:
        self._database.purge()

    def check_notes(self) -> None:
        self._database.check()
        self._check_rows()

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
        self._database.close()

    def _check_rows(self) -> None:
        """A note with a damaged shelf or key is never asked for, and would seem not to exist."""
        for row in self._database.rows("SELECT shelf, key, value FROM notes"):
            self._note(*row)

    def _note(self, shelf: str, key: str, value: bytes) -> str:
        return self._database.checked(f"{shelf}:{key}", value).decode()

    def _path(self, number: int) -> Path:
        return self._folder / "generations" / str(number)


def _sealed(shelf: str, key: str, value: str) -> bytes:
    return sealed(f"{shelf}:{key}", value.encode())


def _row(entry: Entry) -> tuple[object, ...]:
    id_, embedding = entry.id, embedding_version(entry.record)
    facets = packed_facets(entry.record)
    vectors = sealed(f"{id_}{embedding}{facets}", entry.vectors)
    body = sealed(id_, entry.model_dump_json().encode())
    return id_, entry.version, embedding, facets, sealed(id_, entry.fingerprint), vectors, body
