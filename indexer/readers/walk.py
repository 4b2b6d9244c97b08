"""Finds everything to read under the paths that a user names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer import pictures
from radsift.indexer.items import Document, Item, default_source, record_id
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers import jats, packages, tables
from radsift.indexer.readers.clinical.formats import format_of
from radsift.indexer.readers.clinical.gathering import Gathering, is_clinical
from radsift.indexer.readers.clinical.held import HeldFailures
from radsift.indexer.readers.folders import (
    Tree,
    folders_under,
    has_suffix,
    nearby_images,
    printable,
)
from radsift.indexer.readers.manifest import named_file, read_figure
from radsift.indexer.readers.pdf import companions
from radsift.search.failures import Failure
from radsift.search.record import Description

_READABLE = (
    *pictures.SUFFIXES,
    *jats.SUFFIXES,
    *tables.SUFFIXES,
    *packages.SUFFIXES,
    *companions.SUFFIXES,
    ".json",
)
_MOST_PACKAGES_OPEN = 200

Reading = Iterator[Document | Failure]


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
        self._data, self._source = data, source
        self._clinical = Gathering(data, pseudonyms, source, anatomy, self.passed_over)
        self._pdfs = companions.Pdfs()
        self._ids: set[str] = set()
        # Files, and whole folders, that belong to a manifest or an article.
        self._claimed: set[str] = set()
        self._clinical_files: set[Path] = set()
        # Clinical packages stay unpacked, since one may hold the outlines of another's images.
        self._open: dict[Tree, ExitStack] = {}
        self._held = HeldFailures(self._clinical)

    def read(self, paths: Sequence[Path]) -> Reading:
        roots = dict.fromkeys(path.resolve() for path in paths)
        trees = [Tree(root, root) for root in roots if not any(p in roots for p in root.parents)]
        try:
            for tree in trees:
                yield from self._described(tree)
            yield from self._undescribed([*trees, *self._open])
        finally:
            self._close_packages()
        yield from self._held.released()

    def _described(self, tree: Tree) -> Reading:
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
                        yield from self._articles(tree, file, graphics, pdfs)
                    elif has_suffix(file, tables.SUFFIXES):
                        yield from self._manifest(tree, file)
                    elif has_suffix(file, packages.SUFFIXES):
                        yield from self._package(tree, file)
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
        for made in self._clinical.read(trees, self._claimed):
            if isinstance(made, Failure):
                yield made
            elif made.id in self._ids:
                self.passed_over["copies"] += 1
            else:
                yield self._single(made)
        for tree in trees:
            for folder, files in folders_under(tree.root, self._data):
                if isinstance(files, OSError):
                    continue
                for file in (f for f in files if has_suffix(f, companions.SUFFIXES)):
                    yield from self._pdf(tree, file)
                if str(folder) not in self._claimed or tree.root in files:
                    yield from self._loose(tree, files)

    def _articles(
        self, tree: Tree, file: Path, graphics: jats.Graphics, pdfs: list[Path]
    ) -> Reading:
        try:
            documents = jats.read_articles(file, tree.place(file), graphics)
        except InputError:
            # Indexed alone now, its images would be doubled once the article is mended.
            self._claimed.add(str(file.parent))
            raise
        if documents:
            self._claimed.update(map(str, (file.parent, *graphics.folders_used)))
        elif file == tree.root:
            raise InputError("the XML is neither a JATS article nor an annotation")
        for document in documents:
            yield _detached(tree, self._pdfs.completed(document, file, pdfs))

    def _pdf(self, tree: Tree, file: Path) -> Reading:
        try:
            if self._clinical.covers(tree, file):
                self.passed_over["unlisted clinical"] += 1
            elif document := self._pdfs.read(file, tree.place(file)):
                yield document
        except (InputError, OSError) as error:
            if isinstance(error, companions.NotAnArticleError) and file != tree.root:
                self.passed_over[".pdf"] += 1
            else:
                self._held.add(tree, file, error)

    def _manifest(self, tree: Tree, file: Path) -> Reading:
        place = tree.place(file)
        source = self._source or default_source(place)
        for row in tables.read_rows(file):
            image, *masks = (named_file(file, row, c) for c in ("image", "mask", "reference_mask"))
            files = [path for path in (image, *masks) if path]
            self._claimed.update(map(str, files))
            part, is_private = f"line {row.line}", is_clinical(row, image)
            try:
                if tree.depth and not all(path.is_relative_to(tree.root) for path in files):
                    raise InputError("the image lies outside the package")
                if is_private:
                    self._claimed.add(f"{image}/*")
                    for path in (file, *files):
                        self._clinical.mark(tree, path)
                    yield from map(self._single, self._clinical.row_items(tree, file, row))
                else:
                    description, pixels = read_figure(row, image)
                    id_ = record_id(source, description.source_id)
                    item = Item(id_, source, description, pixels, place, part)
                    yield _detached(tree, self._single(item))
            except InputError as error:
                if is_private:
                    yield Failure(
                        place=self._clinical.places.hidden(place), part=part, cause=str(error)
                    )
                elif row.problem:
                    self._held.add(tree, file, error, part)
                else:
                    yield Failure(place=place, part=part, cause=str(error))

    def _package(self, tree: Tree, file: Path) -> Reading:
        if tree.depth >= packages.MAX_NESTING:
            raise InputError(f"packages are nested more than {packages.MAX_NESTING} deep")
        with ExitStack() as stack:
            root = stack.enter_context(packages.unpacked(file, self._data / "scratch", _is_wanted))
            inner = Tree(root, Path(tree.place(file)), tree.depth + 1)
            yield from self._described(inner)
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
            if str(file) in self._claimed or file in self._clinical_files:
                continue
            if (is_picture or is_other) and self._clinical.covers(tree, file):
                self.passed_over["unlisted clinical"] += 1
            elif is_picture:
                try:
                    yield _detached(tree, self._single(self._image(tree, file)))
                except InputError as error:
                    self._held.add(tree, file, error)
            elif is_other:
                self.passed_over[printable(file.suffix.lower()) or "no suffix"] += 1

    def _image(self, tree: Tree, file: Path) -> Item:
        place, name = Path(tree.place(file)), tree.name(file)
        source = self._source or default_source(tree.top(file))
        # By its own folder, so that naming the file, its folder or one above gives one record.
        identity = (
            (source, name) if self._source else (default_source(str(place.parent)), place.name)
        )
        description = Description(source_id=name, image_name=place.name)
        return Item(record_id(*identity), source, description, file, str(place))

    def _single(self, item: Item) -> Document:
        if item.id in self._ids:
            raise InputError(f"the id {item.description.source_id!r} is already used")
        self._ids.add(item.id)
        return Document((item,))


def _is_wanted(name: str, head: bytes) -> bool:
    return name.lower().endswith(_READABLE) or format_of(name, head) is not None


def _detached(tree: Tree, document: Document) -> Document:
    """With a package's images in memory: its scratch folder goes before the pipeline gets there."""

    def loaded(item: Item) -> Item:
        if not isinstance(item.image, Path):
            return item
        return replace(item, image=pictures.read_image_file(item.image))

    return replace(document, items=tuple(map(loaded, document.items))) if tree.depth else document
