"""Fills an empty archive from a backup. Until that is done, the archive refuses every use."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.backups import layout
from radsift.indexer.backups.layout import Backup, Copied
from radsift.indexer.discarding import image_of
from radsift.indexer.migrate import add_notes, carried_notes, copy_images, lost_images, model_files
from radsift.search.failures import record_failures
from radsift.search.generations import State, change_state, stored_state
from radsift.search.images import Images, LocalImages, write_whole
from radsift.search.store import Entry, Store
from radsift.search.writing import write_corrected


def restore_backup(
    backup: Backup,
    store: Store,
    images: Images,
    places: Mapping[str, Path],
    progress: Callable[[int, int], None],
) -> Copied:
    """`places` says where the backup's files go. After an interruption, call it again."""
    state = _claimed(backup, store, places)
    generation, copies = store.generation(state.live), LocalImages(backup.folder / layout.IMAGES)
    lost, seen = list[str](), 0
    for name, place in places.items():
        write_whole({place: (backup.folder / name).read_bytes()}, durably=True, mode=0o600)
    with layout.database_in(backup.folder, "mode=ro&immutable=1") as database:
        shelves = defaultdict[str, dict[str, str]](dict)
        for shelf, key, note in database.execute("SELECT shelf, key, value FROM notes"):
            shelves[shelf][key] = note
        lost += copy_images(model_files(shelves), copies, images)
        add_notes(store, shelves)
        rows = database.execute("SELECT body FROM entries")
        while batch := [Entry.model_validate_json(row[0]) for row in rows.fetchmany(layout.BATCH)]:
            lost += copy_images({entry.id: image_of(entry) for entry in batch}, copies, images)
            write_corrected(store, generation, batch)
            seen += sum(entry.record is not None for entry in batch)
            progress(seen, backup.contents.records)
    record_failures(store, failures := lost_images("restore", lost))
    generation.refresh()
    change_state(store, state, restoring=None)
    return Copied(seen, failures)


def _claimed(backup: Backup, store: Store, places: Mapping[str, Path]) -> State:
    state, hashes = stored_state(store), backup.contents.files
    if state.restoring == hashes[layout.DATABASE]:
        return state
    entries = next(store.generation(state.live).scan(), None)
    if state.restoring or entries or any(carried_notes(store).values()):
        raise RadsiftError("An archive is already there; restore to a new data folder or prefix.")
    for name, place in places.items():
        if place.exists() and layout.file_hash(place) != hashes[name]:
            raise RadsiftError(f"{place} differs from the backup's; move it away first.")
    return change_state(store, state, restoring=hashes[layout.DATABASE])
