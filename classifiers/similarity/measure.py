"""How alike two lesions are: the inverse of a weighted sum of differences, as in the paper.

Within a visual group the difference is the paper's: the mean absolute difference. Between terms
it is the surprise that two radiologists' descriptions would agree, which ranks better than a
difference of probabilities, because two lesions that are both in doubt need not be alike.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.spatial.distance import cdist

from radsift.classifiers.similarity.vector import KNOTS, VISUAL_GROUPS, Layout

Groups = Mapping[str, np.ndarray]  # For each group, (lesion, feature).

_SHIPPED = Path(__file__).parent / "shipped"
_SUREST = 0.98
# Lesions whose visual difference is this share of the usual one are as good as the same lesion.
_SAME_BELOW = 0.27
# The share of the usual visual difference at which a query's neighbours lie.
_NEIGHBOURS_AT = 0.6


class Weights(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    weights: dict[str, float]  # They sum to one.
    usual: dict[str, float]  # Each group's mean difference between two lesions.


# For an anatomy with no training. The usual differences are between those of lung and breast.
EVEN = Weights(
    weights={"semantic": 0.5} | dict.fromkeys(VISUAL_GROUPS, 0.1),
    usual={
        "semantic": 2.5,
        "histogram": 0.08,
        "gabor": 0.5,
        "boundary": 0.25,
        "riesz": 0.5,
        "shape": 0.4,
    },
)


def shipped_weights(modality: str | None, anatomy: str | None) -> Weights:
    file = _SHIPPED / f"{modality}-{anatomy}.json"
    return Weights.model_validate_json(file.read_bytes()) if file in _SHIPPED.iterdir() else EVEN


def differences(queries: Groups, lesions: Groups) -> dict[str, np.ndarray]:
    """For each group, as (query, lesion)."""
    visual = {group: mean_absolute(queries[group], lesions[group]) for group in VISUAL_GROUPS}
    semantic = [_surprise(query, lesions["semantic"]).sum(axis=1) for query in queries["semantic"]]
    return {"semantic": np.array(semantic, np.float32)} | visual


def mean_absolute(queries: np.ndarray, lesions: np.ndarray) -> np.ndarray:
    return (cdist(queries, lesions, "cityblock") / queries.shape[1]).astype(np.float32)


def relative(found: Mapping[str, np.ndarray], usual: Mapping[str, float]) -> dict[str, np.ndarray]:
    """Differences as shares of the usual ones.

    Two pictures of one lesion would get one description, however doubtful its terms are. So the
    semantic difference fades as the visual ones vanish, and a lesion is most like itself.
    """
    shares = {group: difference / usual[group] for group, difference in found.items()}
    visual = np.mean([shares[group] for group in VISUAL_GROUPS], axis=0)
    return shares | {"semantic": shares["semantic"] * -np.expm1(-((visual / _SAME_BELOW) ** 6))}


def weighted_sum(shares: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    return np.sum([weight * shares[group] for group, weight in weights.items()], axis=0)


def probes(queries: Groups, layout: Layout, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """Two vectors whose inner products with stored ones fall as the differences grow.

    The first follows the weighted sum, and the second the visual differences alone.
    """
    overall, visual = np.zeros((2, layout.length), np.float32)
    slices = layout.slices
    at_knots = _surprise(queries["semantic"][..., None], KNOTS).mean(axis=0).ravel()
    overall[slices["semantic"]] = (
        -weights.weights["semantic"] / weights.usual["semantic"] * at_knots
    )
    for group in VISUAL_GROUPS:
        centre = queries[group].mean(axis=0)
        # The mean absolute difference is about the root of half the mean square.
        slope = 1 / (4 * len(centre) * _NEIGHBOURS_AT * weights.usual[group] ** 2)
        part = slice(slices[group].start, slices[group].stop + 2)
        visual[part] = slope * np.append(2 * centre, [-1, -1])
        overall[part] = weights.weights[group] * visual[part]
    return overall, visual


def _surprise(query: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Minus the log of the chance that they agree on a term, beyond the least that there can be."""
    p, q = np.clip(query, 1 - _SUREST, _SUREST), np.clip(other, 1 - _SUREST, _SUREST)
    best = np.maximum(p, 1 - p) * _SUREST + np.minimum(p, 1 - p) * (1 - _SUREST)
    return np.log(best / (p * q + (1 - p) * (1 - q)))
