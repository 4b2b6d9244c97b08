"""Steers each term's model to its greatest response at every pixel: equations 5 and 6.

A model's response w'A(angle)R is a Fourier series in twice the angle, of degree 4. Its even and
odd harmonics, cosines and sines, give the responses at four angles for the price of one. With
192 angles, Bernstein's inequality bounds the energy that can be missed by (8 pi / 384)^2, 0.43%.
"""

import numba
import numpy as np

from radsift.classifiers.terms.riesz import COMPONENTS, steering_matrix

_ANGLES = 192
_PIXELS_AT_ONCE = 256  # Their coefficients stay in the first-level cache.
_ANGLES_AT_ONCE = 4  # Few enough for the compiler to unroll.


def _harmonics(angles: np.ndarray) -> np.ndarray:
    """For each angle: 1, then the cosines and then the sines of 2, 4, 6 and 8 times it."""
    multiples = 2 * angles[:, None] * np.arange(1, 5)
    return np.hstack([np.ones((len(angles), 1)), np.cos(multiples), np.sin(multiples)])


_SAMPLED = np.arange(COMPONENTS) * np.pi / COMPONENTS
# A(angle) is the sum over h of harmonic h times _SERIES[h].
_SERIES = np.tensordot(np.linalg.inv(_harmonics(_SAMPLED)), [*map(steering_matrix, _SAMPLED)], 1)
_QUARTER = _harmonics((np.arange(_ANGLES // 4) + 0.5) * np.pi / _ANGLES).astype(np.float32)


def steered_magnitudes(weights: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """|m| of equation 6, as (model, scale, ...).

    `weights` are (model, scale, component), and `coefficients` (scale, component, ...).
    """
    series = np.tensordot(weights, _SERIES, (2, 1)).astype(np.float32)
    flat = np.ascontiguousarray(coefficients, np.float32).reshape(*coefficients.shape[:2], -1)
    magnitudes = np.empty((len(flat), len(weights), flat.shape[2]), np.float32)
    for scale, out in enumerate(magnitudes):
        _steer(series[:, scale].copy(), flat[scale], _QUARTER, out)
    return magnitudes.swapaxes(0, 1).reshape(*weights.shape[:2], *coefficients.shape[2:])


@numba.njit(cache=True, fastmath=True, nogil=True)
def _steer(series: np.ndarray, flat: np.ndarray, quarter: np.ndarray, out: np.ndarray) -> None:
    """The loops over x are vectorised. Unsigned indices spare them a check for negative ones."""
    h = np.zeros((COMPONENTS, _PIXELS_AT_ONCE), np.float32)
    best = np.empty(_PIXELS_AT_ONCE, np.float32)
    for start in range(0, flat.shape[1], _PIXELS_AT_ONCE):
        size = min(_PIXELS_AT_ONCE, flat.shape[1] - start)
        for model in range(len(series)):
            for harmonic in range(COMPONENTS):
                factors = series[model, harmonic]
                for x in range(size):
                    total = np.float32(0)
                    for n in range(COMPONENTS):
                        total += factors[n] * flat[n, np.uint64(start + x)]
                    h[harmonic, x] = total
            best[:] = 0
            for first in range(0, len(quarter), _ANGLES_AT_ONCE):
                t = quarter[first : first + _ANGLES_AT_ONCE]
                for x in range(_PIXELS_AT_ONCE):
                    most = np.float32(0)
                    for k in range(_ANGLES_AT_ONCE):
                        even_cos = h[0, x] + t[k, 2] * h[2, x] + t[k, 4] * h[4, x]
                        odd_cos = t[k, 1] * h[1, x] + t[k, 3] * h[3, x]
                        even_sin = t[k, 6] * h[6, x] + t[k, 8] * h[8, x]
                        odd_sin = t[k, 5] * h[5, x] + t[k, 7] * h[7, x]
                        forwards = abs(even_cos + even_sin) + abs(odd_cos + odd_sin)
                        backwards = abs(even_cos - even_sin) + abs(odd_cos - odd_sin)
                        most = max(most, max(forwards, backwards))
                    best[x] = np.maximum(best[x], most)
            for x in range(size):
                out[model, np.uint64(start + x)] = best[x]
