"""A PDF as a document of figures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from radsift.classifiers.errors import InputError
from radsift.indexer.items import Document, Item, record_id
from radsift.indexer.readers.jats_front import Front
from radsift.indexer.readers.pdf.figures import Figure, read_figures
from radsift.indexer.readers.pdf.front import read_front
from radsift.indexer.readers.pdf.matching import pair_figures
from radsift.indexer.readers.pdf.pages import opened
from radsift.search.query import explain
from radsift.search.record import Description

Names = tuple[str, ...]


def read_pdf(path: Path, place: str, names_of: Callable[[Front], Names]) -> Document | None:
    """`names_of` says what the article goes by. With none, it is not wanted, and not rendered.

    One with no figures is None too: a cover sheet under the same DOI must not delete any.
    """
    with opened(path) as pages:
        front = read_front(pages, path)
        if not (names := names_of(front)):
            return None
        if not (figures := read_figures(pages)):
            return None
    fields = front.fields | {"article": front.fields.get("pmcid", names[0])}
    return Document(_items(figures, fields, names[0].casefold(), place), names, front.edition)


def with_images_from(path: Path, article: Document) -> Document:
    """A JATS article, with those of its missing images that this PDF has."""
    with opened(path) as pages:
        spares = _items([figure for figure in read_figures(pages) if figure.jpeg], {}, "", "")
    items = list(article.items)
    pairs = pair_figures([i.description for i in items], [i.description for i in spares])
    for own, other in pairs.items():
        items[own] = replace(items[own], image=items[own].image or spares[other].image)
    return replace(article, items=tuple(items))


def _items(
    figures: list[Figure], fields: dict[str, Any], source: str, place: str
) -> tuple[Item, ...]:
    items, uses = [], Counter[str]()
    for figure in figures:
        uses[figure.number] += 1
        name = f"pdf-figure-{figure.number}"
        name += f"~{uses[figure.number]}" if uses[figure.number] > 1 else ""
        own = {"source_id": name, "label": figure.label, "caption": figure.caption}
        try:
            description = Description.model_validate(fields | own)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        items.append(Item(record_id(source, name), source, description, figure.jpeg, place, name))
    return tuple(items)
