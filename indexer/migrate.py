"""Copies an archive to another store, as it is: nothing is recomputed, and nothing is removed."""

from collections.abc import Callable, Iterable, Mapping

from radsift.classifiers.errors import RadsiftError
from radsift.indexer import deleting, models
from radsift.indexer.discarding import image_of
from radsift.indexer.pseudonyms import require_key, stored_key_id
from radsift.search import collections, failures, generations, labels
from radsift.search.concepts import vocabularies
from radsift.search.generations import live
from radsift.search.images import Images, ImageWriter
from radsift.search.store import Criteria, Store
from radsift.search.writing import write_through

_PARTS = (vocabularies, generations, models, labels, failures, collections, deleting)
# API tokens are carried too. Sign-ins are not, since people can simply sign in again.
SHELVES = [*(part.SHELF for part in _PARTS), "tokens"]

_MOST_PASSES = 5

Shelves = Mapping[str, Mapping[str, str]]


def migrate(
    source: tuple[Store, Images], target: tuple[Store, Images], progress: Callable[[int, int], None]
) -> tuple[int, list[failures.Failure]]:
    """The number of records, and those whose image the source had already lost.

    It ends with a pass that finds every entry in the target, so running it again is safe.
    """
    (old, old_images), (new, new_images), lost = source, target, []
    if key_id := stored_key_id(old):
        require_key(new, key_id)
    for _ in range(_MOST_PASSES):
        shelves = carried_notes(old)
        lost += copy_images(model_files(shelves), old_images, new_images)
        add_notes(new, shelves)
        total, seen, copied = live(old).match(Criteria(), 0, 0).total, 0, 0
        for batch in live(old).scan():
            there = live(new).entries([entry.id for entry in batch])
            due = [e for e in batch if e.id not in there or there[e.id].version < e.version]
            lost += copy_images({e.id: image_of(e) for e in due}, old_images, new_images)
            write_through(new, due)
            seen, copied = seen + sum(e.record is not None for e in batch), copied + len(due)
            progress(seen, total)
        if not copied:
            live(new).refresh()
            failures.record_failures(new, found := lost_images("migrate", lost))
            return seen, found
    raise RadsiftError("The embedded archive keeps changing; stop what writes to it and try again.")


def carried_notes(store: Store) -> Shelves:
    """The archive's own shelf names vocabularies and models, so it must not change meanwhile."""
    while True:
        before = store.notes(generations.SHELF)
        shelves = {shelf: store.notes(shelf) for shelf in SHELVES}
        if store.notes(generations.SHELF) == before:
            shelves[generations.SHELF].pop(generations.KEY, None)
            return shelves


def add_notes(store: Store, shelves: Shelves) -> None:
    """What the store already has is newer, and stays."""
    for shelf, notes in shelves.items():
        present = store.notes(shelf)
        store.put_notes(shelf, {key: note for key, note in notes.items() if key not in present})


def model_files(shelves: Shelves) -> dict[str, str]:
    """The hash of each file of each trained model."""
    return {
        f"model {name}, {file}": sha256
        for name, note in shelves[models.SHELF].items()
        for file, sha256 in models.StoredModel.model_validate_json(note).files.items()
    }


def copy_images(hashes: Mapping[str, str | None], source: Images, target: Images) -> list[str]:
    """Returns the keys of those that the source has lost."""
    writer, lost = ImageWriter(target.put), []
    for key, sha256 in hashes.items():
        try:
            if sha256:
                writer.add(sha256, source.get(sha256))
        except FileNotFoundError:
            lost.append(key)
    writer.flush()
    return lost


def lost_images(place: str, ids: Iterable[str]) -> list[failures.Failure]:
    cause = "its file in the image store is missing or damaged"
    return [failures.Failure(place=place, part=id_, cause=cause) for id_ in dict.fromkeys(ids)]
