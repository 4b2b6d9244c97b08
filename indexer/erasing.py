"""The slow half of a delete: nothing of the records stays on any disk that Radsift writes to.

Every step can be repeated, by several processes at once, and the notes that ask for it go last.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from radsift.classifiers.errors import UnavailableError
from radsift.indexer import deleting
from radsift.indexer.commit import Tally
from radsift.indexer.deleting import Erasure
from radsift.indexer.discarding import discard_released
from radsift.indexer.readers.packages import clear_scratch
from radsift.search import labels
from radsift.search.caches import empty_after_erasure
from radsift.search.collections import Collections
from radsift.search.failures import forget_failures, list_failures
from radsift.search.generations import live, read_state
from radsift.search.images import Images
from radsift.search.store import Store

if TYPE_CHECKING:
    from radsift.search.cluster.broker import Broker


@dataclass(frozen=True)
class Eraser:
    store: Store
    images: Images
    folder: Path
    broker: "Broker | None"

    def finish(self) -> int:
        """Every erasure that is waiting, and count their records."""
        while True:
            state = read_state(self.store)
            try:
                return self._finish()
            except UnavailableError:
                # A reindex that ends drops a generation, perhaps the one in hand.
                if read_state(self.store) == state:
                    raise

    def _finish(self) -> int:
        if not (notes := self.store.notes(deleting.SHELF)):
            return 0
        erasures = [Erasure.model_validate_json(note) for note in notes.values()]
        for erasure in erasures:
            deleting.bury(self.store, erasure, Tally(), may_be_late=True)
        if ids := sorted({id_ for erasure in erasures for id_ in erasure.ids}):
            self._forget(ids)
        discard_released(self.store, self.images, self._queued)
        self.images.clear_partial()
        clear_scratch(self.folder / "scratch")
        if ids:
            self._purge()
        empty_after_erasure(self.folder, self.store)
        self.store.remove_notes(deleting.SHELF, list(notes))
        return len({id_ for erasure in erasures for id_ in erasure.records})

    def _forget(self, ids: list[str]) -> None:
        """In the generations that are not live, and in what people entered."""
        store, state = self.store, read_state(self.store)
        entries = store.generation(state.live).entries(ids)
        for number in range(1, state.last_used + 1):
            if number not in state.kept:
                store.drop_generation(number)  # In case a reindex died just before doing so.
            elif number != state.live:
                store.generation(number).write(list(entries.values()))
        # One that has been ingested again is no longer deleted.
        gone = {id_ for id_, entry in entries.items() if not entry.record}
        store.remove_notes(labels.SHELF, list(gone))
        forget_failures(store, [f for f in list_failures(store) if f.part in gone])
        collections = Collections(store)
        for collection in collections.all():
            if held := gone.intersection(collection.records):
                collections.remove(collection.id, *held)

    def _purge(self) -> None:
        for number in read_state(self.store).kept:
            self.store.generation(number).purge()
        self.store.purge_notes()
        live(self.store).refresh()

    def _queued(self, hashes: Collection[str]) -> set[str]:
        if not self.broker:
            return set()
        from radsift.indexer.stream.backlog import awaited_images

        return awaited_images(self.broker, self.store, hashes)
