"""The default: one Gaussian for each word, fitted by EM over the same unknown alignments.

k-means draws its clusters before it has seen a word, and IBM Model 1 cannot move them. Here the
words shape the clusters: each region takes one of its report's words, and each word of a report
is taken by a region.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from radsift.classifiers.pathology import NOTHING, VOCABULARY
from radsift.classifiers.pathology.corpus import Corpus

# More rounds fit the features' own clusters better, and the words no better.
_ROUNDS = 6
_BALANCING_ROUNDS = 6
# A word's covariance starts as if this many regions had shown the one that all words share.
_SHARED_REGIONS = 20
_DIAGONAL_SHARE, _LEAST_VARIANCE = 0.1, 0.02
_MOST_WEIGHT = 3
_TINY = 1e-12


@dataclass(frozen=True)
class Mixture:
    means: np.ndarray  # Words x features.
    whiteners: np.ndarray  # Words x features x features.
    log_weights: np.ndarray  # Minus infinity for a word that no report had.

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        whitened = (features - self.means[:, None]) @ self.whiteners
        return softmax(self.log_weights - (whitened**2).sum(axis=-1).T / 2, axis=1)


def fit_mixture(corpus: Corpus) -> Mixture:
    # A report is more likely to speak of a large region than of a small one.
    weights = np.minimum(np.cbrt(corpus.areas_mm2 / np.median(corpus.areas_mm2)), _MOST_WEIGHT)
    weights /= weights.mean()
    allowed = corpus.words[corpus.pair_of]
    mixture = _fitted(corpus.features, _aligned(corpus, allowed * 1.0) * weights[:, None])
    # Once normal scans have shown what a false alarm is like, any scan may have some.
    nothing = VOCABULARY.index(NOTHING)
    allowed[:, nothing] |= allowed[:, nothing].any() & ~corpus.is_given
    for _ in range(_ROUNDS - 1):
        likelihoods = (mixture.probabilities(corpus.features) + _TINY) * allowed
        mixture = _fitted(corpus.features, _aligned(corpus, likelihoods) * weights[:, None])
    return mixture


def _aligned(corpus: Corpus, likelihoods: np.ndarray) -> np.ndarray:
    """Each region's share in each word. A word that has less than one region is given more."""
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    for _ in range(_BALANCING_ROUNDS):
        taken = np.zeros(corpus.words.shape)
        np.add.at(taken, corpus.pair_of, shares)
        shares /= np.where(corpus.words, np.clip(taken, _TINY, 1), 1)[corpus.pair_of]
        shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _fitted(features: np.ndarray, shares: np.ndarray) -> Mixture:
    """The features are standardised, so the one extra count draws a rare word to the middle."""
    counts = shares.sum(axis=0)
    means = shares.T @ features / (counts[:, None] + 1)
    offsets = features - means[:, None]
    scatters = (offsets * shares.T[..., None]).transpose(0, 2, 1) @ offsets
    shared = scatters.sum(axis=0) / counts.sum()
    variances = _DIAGONAL_SHARE * np.diag(shared) + _LEAST_VARIANCE
    shared = (1 - _DIAGONAL_SHARE) * shared + np.diag(variances)
    covariances = (scatters + _SHARED_REGIONS * shared) / (counts + _SHARED_REGIONS)[:, None, None]
    whiteners = np.linalg.cholesky(np.linalg.inv(covariances))
    log_counts = np.log(counts, out=np.full_like(counts, -np.inf), where=counts > 0)
    return Mixture(means, whiteners, log_counts + np.linalg.slogdet(whiteners)[1])
