"""What each column and each row of a region looks like: all that the cutting network sees.

A gutter is a flat line, a rule is a ridge, and two pictures that abut meet in a seam: an edge that
stands out from its neighbours all along a line.
"""

import numpy as np

BINS = 128
CHANNELS = 23

_BANDS = 4
_SAMPLES = 48  # Of each line. Only its darkest and lightest pixel are taken from all of it.
_REACH_PX = 2  # Shrinking a picture smears an edge over two pixels.
_ALONG = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
_WITHIN_BIN = (np.arange(BINS) + np.arange(4)[:, None] / 4 + 1 / 8) / BINS

# Left, top, right and bottom in pixels. The last two are excluded.
Region = tuple[int, int, int, int]


def profiles(grey: np.ndarray, region: Region) -> np.ndarray:
    """float32 (CHANNELS, columns then rows, BINS), for a uint8 picture of up to 512 px a side.

    A bin holds the largest value of its lines, so that a hairline survives.
    """
    left, top, right, bottom = region
    part = grey[top:bottom, left:right]
    height, width = part.shape
    by_line = _line_measures(part)
    lines = np.concatenate([_WITHIN_BIN * width, _WITHIN_BIN * height + width], axis=1)
    binned = by_line.T.take(lines.astype(np.intp), axis=0).max(axis=0)
    found = np.empty((CHANNELS, 2, BINS), np.float32)
    found[:-4] = binned.T.reshape(-1, 2, BINS) / np.float32(255)
    aspect, shares = np.log(width / height), (width / grey.shape[1], height / grey.shape[0])
    shape = [[aspect, *shares, width / 256], [-aspect, *shares[::-1], height / 256]]
    found[-4:] = np.array(shape).T[..., None]
    return found


def _line_measures(part: np.ndarray) -> np.ndarray:
    """(measure, every column then every row), each from 0 to about 255."""
    height, width = part.shape
    # Both directions stand side by side, which halves the number of calls to NumPy.
    padded = np.zeros((_SAMPLES, width + height + 2 * _REACH_PX + 1), np.int16)
    inner = slice(_REACH_PX, -_REACH_PX - 1)
    values = padded[:, inner]
    values[:, :width] = part.take((_ALONG * height).astype(np.intp), axis=0)
    values[:, width:] = part.take((_ALONG * width).astype(np.intp), axis=1).T
    before, after = padded[:, : -2 * _REACH_PX - 1], padded[:, 2 * _REACH_PX : -1]

    steps = np.abs(padded[:, 1:] - padded[:, :-1])
    step = steps[:, _REACH_PX:-_REACH_PX]
    step_before, step_after = steps[:, : -2 * _REACH_PX], steps[:, 2 * _REACH_PX :]
    seam = _band_sums(step > step_before + step_after + 1) * (5 * _BANDS)
    edge = _sums(np.minimum(step, np.full_like(step, 20))) // 4

    changes = padded[1:] - padded[:-1]
    roughness = np.abs(changes[:, inner])
    # Within one picture, lines close together brighten and darken at the same places.
    discord = np.abs(changes[:, _REACH_PX + 1 : -_REACH_PX] - changes[:, 1 : -_REACH_PX - 2])
    ceiling = np.full_like(roughness, 40)
    bands = _band_sums(values) // (_SAMPLES // _BANDS)
    brightness = _sums(bands) // _BANDS
    return np.array(
        [
            *bands,
            brightness,
            255 - brightness,
            np.concatenate([part.min(axis=0), part.min(axis=1)]),
            255 - np.concatenate([part.max(axis=0), part.max(axis=1)]),
            _sums(values > 232) * 5,
            _sums(values < 24) * 5,
            _sums(seam) // _BANDS,
            seam.min(axis=0),
            edge,
            255 - edge,
            _sums(values > np.maximum(before, after) + 5) * 5,
            _sums(values + 5 < np.minimum(before, after)) * 5,
            _sums(roughness < 3) * 5,
            255 - _sums(np.minimum(roughness, ceiling)) // 8,
            _sums(np.minimum(discord, ceiling)) // 8,
        ],
        np.int16,
    )


def _sums(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == bool:
        return samples.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return samples.sum(axis=0, dtype=np.int16)


def _band_sums(samples: np.ndarray) -> np.ndarray:
    return _sums(samples.reshape(_BANDS, -1, samples.shape[1]).swapaxes(0, 1))
