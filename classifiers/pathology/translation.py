"""The paper's method: k-means makes regions into words, and IBM Model 1 translates those."""

from dataclasses import dataclass

import numpy as np

from radsift.classifiers.pathology.corpus import Corpus

_CONVERGED = 1e-5
_MOST_CLUSTERS = 64


@dataclass(frozen=True)
class Translator:
    centres: np.ndarray  # Clusters x features.
    table: np.ndarray  # Clusters x words: p(w|r).

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        offsets = features[:, None] - self.centres
        return self.table[(offsets**2).sum(axis=-1).argmin(axis=1)]


def fit_translator(corpus: Corpus) -> Translator:
    """The paper does not give its k. Here it is the square root of the number of regions."""
    from sklearn.cluster import KMeans

    features = corpus.features
    distinct = len(np.unique(features, axis=0))
    count = min(int(np.ceil(np.sqrt(len(features)))), distinct, _MOST_CLUSTERS)
    clusters = KMeans(count, n_init=10, random_state=0).fit(features)
    regions = np.zeros((len(corpus.words), count))
    np.add.at(regions, (corpus.pair_of, clusters.labels_), 1)
    return Translator(clusters.cluster_centers_, ibm_model_1(regions, corpus.words)[:-1])


def ibm_model_1(regions: np.ndarray, words: np.ndarray, most_rounds: int = 1_000) -> np.ndarray:
    """The table p(w|r) of equations 5.4 and 5.5, by EM from a uniform start.

    For each pair, `regions` counts each cluster and `words` marks each word. The table's last
    row is the empty region of Brown et al. (1993), which explains words that no region does.
    """
    sources = np.column_stack([regions, np.ones(len(regions))])
    table = np.full((sources.shape[1], words.shape[1]), 1 / words.shape[1])
    for _ in range(most_rounds):
        # Each word shares one count among its pair's regions, in proportion to p(w|r).
        shares = np.divide(1, sources @ table, out=np.zeros(words.shape), where=words)
        counts = table * (sources.T @ shares)
        before, table = table, counts / counts.sum(axis=1, keepdims=True)
        if np.abs(table - before).max() < _CONVERGED:
            break
    return table
