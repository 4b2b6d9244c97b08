"""Original image files, kept once each under the SHA-256 of their bytes."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol


class Images(Protocol):
    def get(self, sha256: str) -> bytes:
        """Raises FileNotFoundError for an image that was never put."""

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Durably keep each (hash, bytes). No reader ever sees part of a file."""


class LocalImages:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, sha256: str) -> bytes:
        return (self._folder / relative_path(sha256)).read_bytes()

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        for sha256, data in files:
            path = self._folder / relative_path(sha256)
            if not path.exists() or path.stat().st_size != len(data):
                write_whole(path, data, durably=True)


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def relative_path(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def write_whole(path: Path, data: bytes, *, durably: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    with partial.open("wb") as file:
        file.write(data)
        if durably:
            file.flush()
            os.fsync(file.fileno())
    partial.replace(path)
