"""The similarity paper's features: 14 of the histogram, 32 of Gabor filters, 2 of the boundary."""

from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.special import expit

from radsift.classifiers.lesions.view import View, sample

_BINS = 8
_GABOR_PERIODS_PX = np.array([3, 6, 12, 24])
_GABOR_ORIENTATIONS = 8
_RAYS = np.exp(2j * np.pi * np.arange(24) / 24)
_ALONG_RAY = np.linspace(0, 1, 20)
_DILATION_PX = 6
_FIT_STEPS = 8


def histogram_features(view: View) -> np.ndarray:
    """Eight bins; the four coarsest Haar coefficients of 32 bins; the peak; the variance."""
    values = np.clip(view.values[view.mask], 0, 1 - 1e-6)
    fine = np.bincount((values * 32).astype(int), minlength=32) / values.size
    # Three levels of the Haar transform leave the sums of eight, over the root of eight.
    haar = fine.reshape(4, 8).sum(axis=1) / np.sqrt(8)
    return np.concatenate(
        [fine.reshape(_BINS, -1).sum(axis=1), haar, [fine.argmax() / 32, values.var()]]
    )


def gabor_features(view: View) -> np.ndarray:
    """The log of the mean energy at four scales and eight orientations, within the outline."""
    inside = (view.values - view.values[view.mask].mean()) * view.coverage
    power = np.abs(fft.rfft2(inside.astype(np.float32))).ravel() ** 2
    return np.log(_gabor_bank(*inside.shape) @ power / (inside.size * view.mask.sum()) + 1e-8) / 2


def boundary_features(view: View) -> np.ndarray:
    """The mean step and the mean log width of sigmoids fitted along radial profiles."""
    centre = view.centre
    offsets = np.argwhere(view.mask) @ [1j, 1] - centre
    sectors = np.rint(np.angle(offsets) / (2 * np.pi) * len(_RAYS)).astype(int) % len(_RAYS)
    radii = np.ones(len(_RAYS))
    np.maximum.at(radii, sectors, np.abs(offsets))
    distances = (radii[:, None] + _DILATION_PX) * _ALONG_RAY
    points = centre + _RAYS[:, None] * distances
    steps, log_widths = fit_sigmoids(distances, sample(view.values, points), radii)
    return np.array([steps.mean(), log_widths.mean()])


def fit_sigmoids(
    x: np.ndarray, y: np.ndarray, middles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The step and log width of `base + step * expit((x - middle) / width)`, for each row.

    Levenberg-Marquardt on all rows at once: SciPy's, row by row, would take most of an ingest.
    """
    inner, outer = y[:, :4].mean(axis=1), y[:, -3:].mean(axis=1)
    best = np.column_stack([inner, outer - inner, middles, np.zeros(len(x))])
    lowest = np.column_stack([y.min(1), -np.ptp(y, 1), x[:, 0], np.full(len(x), -1.5)])
    highest = np.column_stack([y.max(1), np.ptp(y, 1), x[:, -1], np.full(len(x), 2.5)])

    def residuals(fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = (x - fit[:, 2:3]) * np.exp(-fit[:, 3:])
        return y - fit[:, :1] - fit[:, 1:2] * expit(scaled), scaled

    damping = np.full(len(x), 0.1)
    for _ in range(_FIT_STEPS):
        left, scaled = residuals(best)
        rise = expit(scaled)
        slope = -best[:, 1:2] * rise * (1 - rise)
        jacobian = np.stack(
            [np.ones_like(x), rise, slope * np.exp(-best[:, 3:]), slope * scaled], 1
        )
        normal = jacobian @ jacobian.swapaxes(1, 2)
        normal += np.eye(4) * (damping[:, None, None] * normal + 1e-9)
        change = np.linalg.solve(normal, jacobian @ left[..., None])[..., 0]
        tried = np.clip(best + change, lowest, highest)
        is_better = np.square(residuals(tried)[0]).sum(axis=1) < np.square(left).sum(axis=1)
        best[is_better] = tried[is_better]
        damping *= np.where(is_better, 0.3, 5)
    return best[:, 1], best[:, 3]


@lru_cache(maxsize=48)
def _gabor_bank(rows: int, columns: int) -> np.ndarray:
    """Squared responses over half the spectrum, each with its mirror image, an octave wide."""
    frequencies = (fft.rfftfreq(columns) + 1j * fft.fftfreq(rows)[:, None]).ravel()
    directions = np.exp(1j * np.pi * np.arange(_GABOR_ORIENTATIONS) / _GABOR_ORIENTATIONS)
    centres = (directions / _GABOR_PERIODS_PX[:, None]).reshape(-1, 1)
    spreads = 0.28 * np.abs(centres)
    sides = (np.exp(-((np.abs(frequencies - c) / spreads) ** 2)) for c in (centres, -centres))
    return np.add(*sides).astype(np.float32)
