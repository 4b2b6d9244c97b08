"""The records whose vectors are nearest to an example's, among those that meet some criteria."""

import math
from typing import TYPE_CHECKING

from radsift.search.expressions import Words
from radsift.search.store import Criteria, Generation, matching_ids

if TYPE_CHECKING:
    import numpy as np

    from radsift.search.vectors.index import VectorIndex

# The most ids that one request to a store lists or asks for.
_MAX_IDS = 10_000


def nearest_passing(
    generation: Generation,
    index: "VectorIndex",
    criteria: Criteria,
    embedding: str,
    vector: "np.ndarray",
    count: int,
    passing: int,
) -> list[tuple[str, float]]:
    """The index applies facets itself. Words need the store, by whichever way moves fewer ids.

    If few records have the words, FAISS scans those. If many do, the store checks the nearest
    records, and more are fetched until enough have passed.
    """
    if criteria.words == Words():
        return index.nearest(embedding, vector, count, criteria)
    size = index.count(embedding, criteria)
    candidates = math.ceil(2 * count * size / passing) + 1
    if passing <= min(candidates, _MAX_IDS):
        among = matching_ids(generation, criteria, passing)
        return index.nearest(embedding, vector, count, criteria, among)
    kept: dict[str, float] = {}
    checked: set[str] = set()
    while True:
        nearest = index.nearest(embedding, vector, candidates, criteria)
        fresh = [pair for pair in nearest if pair[0] not in checked]
        for start in range(0, len(fresh), _MAX_IDS):
            part = dict(fresh[start : start + _MAX_IDS])
            checked.update(part)
            passed = matching_ids(generation, criteria.also(id=list(part)), len(part))
            kept.update((id_, part[id_]) for id_ in passed)
        if len(kept) >= count or len(nearest) < candidates:
            return sorted(kept.items(), key=lambda pair: (-pair[1], pair[0]))[:count]
        candidates *= 4
