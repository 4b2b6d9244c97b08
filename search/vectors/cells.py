"""The FAISS index itself: float16 rows in cells of near vectors, searched by inner product."""

import faiss
import numpy as np

# So few passing rows are quicker to score one by one, which is exact.
_EXACT_UP_TO = 3_000
# Cells are opened, nearest first, until their passing rows number this many or this share of all
# rows; but under a narrow filter, only until they are this share of those that pass.
_ROWS_SCORED = 16_000
_SHARE_SCORED = 0.07
_SHARE_OF_PASSING = 0.4
# If this share passes, half of _SHARE_SCORED is enough: the nearest then lie close to the vector.
_NEARLY_ALL = 0.995
_TRAINING_ROWS_PER_CELL = 40
_ROWS_SAMPLED = 30_000
_ROWS_AT_ONCE = 32_768


def new_index(centroids: np.ndarray) -> faiss.Index:
    """With one centroid, every search is exact."""
    cells, dimensions = centroids.shape
    index = faiss.index_factory(dimensions, f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
    index.by_residual = False
    index.quantizer.add(centroids)
    index.is_trained = True
    index.make_direct_map()
    return index


def rebuilt(index: faiss.Index, rows: np.ndarray, cells: int) -> faiss.Index:
    """Of these rows alone, numbered from zero."""
    centroids = index.quantizer.reconstruct_n(0, index.nlist)
    if cells != index.nlist:
        sample = np.random.default_rng(0).permutation(rows)[: cells * _TRAINING_ROWS_PER_CELL]
        means = faiss.Kmeans(index.d, cells, niter=8, spherical=True, min_points_per_centroid=1)
        means.train(index.reconstruct_batch(sample))
        centroids = means.centroids
    fresh = new_index(centroids)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        fresh.add(index.reconstruct_batch(rows[start : start + _ROWS_AT_ONCE]))
    return fresh


def best_rows(
    index: faiss.Index, vector: np.ndarray, passing: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Scores and rows, best first. Fewer than `count` only if no more rows pass.

    Counting the passing rows of each cell keeps recall under any filter, even one that leaves
    nothing near the vector.
    """
    total = int(np.count_nonzero(passing))
    if total <= _EXACT_UP_TO:
        rows = np.flatnonzero(passing)
        scores = np.einsum("rd,d->r", index.reconstruct_batch(rows), vector)
        order = np.argsort(-scores)[:count]
        return scores[order], rows[order]
    bitmap = np.packbits(passing, bitorder="little")
    selector = None if total == len(passing) else faiss.IDSelectorBitmap(bitmap)
    share = _SHARE_SCORED / (2 if total >= _NEARLY_ALL * len(passing) else 1)
    budget = max(_ROWS_SCORED, share * len(passing))
    wanted = max(min(budget, _SHARE_OF_PASSING * total), 2 * count)
    for cells in (_cells_holding(index, vector, passing, total, wanted), index.nlist):
        parameters = faiss.SearchParametersIVF(nprobe=cells, sel=selector)
        [scores], [rows] = index.search(vector[None], min(count, total), params=parameters)
        if rows[-1] >= 0:
            break
    return scores, rows


def _cells_holding(
    index: faiss.Index, vector: np.ndarray, passing: np.ndarray, total: int, wanted: float
) -> int:
    if index.nlist == 1:
        return 1
    step = max(1, total // _ROWS_SAMPLED)
    # FAISS keeps each row's cell in the high half of its direct map.
    places = faiss.rev_swig_ptr(index.direct_map.array.data(), index.ntotal)
    held = np.bincount(places[np.flatnonzero(passing[::step]) * step] >> 32, minlength=index.nlist)
    [nearest] = index.quantizer.assign(vector[None], index.nlist)
    return min(int(np.searchsorted(held[nearest].cumsum() * step, wanted)) + 1, int(index.nlist))
