"""Fills drawn shapes. A pixel is inside if its centre is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from radsift.classifiers.errors import InputError

MAX_CONTOURS = 5_000
MAX_COVERINGS = 20  # How many times over the contours of one slice may cover it.

_TURN = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_FARTHEST = 1e7
_MOST_CROSSINGS = 5_000_000


@dataclass(frozen=True, eq=False)
class Shape:
    """A closed polygon, in pixels or in patient coordinates. Two points make a diameter."""

    points: np.ndarray
    is_hole: bool = False

    def __post_init__(self) -> None:
        if not (np.abs(self.points) < _FARTHEST).all():
            raise InputError("the outline has a coordinate that is not a usable number")


def pixel_points(xy: Sequence[float] | np.ndarray) -> np.ndarray:
    """From pairs of x and y that count from the image's corner, as SR, AIM and OsiriX do."""
    return np.asarray(np.reshape(xy, (-1, 2))[:, ::-1] - 0.5)


def circle(centre: np.ndarray, on_edge: np.ndarray) -> np.ndarray:
    radius = on_edge - centre
    return _oval(centre, radius, np.array([-radius[1], radius[0]]))


def ellipse(axis_ends: np.ndarray) -> np.ndarray:
    """From the two ends of one axis, and then those of the other."""
    first, second, third, fourth = axis_ends
    return _oval((first + second) / 2, (second - first) / 2, (fourth - third) / 2)


def are_diameters(shapes: Sequence[Shape]) -> bool:
    return max(len(shape.points) for shape in shapes) == 2


def filled(shapes: Sequence[Shape], size: tuple[int, int]) -> np.ndarray:
    """A shape inside another is a hole, and one inside a hole is an island.

    Lines count only where nothing else is drawn: one is a circle's diameter, and the longest two
    are an ellipse's.
    """
    if are_diameters(shapes):
        return _inside(_on_diameters([s.points for s in shapes if len(s.points) == 2]), size)
    closed = [shape for shape in shapes if len(shape.points) > 2]
    # Some tools mark every shape as excluded.
    has_holes = not all(shape.is_hole for shape in closed)
    mask, previous = np.zeros(size, bool), np.empty(0, int)
    for area, shape in sorted(_areas(closed, size), key=lambda pair: -len(pair[0])):
        if shape.is_hole and has_holes:
            mask.flat[area] = False
        elif not np.array_equal(area, previous):
            mask.flat[area] = not mask.flat[area].all()
        previous = area
    return mask


def _areas(shapes: Sequence[Shape], size: tuple[int, int]) -> Iterator[tuple[np.ndarray, Shape]]:
    if len(shapes) > MAX_CONTOURS:
        raise InputError(f"the outline has more than {MAX_CONTOURS:,} contours on one slice")
    pixels_left = MAX_COVERINGS * size[0] * size[1]
    for shape in shapes:
        area = np.flatnonzero(_inside(shape.points, size))
        if (pixels_left := pixels_left - len(area)) < 0:
            raise InputError(f"the outline's contours cover a slice over {MAX_COVERINGS} times")
        yield area, shape


def _oval(centre: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(centre + np.outer(np.cos(_TURN), one) + np.outer(np.sin(_TURN), other))


def _on_diameters(lines: list[np.ndarray]) -> np.ndarray:
    longest, *others = sorted(lines, key=lambda ends: -np.linalg.norm(ends[1] - ends[0]))
    centre, radius = longest.mean(axis=0), (longest[1] - longest[0]) / 2
    across = np.array([-radius[1], radius[0]])
    if others and radius.any():
        across *= np.linalg.norm(others[0][1] - others[0][0]) / 2 / np.linalg.norm(radius)
    return _oval(centre, radius, across)


def _inside(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """By the even-odd rule along each row, so that a keyhole contour keeps its hole.

    scikit-image tests every pixel against every edge, which takes minutes for an organ's contours.
    """
    starts, ends = points, np.roll(points, -1, axis=0)
    rows = np.ceil(np.sort([starts[:, 0], ends[:, 0]], axis=0)).clip(0, size[0]).astype(int)
    counts = rows[1] - rows[0]
    mask = np.zeros(size, bool)
    if not counts.any():
        return mask
    if counts.sum() > _MOST_CROSSINGS:
        raise InputError("the outline has too many long edges to fill")
    edge = np.repeat(np.arange(len(points)), counts)
    row = np.arange(len(edge)) - np.repeat(np.cumsum(counts) - counts - rows[0], counts)
    start, step = starts[edge], (ends - starts)[edge]
    crossing = start[:, 1] + (row - start[:, 0]) * step[:, 1] / step[:, 0]
    top, bottom = row.min(), row.max() + 1
    flips = np.zeros((bottom - top, size[1] + 1), bool)
    np.logical_xor.at(flips, (row - top, np.ceil(crossing).clip(0, size[1]).astype(int)), True)
    mask[top:bottom] = np.logical_xor.accumulate(flips[:, :-1], axis=1)
    return mask
