"""The five members of the ensemble. All but the rules are linear in their own features."""

from dataclasses import dataclass

import numpy as np

from radsift.classifiers.modality import MEMBERS, MODALITIES
from radsift.classifiers.modality.descriptors import DESCRIPTORS, describe
from radsift.classifiers.modality.network import EMBEDDING_DIMENSIONS, FEATURES, Network
from radsift.classifiers.modality.rules import rule_scores
from radsift.classifiers.modality.words import BUCKETS, bucket_value, word_buckets

INPUTS = {
    "text": BUCKETS,
    "descriptors": DESCRIPTORS,
    "cnn": FEATURES,
    "mixed": BUCKETS + EMBEDDING_DIMENSIONS,
}

# For each learned member, one row for each input and a last row of intercepts.
Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Appearance:
    """All that later steps need of a picture. Kept, it saves decoding when only text changes."""

    embedding: np.ndarray  # float16
    ballots: np.ndarray  # float32 (descriptors and cnn, modality)


@dataclass(frozen=True)
class PictureFeatures:
    descriptors: np.ndarray
    cnn: np.ndarray
    embedding: np.ndarray


def picture_features(network: Network, pixels: np.ndarray) -> PictureFeatures:
    features, embedding = network.run(pixels)
    return PictureFeatures(describe(pixels), features, embedding.astype(np.float16))


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def appearance(weights: Weights, features: PictureFeatures) -> Appearance:
    scores = [
        values @ weights[member][:-1] + weights[member][-1]
        for member, values in (("descriptors", features.descriptors), ("cnn", features.cnn))
    ]
    return Appearance(features.embedding, softmax(np.array(scores, dtype=np.float32)))


def ballots(weights: Weights, caption: str, title: str, seen: Appearance | None) -> np.ndarray:
    """Each member's probabilities, as (member, modality). A row of zeros is an abstention."""
    cast: dict[str, np.ndarray | None] = {}
    if seen:
        cast["descriptors"], cast["cnn"] = seen.ballots
    if caption:
        buckets = word_buckets(caption, title)

        def word_scores(member: str) -> np.ndarray:
            summed = weights[member][buckets].sum(axis=0)
            return summed * bucket_value(buckets) + weights[member][-1]

        cast["rules"] = rule_scores(caption)
        cast["text"] = softmax(word_scores("text"))
        if seen:
            by_picture = seen.embedding @ weights["mixed"][BUCKETS:-1]
            cast["mixed"] = softmax(word_scores("mixed") + by_picture)
    table = np.zeros((len(MEMBERS), len(MODALITIES)))
    for row, member in enumerate(MEMBERS):
        if (probabilities := cast.get(member)) is not None:
            table[row] = probabilities
    return table
