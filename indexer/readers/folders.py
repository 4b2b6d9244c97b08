"""The folders under a path that a user names, or in a package that has been unpacked."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from radsift.indexer import pictures
from radsift.indexer.readers import jats


@dataclass(frozen=True)
class Tree:
    """Files under `root`, which the user knows as `known_as`: the same, unless it was unpacked."""

    root: Path
    known_as: Path
    depth: int = 0

    def place(self, path: Path) -> str:
        return printable(self.known_as / path.relative_to(self.root))

    def top(self, file: Path) -> str:
        """The folder from which a file is named within its source."""
        return printable(self.known_as.parent if file == self.root else self.known_as)

    def name(self, file: Path) -> str:
        return Path(self.place(file)).relative_to(self.top(file)).as_posix()


def folders_under(root: Path, left_out: Path) -> Iterator[tuple[Path, list[Path] | OSError]]:
    if root.is_file():
        yield root.parent, [root]
        return
    try:
        files, folders = _listing(root)
    except OSError as error:
        yield root, error
        return
    yield root, files
    for folder in folders:
        if folder != left_out:
            yield from folders_under(folder, left_out)


def nearby_images(folder: Path) -> list[Path]:
    """In the article's folder, and in subfolders that hold no article of their own."""
    files, folders = _listing(folder)
    for subfolder in folders:
        inside = _listing(subfolder)[0]
        if not any(has_suffix(file, jats.SUFFIXES) for file in inside):
            files += inside
    return [file for file in files if has_suffix(file, pictures.SUFFIXES)]


def has_suffix(file: Path, suffixes: tuple[str, ...]) -> bool:
    return file.name.lower().endswith(suffixes)


def printable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Files, broken links and subfolders, without hidden ones.

    Not taken are links to folders, which could loop, and pipes and devices, which may never end.
    """
    with os.scandir(folder) as found:
        entries = [e for e in found if not e.name.startswith((".", "__MACOSX", "~$"))]
    entries.sort(key=lambda entry: entry.name)
    return (
        [Path(entry) for entry in entries if entry.is_file() or not Path(entry).exists()],
        [Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)],
    )
