"""Original image files, kept once each under the SHA-256 of their bytes."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from radsift.classifiers.errors import UnavailableError

_MOST_WAITING_BYTES = 32 << 20
_MOST_OPEN_FILES = 64


class Images(Protocol):
    def get(self, sha256: str) -> bytes:
        """Raises FileNotFoundError for an image that was never put."""

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Durably keep each (hash, bytes). No reader ever sees part of a file."""


@dataclass(frozen=True)
class LocalImages:
    folder: Path

    def get(self, sha256: str) -> bytes:
        with self._reaching(), suppress(FileNotFoundError):
            return (self.folder / relative_path(sha256)).read_bytes()
        # A shared folder that is not mounted is an outage, and no fault of this image.
        with self._reaching():
            self.folder.stat()
        raise FileNotFoundError(sha256)

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        with self._reaching():
            paths = ((self.folder / relative_path(sha256), data) for sha256, data in files)
            due = [
                (p, data) for p, data in paths if not p.exists() or p.stat().st_size != len(data)
            ]
            for start in range(0, len(due), _MOST_OPEN_FILES):
                write_whole(dict(due[start : start + _MOST_OPEN_FILES]), durably=True)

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


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def relative_path(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def write_whole(files: Mapping[Path, bytes], *, durably: bool = False) -> None:
    """Each file gets its name only once it is complete."""
    suffix = f".{uuid.uuid4().hex}.partial"
    with ExitStack() as stack:
        opened = []
        for path, data in files.items():
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            opened.append(file := stack.enter_context(Path(f"{path}{suffix}").open("wb")))
            file.write(data)
            file.flush()
            if durably and hasattr(os, "posix_fadvise"):
                # This starts the write to disk, so that the syncs below share their waiting.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        for file in opened if durably else ():
            os.fsync(file.fileno())
    for path in files:
        Path(f"{path}{suffix}").replace(path)
