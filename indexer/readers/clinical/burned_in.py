"""Finds lines of text that are burned into pixels. It reads nothing, and cannot find all text.

Letters are drawn in one flat value, stand out sharply, and share a baseline. Anatomy seldom does
all three at once.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

_LEAST_LETTERS = 4
_LEAST_HEIGHT_PX = 5
_MOST_BLOBS = 1_500
_MOST_STRAY_INK = 0.08
_COMMON_INK = 0.1
_EIGHT_WAYS = np.ones((3, 3), bool)


def text_in(pixels: np.ndarray) -> np.ndarray | None:
    """A mask of the lines, with room around them for the letters that were missed."""
    values, text = pixels.astype(np.float32), None
    for shade, level in _inks(values):
        for top, bottom, left, right in _lines(shade, level):
            text = np.zeros(pixels.shape, bool) if text is None else text
            height = bottom - top
            rows = slice(max(top - height // 2, 0), bottom + height // 2)
            text[rows, max(left - 3 * height, 0) : right + 3 * height] = True
    return text


def blanked(pixels: np.ndarray, text: np.ndarray | None) -> np.ndarray:
    return (
        pixels
        if text is None
        else np.where(text, np.median(pixels[text]).astype(pixels.dtype), pixels)
    )


def _inks(values: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Pictures in which ink is 1 and paper is near 0, with the level that parts them."""
    low, high = values.min(), values.max()
    if low == high:
        return
    paper = np.median(values[::4, ::4])
    # A stroke is a flat run down the picture, next to a jump.
    is_run = (values[2:] == values[1:-1]) & (values[1:-1] == values[:-2])
    is_edge = np.abs(np.diff(values[1:-1], axis=1)) > (high - low) / 16
    strokes = values[1:-1, 1:][is_run[:, 1:] & is_edge]
    found, counts = np.unique(strokes, return_counts=True)
    commonest = found[np.argsort(-counts)[:3]][: np.count_nonzero(counts >= 2 * _LEAST_LETTERS)]
    for ink in {high, *commonest}:
        if abs(ink - paper) > (high - low) / 8:
            shade = 1 - np.abs(values - ink) / abs(ink - paper)
            # Smoothed letters need the lower level, and letters on bright tissue the higher.
            yield from ((shade, level) for level in ((0.5, 0.8, 1) if ink == high else (0.5, 1)))


def _lines(shade: np.ndarray, level: float) -> Iterator[tuple[int, int, int, int]]:
    ink = shade >= level
    labels, count = ndimage.label(ink, _EIGHT_WAYS)
    if count < _LEAST_LETTERS - 1:
        return
    owner = labels[ink]
    areas = np.bincount(owner, minlength=count + 1)
    has_full_ink = np.bincount(owner[shade[ink] > 0.85], minlength=count + 1) > 0
    candidates = np.flatnonzero((areas >= _LEAST_HEIGHT_PX) & has_full_ink)[:_MOST_BLOBS]
    if len(candidates) < _LEAST_LETTERS - 1:
        return
    boxes, letters = ndimage.find_objects(labels), []
    for label in candidates:
        rows, columns = boxes[label - 1]
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if _LEAST_HEIGHT_PX <= height <= max(64, len(shade) // 8) and width <= 4 * height:
            letters.append((columns.start, columns.stop, rows.start, rows.stop, label))
    # Where much of the picture has this shade, a short line proves nothing.
    least = _LEAST_LETTERS + 3 if len(owner) > _COMMON_INK * ink.size else 0
    for line in (line for line in _chained(sorted(letters)) if len(line) >= least):
        top, bottom = min(letter[2] for letter in line), max(letter[3] for letter in line)
        left, right = line[0][0], line[-1][1]
        box = np.s_[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
        # Specks of noise fall into line by chance, but lie among others, on a ground like them.
        is_letter = np.isin(labels[box], [letter[4] for letter in line])
        ground = shade[box][~ndimage.binary_dilation(is_letter)]
        is_clear = np.count_nonzero(ground > min(level, 0.8)) <= _MOST_STRAY_INK * len(ground)
        if is_clear and _is_text(line, labels):
            yield top, bottom, left, right


_Letter = tuple[int, int, int, int, int]  # Left, right, top, bottom and label.


def _chained(letters: list[_Letter]) -> list[list[_Letter]]:
    """Runs of neighbours that share a baseline or, where a letter hangs below it, a top."""
    lines: list[list[_Letter]] = []
    for letter in letters:
        left, _, top, bottom, _ = letter
        for line in reversed(lines):
            _, before_right, before_top, before_bottom, _ = line[-1]
            heights = bottom - top, before_bottom - before_top
            if (
                -1 <= left - before_right <= 1.2 * max(heights)
                and min(abs(bottom - before_bottom), abs(top - before_top)) <= max(heights) // 12
                and max(heights) <= 1.7 * min(heights)
            ):
                line.append(letter)
                break
        else:
            lines.append([letter])
    return [line for line in lines if len(line) >= _LEAST_LETTERS - 1]


def _is_text(line: list[_Letter], labels: np.ndarray) -> bool:
    """Letters are made of strokes, so a cut through one often meets it twice."""
    crossed = letters = 0
    for left, right, top, bottom, label in line:
        blob = np.pad(labels[top:bottom, left:right] == label, 1)
        cuts = (np.count_nonzero(np.diff(blob, axis=axis), axis=axis) > 2 for axis in (0, 1))
        crossed += any(twice.sum() >= 0.3 * (len(twice) - 2) for twice in cuts)
        letters += max(1, round((right - left) / (bottom - top) / 0.9))
    return letters >= _LEAST_LETTERS and crossed >= max(2, len(line) / 2)
