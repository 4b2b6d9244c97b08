"""FAISS indexes that follow a generation. They are caches: the store holds the vectors."""

import threading
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import faiss
import numpy as np

from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS
from radsift.search.lesions import is_lesion_embedding
from radsift.search.store import Change, Generation

_COMPACT_AFTER_ROWS = 1_000


class VectorIndex:
    """Exact search by inner product, with one index for each embedding version.

    A figure's vectors have unit length. A lesion has one vector, of another size and any length.
    """

    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self._cursor: Any = None
        self._spaces: dict[str, _Space] = {}
        # FAISS crashes if vectors are added during a search.
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        with self._lock:
            while True:
                changes, cursor = self._generation.changes(self._cursor)
                self._apply(changes)
                self._cursor = cursor
                if not changes:
                    return

    def nearest(
        self, embedding: str, vector: np.ndarray, count: int, among: Collection[str] | None = None
    ) -> list[tuple[str, float]]:
        """Up to `count` ids with their likeness, best first. A figure counts by its best vector."""
        with self._lock:
            space = self._spaces.get(embedding)
            return space.nearest(vector, count, among) if space else []

    def held(self, embedding: str, ids: Collection[str]) -> tuple[list[str], np.ndarray]:
        """Those of `ids` that still have a vector, and their vectors."""
        with self._lock:
            return self._spaces[embedding].held(ids)

    def size(self, embedding: str) -> int:
        return len(self._spaces[embedding].row_of) if embedding in self._spaces else 0

    def versions(self) -> list[str]:
        with self._lock:
            return sorted(filter(self.size, self._spaces), key=self.size, reverse=True)

    def _apply(self, changes: list[Change]) -> None:
        added = defaultdict(list)
        for change in {change.id: change for change in changes}.values():
            for space in self._spaces.values():
                space.remove(change.id)
            if change.embedding:
                added[change.embedding].append(change)
        for embedding, batch in added.items():
            rows = list(map(_rows, batch))
            vectors = np.concatenate(rows)
            if embedding not in self._spaces:
                self._spaces[embedding] = _Space(vectors.shape[1])
            ids = [
                change.id for change, own in zip(batch, rows, strict=True) for _ in range(len(own))
            ]
            self._spaces[embedding].add(ids, vectors)


def as_vector(stored: bytes) -> np.ndarray:
    return np.frombuffer(stored, "<f2").astype(np.float32)


def _rows(change: Change) -> np.ndarray:
    """A lesion has one vector, of any length. A figure has one, and one for each of its panels."""
    values = as_vector(change.vectors)
    is_single = is_lesion_embedding(str(change.embedding)) or len(values) <= EMBEDDING_DIMENSIONS
    return values.reshape(-1, len(values) if is_single else EMBEDDING_DIMENSIONS)


class _Space:
    """Rows are only appended. A replaced row is masked, because removal moves every later one.

    A record's rows are consecutive, and `row_of` has the first.
    """

    def __init__(self, dimensions: int) -> None:
        self._index = faiss.IndexScalarQuantizer(
            dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        self._ids: list[str] = []
        self._dead_rows: list[int] = []
        self.row_of: dict[str, int] = {}

    def add(self, ids: list[str], vectors: np.ndarray) -> None:
        if len(self._dead_rows) > max(_COMPACT_AFTER_ROWS, len(self.row_of) // 10):
            self._index.remove_ids(np.array(self._dead_rows, dtype=np.int64))
            dead = set(self._dead_rows)
            alive = [id_ for row, id_ in enumerate(self._ids) if row not in dead]
            self._ids, self._dead_rows, self.row_of = [], [], {}
            self._append(alive)
        self._append(ids)
        self._index.add(vectors)

    def remove(self, id_: str) -> None:
        self._dead_rows += self._rows_of(id_)
        self.row_of.pop(id_, None)

    def held(self, ids: Collection[str]) -> tuple[list[str], np.ndarray]:
        present = [id_ for id_ in ids if id_ in self.row_of]
        rows = np.array([self.row_of[id_] for id_ in present], dtype=np.int64)
        return present, self._index.reconstruct_batch(rows)

    def nearest(
        self, vector: np.ndarray, count: int, among: Collection[str] | None
    ) -> list[tuple[str, float]]:
        allowed = np.full(len(self._ids), among is None)
        allowed[self._dead_rows] = False
        allowed[[row for id_ in among or () for row in self._rows_of(id_)]] = True
        bitmap = np.packbits(allowed, bitorder="little")
        parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        # Several of the nearest rows may be one figure's, and too few cost a second scan.
        asked = count * (1 + (len(self._ids) > len(self.row_of) + len(self._dead_rows))) + 1
        while True:
            [scores], [rows] = self._index.search(vector[None], asked, params=parameters)
            best: dict[str, float] = {}
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
                if row >= 0:
                    best.setdefault(self._ids[row], score)
            found = sorted(best.items(), key=lambda pair: (-pair[1], pair[0]))[:count]
            # Copies of one picture tie. Take in the whole tie at the edge, so that pages agree.
            if rows[-1] < 0 or (len(found) == count and scores[-1] < found[-1][1]):
                return found
            asked *= 4

    def _append(self, ids: list[str]) -> None:
        for row, id_ in enumerate(ids, len(self._ids)):
            self.row_of.setdefault(id_, row)
        self._ids += ids

    def _rows_of(self, id_: str) -> range:
        first = end = self.row_of.get(id_, len(self._ids))
        while end < len(self._ids) and self._ids[end] == id_:
            end += 1
        return range(first, end)
