"""Images at any fsspec URL, such as an S3 bucket."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import fsspec

from radsift.classifiers.errors import UnavailableError
from radsift.search.images import ASIDE, intact, relative_path


@dataclass(frozen=True)
class RemoteImages:
    """Object stores show a file only once it is whole, so no temporary name is needed."""

    url: str
    options: dict[str, Any]

    def get(self, sha256: str) -> bytes:
        with self.opened() as (system, root):
            for path in _places(system, root, sha256):
                with suppress(FileNotFoundError):
                    return intact(sha256, bytes(system.cat_file(path)))
            # A missing bucket is an outage; a missing file is this image's own failure.
            system.ls(root)
        raise FileNotFoundError(sha256)

    def put(self, files: Sequence[tuple[str, bytes]]) -> None:
        with self.opened() as (system, root):
            paths = {f"{root}/{relative_path(sha256)}": data for sha256, data in files}
            if not system.async_impl:
                for path in paths:
                    system.makedirs(path.rpartition("/")[0], exist_ok=True)
            if paths:
                system.pipe(paths)

    def clear_partial(self) -> None:
        """There are none."""

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, str]]:
        try:
            system, root = fsspec.url_to_fs(
                self.url, **{"use_listings_cache": False} | self.options
            )
        except (ImportError, ValueError) as error:
            raise UnavailableError(f"Bad setting: images_url: {error}.") from error
        try:
            yield system, root.rstrip("/")
        except Exception as error:  # Each file system has errors of its own.
            raise UnavailableError(f"The image store cannot be used ({error!r}).") from error


def _places(system: Any, root: str, sha256: str) -> Iterator[str]:
    """An erasure may move it aside and back while this looks."""
    yield f"{root}/{relative_path(sha256)}"
    yield from system.glob(f"{root}/{ASIDE}/{sha256}.*")
    yield f"{root}/{relative_path(sha256)}"
