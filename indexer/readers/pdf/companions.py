"""The PDFs of one reading: each is an article of its own, unless its JATS was read too.

PDFium and SciPy are imported only once there is a PDF to read.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer.items import Document
from radsift.indexer.readers.jats_front import Front

SUFFIXES = (".pdf",)

# An article's PDF is named as its XML is, or else is one of the few beside it.
_MOST_PDFS_TRIED = 4
_LEAST_TITLE_LETTERS = 25


class NotAnArticleError(InputError):
    pass


class Pdfs:
    def __init__(self) -> None:
        self._spent: set[Path] = set()
        # For each name or title of a JATS article: its names, or none if it lacks no image.
        self._wanting: dict[str, tuple[str, ...]] = {}

    def completed(self, article: Document, xml: Path, pdfs: Sequence[Path]) -> Document:
        """A JATS article, with what images the PDFs in its folder can add."""
        named = [pdf for pdf in pdfs if pdf.stem == xml.stem]
        for pdf in named or (pdfs if len(pdfs) <= _MOST_PDFS_TRIED else ()):
            if not (missing := _missing(article)):
                break
            from radsift.indexer.readers.pdf.articles import with_images_from

            # It fails again, and aloud, when `read` comes to it.
            with suppress(InputError, OSError):
                article = with_images_from(pdf, article)
            if _missing(article) < missing:
                self._spent.add(pdf)
        # The XML of an old article may be its title and abstract alone.
        is_complete = bool(article.items) and not _missing(article)
        if is_complete:
            self._spent.update(named)
        title = article.items[0].description.title if article.items else None
        for key in (*article.article_names, *_title_key(title)):
            self._wanting[key.casefold()] = () if is_complete else article.article_names
        return article

    def read(self, pdf: Path, place: str) -> Document | None:
        """Call it after `completed` has seen the JATS. None if that has made it needless."""
        if pdf in self._spent:
            return None
        from radsift.indexer.readers.pdf.articles import read_pdf

        return read_pdf(pdf, place, self._names_of)

    def _names_of(self, front: Front) -> tuple[str, ...]:
        by_title = () if "doi" in front.fields else _title_key(front.fields.get("title"))
        keys = (key.casefold() for key in (*front.names, *by_title))
        return next((self._wanting[key] for key in keys if key in self._wanting), front.names)


def letters(text: str) -> str:
    """To compare texts whatever their spaces, hyphens and capitals."""
    return re.sub(r"[\W_]+", "", text.casefold())


def _title_key(title: str | None) -> list[str]:
    """A short title, such as "Image of the month", is many articles'."""
    key = letters(title or "")
    return [key] if len(key) >= _LEAST_TITLE_LETTERS else []


def _missing(article: Document) -> int:
    return sum(item.image is None for item in article.items)
