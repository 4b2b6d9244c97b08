"""The default classifier: kernel ridge regression on all of a lesion's measures, calibrated.

Each term has its own Gaussian kernel, in which a feature weighs as much as it correlates with
that term. Platt's sigmoid, fitted to out-of-fold values, makes them probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.special import expit

from radsift.classifiers.folds import group_folds
from radsift.classifiers.terms.kernel import gaussian_kernel, some_of

_MOST_LANDMARKS = 1_500
_MOST_DEVIATIONS = 4
_WIDTH = 0.2
_RIDGE = 1.0
_LEAST_RELEVANCE = 0.03
_FOLDS = 5


@dataclass(frozen=True)
class LesionModel:
    mean: np.ndarray
    spread: np.ndarray
    landmarks: np.ndarray  # Standardised.
    relevance: np.ndarray  # (term, feature): its square root scales the features.
    coefficients: np.ndarray  # (term, landmark)
    sigmoids: np.ndarray  # (slope and intercept, term)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """For (lesion, feature), as (lesion, term)."""
        return expit(self.values(features) * self.sigmoids[0] + self.sigmoids[1])

    def values(self, features: np.ndarray) -> np.ndarray:
        rows = _standardised(features, self.mean, self.spread)
        weighted = rows[:, None] * self.relevance
        products = weighted.reshape(-1, rows.shape[1]) @ self.landmarks.T
        exponents = 2 * products.reshape(*weighted.shape[:2], -1) - self._squares
        exponents -= (weighted * rows[:, None]).sum(axis=-1, keepdims=True)
        return (np.exp(exponents) * self.coefficients).sum(axis=-1)

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.relevance @ np.square(self.landmarks).T


def fit_lesion_model(
    features: np.ndarray, labels: np.ndarray, patients: Sequence[str]
) -> tuple[LesionModel, np.ndarray]:
    """The model, and each lesion's probabilities from models that never saw its patient.

    `labels` are (lesion, term): 1, 0, or NaN where nobody said.
    """
    folds, values = group_folds(patients, _FOLDS), np.zeros(labels.shape)
    for fold in np.unique(folds):
        held = folds == fold
        values[held] = _regression(features[~held], labels[~held]).values(features[held])
    sigmoids = np.array([_sigmoid(*pair) for pair in zip(values.T, labels.T, strict=True)]).T
    model = replace(_regression(features, labels), sigmoids=sigmoids)
    return model, expit(values * sigmoids[0] + sigmoids[1])


def _regression(features: np.ndarray, labels: np.ndarray) -> LesionModel:
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    rows = _standardised(features, mean, spread)
    # Rounded as the model's file holds them, so that the saved model is the one that was fitted.
    landmarks = some_of(rows, _MOST_LANDMARKS).astype(np.float16).astype(float)
    relevance, coefficients = [], []
    for column in labels.T:
        known = ~np.isnan(column)
        centred = column[known] - column[known].sum() / max(known.sum(), 1)
        correlations = centred @ rows[known] / (np.sqrt(known.sum() * centred @ centred) + 1e-9)
        squares = np.square(np.abs(correlations) + _LEAST_RELEVANCE)
        relevance.append(_WIDTH * squares / squares.sum())
        scale = np.sqrt(relevance[-1])
        kernel = gaussian_kernel(rows[known] * scale, landmarks * scale)
        penalty = _RIDGE * gaussian_kernel(landmarks * scale, landmarks * scale)
        system = kernel.T @ kernel + penalty + 1e-5 * np.eye(len(landmarks))
        coefficients.append(linalg.cho_solve(linalg.cho_factor(system), centred @ kernel))
    unfitted = np.zeros((2, labels.shape[1]))
    return LesionModel(
        mean,
        spread,
        landmarks.astype("f4"),
        np.array(relevance, "f4"),
        np.array(coefficients),
        unfitted,
    )


def _sigmoid(values: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    known = ~np.isnan(labels)
    # One made-up lesion of each kind keeps a rare or perfectly separated term from certainty.
    x, y = np.append(values[known], [0, 0]), np.append(labels[known], [0, 1])
    fitted = LogisticRegression(C=100).fit(x[:, None], y)
    if (slope := fitted.coef_[0, 0]) > 0:
        return slope, fitted.intercept_[0]
    return 0, np.log(y.mean() / (1 - y.mean()))


def _standardised(features: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return np.clip((features - mean) / spread, -_MOST_DEVIATIONS, _MOST_DEVIATIONS).astype("f4")
