"""A lesion's stored vector: its groups of features, laid out so that FAISS can search them.

FAISS ranks by inner product. So that a query can bring its own weights, each visual group is
followed by its squared length, and each term's probability is spread over `KNOTS`, which makes any
function of it linear. The Riesz group ends with steered energies, and so varies in length.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radsift.classifiers.similarity import GROUPS

VISUAL_GROUPS = GROUPS[1:]
KNOTS = np.array([0, 0.06, 0.2, 0.5, 0.8, 0.94, 1], np.float32)
UNKNOWN = 0.5  # Agrees equally with every lesion, and so ranks none above another.

_FIXED_LENGTHS = {"histogram": 14, "gabor": 32, "boundary": 2, "shape": 38}
# A squared length is held as two float16 that sum to it: one alone is too coarse.
_PARTS = 2


@dataclass(frozen=True)
class Layout:
    terms: int
    length: int

    @property
    def slices(self) -> dict[str, slice]:
        """The semantic group comes first. A visual group's squared length follows its slice."""
        lengths = _FIXED_LENGTHS | {"semantic": self.terms * len(KNOTS)}
        lengths["riesz"] = self.length - sum(lengths.values()) - _PARTS * len(VISUAL_GROUPS)
        slices, start = {}, 0
        for group in GROUPS:
            slices[group] = slice(start, start + lengths[group])
            start += lengths[group] + (_PARTS if group in VISUAL_GROUPS else 0)
        return slices

    def unpack(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """From (lesion, value) to (lesion, feature) for each group."""
        groups = {group: vectors[:, part] for group, part in self.slices.items()}
        spread = groups["semantic"].reshape(len(vectors), self.terms, len(KNOTS))
        return groups | {"semantic": spread @ KNOTS}


def pack(groups: Mapping[str, np.ndarray]) -> bytes:
    parts = [_spread(groups["semantic"])]
    for group in VISUAL_GROUPS:
        values = groups[group].astype(np.float16)
        square = np.square(values, dtype=float).sum()
        parts += [values, np.array([np.float16(square), square - np.float16(square)])]
    return np.concatenate(parts).astype("<f2").tobytes()


def with_probabilities(stored: bytes, probabilities: ArrayLike) -> bytes:
    semantic = _spread(probabilities).astype("<f2").tobytes()
    return semantic + stored[len(semantic) :]


def _spread(probabilities: ArrayLike) -> np.ndarray:
    return np.column_stack(
        [np.interp(np.asarray(probabilities), KNOTS, one) for one in np.eye(len(KNOTS))]
    ).ravel()
