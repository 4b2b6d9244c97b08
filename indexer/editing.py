"""Changes that people make to stored records: deleting them, and correcting them."""

import re
from collections.abc import Sequence

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.commit import Tally, commit
from radsift.indexer.items import Deletion, article_id, record_id
from radsift.search.engine import UnknownRecordError, find_entry
from radsift.search.generations import live
from radsift.search.labels import Correction, keep_correction
from radsift.search.query import MAX_DEPTH
from radsift.search.store import Criteria, Store
from radsift.search.writing import write_through

_ID = re.compile(r"[0-9a-f]{24}")
_ARTICLE = re.compile(r"PMC\d+|10\.\d+/\S+|pmid:\d+", re.IGNORECASE)


def deletions(store: Store, names: Sequence[str], source: str | None) -> list[Deletion]:
    """For record ids and articles or, given a `source`, the ids of its rows.

    What is not stored yet is deleted too, because a message for it may still be queued.
    """
    if source:
        return [Deletion(record_id(source, name)) for name in names]
    keys = []
    for name in names:
        rows = live(store).match(Criteria(filters={"article": [name]}), 0, MAX_DEPTH).ranked
        keys += [id_ for id_, _ in rows]
        if _ID.fullmatch(name):
            keys.append(name)
        elif _ARTICLE.fullmatch(name):
            keys.append(article_id(name))
        elif not rows:
            raise UnknownRecordError(name)
    return [Deletion(key) for key in keys]


def delete(store: Store, wanted: Sequence[Deletion]) -> int:
    tally = Tally()
    commit(store, [(deletion, ()) for deletion in wanted], tally, may_be_late=False)
    live(store).refresh()
    return tally.removed


def correct(store: Store, id_: str, correction: Correction | None) -> str:
    """Returns the record's id. The entry is read after the note is kept: see `write_corrected`."""
    entry = find_entry(live(store), id_)
    id_, is_figure = entry.id, entry.record and entry.record.kind == "figure"
    if correction and correction.modality and not is_figure:
        raise RadsiftError("A clinical image's modality comes from its source; ingest that again.")
    keep_correction(store, id_, correction)
    write_through(store, list(live(store).entries([id_]).values()))
    live(store).refresh()
    return id_
