"""Finds the skull, and the cavity inside it, on one axial slice of a head CT."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

Spacing = tuple[float, float]  # Between rows, then columns.

# Nothing outside this tells blood from brain, and public sets are clipped to it.
_WINDOW_HU = (0, 255)
_USUAL_FIELD_MM = 250
_DENSER_THAN_BLOOD_HU, _BONE_HU = 110, 200
_NOT_AIR_HU = 8
_BRAIN_HU = (18, 90)
_LEAST_BONE_MM2 = 60
_SCALP_MM = 5
# Half the width of the widest opening in the skull that does not lead to more brain.
_FORAMEN_MM = 5
# Of the image's border. With more, it shows a part of a head, where no depth can be measured.
_MOST_CUT_OFF = 0.4
_LEAST_ENCLOSED, _LEAST_BRAIN = 0.75, 0.8


@dataclass(frozen=True)
class Head:
    """Every array has the slice's shape."""

    hu: np.ndarray
    spacing_mm: Spacing
    cavity: np.ndarray
    depth_mm: np.ndarray  # From the cavity's edge, which also closes a hole in the skull.
    from_skull_mm: np.ndarray
    specks: np.ndarray  # Denser than blood, and not skull: calcium, catheters and clips.
    brain_hu: float

    @property
    def pixel_mm2(self) -> float:
        return self.spacing_mm[0] * self.spacing_mm[1]


def find_head(hu: np.ndarray, spacing_mm: Spacing | None) -> Head | None:
    """None unless it shows a whole head. Without a spacing, the slice is taken as 250 mm across."""
    spacing_mm = spacing_mm or (_USUAL_FIELD_MM / max(hu.shape),) * 2
    hu = np.clip(np.nan_to_num(hu), *_WINDOW_HU).astype(np.float32)
    dense = seeded(hu > _DENSER_THAN_BLOOD_HU, hu > _BONE_HU, 1)
    skull = seeded(dense, dense, _LEAST_BONE_MM2 / (spacing_mm[0] * spacing_mm[1]))
    if not skull.any():
        return None
    from_skull_mm = distance_mm(skull, spacing_mm)

    # A pixel to a millimetre is enough for the cavity's shape, and several times faster.
    down, across = (max(round(1 / mm), 1) for mm in spacing_mm)
    coarse_mm = (spacing_mm[0] * down, spacing_mm[1] * across)
    tissue_hu = smoothed(hu[::down, ::across], 1, coarse_mm)
    cavity = _cavity(tissue_hu, from_skull_mm[::down, ::across], coarse_mm)
    brain = tissue_hu[cavity & _is_brain(tissue_hu)]
    if not brain.size:
        return None

    def enlarged(coarse: np.ndarray) -> np.ndarray:
        return coarse.repeat(down, 0).repeat(across, 1)[: hu.shape[0], : hu.shape[1]]

    return Head(
        hu,
        spacing_mm,
        enlarged(cavity) & ~skull,
        enlarged(distance_mm(~ndimage.binary_fill_holes(cavity), coarse_mm)),
        from_skull_mm,
        (dense | (smoothed(hu * ~skull, 0.5, spacing_mm) > _DENSER_THAN_BLOOD_HU)) & ~skull,
        float(np.median(brain)),
    )


def distance_mm(to: np.ndarray, spacing_mm: Spacing) -> np.ndarray:
    """From each pixel to the nearest one of a mask. Infinite if that is empty."""
    if not to.any():
        return np.full(to.shape, np.inf, np.float32)
    return ndimage.distance_transform_edt(~to, spacing_mm).astype(np.float32)


def smoothed(values: np.ndarray, sigma_mm: float, spacing_mm: Spacing) -> np.ndarray:
    return ndimage.gaussian_filter(values.astype(np.float32), sigma_mm / np.array(spacing_mm))


def seeded(mask: np.ndarray, seeds: np.ndarray, least_px: float) -> np.ndarray:
    """The connected parts of `mask` that hold at least so many of `seeds`."""
    labels, count = ndimage.label(mask)
    is_kept = np.bincount(labels[seeds], minlength=count + 1) >= least_px
    is_kept[0] = False
    return is_kept[labels]


def _is_brain(hu: np.ndarray) -> np.ndarray:
    return (hu > _BRAIN_HU[0]) & (hu < _BRAIN_HU[1])


def _cavity(hu: np.ndarray, from_skull_mm: np.ndarray, spacing_mm: Spacing) -> np.ndarray:
    """The widest room within the skull, and any other that is walled in and looks like brain.

    Near the base, the fossae are separate rooms, and so are the orbits and the jaw's muscles.
    """
    skull = from_skull_mm == 0
    parts, _ = ndimage.label(ndimage.binary_fill_holes(hu > _NOT_AIR_HU))
    # A head rest is as dense as bone, but holds no soft tissue.
    body = parts == np.bincount(parts[_is_brain(hu)], minlength=1).argmax()
    border = np.concatenate([body[0], body[-1], body[:, 0], body[:, -1]])
    if not (skull & body).any() or border.mean() > _MOST_CUT_OFF:
        return np.zeros_like(skull)
    rooms = convex_hull_image(skull & body) & ~skull & (distance_mm(~body, spacing_mm) > _SCALP_MM)
    from_wall_mm = distance_mm(~rooms, spacing_mm)
    labels, count = ndimage.label(from_wall_mm > _FORAMEN_MM)

    def share(among: np.ndarray, having: np.ndarray) -> np.ndarray:
        totals = np.bincount(labels[among], minlength=count + 1)
        return np.bincount(labels[among & having], minlength=count + 1) / np.maximum(totals, 1)

    inner, rim = labels > 0, from_wall_mm <= _FORAMEN_MM + max(spacing_mm)
    enclosed = share(inner & rim, from_skull_mm <= from_wall_mm + 0.5)
    is_kept = (enclosed > _LEAST_ENCLOSED) & (share(inner, _is_brain(hu)) > _LEAST_BRAIN)
    is_kept[np.bincount(labels[inner], minlength=1).argmax()] = True
    cores = is_kept[labels] & inner
    return seeded(rooms & (distance_mm(cores, spacing_mm) < _FORAMEN_MM + 2), cores, 1)
