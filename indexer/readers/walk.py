"""Finds everything to read under the paths that a user names."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer import pictures
from radsift.indexer.items import Document, Item, default_source, record_id
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers import jats, packages, tables
from radsift.indexer.readers.lesions import is_clinical, read_lesion
from radsift.indexer.readers.manifest import named_file, read_figure
from radsift.search.failures import Failure
from radsift.search.record import Description

_READABLE = (*pictures.SUFFIXES, *jats.SUFFIXES, *tables.SUFFIXES, *packages.SUFFIXES, ".json")

Reading = Iterator[Document | Failure]


@dataclass(frozen=True)
class _Tree:
    """Files under `root`, which the user knows as `known_as`: the same, unless it was unpacked."""

    root: Path
    known_as: Path
    depth: int = 0

    def place(self, path: Path) -> str:
        return _printable(self.known_as / path.relative_to(self.root))


class Walk:
    """One reading of some paths. `passed_over` counts the files of other kinds, by suffix."""

    def __init__(
        self,
        data: Path,
        pseudonyms: Pseudonyms,
        source: str | None = None,
        anatomy: str | None = None,
    ) -> None:
        self.passed_over = Counter[str]()
        self.pseudonyms = pseudonyms
        self._data, self._source, self._anatomy = data, source, anatomy
        self._ids: set[str] = set()
        # Files, and whole folders, that belong to a manifest or an article.
        self._claimed: set[str] = set()
        # Under a clinical manifest, an image that it does not name is still no journal figure.
        self._clinical_folders: set[Path] = set()

    def read(self, paths: Sequence[Path]) -> Reading:
        roots = dict.fromkeys(path.resolve() for path in paths)
        outermost = [root for root in roots if not any(p in roots for p in root.parents)]
        yield from self._trees([_Tree(root, root) for root in outermost])

    def _trees(self, trees: list[_Tree]) -> Reading:
        """Loose images come last, when it is known which ones something else describes."""
        for read_folder in (self._described, self._loose):
            for tree in trees:
                for folder, files in self._folders(tree.root):
                    if isinstance(files, list):
                        yield from read_folder(tree, folder, files)
                    elif read_folder == self._described:
                        yield _failure(tree.place(folder), files)

    def _folders(self, root: Path) -> Iterator[tuple[Path, list[Path] | OSError]]:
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
            if folder != self._data:
                yield from self._folders(folder)

    def _described(self, tree: _Tree, folder: Path, files: list[Path]) -> Reading:
        graphics = None
        for file in files:
            try:
                if _is(file, jats.SUFFIXES):
                    graphics = graphics or jats.Graphics(_nearby_images(folder))
                    yield from self._articles(tree, file, graphics)
                elif _is(file, tables.SUFFIXES):
                    yield from self._manifest(tree, file)
                elif _is(file, packages.SUFFIXES):
                    yield from self._package(tree, file)
                elif file == tree.root and not _is(file, pictures.SUFFIXES):
                    raise InputError("not an image, manifest, JATS article, zip or tar file")
            except tables.NotAManifestError as error:
                if file == tree.root:
                    yield _failure(tree.place(file), error)
                else:
                    self.passed_over[file.suffix.lower()] += 1
            except (InputError, OSError) as error:
                yield _failure(tree.place(file), error)

    def _articles(self, tree: _Tree, file: Path, graphics: jats.Graphics) -> Reading:
        try:
            documents = jats.read_articles(file, tree.place(file), graphics)
        except InputError:
            # Indexed alone now, its images would be doubled once the article is mended.
            self._claimed.add(str(file.parent))
            raise
        if documents:
            self._claimed.update(map(str, (file.parent, *graphics.folders_used)))
        elif file == tree.root:
            raise InputError("the XML is not a JATS article")
        for document in documents:
            yield _detached(document) if tree.depth else document

    def _manifest(self, tree: _Tree, file: Path) -> Reading:
        place = tree.place(file)
        source = self._source or default_source(place)
        for row in tables.read_rows(file):
            image, mask = named_file(file, row, "image"), named_file(file, row, "mask")
            files = [path for path in (image, mask) if path]
            self._claimed.update(map(str, files))
            part = f"line {row.line}"
            try:
                if tree.depth and not all(path.is_relative_to(tree.root) for path in files):
                    raise InputError("the image lies outside the package")
                pixels: Path | bytes | None
                if is_clinical(row):
                    self._clinical_folders.update(path.parent for path in (file, *files))
                    description, pixels = read_lesion(row, image, mask, self.pseudonyms)
                    name = self._source or self.pseudonyms.of("source", place)
                else:
                    (description, pixels), name = read_figure(row, image), source
                id_ = record_id(name, description.source_id)
                yield self._single(tree, Item(id_, name, description, pixels, place, part))
            except InputError as error:
                yield Failure(place=place, part=part, cause=str(error))

    def _package(self, tree: _Tree, file: Path) -> Reading:
        if tree.depth >= packages.MAX_NESTING:
            raise InputError(f"packages are nested more than {packages.MAX_NESTING} deep")
        with packages.unpacked(
            file, self._data / "scratch", lambda n: n.lower().endswith(_READABLE)
        ) as root:
            yield from self._trees([_Tree(root, Path(tree.place(file)), tree.depth + 1)])

    def _loose(self, tree: _Tree, folder: Path, files: list[Path]) -> Reading:
        if str(folder) in self._claimed and tree.root not in files:
            return
        is_clinical_folder = not self._clinical_folders.isdisjoint((folder, *folder.parents))
        for file in files:
            if str(file) in self._claimed:
                continue
            if _is(file, pictures.SUFFIXES) and is_clinical_folder:
                self.passed_over["unlisted clinical"] += 1
            elif _is(file, pictures.SUFFIXES):
                try:
                    yield self._single(tree, self._image(tree, file))
                except InputError as error:
                    yield _failure(tree.place(file), error)
            elif not _is(file, _READABLE) and file != tree.root:
                self.passed_over[_printable(file.suffix.lower()) or "no suffix"] += 1

    def _image(self, tree: _Tree, file: Path) -> Item:
        place = Path(tree.place(file))
        top = tree.known_as.parent if file == tree.root else tree.known_as
        name = place.relative_to(_printable(top)).as_posix()
        source = self._source or default_source(_printable(top))
        # By its own folder, so that naming the file, its folder or one above gives one record.
        identity = (
            (source, name) if self._source else (default_source(str(place.parent)), place.name)
        )
        description = Description(source_id=name, image_name=place.name)
        return Item(record_id(*identity), source, description, file, str(place))

    def _single(self, tree: _Tree, item: Item) -> Document:
        if item.id in self._ids:
            raise InputError(f"the id {item.description.source_id!r} is already used")
        self._ids.add(item.id)
        return _detached(Document((item,))) if tree.depth else Document((item,))


def _detached(document: Document) -> Document:
    """With its images in memory: the scratch folder goes before the pipeline reaches them."""

    def loaded(item: Item) -> Item:
        if not isinstance(item.image, Path):
            return item
        return replace(item, image=pictures.read_image_file(item.image))

    return replace(document, items=tuple(map(loaded, document.items)))


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Files and subfolders, without hidden ones. Links to folders could loop, and are not taken."""
    with os.scandir(folder) as found:
        entries = [e for e in found if not e.name.startswith((".", "__MACOSX", "~$"))]
    entries.sort(key=lambda entry: entry.name)
    return (
        [Path(entry) for entry in entries if not entry.is_dir()],
        [Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)],
    )


def _nearby_images(folder: Path) -> list[Path]:
    """In the article's folder, and in subfolders that hold no article of their own."""
    files, folders = _listing(folder)
    for subfolder in folders:
        inside = _listing(subfolder)[0]
        if not any(_is(file, jats.SUFFIXES) for file in inside):
            files += inside
    return [file for file in files if _is(file, pictures.SUFFIXES)]


def _is(file: Path, suffixes: tuple[str, ...]) -> bool:
    return file.name.lower().endswith(suffixes)


def _printable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _failure(place: str, error: Exception) -> Failure:
    cause = error.strerror.lower() if isinstance(error, OSError) and error.strerror else error
    return Failure(place=place, cause=str(cause))
