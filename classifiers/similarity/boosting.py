"""Learns the groups' weights: by the paper's boosting, and then by a direct search on NDCG@10."""

from collections.abc import Mapping

import numpy as np

from radsift.classifiers.similarity.measure import weighted_sum
from radsift.classifiers.similarity.ranking import ndcg

_ROUNDS = 200
_MOST_SAMPLED = 100  # The paper drew up to all of its 29 lesions.
_MOST_QUERIES = 400
# Terms may be all that the truth knows, but a user also expects a neighbour to look alike.
_LEAST_WEIGHT = 0.02


def boost(differences: Mapping[str, np.ndarray], relevance: np.ndarray) -> dict[str, float]:
    """Each round draws some lesions, hard ones more often, and rewards the best group on them."""
    rng, weights = np.random.default_rng(0), dict.fromkeys(differences, 1.0)
    lesions = np.ones(len(relevance))
    for _ in range(_ROUNDS):
        size = int(rng.integers(2, min(len(lesions), _MOST_SAMPLED) + 1))
        drawn = rng.choice(len(lesions), size, replace=False, p=lesions / lesions.sum())
        among = np.ix_(drawn, drawn)
        curves = {g: ndcg(d[among], relevance[among], size - 1) for g, d in differences.items()}
        if all(curve.size for curve in curves.values()):
            best = max(curves, key=lambda group: curves[group].mean())
            weights[best] += (performance := float(curves[best].mean()))
            lesions[drawn] *= 1 - performance / 10
    return _summing_to_one(weights)


def refine(
    differences: Mapping[str, np.ndarray], relevance: np.ndarray, start: Mapping[str, float]
) -> dict[str, float]:
    """Boosting rewards one group at a time, so it cannot see which groups complement another."""
    queries = np.random.default_rng(0).permutation(len(relevance))[:_MOST_QUERIES]
    asked = {group: difference[queries] for group, difference in differences.items()}

    def score(weights: Mapping[str, float]) -> float:
        return float(ndcg(weighted_sum(asked, weights), relevance[queries], 10)[:, -1].sum())

    best = _floored(start)
    for _ in range(2):
        for group in start:
            tries = [_floored(best | {group: best[group] * factor}) for factor in (1, 0.4, 2.5)]
            best = max(tries, key=score)
    return best


def _floored(weights: Mapping[str, float]) -> dict[str, float]:
    return _summing_to_one({g: max(w, _LEAST_WEIGHT) for g, w in _summing_to_one(weights).items()})


def _summing_to_one(weights: Mapping[str, float]) -> dict[str, float]:
    return {group: weight / sum(weights.values()) for group, weight in weights.items()}
