"""What people entered about a PDF's figures passes to the JATS figures that replace them."""

from collections.abc import Sequence

from radsift.indexer.commit import Work, entries_of
from radsift.indexer.items import PDF_EDITION, Document
from radsift.indexer.readers.pdf.matching import pair_figures
from radsift.search.collections import Collections
from radsift.search.generations import live
from radsift.search.labels import corrections, keep_correction
from radsift.search.record import Record
from radsift.search.store import Store


def hand_over(store: Store, works: Sequence[Work]) -> None:
    """Call it before the commit, which ends the PDF's records. Repeating it changes nothing."""
    if not (heirs := _heirs(store, works)):
        return
    own = corrections(store, list(heirs.values()))
    for id_, correction in corrections(store, list(heirs)).items():
        if heirs[id_] not in own:
            keep_correction(store, heirs[id_], correction)
    Collections(store).substitute(heirs)


def _heirs(store: Store, works: Sequence[Work]) -> dict[str, str]:
    """By the id of a stored figure from a PDF, the id of that figure in the JATS."""
    articles = [
        (change.article_ids, (change, outcomes))
        for change, outcomes in works
        if isinstance(change, Document) and change.article_names and change.edition != PDF_EDITION
    ]
    generation, heirs = live(store), dict[str, str]()
    tables = generation.entries([id_ for ids, _ in articles for id_ in ids])
    for ids, work in articles:
        from_pdf = [t for t in map(tables.get, ids) if t and t.edition == PDF_EDITION]
        listed = generation.entries([id_ for table in from_pdf for id_ in table.figures])
        if old := [entry.record for entry in listed.values() if entry.record]:
            new = _first_pictures(work)
            heirs |= {old[its].id: new[own].id for own, its in pair_figures(new, old).items()}
    return heirs


def _first_pictures(work: Work) -> list[Record]:
    """JATS may give a figure as several pictures, which the PDF has as one."""
    firsts: dict[tuple[str | None, str], Record] = {}
    for record in filter(None, (entry.record for entry in entries_of([work]))):
        firsts.setdefault((record.label, record.caption), record)
    return list(firsts.values())
