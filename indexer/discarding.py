"""Removes the images that records no longer have, while others may be storing the same ones.

No lock spans a cluster, so both sides write before they look. An erasure sets an image aside,
changes the stamp, and only then looks for records that have it. A writer commits its records, and
only then looks at the stamp. So the image is put back by the one, or stored again by the other.
"""

import uuid
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from radsift.classifiers.errors import InputError
from radsift.indexer.items import Item, Staged
from radsift.indexer.pictures import read_image_file
from radsift.search.caches import erasure_stamp, stamp_erasure
from radsift.search.generations import live, read_state
from radsift.search.images import ASIDE, Images, ImageWriter, content_hash, relative_path
from radsift.search.store import Entry, Store

# Its keys are the only trace of the images that a record has had.
_SHELF = "released"

Use = tuple[str, str]  # An image's hash, and the id of a record.


def image_of(entry: Entry | None) -> str | None:
    return entry.record.image.sha256 if entry and entry.record and entry.record.image else None


def release(store: Store, uses: Iterable[Use]) -> None:
    """Call it before the write that ends them. The images go with the next erasure."""
    if notes := {f"{sha256} {id_}": "" for sha256, id_ in uses}:
        store.put_notes(_SHELF, notes)


def release_replaced(store: Store, entries: Iterable[Entry], kept: Mapping[str, Entry]) -> None:
    """The images of those `entries` that lose to the `kept` one with their id."""
    uses = ((sha256, entry.id) for entry in entries if (sha256 := image_of(entry)))
    release(store, (use for use in uses if use[0] != image_of(kept.get(use[1]))))


def restock(
    store: Store, images: Images, items: Sequence[Item], made: Iterable[Entry], stamp: str
) -> None:
    """Call it after committing `made`, with the erasure stamp from before `items` were stored."""
    if erasure_stamp(store) == stamp:
        return
    stored = live(store).entries([entry.id for entry in made])
    wanted, writer = set(map(image_of, stored.values())), ImageWriter(images.put)
    for item in items:
        if item.image and not isinstance(item.image, Staged):
            with suppress(InputError):
                data = item.image if isinstance(item.image, bytes) else read_image_file(item.image)
                if (sha256 := content_hash(data)) in wanted:
                    writer.add(sha256, data)
    writer.flush()


def discard_released(
    store: Store, images: Images, queued: Callable[[Collection[str]], set[str]]
) -> None:
    """`queued` tells which of some images are named by messages that have yet to be stored."""
    notes = list(store.notes(_SHELF))
    aside = _set_aside(images, {note.partition(" ")[0] for note in notes})
    stamp_erasure(store)
    # A message leaves the queue only after it is stored, so in this order none is missed.
    awaited = queued(aside) if aside else set()
    uses = _uses(store, aside) if aside else set()
    wanted = awaited | {sha256 for sha256, _ in uses}
    with images.opened() as (system, root):
        for sha256, path in aside.items():
            # If it has gone, a later erasure has taken it over.
            with suppress(FileNotFoundError):
                if sha256 in wanted:
                    system.mv(path, f"{root}/{relative_path(sha256)}")
                else:
                    system.rm_file(path)
    # A note stays while its own record has the image, as in the previous generation.
    lasting = {f"{sha256} {id_}" for sha256, id_ in uses}
    store.remove_notes(
        _SHELF, [n for n in notes if n not in lasting and n.partition(" ")[0] not in awaited]
    )


def _set_aside(images: Images, hashes: set[str]) -> dict[str, str]:
    """The new path of each, and of any that another erasure, perhaps killed, has set aside."""
    token, aside = uuid.uuid4().hex, {}
    with images.opened() as (system, root):
        if hashes and not system.async_impl:  # A bucket has no folders.
            system.info(root)  # A shared folder that is not mounted must not pass for an empty one.
            system.makedirs(f"{root}/{ASIDE}", exist_ok=True)
        earlier = system.find(f"{root}/{ASIDE}")
        for path in (*earlier, *(f"{root}/{relative_path(sha256)}" for sha256 in hashes)):
            sha256 = path.rpartition("/")[2].partition(".")[0]
            with suppress(FileNotFoundError):
                system.mv(path, moved := f"{root}/{ASIDE}/{sha256}.{token}")
                aside[sha256] = moved
    return aside


def _uses(store: Store, hashes: Collection[str]) -> set[Use]:
    """From the entries themselves: no cache is trusted with a decision to destroy."""
    uses, scanned = set[Use](), set[int]()
    while waiting := read_state(store).kept - scanned:
        scanned.add(number := min(waiting))
        for batch in store.generation(number).scan():
            uses |= {(sha, e.id) for e in batch if (sha := image_of(e)) and sha in hashes}
    return uses
