"""Writes a backup while the archive is in use. It takes no lock, and holds up no writer."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.backups import layout
from radsift.indexer.backups.layout import Contents, Copied
from radsift.indexer.discarding import image_of
from radsift.indexer.migrate import carried_notes, copy_images, lost_images, model_files
from radsift.search.generations import live, read_state
from radsift.search.images import STAGING, Images, LocalImages, write_whole
from radsift.search.store import Store

_LOCK = "backup.lock"


def save_backup(
    store: Store,
    images: Images,
    read_files: Callable[[], Mapping[str, Path | bytes]],
    path: Path,
    progress: Callable[[int, int], None],
) -> Copied:
    """`read_files` is called after the records are copied, so that their key is among them."""
    if path.exists() and (not path.is_dir() or any(path.iterdir()) or path.is_mount()):
        raise RadsiftError(f"{path} already exists; name a new folder.")
    store.check_notes()
    live(store).check()
    with _unfinished(path) as folder:
        with layout.database_in(folder, "mode=rwc") as database:
            database.executescript(f"PRAGMA journal_mode = OFF; {layout.SCHEMA}")
            copy = _Copy(store, images, database, LocalImages(folder / layout.IMAGES), progress)
            lost = copy.run()
            [(records,)] = database.execute("SELECT count(*) FROM entries WHERE is_record")
        files = read_files()
        for name, file in files.items():
            data = file if isinstance(file, bytes) else file.read_bytes()
            write_whole({folder / name: data}, durably=True)
        hashes = {name: layout.file_hash(folder / name) for name in (layout.DATABASE, *files)}
        contents = Contents(format=1, made=datetime.now(UTC), records=records, files=hashes)
        _seal(folder, contents)
    return Copied(records, lost_images("backup", lost))


@dataclass
class _Copy:
    store: Store
    images: Images
    database: sqlite3.Connection
    copies: LocalImages
    progress: Callable[[int, int], None]
    followed: int | None = None
    cursor: Any = None

    def run(self) -> list[str]:
        """Returns the records, and the files of models, that the image store has lost.

        An image may be missing only because its record has been erased or replaced meanwhile.
        So it counts as lost when it is still wanted, and missing, after catching up again.
        """
        self.copies.folder.mkdir()
        self.database.execute("CREATE TEMP TABLE due (id TEXT PRIMARY KEY, image TEXT)")
        missing: dict[str, str] = {}
        while True:
            self._catch_up()
            shelves = carried_notes(self.store)
            before, missing = missing, self._copy_due()
            if missing.items() <= before.items():
                break
        rows = ((shelf, *note) for shelf, notes in shelves.items() for note in notes.items())
        self.database.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows)
        return [*missing, *copy_images(model_files(shelves), self.images, self.copies)]

    def _catch_up(self) -> None:
        """When the change feed has nothing more, the copy is the archive at that moment."""
        while True:
            if (number := read_state(self.store).live) != self.followed:
                self.followed, self.cursor = number, None
            generation = self.store.generation(number)
            changes, self.cursor = generation.changes(self.cursor)
            if not changes:
                return
            entries = generation.entries([change.id for change in changes]).values()
            rows = [(e.id, bool(e.record), image_of(e), e.model_dump_json()) for e in entries]
            self.database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            self.database.executemany("REPLACE INTO due VALUES (?, ?)", (r[::2] for r in rows))

    def _copy_due(self) -> dict[str, str]:
        """Those that are missing are returned, and stay due."""
        self.database.execute("DELETE FROM due WHERE image IS NULL")
        [(total,)] = self.database.execute("SELECT count(*) FROM due")
        rows, missing, seen = self.database.execute("SELECT * FROM due"), dict[str, str](), 0
        while batch := dict(rows.fetchmany(layout.BATCH)):
            missing |= {id_: batch[id_] for id_ in copy_images(batch, self.images, self.copies)}
            self.progress(seen := seen + len(batch), total)
        self.database.execute("DELETE FROM due")
        self.database.executemany("INSERT INTO due VALUES (?, ?)", missing.items())
        return missing


@contextmanager
def _unfinished(path: Path) -> Iterator[Path]:
    """A private folder that becomes `path` on success. One that a killed backup left is cleared."""
    folder = path.with_name(f"{path.name}.partial")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / _LOCK).exists():
        raise RadsiftError(f"{folder} is in the way; remove it, or name another folder.")
    try:
        lock = FileLock(folder / _LOCK, mode=0o600).acquire(timeout=0)
    except Timeout:
        raise RadsiftError(f"Another backup is writing to {path}.") from None
    with lock:
        try:
            for left in set(folder.iterdir()) - {folder / _LOCK}:
                shutil.rmtree(left) if left.is_dir() else left.unlink()
            folder.chmod(0o700)
            yield folder
            folder.rename(path)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    (path / _LOCK).unlink(missing_ok=True)
    _sync(path.parent)


def _seal(folder: Path, contents: Contents) -> None:
    """The files' own bytes are already durable, but their names are not."""
    shutil.rmtree(folder / layout.IMAGES / STAGING, ignore_errors=True)
    for parent, _, names in os.walk(folder):
        for name in names:
            Path(parent, name).chmod(0o600)
        Path(parent).chmod(0o700)
        _sync(Path(parent))
    listing = contents.model_dump_json(indent=1).encode()
    write_whole({folder / layout.CONTENTS: listing}, durably=True, mode=0o600)
    _sync(folder)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
