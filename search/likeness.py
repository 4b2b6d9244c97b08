"""The records whose vectors are nearest to an example's, among those that pass a filter."""

import math
from typing import TYPE_CHECKING

from radsift.search.store import Criteria, Generation, matching_ids

if TYPE_CHECKING:
    import numpy as np

    from radsift.search.vectors import VectorIndex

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
    """Exact under any filter, by whichever way moves fewer ids.

    Under a narrow filter, FAISS scans the records that pass. Under a wide one, the store checks
    the nearest records, and more are fetched until enough have passed.
    """
    size = index.size(embedding)
    candidates = math.ceil(2 * count * size / passing) + 1
    if passing <= min(candidates, _MAX_IDS):
        return index.nearest(embedding, vector, count, matching_ids(generation, criteria, passing))
    kept: list[tuple[str, float]] = []
    checked = 0
    while len(kept) < count and checked < size:
        nearest = index.nearest(embedding, vector, candidates)
        for start in range(checked, len(nearest), _MAX_IDS):
            part = dict(nearest[start : start + _MAX_IDS])
            passed = set(matching_ids(generation, criteria.also(id=list(part)), len(part)))
            kept += [pair for pair in part.items() if pair[0] in passed]
        checked, candidates = candidates, candidates * 4
    # A write between two rounds can move a record into both.
    return list(dict(kept).items())[:count]
