"""What the pixels show in a lesion, across its edge and around it."""

import numpy as np
from scipy import ndimage

from radsift.classifiers.lesions.shape import Outline
from radsift.classifiers.lesions.view import View, sample

_PERCENTS = np.array([0, 5, 25, 50, 75, 95, 100])
_OFFSETS_PX = np.arange(-8, 9)  # Along the outward normal.
_RINGS_PX = np.array([-14, -9, -6, -3.5, -1.5, 0, 1.5, 3.5, 6, 9])
_POLAR = np.linspace(0.15, 1.9, 12)[:, None] * np.exp(2j * np.pi * np.arange(48) / 48)
_HARMONIC_BANDS = [1, 2, 3, 4, 6, 9, 14]


def intensity_features(view: View) -> np.ndarray:
    """Percentiles of the lesion, its core and its surroundings; how uneven it is; and rings."""
    values, depth = view.values, view.depth_px
    core = depth >= depth.max() * 0.4
    near, far = (depth < 0) & (depth > -4), (depth <= -4) & (depth > -12)
    fine, coarse = (ndimage.gaussian_filter(values, sigma) for sigma in (1, 3))
    smoothed = _percentiles(fine[core])
    inside, around = _percentiles(values[view.mask]), _percentiles(values[far])
    spreads = [
        array[zone].std()
        for array in (values, fine, coarse, values - fine, fine - coarse)
        for zone in (view.mask, core, near, far)
    ]
    rings = np.digitize(depth, _RINGS_PX).ravel()
    # A ring that is deeper than the lesion takes the core's value.
    means = (np.bincount(rings, values.ravel(), 11) + 1e-3 * smoothed[3]) / (
        np.bincount(rings, None, 11) + 1e-3
    )
    return np.concatenate(
        [
            inside, smoothed, _percentiles(values[near])[1:-1], around[1:-1],
            np.log(np.array(spreads) + 2e-3),
            np.diff(means),
            smoothed[1:-1] - around[3],
            np.log((np.maximum(smoothed[1:-1], 0) + 0.03) / (max(around[3], 0) + 0.03)),
            [np.log(np.std(fine[core]) / (abs(smoothed[3]) + 0.03) + 0.01)],
        ]
    )  # fmt: skip


def edge_features(view: View, outline: Outline) -> np.ndarray:
    """Profiles across the outline: how steep, how wide and how even the step is, all round."""
    points = outline.points[::2, None] + outline.normals[::2, None] * _OFFSETS_PX
    profiles = sample(view.values, points)
    contrast = _contrast(view)
    falls = -np.diff(profiles, axis=1) * np.sign(contrast)
    steepest = falls[:, 3:12].max(axis=1)
    where = falls[:, 3:12].argmax(axis=1)
    steps = (profiles[:, 4:8].mean(axis=1) - profiles[:, 9:13].mean(axis=1)) * np.sign(contrast)
    halo = profiles[:, 9:13].mean(axis=1) - profiles[:, 14:].mean(axis=1)
    scale = abs(contrast) + 0.02
    rows, columns = np.gradient(view.values)
    gradient = columns + 1j * rows
    depth_rows, depth_columns = np.gradient(ndimage.gaussian_filter(view.depth_px, 1.5))
    # Turned so that the real part is across the outline. Spicules put energy along it.
    turned = gradient * np.exp(-1j * np.arctan2(depth_rows, depth_columns))
    rings = np.digitize(view.depth_px, [-8, -4, -1.5, 1.5, 4]).ravel()
    counts = np.bincount(rings, None, 6) + 1e-3
    across, along = (
        np.bincount(rings, part.ravel() ** 2, 6) / counts + 1e-6
        for part in (turned.real, turned.imag)
    )
    return np.concatenate(
        [
            _percentiles(steepest)[1:-1], _percentiles(steepest)[1:-1] / scale,
            _percentiles(steps)[1:-1], _percentiles(steps)[1:-1] / scale,
            _percentiles(halo)[1:-1],
            [where.mean(), where.std(), np.mean(steepest < 0.15 * scale)],
            falls.mean(axis=0)[2:-2] / scale,
            np.log(profiles.std(axis=0)[2::3] / scale + 0.01),
            np.log(across + along)[1:] / 2, np.log(along / across)[1:],
        ]
    )  # fmt: skip


def seen_shape_features(view: View) -> np.ndarray:
    """The shape that the pixels themselves draw, near an outline that may be loose.

    These are the angular harmonics of four rings, and the complex moments of the brightness.
    """
    depth = view.depth_px
    around = np.median(view.values[(depth < -1) & (depth > -8)])
    standing_out = (view.values - around) * np.sign(_contrast(view))
    peak = max(_percentiles(ndimage.gaussian_filter(standing_out, 0.7)[view.mask])[-2], 1e-3)
    relative = np.clip(standing_out / peak, -0.5, 1.2)
    polar = sample(relative, view.centre + view.radius_px * _POLAR)
    power = np.abs(np.fft.rfft(polar, norm="forward")) ** 2
    harmonics = np.add.reduceat(power, _HARMONIC_BANDS, axis=1).reshape(4, 3, -1).mean(axis=1)
    is_near = depth > -2
    points = np.argwhere(is_near) @ [1j, 1]
    masses = np.clip(relative[is_near], 0, 1) * np.clip(depth[is_near] / 2 + 1, 0, 1) + 1e-3
    moments = [_moments(points, masses**power, view.radius_px) for power in (1, 3)]
    return np.concatenate([np.log(harmonics.ravel() + 1e-5), *moments])


def _moments(points: np.ndarray, masses: np.ndarray, radius_px: float) -> np.ndarray:
    shares = masses / masses.sum()
    powers = np.cumprod(np.tile(points - points @ shares, (6, 1)), axis=0)[1:]
    spreads = np.abs(powers) @ shares + 1e-6
    asymmetries = np.abs(powers @ shares) / spreads
    compactness = np.log(spreads[0] / np.array([masses.sum(), radius_px**2]))
    return np.concatenate([np.log(asymmetries + 0.02), asymmetries[:1], compactness])


def beam_features(view: View) -> np.ndarray:
    """What lies below the lesion against what lies beside that: ultrasound comes from above."""
    rows, columns = np.indices(view.mask.shape)
    occupied = np.flatnonzero(view.mask.any(axis=0))
    top, bottom = np.flatnonzero(view.mask.any(axis=1))[[0, -1]]
    width, height = np.ptp(occupied) + 1, bottom - top + 1
    sideways = (columns - occupied.mean()) / width
    is_outside = (view.depth_px < -1.5) & view.is_imaged
    is_lower, is_middle = rows > view.centre.imag, np.abs(sideways) < 0.33
    is_flank = (np.abs(sideways) > 0.5) & (rows > top + 0.8 * height)

    def level(zone: np.ndarray) -> np.ndarray:
        chosen = view.values[zone] if zone.any() else view.values[~view.mask]
        return np.log(np.maximum(_percentiles(chosen)[[1, 3, 5]], 0) + 0.04)

    below = is_outside & is_lower & is_middle
    just_below, far_below = (
        level(below & (view.depth_px > -8)),
        level(below & (view.depth_px <= -8)),
    )
    left, right = (
        level(is_outside & is_flank & (sideways < 0)),
        level(is_outside & is_flank & (sideways > 0)),
    )
    above, beside = (
        level(is_outside & ~is_lower & is_middle),
        level(is_outside & ~is_middle & ~is_flank),
    )
    upper, lower = level(view.mask & ~is_lower), level(view.mask & is_lower)
    flanks = (left + right) / 2
    return np.concatenate(
        [
            just_below, far_below, just_below - flanks, far_below - flanks,
            far_below - np.maximum(left, right), far_below - np.minimum(left, right),
            just_below - above, just_below - beside, far_below - beside, lower - upper,
            just_below - lower, above - upper, [np.log(height / width)],
        ]
    )  # fmt: skip


def _contrast(view: View) -> float:
    """Never zero, so that it has a sign."""
    depth = view.depth_px
    core, around = view.values[depth >= depth.max() * 0.4], view.values[(depth < -1) & (depth > -8)]
    return float(core.mean() - np.median(around)) or 1e-6


def _percentiles(values: np.ndarray) -> np.ndarray:
    """Several times quicker than `np.percentile`, on so few values."""
    ranks = np.arange(values.size)
    return np.interp(_PERCENTS * (values.size - 1) / 100, ranks, np.sort(values))
