"""Classical descriptors of the kinds that the paper's visual classifiers used."""

import numpy as np
from PIL import Image

DESCRIPTORS = 256 + 32 + 48 + 128 + 64

_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_SIDE_PX = 96
_QUARTER = np.arange(_SIDE_PX - 2) * 4 // (_SIDE_PX - 2)
_CELL = _QUARTER[:, None] * 4 + _QUARTER


def describe(pixels: np.ndarray) -> np.ndarray:
    """Local binary patterns, grey and colour histograms, an edge histogram and a layout.

    `pixels` is uint8 RGB and square, with a side that is a multiple of 96.
    """
    small = Image.fromarray(pixels).reduce(len(pixels) // _SIDE_PX)
    grey_picture = small.convert("L")
    grey = np.asarray(grey_picture).astype(np.int16)
    hue, saturation, _ = np.asarray(small.reduce(3).convert("HSV")).T
    layout = np.asarray(grey_picture.reduce(_SIDE_PX // 8)).ravel() / 255 / 4
    return np.concatenate(
        [
            _root_histogram(_binary_patterns(grey), 256) * 2,
            _root_histogram(grey // 8, 32),
            _root_histogram(hue // 32 * 6 + saturation // 43, 48),
            _edge_histogram(grey),
            layout,
        ],
        dtype=np.float32,
    )


def _binary_patterns(grey: np.ndarray) -> np.ndarray:
    inner = len(grey) - 2
    # The margin of one grey level keeps JPEG noise on flat paper from counting as texture.
    centre = grey[1:-1, 1:-1] + 1
    codes = np.zeros(centre.shape, np.uint8)
    for row, column in _NEIGHBOURS:
        codes = codes + codes + (grey[row : row + inner, column : column + inner] > centre)
    return codes


def _edge_histogram(grey: np.ndarray) -> np.ndarray:
    """Gradient strength in 8 directions, in each of 4 x 4 cells."""
    down, across = grey[2:, 1:-1] - grey[:-2, 1:-1], grey[1:-1, 2:] - grey[1:-1, :-2]
    steep, wide = np.abs(down), np.abs(across)
    direction = (
        ((down ^ across) < 0).view(np.uint8) * 4
        + (steep > wide).view(np.uint8) * 2
        + ((steep > 2 * wide) | (wide > 2 * steep))
    )
    return _root_histogram(_CELL * 8 + direction, 128, (steep + wide).ravel())


def _root_histogram(codes: np.ndarray, bins: int, weights: np.ndarray | None = None) -> np.ndarray:
    counts = np.bincount(codes.ravel(), weights, bins)
    return np.sqrt(counts / max(float(counts.sum()), 1))
