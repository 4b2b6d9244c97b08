"""A server's memory and scan time for a million generated vectors.

python -m benchmarks.vectors
"""

import numpy as np
import psutil

from benchmarks.embedded import latencies
from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS
from radsift.search.store import Change
from radsift.search.vectors import VectorIndex

_COUNT, _BATCH = 1_000_000, 1_000


class _Generated:
    """The one method of a generation that a vector index calls."""

    def changes(self, cursor: int | None) -> tuple[list[Change], int]:
        start = cursor or 0
        rows = range(start, min(start + _BATCH, _COUNT))
        vectors = np.random.default_rng(start).normal(size=(len(rows), EMBEDDING_DIMENSIONS))
        pairs = zip(rows, vectors.astype("<f2"), strict=True)
        return [Change(f"{row:024x}", "e", vector.tobytes()) for row, vector in pairs], rows.stop


def main() -> None:
    before = psutil.Process().memory_info().rss
    index = VectorIndex(_Generated())
    index.catch_up()
    print(f"{(psutil.Process().memory_info().rss - before) // _COUNT} bytes a vector")
    queries = np.random.default_rng(1).normal(size=(30, EMBEDDING_DIMENSIONS)).astype(np.float32)
    latencies("The 24 nearest", lambda vector: index.nearest("e", vector, 24), list(queries))


if __name__ == "__main__":
    main()
