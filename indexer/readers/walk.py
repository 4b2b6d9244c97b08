"""Finds everything to read under the paths that a user names."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer import pictures
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers import jats, packages, tables
from radsift.indexer.readers.clinical.formats import format_of
from radsift.indexer.readers.clinical.gathering import Gathering
from radsift.indexer.readers.clinical.held import HeldFailures
from radsift.indexer.readers.documents import Documents, Reading
from radsift.indexer.readers.folders import (
    Tree,
    folders_under,
    has_suffix,
    nearby_images,
    printable,
)
from radsift.indexer.readers.pdf import companions
from radsift.search.failures import Failure

_READABLE = (
    *pictures.SUFFIXES,
    *jats.SUFFIXES,
    *tables.SUFFIXES,
    *packages.SUFFIXES,
    *companions.SUFFIXES,
    ".json",
)
_MOST_PACKAGES_OPEN = 200


class Walk:
    """One reading of some paths. `passed_over` counts the files of other kinds, by suffix.

    Articles and manifests come first, then clinical files, and last the loose images, when it is
    known which of those something else describes, and which are a patient's.
    """

    def __init__(
        self,
        data: Path,
        pseudonyms: Pseudonyms,
        source: str | None = None,
        anatomy: str | None = None,
    ) -> None:
        self.passed_over = Counter[str]()
        self.pseudonyms = pseudonyms
        self._data, self._scratch = data, data / "scratch"
        self._clinical = Gathering(data, pseudonyms, source, anatomy, self.passed_over)
        self._clinical_files: set[Path] = set()
        # Clinical packages stay unpacked, since one may hold the outlines of another's images.
        self._open: dict[Tree, ExitStack] = {}
        self._held = HeldFailures(self._clinical)
        self._documents = Documents(source, self._clinical, self._held, self.passed_over)

    def read(self, paths: Sequence[Path]) -> Reading:
        packages.clear_scratch(self._scratch)
        roots = dict.fromkeys(path.resolve() for path in paths)
        trees = [Tree(root, root) for root in roots if not any(p in roots for p in root.parents)]
        try:
            for tree in trees:
                yield from self._described(tree)
            yield from self._undescribed([*trees, *self._open])
        finally:
            self._close_packages()
        yield from self._held.released()

    def _described(self, tree: Tree, room: packages.Room | None = None) -> Reading:
        for folder, files in folders_under(tree.root, self._data):
            if isinstance(files, OSError):
                self._held.add(tree, folder, files)
                continue
            self._clinical_files.update(f for f in files if self._clinical.take(tree, f))
            graphics, pdfs = None, [f for f in files if has_suffix(f, companions.SUFFIXES)]
            for file in (file for file in files if file not in self._clinical_files):
                try:
                    if has_suffix(file, jats.SUFFIXES):
                        graphics = graphics or jats.Graphics(nearby_images(folder))
                        yield from self._documents.articles(tree, file, graphics, pdfs)
                    elif has_suffix(file, tables.SUFFIXES):
                        yield from self._documents.manifest(tree, file)
                    elif has_suffix(file, packages.SUFFIXES):
                        yield from self._package(tree, file, room or packages.Room.of(file))
                    elif file == tree.root and not has_suffix(
                        file, (*pictures.SUFFIXES, *companions.SUFFIXES)
                    ):
                        raise InputError("not a kind of file that Radsift reads")
                except (InputError, OSError) as error:
                    if isinstance(error, tables.NotAManifestError) and file != tree.root:
                        self.passed_over[file.suffix.lower()] += 1
                    else:
                        self._held.add(tree, file, error)

    def _undescribed(self, trees: list[Tree]) -> Reading:
        for made in self._clinical.read(trees, self._documents.claimed):
            if isinstance(made, Failure):
                yield made
            elif made.id in self._documents.ids:
                self.passed_over["copies"] += 1
            else:
                yield self._documents.single(made)
        for tree in trees:
            for folder, files in folders_under(tree.root, self._data):
                if isinstance(files, OSError):
                    continue
                for file in (f for f in files if has_suffix(f, companions.SUFFIXES)):
                    yield from self._documents.pdf(tree, file)
                if str(folder) not in self._documents.claimed or tree.root in files:
                    yield from self._loose(tree, files)

    def _package(self, tree: Tree, file: Path, room: packages.Room) -> Reading:
        if tree.depth >= packages.MAX_NESTING:
            raise InputError(f"packages are nested more than {packages.MAX_NESTING} deep")
        with ExitStack() as stack:
            root = stack.enter_context(packages.unpacked(file, self._scratch, room, _is_wanted))
            inner = Tree(root, Path(tree.place(file)), tree.depth + 1)
            yield from self._described(inner, room)
            if self._clinical.has_files_in(inner):
                self._open[inner] = stack.pop_all()
                self._clinical.mark(inner, root / "*")
            else:
                yield from self._undescribed([inner])
        if len(self._open) >= _MOST_PACKAGES_OPEN:
            yield from self._undescribed(list(self._open))
            self._close_packages()

    def _close_packages(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _loose(self, tree: Tree, files: list[Path]) -> Reading:
        for file in files:
            is_picture = has_suffix(file, pictures.SUFFIXES)
            is_other = not (has_suffix(file, _READABLE) or file == tree.root)
            if str(file) in self._documents.claimed or file in self._clinical_files:
                continue
            if (is_picture or is_other) and self._clinical.covers(tree, file):
                self.passed_over["unlisted clinical"] += 1
            elif is_picture:
                try:
                    yield self._documents.picture(tree, file)
                except InputError as error:
                    self._held.add(tree, file, error)
            elif is_other:
                self.passed_over[printable(file.suffix.lower()) or "no suffix"] += 1


def _is_wanted(name: str, head: bytes) -> bool:
    return name.lower().endswith(_READABLE) or format_of(name, head) is not None
