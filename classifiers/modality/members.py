"""The five members of the ensemble. All but the rules are linear in their own features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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


class Clues(NamedTuple):
    """What the members have to go on for one figure."""

    caption: str
    title: str
    seen: Appearance | None


@dataclass(frozen=True)
class PictureFeatures:
    descriptors: np.ndarray
    cnn: np.ndarray
    embedding: np.ndarray


def picture_features(network: Network, pictures: Sequence[np.ndarray]) -> list[PictureFeatures]:
    outputs = [network.run(pixels) for pixels in pictures]
    return [
        PictureFeatures(describe(pixels), features, embedding.astype(np.float16))
        for pixels, (features, embedding) in zip(pictures, outputs, strict=True)
    ]


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def appearance(weights: Weights, features: PictureFeatures) -> Appearance:
    scores = [
        values @ weights[member][:-1] + weights[member][-1]
        for member, values in (("descriptors", features.descriptors), ("cnn", features.cnn))
    ]
    return Appearance(features.embedding, softmax(np.array(scores, dtype=np.float32)))


def ballots(weights: Weights, figures: Sequence[Clues]) -> np.ndarray:
    """Probabilities as (figure, member, modality). A row of zeros is an abstention."""
    cast = np.zeros((len(figures), len(MEMBERS), len(MODALITIES)))
    # Views of `cast`. `text` and `mixed` hold scores until the softmax below.
    rules, text, descriptors, cnn, mixed = cast.transpose(1, 0, 2)
    for row, (caption, title, seen) in enumerate(figures):
        if seen:
            descriptors[row], cnn[row] = seen.ballots
        if not caption:
            continue
        if (shares := rule_scores(caption)) is not None:
            rules[row] = shares
        buckets = word_buckets(caption, title)
        values = np.full(len(buckets), bucket_value(buckets), np.float32)
        text[row] = values @ weights["text"].take(buckets, axis=0)
        if seen:
            mixed[row] = values @ weights["mixed"].take(buckets, axis=0)
            mixed[row] += seen.embedding @ weights["mixed"][BUCKETS:-1]
    captioned = np.array([bool(figure.caption) for figure in figures], bool)
    both = captioned & cnn.any(axis=1)
    text[captioned] = softmax(text[captioned] + weights["text"][-1])
    mixed[both] = softmax(mixed[both] + weights["mixed"][-1])
    return cast
