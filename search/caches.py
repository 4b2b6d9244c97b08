"""Files in a data folder that can be made again, and that an erasure must not leave behind."""

import shutil
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from radsift.classifiers.errors import UnavailableError
from radsift.search.checksums import sealed, unsealed
from radsift.search.images import write_whole
from radsift.search.store import Store

RENDITIONS = "renditions"

_SHELF, _KEY = "erased", "stamp"
_FOLLOW_EVERY_SECONDS = 10


def cached(file: Path, make: Callable[[], bytes]) -> bytes:
    """A damaged file is made again. On a full disk the result is given all the same."""
    with suppress(OSError):
        if data := unsealed(file.name, file.read_bytes()):
            return data
    data = make()
    with suppress(OSError):
        write_whole({file: sealed(file.name, data)})
    return data


def erasure_stamp(store: Store) -> str:
    """It changes with every erasure, which is how other processes and machines learn of one."""
    return store.notes(_SHELF, [_KEY]).get(_KEY, "")


def stamp_erasure(store: Store) -> None:
    store.put_notes(_SHELF, {_KEY: uuid.uuid4().hex})


def empty_after_erasure(folder: Path, store: Store) -> None:
    seen, stamp = folder / "erasure.stamp", erasure_stamp(store).encode()
    if stamp != (seen.read_bytes() if seen.exists() else b""):
        # Moved first, since a server may be adding to it.
        with suppress(FileNotFoundError):
            (folder / RENDITIONS).rename(folder / f"{RENDITIONS}.{uuid.uuid4().hex}.old")
        for old in folder.glob(f"{RENDITIONS}.*.old"):
            shutil.rmtree(old, ignore_errors=True)
        write_whole({seen: stamp})


def follow_erasures(folder: Path, store: Store) -> NoReturn:
    """For a server, whose data folder an erasure on another machine cannot reach."""
    while True:
        with suppress(UnavailableError, OSError):
            empty_after_erasure(folder, store)
        time.sleep(_FOLLOW_EVERY_SECONDS)
