"""Riesz wavelets of order 8 at 3 scales: equations 1 and 2 of the Riesz paper.

Component n has n derivatives along columns (x) and the rest along rows (y). Angles run from x
towards y, which is clockwise on a screen.
"""

from functools import lru_cache
from math import comb

import numpy as np
from scipy import fft

ORDER = 8
SCALES = 3
COMPONENTS = ORDER + 1

_BINOMIAL_ROOTS = np.sqrt([comb(ORDER, n) for n in range(COMPONENTS)])


def riesz_wavelets(image: np.ndarray) -> np.ndarray:
    """Undecimated coefficients, as float32 (scale, component, row, column).

    The image is taken to repeat, so give it a margin. The scales peak at periods of 4, 8 and 16 px.
    """
    spectrum = fft.rfft2(image.astype(np.float32))
    return fft.irfft2(_filters(*image.shape) * spectrum, image.shape)


def directional_parts(angles: np.ndarray) -> np.ndarray:
    """Equation 1 for frequencies in these directions, with N! under the root.

    (-j)^8 is 1, so the components are real; and their squares sum to one.
    """
    n = np.arange(COMPONENTS).reshape(-1, *[1] * angles.ndim)
    return _BINOMIAL_ROOTS[n] * np.cos(angles) ** n * np.sin(angles) ** (ORDER - n)


def radial_parts(frequencies: np.ndarray) -> np.ndarray:
    """Simoncelli's isotropic wavelet at each scale, for frequencies in radians a pixel.

    Their squares sum to one between the peaks of the first and the last scale.
    """
    scales = np.arange(1, SCALES + 1).reshape(-1, *[1] * frequencies.ndim)
    octaves = np.log2(np.maximum(frequencies, 1e-9) / np.pi) + scales
    return np.where(np.abs(octaves) < 1, np.cos(np.pi / 2 * octaves), 0)


def steering_matrix(angle: float) -> np.ndarray:
    """A of equation 2: it turns the components into those of a filter bank rotated by `angle`."""
    directions = np.arange(COMPONENTS) * np.pi / COMPONENTS
    # The components are trigonometric polynomials, which nine directions determine.
    return np.linalg.solve(
        directional_parts(directions).T, directional_parts(directions - angle).T
    ).T


@lru_cache(maxsize=48)
def _filters(rows: int, columns: int) -> np.ndarray:
    y, x = 2 * np.pi * fft.fftfreq(rows)[:, None], 2 * np.pi * fft.rfftfreq(columns)
    return (radial_parts(np.hypot(y, x))[:, None] * directional_parts(np.arctan2(y, x))).astype(
        "f4"
    )
