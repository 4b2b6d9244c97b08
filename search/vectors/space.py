"""The vectors of one embedding version, with their ids and facet values."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import faiss
import numpy as np

from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS
from radsift.search.lesions import is_lesion_embedding
from radsift.search.query import FACETS
from radsift.search.store import Change, Criteria
from radsift.search.vectors import cells
from radsift.search.vectors.postings import Postings

_EXACT_BELOW_ROWS = 40_000
_COMPACT_AFTER_ROWS = 1_000
_DEAD, _FIRST, _PANEL = range(3)


def as_vector(stored: bytes) -> np.ndarray:
    return np.frombuffer(stored, "<f2").astype(np.float32)


def dimensions_of(change: Change) -> int:
    """A lesion has one vector, of any length. A figure has one, and one for each of its panels."""
    length = len(change.vectors) // 2
    return (
        length if is_lesion_embedding(str(change.embedding)) else min(length, EMBEDDING_DIMENSIONS)
    )


@dataclass
class Space:
    """Rows are only appended. A replaced row is masked, because removal moves every later one.

    A record's rows are consecutive, and `row_of` has the first.
    """

    index: faiss.Index
    ids: list[str] = field(default_factory=list)
    states: bytearray = field(default_factory=bytearray)
    postings: Postings = field(default_factory=Postings)
    row_of: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        self._number()

    def add(self, changes: Sequence[Change]) -> None:
        self.index.add(as_vector(b"".join(c.vectors for c in changes)).reshape(-1, self.index.d))
        row_bytes = 2 * self.index.d
        for change in changes:
            self.row_of[change.id] = len(self.ids)
            age, *values = json.loads(change.facets)
            for row in range(len(change.vectors) // row_bytes):
                self.ids.append(change.id)
                self.states.append(_PANEL if row else _FIRST)
                self.postings.add(values, age)

    def remove(self, id_: str) -> None:
        if id_ in self.row_of:
            for row in self._rows_of(id_):
                self.states[row] = _DEAD
            del self.row_of[id_]

    def tidy(self, *, may_divide: bool, whole: bool = False) -> None:
        """Drop dead rows if there are many, or `whole`; and divide anew on growing fourfold."""
        dead = self.states.count(_DEAD)
        alive, count = len(self.ids) - dead, self.index.nlist
        if may_divide and alive >= max(_EXACT_BELOW_ROWS, 4 * count**2):
            count = int(alive**0.5)
        elif dead <= (0 if whole else max(_COMPACT_AFTER_ROWS, alive // 4)):
            return
        kept = np.array(self.states) != _DEAD
        rows = np.flatnonzero(kept)
        self.index = cells.rebuilt(self.index, rows, count)
        if dead:
            self.ids = [self.ids[row] for row in rows.tolist()]
            self.states = bytearray(np.array(self.states)[kept])
            self.postings.keep(kept)
            self._number()

    def passing(self, criteria: Criteria, among: Collection[str] | None = None) -> np.ndarray:
        """For each row, whether it meets the criteria's facets, age and ids. Not their words."""
        passing: np.ndarray = np.asarray(self.states) != _DEAD
        if among is not None:
            passing[:] = False
            passing[[row for id_ in among for row in self._rows_of(id_)]] = True
        self.postings.narrow(passing, criteria, criteria.filters.keys() & FACETS)
        passing[[row for id_ in criteria.without_ids for row in self._rows_of(id_)]] = False
        return passing

    def count(self, passing: np.ndarray) -> int:
        return int(np.count_nonzero(passing & (np.asarray(self.states) == _FIRST)))

    def held(self, ids: Collection[str]) -> tuple[list[str], np.ndarray]:
        present = [id_ for id_ in ids if id_ in self.row_of]
        rows = np.array([self.row_of[id_] for id_ in present], dtype=np.int64)
        return present, self.index.reconstruct_batch(rows)

    def nearest(
        self, vector: np.ndarray, count: int, passing: np.ndarray
    ) -> list[tuple[str, float]]:
        # Several of the nearest rows may be one figure's, and too few cost a second search.
        asked = count * (1 + (len(self.ids) > len(self.row_of))) + 1
        while True:
            scores, rows = cells.best_rows(self.index, vector, passing, asked)
            best: dict[str, float] = {}
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
                best.setdefault(self.ids[row], score)
            found = sorted(best.items(), key=lambda pair: (-pair[1], pair[0]))[:count]
            # Copies of one picture tie. Take in the whole tie at the edge, so that pages agree.
            if len(rows) < asked or (len(found) == count and scores[-1] < found[-1][1]):
                return found
            asked *= 4

    def _number(self) -> None:
        firsts = np.flatnonzero(np.array(self.states) == _FIRST).tolist()
        self.row_of = dict(zip(map(self.ids.__getitem__, firsts), firsts, strict=True))

    def _rows_of(self, id_: str) -> range:
        if (first := self.row_of.get(id_)) is None:
            return range(0)
        end = first + 1
        while end < len(self.states) and self.states[end] == _PANEL:
            end += 1
        return range(first, end)
