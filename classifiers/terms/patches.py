"""The paper's 12 x 12 patches: where they lie, and the energies and histograms within them."""

import numpy as np

from radsift.classifiers.lesions.measures import log_amplitude
from radsift.classifiers.lesions.view import View
from radsift.classifiers.terms.vocabulary import Location

PATCH_PX = 12
MOST_PATCHES = 50
BINS = 20

_BEFORE = PATCH_PX // 2  # A patch reaches this far above and left of its centre.
_FEWEST_INTERNAL = 9


def patch_centres(view: View, location: Location) -> np.ndarray:
    """Up to 50, as (patch, row and column), drawn at random but the same on every run.

    A peripheral patch has its centre on the outline, and an internal one its corners within it.
    Where fewer than nine fit, the nine deepest pixels are the centres.
    """
    if location == "peripheral":
        centres = np.argwhere(view.mask & (view.depth_px < 1))
    else:
        far = PATCH_PX - 1
        corners = view.mask[:-far] & view.mask[far:]
        centres = np.argwhere(corners[:, :-far] & corners[:, far:]) + _BEFORE
        if len(centres) < _FEWEST_INTERNAL:
            deepest = np.argsort(-view.depth_px[view.mask], kind="stable")
            centres = np.argwhere(view.mask)[deepest[:_FEWEST_INTERNAL]]
    return np.random.default_rng(0).permutation(centres)[:MOST_PATCHES]


def covered(centres_rc: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that these patches span."""
    (top, left), (bottom, right) = centres_rc.min(0) - _BEFORE, centres_rc.max(0) + _BEFORE
    return slice(top, bottom), slice(left, right)


def patch_energies(responses: np.ndarray, centres_rc: np.ndarray) -> np.ndarray:
    """Equation 7 on a log scale. `responses` are (..., row, column) over `covered(centres_rc)`."""
    return log_amplitude(_patch_means(np.square(responses), centres_rc))


def patch_histograms(view: View, centres_rc: np.ndarray) -> np.ndarray:
    """Values beyond the vocabulary's range count in the outer bins."""
    bins = np.clip(view.values[covered(centres_rc)] * BINS, 0, BINS - 1).astype(np.uint8)
    return _patch_means((bins == np.arange(BINS)[:, None, None]).astype(np.float32), centres_rc)


def _patch_means(layers: np.ndarray, centres_rc: np.ndarray) -> np.ndarray:
    """As (patch, layer). A product with a band matrix on each side sums every window."""
    rows, columns = layers.shape[-2:]
    sums = _windows(rows) @ layers.reshape(-1, rows, columns) @ _windows(columns).T
    top, left = (centres_rc - centres_rc.min(axis=0)).T
    return sums[:, top, left].T / PATCH_PX**2


def _windows(length: int) -> np.ndarray:
    offsets = np.arange(length) - np.arange(length - PATCH_PX + 1)[:, None]
    return ((offsets >= 0) & (offsets < PATCH_PX)).astype(np.float32)
