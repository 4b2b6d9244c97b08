"""The shape of an outline, which the Riesz paper could not see. Rotation changes nothing."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

POINTS = 128

_FREQUENCIES = np.fft.fftfreq(POINTS, 1 / POINTS)
# Gaussian smoothing along the outline, by these many points.
_SMOOTHING = np.exp(-2 * (np.pi * _FREQUENCIES / POINTS * np.array([[1.0], [2.0], [4.5]])) ** 2)
_BANDS = np.array([2, 3, 4, 5, 7, 10, 15, 23, 40])


@dataclass(frozen=True)
class Outline:
    """POINTS evenly spaced points, as column + 1j * row, with the inside to the left of travel."""

    points: np.ndarray

    @property
    def area_px(self) -> float:
        return abs(_signed_area(self.points)) + 1e-6

    @property
    def normals(self) -> np.ndarray:
        """Outward, of unit length."""
        tangents = np.fft.ifft(np.fft.fft(self.points) * _SMOOTHING[1] * 1j * _FREQUENCIES)
        return -1j * tangents / (np.abs(tangents) + 1e-9)

    @property
    def solidity(self) -> float:
        return self.area_px / self.hull().volume

    @property
    def elongation(self) -> float:
        """The longer axis over the shorter, of the ellipse with the outline's second moments."""
        centred = self.points - self.points.mean()
        total, difference = np.mean(np.abs(centred) ** 2), abs(np.mean(centred**2))
        return float(np.sqrt((total + difference) / (total - difference + 1e-9)))

    def hull(self) -> ConvexHull:
        return ConvexHull(np.column_stack([self.points.real, self.points.imag]), qhull_options="QJ")


def outline_of(coverage: np.ndarray) -> Outline:
    """Of the largest part that is more than half covered. None may touch the border."""
    contours = (contour[:, 1] + 1j * contour[:, 0] for contour in find_contours(coverage, 0.5))
    closed = max(contours, key=lambda points: abs(_signed_area(points)))
    closed = closed if _signed_area(closed) > 0 else closed[::-1]
    along = np.append(0, np.abs(np.diff(closed)).cumsum())
    return Outline(np.interp(np.arange(POINTS) * along[-1] / POINTS, along, closed))


def shape_features(outline: Outline) -> np.ndarray:
    """Compactness, concavities, Fourier descriptors, and curvature at three scales."""
    points, hull = outline.points - outline.points.mean(), outline.hull()
    radius = np.sqrt(outline.area_px / np.pi)
    radii = np.abs(points) / radius
    perimeter = np.abs(points - np.roll(points, 1)).sum()
    dents = -(hull.points @ hull.equations[:, :2].T + hull.equations[:, 2]).max(axis=1) / radius
    spectrum = np.fft.fft(points) / POINTS / radius
    power = np.abs(spectrum[: POINTS // 2]) ** 2 + np.abs(spectrum[-np.arange(POINTS // 2)]) ** 2
    overall = [
        np.log(outline.elongation),
        np.log(perimeter / (2 * np.pi * radius)),
        np.log(1.003 - min(outline.area_px / hull.volume, 1)),
        np.log(1.003 - min(hull.area / perimeter, 1)),
        *np.log([radii.std() + 0.01, radii.max(), radii.min() + 0.01]),
        *np.log(np.abs([dents.max(), dents.mean()]) + 0.003),
        np.log(abs(spectrum[-1]) + 0.01),
    ]
    bands = np.log(np.add.reduceat(power, _BANDS)[:-1] + 1e-7) / 2
    return np.concatenate([overall, bands, _curvature_features(spectrum).ravel()])


def _curvature_features(spectrum: np.ndarray) -> np.ndarray:
    velocity = np.fft.ifft(spectrum * _SMOOTHING * 1j * _FREQUENCIES)
    # How far the direction turns at each point. It is 1 all round a circle.
    turns = np.angle(np.roll(velocity, -1, axis=1) * velocity.conj()) * POINTS / (2 * np.pi)
    is_concave = turns < -1
    return np.array(
        [
            np.log(turns.std(axis=1) + 0.1),
            np.log1p(np.maximum(-turns, 0).mean(axis=1) * 5),
            np.arcsinh(turns.max(axis=1)),
            np.arcsinh(turns.min(axis=1)),
            np.sqrt((is_concave & ~np.roll(is_concave, 1, axis=1)).sum(axis=1)),
            np.log1p(np.maximum(turns - 5, 0).mean(axis=1) * 5),
        ]
    )


def _signed_area(points: np.ndarray) -> float:
    return float((points.conj() * np.roll(points, -1)).imag.sum() / 2)
