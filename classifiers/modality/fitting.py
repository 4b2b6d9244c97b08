"""Fits the members' and the votes' weights, staying near the weights that they start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from radsift.classifiers.modality import MEMBERS, MODALITIES
from radsift.classifiers.modality.members import (
    INPUTS,
    Clues,
    PictureFeatures,
    Weights,
    appearance,
    ballots,
    softmax,
)
from radsift.classifiers.modality.rules import rule_scores, without_names
from radsift.classifiers.modality.votes import CASES, VoteWeights, evidence, has_voted
from radsift.classifiers.modality.words import BUCKETS, bucket_value, word_buckets

_PENALTY = {"text": 0.1, "descriptors": 0.02, "cnn": 0.1, "mixed": 0.1}
_WEAK_PENALTY = 0.1
_SHARED_VOTE_PENALTY, _CLASS_VOTE_PENALTY, _INTERCEPT_PENALTY = 3.0, 100.0, 10.0


@dataclass(frozen=True)
class Example:
    caption: str
    title: str
    label: int  # An index into MODALITIES.
    article: str
    picture_hash: str
    sample: str = ""
    source: str = ""


def blank_weights() -> Weights:
    return {name: np.zeros((n + 1, len(MODALITIES)), np.float32) for name, n in INPUTS.items()}


def blank_vote_weights() -> VoteWeights:
    calibration = np.full((len(CASES), len(MEMBERS) + 1, len(MODALITIES)), 0.3)
    calibration[:, -1] = 0
    return VoteWeights(np.ones(len(MEMBERS)), calibration)


def weakly_taught(captions: Sequence[str]) -> Weights:
    """Starting weights from unlabelled captions in which the rules find one modality.

    Each caption is also shown without the words that gave it away, so that the model learns
    what the rules lack: "hyperintense" goes with MRI, and "stent" with angiography.
    """
    texts, labels = [], []
    for caption in captions:
        scores = rule_scores(caption)
        if scores is not None and scores.max() == 1:
            texts += [(caption, ""), (without_names(caption), "")]
            labels += [int(scores.argmax())] * 2
    weights = blank_weights()
    if texts:
        weights["text"] = _fit(
            _word_matrix(texts), np.array(labels), weights["text"], _WEAK_PENALTY
        )
        weights["mixed"][:BUCKETS] = weights["text"][:-1]
    return weights


def fit_members(
    start: Weights, examples: Sequence[Example], pictures: Sequence[PictureFeatures]
) -> Weights:
    labels = np.array([example.label for example in examples])
    captioned = np.array([bool(example.caption) for example in examples])
    words = _word_matrix([(example.caption, example.title) for example in examples])
    embeddings = np.array([picture.embedding for picture in pictures], dtype=np.float32)
    problems = {
        "text": (words[captioned], labels[captioned]),
        "descriptors": (np.array([picture.descriptors for picture in pictures]), labels),
        "cnn": (np.array([picture.cnn for picture in pictures]), labels),
        "mixed": (sparse.hstack([words, embeddings], "csr")[captioned], labels[captioned]),
    }
    return {name: _fit(x, y, start[name], _PENALTY[name]) for name, (x, y) in problems.items()}


def cast_ballots(
    weights: Weights, examples: Sequence[Example], pictures: Sequence[PictureFeatures]
) -> np.ndarray:
    """Ballots as (example, member, modality)."""
    pairs = zip(examples, pictures, strict=True)
    return ballots(weights, [Clues(e.caption, e.title, appearance(weights, p)) for e, p in pairs])


def only_kinds(cast: np.ndarray, kinds: Sequence[str]) -> np.ndarray:
    """The ballots as they would be if the members of every other kind abstained."""
    return cast * np.isin(list(MEMBERS.values()), kinds)[:, None].astype(float)


def fit_votes(start: VoteWeights, cast: np.ndarray, labels: np.ndarray) -> VoteWeights:
    """`cast` must be out of fold: a member's ballots on its own training rows flatter it."""
    voted = has_voted(cast)
    correct = ((cast.argmax(axis=-1) == labels[:, None]) & voted).sum(axis=0)
    accuracy = np.divide(correct, voted.sum(axis=0), start.accuracy.copy(), where=voted.any(axis=0))
    captioned = voted[:, list(MEMBERS).index("text")]
    calibration = []
    for kinds, case_start in zip(CASES, start.calibration, strict=True):
        rows = captioned if "text" in kinds else slice(None)
        given = evidence(only_kinds(cast[rows], kinds))
        calibration.append(_fit_calibration(given, labels[rows], case_start))
    return VoteWeights(accuracy, np.array(calibration))


def _fit_calibration(given: np.ndarray, labels: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A member's weight moves freely for all classes at once, and reluctantly for one."""

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slope = _cross_entropy((given * (start + change)).sum(axis=1), labels)
        shared = change.mean(axis=1, keepdims=True)
        pull = _SHARED_VOTE_PENALTY * shared + _CLASS_VOTE_PENALTY * (change - shared)
        pull[-1] = _INTERCEPT_PENALTY * change[-1]
        return loss + (pull * change).sum() / 2, (given * slope[:, None]).sum(axis=0) + pull

    return start + _minimised(objective, start.shape)


def _fit(inputs: np.ndarray, labels: np.ndarray, start: np.ndarray, penalty: float) -> np.ndarray:
    """Multinomial logistic regression, with the penalty on the distance from `start`.

    scikit-learn can only pull towards zero, which would forget every class a small set lacks.
    """
    if not len(labels):
        return start
    ones = np.ones((len(labels), 1))
    is_sparse = sparse.issparse(inputs)
    inputs = sparse.hstack([inputs, ones], "csr") if is_sparse else np.hstack([inputs, ones])
    offsets = inputs @ start
    used = np.flatnonzero(abs(inputs).sum(axis=0))
    inputs = inputs[:, used]

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slope = _cross_entropy(offsets + inputs @ change, labels)
        return loss + penalty * (change**2).sum() / 2, inputs.T @ slope + penalty * change

    fitted = start.copy()
    fitted[used] += _minimised(objective, (len(used), len(MODALITIES)))
    return fitted


def _cross_entropy(scores: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss, and its derivative by each score."""
    slope = softmax(scores)
    truth = np.arange(len(labels)), labels
    loss = -np.log(slope[truth] + 1e-300).sum()
    slope[truth] -= 1
    return float(loss), slope


def _minimised(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]], shape: tuple[int, ...]
) -> np.ndarray:
    def flat(values: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = objective(values.reshape(shape))
        return loss, gradient.ravel()

    options = {"maxiter": 200, "ftol": 1e-6}
    found = optimize.minimize(flat, np.zeros(shape).ravel(), (), "L-BFGS-B", True, options=options)
    return np.reshape(found.x, shape)


def _word_matrix(texts: Sequence[tuple[str, str]]) -> sparse.csr_array:
    rows = [word_buckets(caption, title) for caption, title in texts]
    lengths = [len(row) for row in rows]
    values = np.repeat([bucket_value(row) for row in rows], lengths)
    starts = np.cumsum([0, *lengths])
    return sparse.csr_array((values, np.concatenate(rows), starts), (len(rows), BUCKETS))
