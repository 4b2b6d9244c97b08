"""A lesion on square pixels of its anatomy's scale, with a margin. Everything is measured here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from radsift.classifiers.errors import InputError
from radsift.classifiers.terms.vocabulary import Vocabulary

_MARGIN_PX = 18
_LONGEST_PX = 160  # A thin lesion is reduced to this length, whatever its area.
_SIDE_STEP_PX = 16  # Few sizes, so that filter banks are reused.
_MOST_ANISOTROPY = 20
_GREY_RANGE = (0.0, 255.0)


@dataclass(frozen=True)
class Lesion:
    pixels: np.ndarray  # Rows and columns: HU if `is_hu`, and otherwise grey levels.
    mask: np.ndarray
    spacing_mm: tuple[float, float] | None = None  # Between rows, then columns.
    is_hu: bool = False
    is_traced: bool = True  # If not, the mask is only a circle on a measured diameter.


@dataclass(frozen=True)
class View:
    # 0 and 1 are the ends of the histogram's range. Values beyond them are kept.
    values: np.ndarray
    coverage: np.ndarray  # How much of each pixel the outline covers.
    mask: np.ndarray
    is_imaged: np.ndarray  # False where the source image ended, and was mirrored.
    mm_per_px: float
    box: tuple[float, float, float, float]  # Left, top, right and bottom, in the source's pixels.

    @cached_property
    def depth_px(self) -> np.ndarray:
        """Distance to the outline: positive inside, and negative outside."""
        inside, outside = map(ndimage.distance_transform_edt, (self.mask, ~self.mask))
        return np.where(self.mask, inside - 0.5, 0.5 - outside)

    @cached_property
    def radius_px(self) -> float:
        """Of a disc of the same area."""
        return float(np.sqrt(self.mask.sum() / np.pi))

    @cached_property
    def centre(self) -> complex:
        """Like every point here, as column + 1j * row."""
        return complex(np.argwhere(self.mask).mean(axis=0) @ [1j, 1])


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinearly."""
    return ndimage.map_coordinates(image, [points.imag, points.real], order=1, mode="nearest")


def view_of(lesion: Lesion, vocabulary: Vocabulary) -> View:
    """Resampled to the vocabulary's spacing, and then enlarged or reduced to its diameters."""
    rows, columns = np.flatnonzero(lesion.mask.any(axis=1)), np.flatnonzero(lesion.mask.any(axis=0))
    if not rows.size:
        raise InputError("the mask is empty")
    spacing = np.array(lesion.spacing_mm or [vocabulary.usual_spacing_mm] * 2)
    if spacing.max() > _MOST_ANISOTROPY * spacing.min():
        raise InputError(f"its pixels are over {_MOST_ANISOTROPY} times as long as they are wide")
    first, end = np.array([rows[0], columns[0]]), np.array([rows[-1], columns[-1]]) + 1
    extent_mm = (end - first) * spacing
    diameter_mm = 2 * np.sqrt(np.count_nonzero(lesion.mask) * spacing.prod() / np.pi)
    least, most = vocabulary.diameter_px
    mm_per_px = np.clip(vocabulary.spacing_mm or 0, diameter_mm / most, diameter_mm / least)
    mm_per_px = max(mm_per_px, extent_mm.max() / _LONGEST_PX)
    shape = np.ceil((extent_mm / mm_per_px + 2 * _MARGIN_PX) / _SIDE_STEP_PX) * _SIDE_STEP_PX
    step = mm_per_px / spacing
    low, high = (first + end - shape * step) / 2, (first + end + shape * step) / 2

    size = (int(shape[1]), int(shape[0]))
    coverage = _resampled(lesion.mask, low, high, size, "constant", Image.Resampling.BILINEAR)
    values = _resampled(lesion.pixels, low, high, size, "symmetric", Image.Resampling.BICUBIC)
    darkest, brightest = vocabulary.histogram_hu if lesion.is_hu else _grey_range(lesion.pixels)
    centres = (low[axis] + (np.arange(shape[axis]) + 0.5) * step[axis] for axis in (0, 1))
    within = [
        (c >= 0) & (c <= length) for c, length in zip(centres, lesion.mask.shape, strict=True)
    ]
    coverage = coverage / coverage.max()
    return View(
        (values - np.float32(darkest)) / np.float32(brightest - darkest),
        coverage,
        coverage >= 0.5,
        np.outer(*within),
        float(mm_per_px),
        (float(low[1]), float(low[0]), float(high[1]), float(high[0])),
    )


def _resampled(
    array: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    size: tuple[int, int],
    padding: str,
    kernel: Image.Resampling,
) -> np.ndarray:
    """Pillow smooths as it reduces, but takes no box that leaves the image."""
    start, stop = np.floor(low).astype(int) - 2, np.ceil(high).astype(int) + 2
    part = array[max(start[0], 0) : stop[0], max(start[1], 0) : stop[1]].astype(np.float32)
    widths = np.maximum([-start, stop - array.shape], 0).T
    picture = Image.fromarray(np.pad(part, widths, padding))  # type: ignore[call-overload]
    (top, left), (bottom, right) = low - start, high - start
    return np.asarray(picture.resize(size, kernel, (left, top, right, bottom)))


def _grey_range(pixels: np.ndarray) -> tuple[float, float]:
    """Eight bits are taken as they are. Other units mean nothing outside their own image."""
    if pixels.dtype == np.uint8:
        return _GREY_RANGE
    darkest, brightest = np.percentile(pixels, [0.5, 99.5])
    return darkest, max(brightest, darkest + 1e-6)
