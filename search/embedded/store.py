"""`archive.sqlite` holds the notes, and `generations/N/` each generation's entries and index."""

import json
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from radsift.search.embedded.database import Database
from radsift.search.embedded.text_index import TextIndex
from radsift.search.store import Change, Criteria, Entry, Matches, embedding_version

ARCHIVE_FILE = "archive.sqlite"

_BATCH = 1_000
_NOTES = """
CREATE TABLE IF NOT EXISTS notes (
    shelf TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
) WITHOUT ROWID"""
# Replacing a row gives it a new position, so the table is its own change feed. The vectors
# also stand apart from the JSON, so that FAISS loads without parsing any.
_ENTRIES = """
CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL,
    embedding TEXT, fingerprint BLOB NOT NULL, vectors BLOB NOT NULL, body TEXT NOT NULL
)"""
_LISTED = "(SELECT value FROM json_each(?))"


class EmbeddedGeneration:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "entries.sqlite", _ENTRIES)
        self._text = TextIndex(folder, self._last_write, self._writes_after)

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        rows = self._database.rows(
            f"SELECT id, body FROM entries WHERE id IN {_LISTED}", json.dumps(ids)
        )
        return {id_: Entry.model_validate_json(body) for id_, body in rows}

    def fingerprints(self, ids: Sequence[str]) -> dict[str, bytes]:
        sql = f"SELECT id, fingerprint FROM entries WHERE id IN {_LISTED}"
        return dict(self._database.rows(sql, json.dumps(ids)))

    def write(self, entries: Sequence[Entry]) -> None:
        self._database.change(
            "REPLACE INTO entries (id, version, embedding, fingerprint, vectors, body)"
            " SELECT ?1, ?2, ?3, ?4, ?5, ?6"
            " WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = ?1 AND version > ?2)",
            [
                (
                    e.id,
                    e.version,
                    embedding_version(e.record),
                    e.fingerprint,
                    e.vectors,
                    e.model_dump_json(),
                )
                for e in entries
            ],
        )

    def scan(self, after_id: str = "") -> Iterator[list[Entry]]:
        sql = "SELECT id, body FROM entries WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._database.rows(sql, after_id, _BATCH):
            after_id = rows[-1][0]
            yield [Entry.model_validate_json(body) for _, body in rows]

    def refresh(self) -> None:
        self._text.searcher()

    def match(
        self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str] = ()
    ) -> Matches:
        return self._text.match(criteria, offset, limit, facets)

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        return self._text.spellings(prefix, criteria, limit)

    def changes(self, cursor: int | None) -> tuple[list[Change], int | None]:
        rows = self._after(cursor or 0, "id, embedding, vectors")
        return [Change(*row[1:]) for row in rows], rows[-1][0] if rows else cursor

    def close(self) -> None:
        self._database.close()

    def _last_write(self) -> int:
        return int(self._database.rows("SELECT max(position) FROM entries")[0][0] or 0)

    def _writes_after(self, position: int) -> Iterator[tuple[int, Entry]]:
        while rows := self._after(position, "body"):
            for position, body in rows:
                yield position, Entry.model_validate_json(body)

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
        self._database = Database(folder / ARCHIVE_FILE, _NOTES)
        self._open: dict[int, EmbeddedGeneration] = {}
        self._lock = threading.Lock()

    def generation(self, number: int) -> EmbeddedGeneration:
        with self._lock:
            if number not in self._open:
                # A long-running server would otherwise keep dropped generations' disk space.
                for dropped in [n for n in self._open if not self._path(n).exists()]:
                    self._open.pop(dropped).close()
                self._open[number] = EmbeddedGeneration(self._path(number))
            return self._open[number]

    def create_generation(self, number: int) -> None:
        self._path(number).mkdir(parents=True, exist_ok=True)

    def drop_generation(self, number: int) -> None:
        with self._lock:
            if number in self._open:
                self._open.pop(number).close()
        shutil.rmtree(self._path(number), ignore_errors=True)

    def notes(self, shelf: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        sql = "SELECT key, value FROM notes WHERE shelf = ?"
        if keys is None:
            return dict(self._database.rows(sql, shelf))
        return dict(self._database.rows(f"{sql} AND key IN {_LISTED}", shelf, json.dumps(keys)))

    def put_notes(self, shelf: str, notes: Mapping[str, str]) -> None:
        rows = [(shelf, key, value) for key, value in notes.items()]
        self._database.change("REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def swap_note(self, shelf: str, key: str, old: str | None, new: str) -> bool:
        sql = (
            "REPLACE INTO notes SELECT ?1, ?2, ?4"
            " WHERE (SELECT value FROM notes WHERE shelf = ?1 AND key = ?2) IS ?3"
        )
        return self._database.change(sql, [(shelf, key, old, new)]) > 0

    def remove_notes(self, shelf: str, keys: Sequence[str]) -> None:
        rows = [(shelf, key) for key in keys]
        self._database.change("DELETE FROM notes WHERE shelf = ? AND key = ?", rows)

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
        self._database.close()

    def _path(self, number: int) -> Path:
        return self._folder / "generations" / str(number)
