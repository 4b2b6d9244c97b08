"""What a backup's folder holds. `backup.json` is written last, and vouches for the rest."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from radsift.classifiers.errors import RadsiftError
from radsift.search.failures import Failure
from radsift.search.record import Frozen, Sha256

FORMAT = 1
CONTENTS, DATABASE, IMAGES, AUDIT = "backup.json", "backup.sqlite", "images", "audit"
# Not the embedded store's own tables, which are free to change. Bodies and values are JSON.
SCHEMA = """
CREATE TABLE entries (id TEXT PRIMARY KEY, is_record INTEGER, image TEXT, body TEXT);
CREATE TABLE notes (shelf TEXT, key TEXT, value TEXT)"""
BATCH = 1_000

# No name may lead out of the folder that it is restored to.
_FileName = Annotated[str, Field(pattern=rf"^({AUDIT}/)?[^/.\x00][^/\x00]*$")]


class Contents(Frozen):
    format: Literal[1]
    made: AwareDatetime
    records: int
    files: dict[_FileName, Sha256]  # All but the images, whose names are their hashes.


@dataclass(frozen=True)
class Copied:
    records: int
    failures: list[Failure]  # What the source had lost. Everything else was copied.


@dataclass(frozen=True)
class Backup:
    folder: Path
    contents: Contents


def checked_backup(path: str | PathLike[str]) -> Backup:
    """It is only read, so it may be on a read-only disk."""
    folder = Path(path).expanduser().resolve()
    if not (folder / CONTENTS).is_file():
        raise RadsiftError(f"{folder} is not a finished backup: it has no {CONTENTS}.")
    try:
        written = json.loads((folder / CONTENTS).read_bytes())
        if (found := written["format"]) != FORMAT:
            raise RadsiftError(f"{folder} has format {found}; this Radsift reads {FORMAT}.")
        contents = Contents.model_validate(written)
    except (ValueError, KeyError, TypeError):
        raise RadsiftError(f"{folder / CONTENTS} is damaged.") from None
    for name in {DATABASE, *contents.files}:
        if not (folder / name).is_file() or file_hash(folder / name) != contents.files.get(name):
            raise RadsiftError(f"{folder / name} is missing or damaged.")
    return Backup(folder, contents)


def file_hash(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@contextmanager
def database_in(folder: Path, options: str) -> Iterator[sqlite3.Connection]:
    try:
        address = f"{(folder / DATABASE).as_uri()}?{options}"
        with closing(sqlite3.connect(address, uri=True)) as database, database:
            yield database
    except sqlite3.Error as error:
        raise RadsiftError(f"{folder / DATABASE} cannot be used: {error}.") from error
