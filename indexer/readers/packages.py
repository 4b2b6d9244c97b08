"""Unpacks zip and tar files into a scratch folder, within limits."""

import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from filelock import FileLock, Timeout

from radsift.classifiers.errors import InputError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_NESTING = 3
MAX_FOLDER_DEPTH = 100
MAX_EXPANSION = 200  # Times the package's own size, once past the allowance.
ALLOWANCE_BYTES = 256 << 20
_BLOCK_BYTES = 4_096  # What even an empty file or a folder costs a disk.
_HEAD_BYTES = 4_096
_MAX_HEADER_BYTES = 1 << 20

_DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError,
    RuntimeError, ValueError,
)  # fmt: skip

# By a member's name and its first bytes.
IsWanted = Callable[[str, bytes], bool]
Member = tuple[str, int, Callable[[], IO[bytes] | None]]


@dataclass
class Room:
    """What a package may yet expand to. Those within it draw on it too, or they would multiply."""

    bytes_left: int

    @classmethod
    def of(cls, package: Path) -> "Room":
        return cls(max(ALLOWANCE_BYTES, MAX_EXPANSION * package.stat().st_size))

    def take(self, size: int) -> None:
        self.bytes_left -= max(size, _BLOCK_BYTES)
        if self.bytes_left < 0:
            raise InputError(f"the package expands to over {MAX_EXPANSION} times its size")


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory, whatever size it claims."""

    def _proc_member(self, tarred: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isfile() and self.size > _MAX_HEADER_BYTES:
            raise InputError(f"a header in the package is over {_MAX_HEADER_BYTES >> 20} MiB")
        member: tarfile.TarInfo = super()._proc_member(tarred)  # type: ignore[misc]
        return member


@contextmanager
def unpacked(package: Path, scratch: Path, room: Room, is_wanted: IsWanted) -> Iterator[Path]:
    """A folder of the package's regular files. Those that are not wanted are left empty.

    A damaged package gives nothing: half of one would show figures as missing their images.
    """
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "sweep.lock"):
        holder = Path(tempfile.mkdtemp(dir=scratch))
        in_use = FileLock(holder / "lock", thread_local=False)
        in_use.acquire()
    try:
        # Named as the package is, because a name like PMC123.2 carries the article's version.
        folder = holder / "files" / _bare_name(package)
        folder.mkdir(parents=True)
        try:
            _unpack(package, folder, room, is_wanted)
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(":")
            raise InputError(
                f"the package cannot be unpacked ({cause or 'it is cut short'})"
            ) from error
        yield folder
    finally:
        in_use.release()
        shutil.rmtree(holder, ignore_errors=True)


def member_paths(package: Path) -> list[tuple[str, ...]]:
    """As many as can be listed."""
    paths = []
    with suppress(InputError, *_DAMAGE):
        for name, _, _ in _members(package):
            paths.append(_parts(name))
    return paths


def _bare_name(package: Path) -> str:
    suffix = max((s for s in SUFFIXES if package.name.lower().endswith(s)), key=len)
    return package.name[: -len(suffix)].strip(".") or "package"


def clear_scratch(scratch: Path) -> None:
    if scratch.is_dir():
        with FileLock(scratch / "sweep.lock"):
            _sweep(scratch)


def _sweep(scratch: Path) -> None:
    """Remove what a killed process left behind."""
    for holder in filter(Path.is_dir, scratch.iterdir()):
        with suppress(Timeout, FileNotFoundError), FileLock(holder / "lock", timeout=0):
            shutil.rmtree(holder, ignore_errors=True)


def _unpack(package: Path, folder: Path, room: Room, is_wanted: IsWanted) -> None:
    for name, size, open_member in _members(package):
        room.take(size)
        if ".." in (parts := _parts(name)):
            raise InputError(f"a member points outside the package ({name!r})")
        if len(parts) > MAX_FOLDER_DEPTH:
            raise InputError(f"the package's folders are nested over {MAX_FOLDER_DEPTH} deep")
        target = folder.joinpath(*parts)
        if not target.parent.exists():
            room.take(len(parts) * _BLOCK_BYTES)
            target.parent.mkdir(parents=True)
        with target.open("wb") as copy, open_member() or io.BytesIO() as member:
            if is_wanted(name, head := member.read(_HEAD_BYTES)):
                copy.write(head)
                shutil.copyfileobj(member, copy)


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name.replace("\\", "/").lstrip("/")).parts


def _members(package: Path) -> Iterator[Member]:
    if package.suffix.lower() == ".zip":
        with zipfile.ZipFile(package) as zipped:
            for info in zipped.infolist():
                # zipfile expands these a whole block at a time, whatever size the member claims.
                if info.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                    raise zipfile.BadZipFile("it uses bzip2 or LZMA; zip it again with Deflate")
                if not info.filename.endswith("/"):
                    yield info.filename, info.file_size, partial(zipped.open, info)
    else:
        # Folders and links are not unpacked, but tarfile still reads and remembers each.
        passed_over = Room.of(package)
        with tarfile.open(package, tarinfo=_BoundedHeader) as tarred:
            for entry in tarred:
                if entry.isfile():
                    yield entry.name, entry.size, partial(tarred.extractfile, entry)
                else:
                    passed_over.take(entry.offset_data - entry.offset + entry.size)
