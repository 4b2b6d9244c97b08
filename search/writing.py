"""Writing entries safely while someone else corrects a label or starts a reindex."""

from collections.abc import Sequence

from radsift.search.generations import read_state
from radsift.search.labels import Correction, corrections, relabelled
from radsift.search.store import Entry, Generation, Store


def write_through(store: Store, entries: Sequence[Entry]) -> None:
    """Write to the live generation, and to one that is being built.

    The state is read again afterwards. Either a reindex that has just begun will find these
    entries in its scan, or this loop finds its generation.
    """
    written: set[int] = set()
    while entries:
        state = read_state(store)
        waiting = [n for n in (state.building, state.live) if n is not None and n not in written]
        if not waiting:
            return
        for number in waiting:
            write_corrected(store, store.generation(number), entries)
        written.update(waiting)


def write_corrected(store: Store, generation: Generation, entries: Sequence[Entry]) -> None:
    """Write with people's corrections applied, and again for any that were entered meanwhile."""
    applied = corrections(store, [entry.id for entry in entries])
    while entries:
        generation.write([_corrected(entry, applied.get(entry.id)) for entry in entries])
        latest = corrections(store, [entry.id for entry in entries])
        entries = [entry for entry in entries if latest.get(entry.id) != applied.get(entry.id)]
        applied = latest


def _corrected(entry: Entry, correction: Correction | None) -> Entry:
    is_affected = correction or (entry.record and entry.record.corrected)
    return relabelled(entry, correction) if is_affected else entry
