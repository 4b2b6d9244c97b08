"""Describes each region of a slice by its shape, its place and its density."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.measure import approximate_polygon, find_contours, label, regionprops

from radsift.classifiers.pathology.head import Head, Spacing, distance_mm, find_head, smoothed
from radsift.classifiers.pathology.segmentation import segment

PAPER_FEATURES = ("axis_mm", "solidity", "extent", "touches_skull")
FEATURES = (
    *PAPER_FEATURES,
    "log_thickness",
    "log_elongation",
    "surface_share",  # Of its edge.
    "log_steepness",  # Low if it runs along the surface, high if it runs into the brain.
    "from_centre",  # These two are 0 in the middle of the cavity, and about 1 at its wall.
    "from_midline",
    "density_hu",  # These two are relative to the slice's brain.
    "darkest_neighbour_hu",
)
MAX_REGIONS = 64

_LEAST_MM2 = 4
_TOUCHING_MM, _SURFACE_MM = 2, 3
_NEIGHBOURS_MM = (1, 4)


@dataclass(frozen=True)
class Finding:
    outline_rc: np.ndarray
    area_mm2: float
    features: np.ndarray  # As in FEATURES.
    is_given: bool  # Someone outlined it, so it is no false alarm.


def find_regions(
    hu: np.ndarray, spacing_mm: Spacing | None, given: np.ndarray | None = None
) -> tuple[list[Finding], np.ndarray]:
    """The parts of the `given` mask, or else of the blood that is segmented, the largest first.

    The array numbers their pixels from 1. A slice that shows no whole head has no regions.
    """
    if not (head := find_head(hu, spacing_mm)):
        return [], np.zeros(hu.shape, np.uint8)
    labels = _largest(segment(head) if given is None else given, _LEAST_MM2 / head.pixel_mm2)
    if not labels.any():
        return [], labels
    axes, tissue_hu = _Axes.of(head), smoothed(head.hu, 0.7, head.spacing_mm)
    return [
        Finding(
            _outline(region),
            region.area,
            np.array([*_paper(head, region), *_others(head, region, labels, axes, tissue_hu)]),
            given is not None,
        )
        for region in regionprops(labels, spacing=head.spacing_mm)
    ], labels


@dataclass(frozen=True)
class _Axes:
    """Of the ellipse that fits the cavity. They follow a head that lies askew."""

    centre_mm: np.ndarray
    to_unit_circle: np.ndarray  # The short axis comes first.

    @staticmethod
    def of(head: Head) -> "_Axes":
        points = np.argwhere(head.cavity) * head.spacing_mm
        variances, directions = np.linalg.eigh(np.cov(points.T, bias=True))
        return _Axes(points.mean(axis=0), directions / (2 * np.sqrt(variances + 1)))


def _largest(mask: np.ndarray, least_px: float) -> np.ndarray:
    labels = label(mask)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    kept = np.argsort(-sizes, kind="stable")[: min((sizes >= least_px).sum(), MAX_REGIONS)]
    numbers = np.zeros(len(sizes), np.uint8)
    numbers[kept] = np.arange(1, len(kept) + 1)
    return numbers[labels]


def _outline(region: Any) -> np.ndarray:
    filled = np.pad(region.image_filled, 1)
    contour = max(find_contours(filled, 0.5, fully_connected="high"), key=len)
    return approximate_polygon(contour, 0.6)[:-1] + region.bbox[:2] - 1


def _paper(head: Head, region: Any) -> list[float]:
    touches_skull = head.from_skull_mm[region.slice][region.image].min() < _TOUCHING_MM
    return [region.axis_major_length, region.solidity, region.extent, float(touches_skull)]


def _others(
    head: Head, region: Any, labels: np.ndarray, axes: _Axes, tissue_hu: np.ndarray
) -> list[float]:
    margin = int(_NEIGHBOURS_MM[1] / min(head.spacing_mm)) + 1
    box = tuple(slice(max(s.start - margin, 0), s.stop + margin) for s in region.slice)
    inside, depth_mm, hu = labels[box] == region.label, head.depth_mm[box], tissue_hu[box]
    thickness_mm = 2 * distance_mm(~np.pad(inside, 1), head.spacing_mm).max()
    edge = inside & ~ndimage.binary_erosion(inside, np.ones((3, 3)))
    away_mm = distance_mm(inside, head.spacing_mm)
    around = (away_mm > _NEIGHBOURS_MM[0]) & (away_mm < _NEIGHBOURS_MM[1])
    neighbours_hu = hu[around & head.cavity[box] & (labels[box] == 0)] - head.brain_hu
    place = (region.coords_scaled - axes.centre_mm) @ axes.to_unit_circle
    return [
        np.log(thickness_mm),
        np.log(region.area / thickness_mm**2),
        np.mean(depth_mm[edge] < _SURFACE_MM),
        np.log((depth_mm[inside].std() + 0.5) / (region.axis_major_length / 4 + 0.5)),
        np.linalg.norm(place, axis=1).mean(),
        np.abs(place[:, 0]).mean(),
        np.percentile(hu[inside], 75) - head.brain_hu,
        np.percentile(neighbours_hu, 10) if neighbours_hu.size else 0,
    ]
