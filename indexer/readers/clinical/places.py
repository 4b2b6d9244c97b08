"""Where a clinical file is, written so that only the holder of the key and the files can tell.

Each folder and the file's name become a keyed pseudonym, so one place still lies under another.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers import packages
from radsift.indexer.readers.folders import printable

_TOP = "clinical:"
_DIGITS = 8


def is_hidden(place: str) -> bool:
    return place.startswith(_TOP)


class Places:
    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self.hidden = lru_cache(maxsize=1_000)(self._hidden)
        self._children = lru_cache(maxsize=100)(self._list)

    def located(self, place: str) -> str:
        """The path, as far down as this machine still has it. No path is stored: it is found."""
        if not is_hidden(place):
            return place
        path, steps = Path("/"), place.split("/")
        for depth in range(1, len(steps)):
            if not (child := self._children(path).get("/".join(steps[: depth + 1]))):
                return printable(path.joinpath(*steps[depth:])) if depth > 1 else place
            path = child
        return printable(path)

    def _hidden(self, place: str) -> str:
        path = PurePosixPath(place)
        if path == path.parent:
            return _TOP
        return f"{self.hidden(str(path.parent))}/{self._pseudonyms.of('path', place)[:_DIGITS]}"

    def _list(self, folder: Path) -> dict[str, Path]:
        with suppress(OSError):
            return {self.hidden(printable(child)): child for child in _inside(folder)}
        return {}


def _inside(folder: Path) -> Iterable[Path]:
    """Of a folder, or of a folder within a package."""
    package = next((path for path in (folder, *folder.parents) if path.is_file()), None)
    if not package:
        return folder.iterdir()
    members = (package.joinpath(*parts) for parts in packages.member_paths(package))
    return {folder / m.relative_to(folder).parts[0] for m in members if folder in m.parents}
