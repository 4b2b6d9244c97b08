"""Everything that is measured of a lesion before any model sees it."""

from dataclasses import dataclass

import numpy as np

from radsift.classifiers.lesions import appearance, texture
from radsift.classifiers.lesions.shape import Outline, outline_of, shape_features
from radsift.classifiers.lesions.view import Lesion, View, view_of
from radsift.classifiers.terms.riesz import riesz_wavelets
from radsift.classifiers.terms.vocabulary import Vocabulary


@dataclass(frozen=True)
class Measures:
    view: View
    outline: Outline
    groups: dict[str, np.ndarray]

    @property
    def features(self) -> np.ndarray:
        return np.concatenate(list(self.groups.values()))


def measure(lesion: Lesion, vocabulary: Vocabulary) -> tuple[Measures, np.ndarray]:
    """The Riesz coefficients come apart: they are large, and quick to compute again."""
    view = view_of(lesion, vocabulary)
    outline, coefficients = outline_of(view.coverage), riesz_wavelets(view.values)
    energies = np.square(coefficients).sum(axis=1)
    groups = {
        "histogram": texture.histogram_features(view),
        "gabor": texture.gabor_features(view),
        "boundary": texture.boundary_features(view),
        "shape": np.append(shape_features(outline), np.log(view.radius_px * view.mm_per_px)),
        "riesz": log_amplitude(np.ravel([energies[:, zone].mean(axis=1) for zone in zones(view)])),
        "intensity": appearance.intensity_features(view),
        "edge": appearance.edge_features(view, outline),
        "seen shape": appearance.seen_shape_features(view),
    }
    if vocabulary.modality == "ultrasound":
        groups["beam"] = appearance.beam_features(view)
    return Measures(view, outline, groups), coefficients


def zones(view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The core, the edge and the surroundings. None is empty."""
    depth = view.depth_px
    return depth >= 0.4 * depth.max(), np.abs(depth) < 2, (depth < -2) & (depth > -8)


def log_amplitude(energies: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(energies, 0) + 1e-7) / 2
