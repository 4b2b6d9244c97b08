"""The documents that one file gives: an article, a PDF, a manifest or a picture."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer import pictures
from radsift.indexer.items import Document, Item, default_source, record_id
from radsift.indexer.readers import jats, tables
from radsift.indexer.readers.clinical.gathering import Gathering, is_clinical
from radsift.indexer.readers.clinical.held import HeldFailures
from radsift.indexer.readers.folders import (
    Tree,
)
from radsift.indexer.readers.manifest import named_file, read_figure
from radsift.indexer.readers.pdf import companions
from radsift.search.failures import Failure
from radsift.search.record import Description

Reading = Iterator[Document | Failure]


class Documents:
    """It remembers what the files of one walk have used, so that nothing is indexed twice."""

    def __init__(
        self, source: str | None, clinical: Gathering, held: HeldFailures, passed_over: Counter[str]
    ) -> None:
        self.ids: set[str] = set()
        # Files, and whole folders, that belong to a manifest or an article.
        self.claimed: set[str] = set()
        self._source, self._clinical, self._held = source, clinical, held
        self._passed_over, self._pdfs = passed_over, companions.Pdfs()

    def articles(
        self, tree: Tree, file: Path, graphics: jats.Graphics, pdfs: list[Path]
    ) -> Reading:
        try:
            documents = jats.read_articles(file, tree.place(file), graphics)
        except InputError:
            # Indexed alone now, its images would be doubled once the article is mended.
            self.claimed.add(str(file.parent))
            raise
        if documents:
            self.claimed.update(map(str, (file.parent, *graphics.folders_used)))
        elif file == tree.root:
            raise InputError("the XML is neither a JATS article nor an annotation")
        for document in documents:
            yield _detached(tree, self._pdfs.completed(document, file, pdfs))

    def pdf(self, tree: Tree, file: Path) -> Reading:
        try:
            if self._clinical.covers(tree, file):
                self._passed_over["unlisted clinical"] += 1
            elif document := self._pdfs.read(file, tree.place(file)):
                yield document
        except (InputError, OSError) as error:
            if isinstance(error, companions.NotAnArticleError) and file != tree.root:
                self._passed_over[".pdf"] += 1
            else:
                self._held.add(tree, file, error)

    def manifest(self, tree: Tree, file: Path) -> Reading:
        place = tree.place(file)
        source = self._source or default_source(place)
        for row in tables.read_rows(file):
            image, *masks = (named_file(file, row, c) for c in ("image", "mask", "reference_mask"))
            files = [path for path in (image, *masks) if path]
            is_outside = tree.depth and not all(path.is_relative_to(tree.root) for path in files)
            part, is_private = f"line {row.line}", is_clinical(row, None if is_outside else image)
            try:
                if is_outside:
                    raise InputError("the image lies outside the package")
                self.claimed.update(map(str, files))
                if is_private:
                    self.claimed.add(f"{image}/*")
                    for path in (file, *files):
                        self._clinical.mark(tree, path)
                    yield from map(self.single, self._clinical.row_items(tree, file, row))
                else:
                    description, pixels = read_figure(row, image)
                    id_ = record_id(source, description.source_id)
                    item = Item(id_, source, description, pixels, place, part)
                    yield _detached(tree, self.single(item))
            except InputError as error:
                if is_private:
                    yield Failure(
                        place=self._clinical.places.hidden(place), part=part, cause=str(error)
                    )
                elif row.problem:
                    self._held.add(tree, file, error, part)
                else:
                    yield Failure(place=place, part=part, cause=str(error))

    def picture(self, tree: Tree, file: Path) -> Document:
        place, name = Path(tree.place(file)), tree.name(file)
        source = self._source or default_source(tree.top(file))
        # By its own folder, so that naming the file, its folder or one above gives one record.
        identity = (
            (source, name) if self._source else (default_source(str(place.parent)), place.name)
        )
        description = Description(source_id=name, image_name=place.name)
        item = Item(record_id(*identity), source, description, file, str(place))
        return _detached(tree, self.single(item))

    def single(self, item: Item) -> Document:
        if item.id in self.ids:
            raise InputError(f"the id {item.description.source_id!r} is already used")
        self.ids.add(item.id)
        return Document((item,))


def _detached(tree: Tree, document: Document) -> Document:
    """With a package's images in memory: its scratch folder goes before the pipeline gets there."""
    # Any number of an article's figures may name one file.
    read = cache(pictures.read_image_file)

    def loaded(item: Item) -> Item:
        if not isinstance(item.image, Path):
            return item
        return replace(item, image=read(item.image))

    return replace(document, items=tuple(map(loaded, document.items))) if tree.depth else document
