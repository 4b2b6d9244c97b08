"""Copies an archive to another store, as it is: nothing is recomputed, and nothing is removed."""

from collections.abc import Callable

from radsift.classifiers.errors import RadsiftError
from radsift.indexer import models
from radsift.indexer.pseudonyms import require_key, stored_key_id
from radsift.search import collections, failures, generations, labels
from radsift.search.concepts import vocabularies
from radsift.search.generations import live
from radsift.search.images import Images, ImageWriter
from radsift.search.store import Criteria, Entry, Store
from radsift.search.writing import write_through

SHELVES = [
    part.SHELF for part in (vocabularies, generations, models, labels, failures, collections)
]

_MOST_PASSES = 5


def migrate(
    source: tuple[Store, Images], target: tuple[Store, Images], progress: Callable[[int, int], None]
) -> tuple[int, list[failures.Failure]]:
    """The number of records, and those whose image the source had already lost.

    It ends with a pass that finds every entry in the target, so running it again is safe.
    """
    (old, old_images), (new, new_images) = source, target
    if key_id := stored_key_id(old):
        require_key(new, key_id)
    writer, lost = ImageWriter(new_images.put), []
    for note in old.notes(models.SHELF).values():
        for sha256 in models.StoredModel.model_validate_json(note).files.values():
            writer.add(sha256, old_images.get(sha256))
    writer.flush()
    for _ in range(_MOST_PASSES):
        _copy_notes(old, new)
        total, seen, copied = live(old).match(Criteria(), 0, 0).total, 0, 0
        for batch in live(old).scan():
            there = live(new).entries([entry.id for entry in batch])
            due = [e for e in batch if e.id not in there or there[e.id].version < e.version]
            lost += [failure for e in due if (failure := _copy_image(e, old_images, writer))]
            writer.flush()
            write_through(new, due)
            seen, copied = seen + sum(e.record is not None for e in batch), copied + len(due)
            progress(seen, total)
        if not copied:
            live(new).refresh()
            failures.record_failures(new, lost)
            return seen, lost
    raise RadsiftError("The embedded archive keeps changing; stop what writes to it and try again.")


def _copy_notes(old: Store, new: Store) -> None:
    """What the target already has is newer, and stays."""
    for shelf in SHELVES:
        present = new.notes(shelf).keys() | {generations.KEY}
        new.put_notes(shelf, {k: note for k, note in old.notes(shelf).items() if k not in present})


def _copy_image(entry: Entry, images: Images, writer: ImageWriter) -> failures.Failure | None:
    if not (entry.record and (image := entry.record.image)):
        return None
    try:
        writer.add(image.sha256, images.get(image.sha256))
    except FileNotFoundError:
        return failures.Failure(place="migrate", part=entry.id, cause="its image file was gone")
    return None
