"""Outlines fresh blood: what is denser than this slice's own brain, and less dense than bone.

The paper does not give its segmentation. This one learns nothing, so it needs no outlines.
"""

import numpy as np

from radsift.classifiers.pathology.head import Head, distance_mm, seeded, smoothed

_SMOOTHING_MM = 1.0
# Dense things blur into their neighbours, which then pass for blood.
_SKULL_BLUR_MM, _SPECK_BLUR_MM, _SPECK_HALO_MM = 0.9, 1.5, 3.0
_HARDENED_MM = 10
# Cortex, dura and sinuses are denser than deep brain, so more is asked of blood near the surface.
_SURFACE_HU, _SURFACE_MM = 8, 20
_FLUID_HU = 15
_EDGE_HU, _CORE_HU, _LEAST_CORE_MM2 = 4.5, 8, 10
# People draw round a clot's blurred edge, and not through it.
_FRINGE_MM = 0.6


def segment(head: Head) -> np.ndarray:
    """A mask of the patches over a low threshold that have a core over a high one."""
    from_speck_mm = distance_mm(head.specks, head.spacing_mm)
    clear = head.cavity & (head.from_skull_mm > _SKULL_BLUR_MM) & (from_speck_mm > _SPECK_BLUR_MM)
    excess_hu = _excess_hu(head, clear)
    cores = (excess_hu > _CORE_HU) & (from_speck_mm > _SPECK_HALO_MM)
    blood = seeded(excess_hu > _EDGE_HU, cores, _LEAST_CORE_MM2 / head.pixel_mm2)
    return (distance_mm(blood, head.spacing_mm) < _FRINGE_MM) & head.cavity


def _excess_hu(head: Head, clear: np.ndarray) -> np.ndarray:
    """How far each `clear` pixel is above what normal brain would reach there."""
    excess_hu = np.zeros_like(head.hu)
    # Dividing by the smoothed mask keeps the skull from leaking into the average.
    hu = smoothed(head.hu * clear, _SMOOTHING_MM, head.spacing_mm)[clear]
    hu /= smoothed(clear, _SMOOTHING_MM, head.spacing_mm)[clear]
    if not (brain := hu[hu > _FLUID_HU]).size:
        return excess_hu
    usual_hu = np.median(brain)
    expected_hu = np.full_like(hu, usual_hu)
    # Beam hardening brightens a rim under the whole skull, and a clot only a part of it.
    ring = head.from_skull_mm[clear].astype(int)
    for mm in np.unique(ring[ring < _HARDENED_MM]):
        expected_hu[ring == mm] = max(np.median(hu[ring == mm]), usual_hu)
    expected_hu += _SURFACE_HU * np.clip(1 - head.depth_mm[clear] / _SURFACE_MM, 0, 1)
    excess_hu[clear] = hu - expected_hu - np.median(np.abs(brain - usual_hu))
    return excess_hu
