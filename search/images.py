"""Original image files, kept once each under the SHA-256 of their bytes."""

import fcntl
import hashlib
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from radsift.classifiers.errors import UnavailableError

# Where files wait while an erasure decides on them, and while they are written.
ASIDE, STAGING = "aside", "staging"

_LOCKED_WITHIN_SECONDS = 600
_MOST_WAITING_BYTES = 32 << 20
_MOST_OPEN_FILES = 64


class Images(Protocol):
    def get(self, sha256: str) -> bytes:
        """Raises FileNotFoundError for an image that was never put, or is damaged."""

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Durably keep each (hash, bytes). No reader ever sees part of a file."""

    def opened(self) -> AbstractContextManager[tuple[Any, str]]:
        """Its fsspec file system, and the root within that."""

    def clear_partial(self) -> None:
        """Remove what killed writers have left."""


@dataclass(frozen=True)
class LocalImages:
    folder: Path

    def get(self, sha256: str) -> bytes:
        for file in self._places(sha256):
            with self._reaching(), suppress(FileNotFoundError):
                return intact(sha256, file.read_bytes())
        # A shared folder that is not mounted is an outage, and no fault of this image.
        with self._reaching():
            self.folder.stat()
        raise FileNotFoundError(sha256)

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        with self._reaching():
            paths = ((self.folder / relative_path(sha256), data) for sha256, data in files)
            due = [(path, data) for path, data in paths if not _holds(path, data)]
            if due:
                (self.folder / STAGING).mkdir(parents=True, exist_ok=True)
                self.clear_partial()
            for start in range(0, len(due), _MOST_OPEN_FILES):
                some = dict(due[start : start + _MOST_OPEN_FILES])
                write_whole(some, durably=True, staging=self.folder / STAGING)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, str]]:
        import fsspec

        with self._reaching():
            yield fsspec.filesystem("file"), str(self.folder)

    def clear_partial(self) -> None:
        clear_partial(self.folder / STAGING)

    def _places(self, sha256: str) -> Iterator[Path]:
        """An erasure may move it aside and back while this looks."""
        yield self.folder / relative_path(sha256)
        yield from self.folder.glob(f"{ASIDE}/{sha256}.*")
        yield self.folder / relative_path(sha256)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(f"{self.folder} cannot be used: {error.strerror}.") from error


class ImageWriter:
    """Gathers files to put together, within a bound on memory. They are safe after `flush`."""

    def __init__(self, put: Callable[[Sequence[tuple[str, bytes]]], None]) -> None:
        self._put = put
        self._files: dict[str, bytes] = {}
        self._bytes = 0

    def add(self, sha256: str, data: bytes) -> None:
        self._files[sha256] = data
        self._bytes += len(data)
        if self._bytes > _MOST_WAITING_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._files:
            self._put(list(self._files.items()))
        self._files, self._bytes = {}, 0


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except FileNotFoundError:
        return False


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def relative_path(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def intact(sha256: str, data: bytes) -> bytes:
    """A damaged file is as good as gone, and is mended in the same way."""
    if content_hash(data) != sha256:
        raise FileNotFoundError(sha256)
    return data


def write_whole(
    files: Mapping[Path, bytes],
    *,
    durably: bool = False,
    mode: int = 0o666,
    staging: Path | None = None,
) -> None:
    """Each file gets its name only once it is complete. Until then it is locked, in `staging`."""
    suffix = f".{uuid.uuid4().hex}.partial"
    with ExitStack() as stack:
        opened = {}
        for path, data in files.items():
            partial = (staging or path.parent) / (path.name + suffix)
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(
                open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode))
            )
            stack.callback(partial.unlink, missing_ok=True)
            opened[path] = partial, file
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(data)
            file.flush()
            if durably and hasattr(os, "posix_fadvise"):
                # This starts the write to disk, so that the syncs below share their waiting.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        for _, file in opened.values() if durably else ():
            os.fsync(file.fileno())
        for path, (partial, _) in opened.items():
            partial.replace(path)


def clear_partial(folder: Path) -> None:
    """Remove what killed writers have left under it. A living one holds its lock."""
    for partial in folder.rglob("*.partial"):
        with suppress(OSError), partial.open("rb") as file:
            # An empty file may be about to be locked.
            found = os.fstat(file.fileno())
            if found.st_size or time.time() - found.st_mtime > _LOCKED_WITHIN_SECONDS:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                partial.unlink()
