"""An article's JATS and its PDF, read at different times, as one set of figures.

A commit already lets the JATS replace the PDF's figures, and outrank a PDF that comes later. This
step goes just before it, and hands the PDF's images to the JATS figures that have none.
"""

from collections.abc import Sequence
from typing import TypeGuard

from radsift.indexer.commit import Work, entries_of
from radsift.indexer.discarding import release_replaced
from radsift.indexer.items import PDF_EDITION, Deletion, Document, Item, Staged
from radsift.indexer.models import Models
from radsift.indexer.pipeline import process
from radsift.indexer.readers.pdf.matching import pair_figures
from radsift.indexer.readers.pdf.succession import hand_over
from radsift.search.failures import Failure
from radsift.search.generations import live
from radsift.search.record import Description, Record
from radsift.search.store import Entry

# A figure's entry, with the record that it is sure to have.
_Figure = tuple[Entry, Record]


def merge_pdfs(works: Sequence[Work], models: Models) -> list[Work]:
    """The works to commit in their place, in the same order."""
    articles = {n: change for n, (change, _) in enumerate(works) if _may_merge(change)}
    generation = live(models.store)
    ids = {id_ for article in articles.values() for id_ in article.article_ids}
    tables = generation.entries(list(ids - {c.key for c, _ in works if isinstance(c, Deletion)}))
    pdfs = {id_: n for n, pdf in articles.items() if _is_pdf(pdf) for id_ in pdf.article_ids}
    merged = [[work] for work in works]
    for number, article in articles.items():
        # The stored tables of contents that came from the article's other form.
        rivals = [
            table
            for table in filter(None, map(tables.get, article.article_ids))
            if table.edition is not None and (table.edition == PDF_EDITION) != _is_pdf(article)
        ]
        listed = generation.entries([id_ for table in rivals for id_ in table.figures])
        others = _figures(list(listed.values()))
        if _is_pdf(article):
            if rivals and merged[number]:
                merged[number] = _after_jats(works[number], rivals, others, models)
            continue
        beside = {pdfs[id_] for id_ in article.article_ids if id_ in pdfs}
        if not article.items:
            merged[number] *= not (rivals or beside)
            continue
        for other in beside:
            others, merged[other] = _figures(works[other][1]), []
        outcomes = works[number][1]
        filled = _filled(_figures(outcomes), others, models)
        merged[number] = [
            (article, [filled.get(o.id, o) if isinstance(o, Entry) else o for o in outcomes])
        ]
    due = [work for group in merged for work in group]
    hand_over(models.store, due)
    if pdfs:
        release_replaced(models.store, entries_of(works), {e.id: e for e in entries_of(due)})
    return due


def _may_merge(change: Document | Deletion) -> TypeGuard[Document]:
    if not (isinstance(change, Document) and change.article_names):
        return False
    return _is_pdf(change) or not change.items or not all(item.image for item in change.items)


def _after_jats(pdf: Work, tables: list[Entry], jats: list[_Figure], models: Models) -> list[Work]:
    if not jats:
        # XML with no figure at all, as of an old article, gives way.
        return [*((Deletion(table.id, table.version), []) for table in tables), pdf]
    filled = _filled(jats, _figures(pdf[1]), models)
    return [_alone(filled.get(entry.id, entry), record) for entry, record in jats]


def _filled(jats: list[_Figure], pdf: list[_Figure], models: Models) -> dict[str, Entry]:
    """New entries for the figures that gain an image, classified now by their words and that."""
    items, known = [], {}
    for own, other in pair_figures([r for _, r in jats], [r for _, r in pdf]).items():
        (entry, record), (spare, its_record) = jats[own], pdf[other]
        if its_record.image and not record.image:
            items.append(_item(record, Staged(its_record.image.sha256)))
            # With what is known of the picture, the pipeline need not look at it again.
            known[record.id] = spare.model_copy(update={"version": entry.version})
    outcomes = process(items, known, models.toolkit(), models.images).outcomes if items else []
    return {outcome.id: outcome for outcome in outcomes if isinstance(outcome, Entry)}


def _alone(entry: Entry, record: Record) -> Work:
    """Under the version that it has, so that any later word of its own article still wins."""
    return Document((_item(record, None),), version=entry.version), [entry]


def _item(record: Record, image: Staged | None) -> Item:
    description = Description.model_validate(record.described())
    return Item(record.id, record.source, description, image, record.source, record.source_id)


def _figures(outcomes: Sequence[Entry | Failure]) -> list[_Figure]:
    return [(o, o.record) for o in outcomes if isinstance(o, Entry) and o.record]


def _is_pdf(article: Document) -> bool:
    return article.edition == PDF_EDITION
