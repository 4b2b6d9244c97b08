"""The Riesz paper's classifier: a steerable model for each term, then kernel SVMs on patches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from radsift.classifiers.lesions.view import View
from radsift.classifiers.terms import patches
from radsift.classifiers.terms.kernel import gaussian_kernel, some_of
from radsift.classifiers.terms.riesz import COMPONENTS, SCALES, riesz_wavelets
from radsift.classifiers.terms.steering import steered_magnitudes
from radsift.classifiers.terms.vocabulary import Location

Method = Literal["unsteered", "steered", "steered+histogram"]
METHODS: tuple[Method, ...] = ("unsteered", "steered", "steered+histogram")

_MOST_TRAINING_PATCHES = 10_000
_LANDMARKS = 160
_MAP_BAND_PX = 4


@dataclass(frozen=True)
class PatchSvms:
    """One-versus-all Gaussian-kernel SVMs whose support vectors are some landmark patches."""

    mean: np.ndarray
    scale: np.ndarray
    landmarks: np.ndarray
    coefficients: np.ndarray  # (landmark and then the bias, term). Zero for another location's.

    def decide(self, features: np.ndarray) -> np.ndarray:
        """Equation 8, as (patch, term)."""
        kernel = gaussian_kernel((features - self.mean) * self.scale, self.landmarks)
        return kernel @ self.coefficients[:-1] + self.coefficients[-1]


@dataclass(frozen=True)
class PatchModel:
    method: Method
    weights: np.ndarray  # Equation 3, as (term, scale, component). Each term's have unit length.
    svms: dict[Location, PatchSvms]

    def decisions(self, view: View) -> np.ndarray:
        """For each term, the mean over the patches of its location."""
        return np.sum(
            [
                svms.decide(self._features(view, patches.patch_centres(view, location))).mean(0)
                for location, svms in self.svms.items()
            ],
            axis=0,
        )

    def likelihood_map(self, view: View, term: int, location: Location) -> np.ndarray:
        """From 0 to 1 at the centre of every patch of this location, and NaN elsewhere."""
        zone = np.abs(view.depth_px) < _MAP_BAND_PX if location == "peripheral" else view.mask
        decisions = self.svms[location].decide(self._features(view, np.argwhere(zone)))[:, term]
        likelihoods = np.full(zone.shape, np.nan, np.float32)
        likelihoods[zone] = expit(3 * decisions)
        return likelihoods

    def _features(self, view: View, centres_rc: np.ndarray) -> np.ndarray:
        return _patch_features(view, centres_rc, self.method, self.weights)


def ontology(weights: np.ndarray) -> np.ndarray:
    """The Euclidean distance between each two terms' models, over the greatest."""
    flat = weights.reshape(len(weights), -1)
    distances = np.linalg.norm(flat[:, None] - flat, axis=-1)
    return distances / (distances.max() or 1)


def fit_weights(
    views: Sequence[View], labels: np.ndarray, locations: Sequence[Location]
) -> np.ndarray:
    """Linear SVMs on the components' energies. `labels` are (lesion, term): 1, 0, or NaN."""
    weights = np.empty((len(locations), SCALES * COMPONENTS))
    for location in dict.fromkeys(locations):
        energies, lesions = _training_patches(views, location, "unsteered", weights)
        standard = (energies - energies.mean(axis=0)) / (energies.std(axis=0) + 1e-6)
        for term in np.flatnonzero(np.array(locations) == location):
            weights[term] = _linear_svm(standard, labels[lesions, term], 0.01)[:-1]
    weights /= np.linalg.norm(weights, axis=1, keepdims=True) + 1e-12
    return weights.reshape(-1, SCALES, COMPONENTS).astype(np.float32)


def fit_patch_model(
    views: Sequence[View],
    labels: np.ndarray,
    locations: Sequence[Location],
    weights: np.ndarray,
    method: Method = "steered+histogram",
) -> PatchModel:
    svms = {}
    for location in dict.fromkeys(locations):
        features, lesions = _training_patches(views, location, method, weights)
        mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
        # The histogram as a whole counts as much as the energies do.
        blocks = np.split(spread, [-patches.BINS]) if method == "steered+histogram" else [spread]
        scale = np.concatenate([np.full(len(b), 0.5 / np.linalg.norm(b), "f4") for b in blocks])
        landmarks = some_of((features - mean) * scale, _LANDMARKS)
        # Nystroem's map, in which the linear SVM is the kernel SVM.
        sizes, axes = np.linalg.eigh(gaussian_kernel(*[landmarks.astype(float)] * 2))
        whitening = axes[:, sizes > 1e-4] / np.sqrt(sizes[sizes > 1e-4])
        mapped = gaussian_kernel((features - mean) * scale, landmarks) @ whitening
        coefficients = np.zeros((len(landmarks) + 1, len(locations)), np.float32)
        for term in np.flatnonzero(np.array(locations) == location):
            solved = _linear_svm(mapped, labels[lesions, term], 0.1)
            coefficients[:, term] = np.append(whitening @ solved[:-1], solved[-1])
        svms[location] = PatchSvms(mean, scale, landmarks, coefficients)
    return PatchModel(method, weights, svms)


def _patch_features(
    view: View, centres_rc: np.ndarray, method: Method, weights: np.ndarray
) -> np.ndarray:
    responses = riesz_wavelets(view.values)[..., *patches.covered(centres_rc)]
    if method != "unsteered":
        responses = steered_magnitudes(weights, responses)
    energies = patches.patch_energies(responses, centres_rc)
    if method != "steered+histogram":
        return energies
    return np.hstack([energies, np.sqrt(patches.patch_histograms(view, centres_rc))])


def _training_patches(
    views: Sequence[View], location: Location, method: Method, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The patches' features, and the lesion of each. The more lesions, the fewer from each."""
    each = max(1, _MOST_TRAINING_PATCHES // len(views))
    found = [
        _patch_features(view, patches.patch_centres(view, location)[:each], method, weights)
        for view in views
    ]
    return np.vstack(found), np.repeat(np.arange(len(views)), [len(rows) for rows in found])


def _linear_svm(features: np.ndarray, labels: np.ndarray, cost: float) -> np.ndarray:
    """The weights and then the bias, from the rows whose label is known."""
    from sklearn.svm import LinearSVC  # Half a second that an ingest need not spend.

    known = ~np.isnan(labels)
    if len(np.unique(labels[known])) < 2:
        return np.zeros(features.shape[1] + 1)
    svm = LinearSVC(C=cost, dual=False, class_weight="balanced", tol=1e-3)
    svm.fit(features[known], labels[known])
    return np.append(svm.coef_, svm.intercept_)
