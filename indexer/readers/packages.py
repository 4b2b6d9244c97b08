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
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from filelock import FileLock, Timeout

from radsift.classifiers.errors import InputError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_NESTING = 3
MAX_MEMBERS = 5_000_000
MAX_EXPANSION = 200  # Times the package's own size, once past the allowance.
_ALLOWANCE_BYTES = 256 << 20
_HEAD_BYTES = 4_096

_DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError,
    RuntimeError, ValueError,
)  # fmt: skip

# By a member's name and its first bytes.
IsWanted = Callable[[str, bytes], bool]
Member = tuple[str, int, Callable[[], IO[bytes] | None]]


@contextmanager
def unpacked(package: Path, scratch: Path, is_wanted: IsWanted) -> Iterator[Path]:
    """A folder of the package's regular files. Those that are not wanted are left empty.

    A damaged package gives nothing: half of one would show figures as missing their images.
    """
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "sweep.lock"):
        _sweep(scratch)
        holder = Path(tempfile.mkdtemp(dir=scratch))
        in_use = FileLock(holder / "lock", thread_local=False)
        in_use.acquire()
    try:
        # Named as the package is, because a name like PMC123.2 carries the article's version.
        folder = holder / "files" / _bare_name(package)
        folder.mkdir(parents=True)
        try:
            _unpack(package, folder, is_wanted)
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rstrip(":")
            raise InputError(f"the package cannot be unpacked ({cause})") from error
        yield folder
    finally:
        in_use.release()
        shutil.rmtree(holder, ignore_errors=True)


def member_paths(package: Path) -> list[tuple[str, ...]]:
    """As many as can be listed."""
    paths = []
    with suppress(*_DAMAGE):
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


def _unpack(package: Path, folder: Path, is_wanted: IsWanted) -> None:
    room = max(_ALLOWANCE_BYTES, MAX_EXPANSION * package.stat().st_size)
    for count, (name, size, open_member) in enumerate(_members(package), 1):
        room -= size
        if room < 0:
            raise InputError(f"the package expands to over {MAX_EXPANSION} times its size")
        if count > MAX_MEMBERS:
            raise InputError(f"the package holds more than {MAX_MEMBERS:,} files")
        if ".." in (parts := _parts(name)):
            raise InputError(f"a member points outside the package ({name!r})")
        target = folder.joinpath(*parts)
        target.parent.mkdir(parents=True, exist_ok=True)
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
                if not info.is_dir():
                    yield info.filename, info.file_size, partial(zipped.open, info)
    else:
        with tarfile.open(package) as tarred:
            for entry in tarred:
                if entry.isfile():
                    yield entry.name, entry.size, partial(tarred.extractfile, entry)
