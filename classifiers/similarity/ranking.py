"""How good a ranking is. `relevance` is (query, lesion): 0 to 2, or NaN for a pair left out."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

RECALLS = np.arange(1, 11) / 10

_SIMILAR_FROM = 1.5  # The paper's mean grade of 2.5.


def relevance_from_terms(labels: np.ndarray) -> np.ndarray:
    """Two, less the number of terms on which two lesions differ."""
    known = np.nan_to_num(labels)
    return np.maximum(2 - cdist(known, known, "cityblock"), 0).astype(np.float32)


def without_own_patient(relevance: np.ndarray, patients: Sequence[str]) -> np.ndarray:
    numbers = np.unique(patients, return_inverse=True)[1]
    return np.where(numbers[:, None] == numbers, np.float32(np.nan), relevance)


def ndcg(differences: np.ndarray, relevance: np.ndarray, depth: int) -> np.ndarray:
    """NDCG(K) for K up to `depth`, as (query, K), of the queries that have a relevant lesion."""
    gains = np.nan_to_num(2**relevance - 1)
    depth = min(depth, gains.shape[1])
    discounts = 1 / np.log2(np.arange(depth) + 2)
    ideal = (-np.sort(-gains, axis=1)[:, :depth] * discounts).cumsum(axis=1)
    found = np.take_along_axis(gains, _first(differences, relevance, depth), axis=1)
    return (found * discounts).cumsum(axis=1)[ideal[:, 0] > 0] / ideal[ideal[:, 0] > 0]


def precisions(differences: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """At each of RECALLS, as (query, recall), where only the most relevant count as similar."""
    order = _first(differences, relevance, relevance.shape[1])
    ranks = (
        np.flatnonzero(row) + 1
        for row in np.take_along_axis(relevance >= _SIMILAR_FROM, order, axis=1)
    )
    wanted = ((np.ceil(RECALLS * len(r) - 1e-9).astype(int), r) for r in ranks if len(r))
    return np.reshape([counts / r[counts - 1] for counts, r in wanted], (-1, len(RECALLS)))


def _first(differences: np.ndarray, relevance: np.ndarray, count: int) -> np.ndarray:
    keys = np.where(np.isnan(relevance), np.inf, differences)
    some = np.argpartition(keys, count - 1, axis=1)[:, :count]
    return np.take_along_axis(some, np.take_along_axis(keys, some, axis=1).argsort(axis=1), axis=1)
