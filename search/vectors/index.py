"""Keeps a space for each embedding version up to date with a generation, and searches them."""

import threading
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import faiss
import numpy as np

from radsift.search.lesions import is_lesion_embedding
from radsift.search.store import SNAPSHOT_AFTER_CHANGES, Change, Criteria, Generation
from radsift.search.vectors import snapshot
from radsift.search.vectors.cells import new_index
from radsift.search.vectors.space import Space, dimensions_of


class VectorIndex:
    """A figure's vectors have unit length. A lesion's have not, so they stay in one exact cell."""

    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self._cursor: Any = None
        self._spaces: dict[str, Space] = {}
        self._is_loaded = False
        # FAISS crashes if vectors are added during a search.
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        with self._lock:
            folder = None if self._is_loaded else self._generation.cache_folder()
            if folder:
                self._spaces, self._cursor = snapshot.load(folder)
            count = 0
            while True:
                changes, cursor = self._generation.changes(self._cursor)
                self._apply(changes)
                self._cursor, count = cursor, count + len(changes)
                if not changes:
                    break
            # A snapshot holds no dead row, since that might be of a record that was erased.
            is_due = folder is not None and count >= SNAPSHOT_AFTER_CHANGES
            for embedding, space in self._spaces.items() if count else ():
                space.tidy(may_divide=not is_lesion_embedding(embedding), whole=is_due)
            if folder and is_due:
                snapshot.save(folder, self._spaces, self._cursor)
                if self._has_lost_a_record():
                    snapshot.remove(folder)
            self._is_loaded = True

    def nearest(
        self,
        embedding: str,
        vector: np.ndarray,
        count: int,
        criteria: Criteria,
        among: Collection[str] | None = None,
    ) -> list[tuple[str, float]]:
        """Up to `count` ids with their likeness, best first. A figure counts by its best vector.

        They meet the criteria, apart from any words.
        """
        with self._lock:
            # For one query, a second thread costs more to wake than it saves.
            faiss.omp_set_num_threads(1)
            space = self._spaces.get(embedding)
            return space.nearest(vector, count, space.passing(criteria, among)) if space else []

    def count(self, embedding: str, criteria: Criteria) -> int:
        """Of the records that meet the criteria, apart from any words."""
        with self._lock:
            space = self._spaces.get(embedding)
            return space.count(space.passing(criteria)) if space else 0

    def held(self, embedding: str, ids: Collection[str]) -> tuple[list[str], np.ndarray]:
        """Those of `ids` that still have a vector, and their vectors."""
        with self._lock:
            return self._spaces[embedding].held(ids)

    def size(self, embedding: str) -> int:
        return len(self._spaces[embedding].row_of) if embedding in self._spaces else 0

    def versions(self) -> list[str]:
        with self._lock:
            return sorted(filter(self.size, self._spaces), key=self.size, reverse=True)

    def _has_lost_a_record(self) -> bool:
        """Since the last change applied. Its erasure may have ended before the snapshot began."""
        changes, cursor = self._generation.changes(self._cursor)
        while changes:
            gone = [change.id for change in changes if not change.embedding]
            if any(id_ in space.row_of for id_ in gone for space in self._spaces.values()):
                return True
            changes, cursor = self._generation.changes(cursor)
        return False

    def _apply(self, changes: list[Change]) -> None:
        added = defaultdict(list)
        for change in {change.id: change for change in changes}.values():
            for space in self._spaces.values():
                space.remove(change.id)
            if change.embedding:
                added[change.embedding].append(change)
        for embedding, batch in added.items():
            if embedding not in self._spaces:
                centroid = np.zeros((1, dimensions_of(batch[0])), np.float32)
                self._spaces[embedding] = Space(new_index(centroid))
            self._spaces[embedding].add(batch)
