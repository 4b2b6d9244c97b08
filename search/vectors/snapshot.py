"""The spaces as one zip file, so that a server need not read every entry again as it starts."""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import faiss
import numpy as np
from filelock import FileLock

from radsift.search.vectors.postings import Postings
from radsift.search.vectors.space import Space

_FILE = "vectors-1.zip"


def save(folder: Path, spaces: Mapping[str, Space], cursor: Any) -> None:
    """It is only a cache, so a full or read-only disk is no reason to stop."""
    partial = folder / f"{_FILE}.partial"
    with suppress(OSError), FileLock(folder / f"{_FILE}.lock", timeout=0):
        try:
            with ZipFile(partial, "w") as package:
                package.writestr("contents", json.dumps({"cursor": cursor, "spaces": list(spaces)}))
                for number, space in enumerate(spaces.values()):
                    _write(package, number, space)
            partial.replace(folder / _FILE)
        finally:
            partial.unlink(missing_ok=True)


def remove(folder: Path) -> None:
    (folder / _FILE).unlink(missing_ok=True)


def load(folder: Path) -> tuple[dict[str, Space], Any]:
    """With the cursor to go on from. A file that is absent or damaged gives no spaces, and None."""
    unreadable = OSError, BadZipFile, EOFError, KeyError, ValueError, RuntimeError, zlib.error
    with suppress(*unreadable), ZipFile(folder / _FILE) as package:
        # FAISS trusts the sizes in what it reads, so the checksums come first.
        if package.testzip() is None:
            contents = json.loads(package.read("contents"))
            spaces = {name: _read(package, n) for n, name in enumerate(contents["spaces"])}
            return spaces, contents["cursor"]
    return {}, None


def _write(package: ZipFile, number: int, space: Space) -> None:
    with package.open(f"{number}/faiss", "w", force_zip64=True) as member:
        faiss.write_index(space.index, faiss.PyCallbackIOWriter(member.write))
    rows = space.postings.rows
    package.writestr(f"{number}/ids", " ".join(space.ids))
    package.writestr(f"{number}/states", bytes(space.states))
    package.writestr(f"{number}/ages", space.postings.ages.tobytes())
    package.writestr(
        f"{number}/values", json.dumps({value: len(its) for value, its in rows.items()})
    )
    package.writestr(f"{number}/rows", b"".join(its.tobytes() for its in rows.values()))


def _read(package: ZipFile, number: int) -> Space:
    with package.open(f"{number}/faiss") as member:
        index = faiss.read_index(faiss.PyCallbackIOReader(member.read))
    lengths, postings = json.loads(package.read(f"{number}/values")), Postings()
    rows = np.frombuffer(package.read(f"{number}/rows"), np.int32)
    parts = np.split(rows, np.cumsum(list(lengths.values()), dtype=int))
    postings.restore(
        dict(zip(lengths, parts, strict=False)), np.frombuffer(package.read(f"{number}/ages"))
    )
    ids = package.read(f"{number}/ids").decode().split()
    return Space(index, ids, bytearray(package.read(f"{number}/states")), postings)
