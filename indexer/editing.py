"""Corrections that people make to stored records."""

from radsift.classifiers.errors import RadsiftError
from radsift.search.engine import find_entry
from radsift.search.generations import live
from radsift.search.labels import Correction, keep_correction
from radsift.search.store import Store
from radsift.search.writing import write_through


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
