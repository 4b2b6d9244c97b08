"""The paper's table 2 (each classifier's precision, recall and F) and table 3 (confusion)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from sklearn import metrics

from radsift.classifiers.modality import MEMBERS, MODALITIES, UNSURE_BELOW
from radsift.classifiers.modality.fitting import only_kinds
from radsift.classifiers.modality.votes import VOTES, VoteWeights, decide, has_voted, vote

_ABSTAINED = -1


def best_vote(cast: np.ndarray, labels: np.ndarray, weights: Sequence[VoteWeights]) -> str:
    """The vote with the fewest errors, with captions and without. A tie goes to the calibrated."""

    def errors(name: str) -> int:
        votes = (_voted(name, ballots, weights) for ballots in (cast, only_kinds(cast, ["visual"])))
        return sum((shares.argmax(axis=1) != labels).sum() for shares in votes)

    return min(reversed(VOTES), key=errors)


def report(
    cast: np.ndarray, labels: np.ndarray, weights: Sequence[VoteWeights], default: str
) -> dict[str, Any]:
    """Results as JSON data, for ballots `cast` that are combined by each row's own `weights`."""
    by_vote = {name: _voted(name, cast, weights) for name in VOTES}
    by_picture = _voted(default, only_kinds(cast, ["visual"]), weights)
    classifiers = [
        *(_row(kind, name, cast[:, m], labels) for m, (name, kind) in enumerate(MEMBERS.items())),
        *(_row("ensemble", f"{name} vote", by_vote[name], labels) for name in VOTES),
        _row("ensemble", f"{default} vote, no caption", by_picture, labels),
    ]
    decided = [decide(default, row, w) for row, w in zip(cast, weights, strict=True)]
    choices, confidences = map(np.array, zip(*decided, strict=True))
    wrong, unsure = choices != labels, confidences < UNSURE_BELOW
    return {
        "figures": len(labels),
        "default": f"{default} vote",
        "accuracy": float(1 - wrong.mean()),
        "macro_f": _macro_f(choices, labels),
        "unsure": int(unsure.sum()),
        "wrong": int(wrong.sum()),
        "wrong_and_unsure": int((wrong & unsure).sum()),
        "classifiers": classifiers,
        "modalities": list(MODALITIES),
        "confusion": {f"{name} vote": _confusion(by_vote[name], labels) for name in VOTES},
    }


def draw_confusion(confusion: list[list[int]], title: str, path: Path) -> None:
    """Shade each cell by its share of the reference class, and print its count."""
    counts = np.array(confusion)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    figure = Figure((6.4, 5.8), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(MODALITIES)), MODALITIES, rotation=40, ha="right")
    axes.set_yticks(range(len(MODALITIES)), MODALITIES)
    axes.set(xlabel="Reference standard", ylabel="Predicted", title=title)
    figure.savefig(path)


def _voted(name: str, cast: np.ndarray, weights: Sequence[VoteWeights]) -> np.ndarray:
    return np.array([vote(name, row, w) for row, w in zip(cast, weights, strict=True)])


def _row(kind: str, name: str, scores: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """As in the paper, precision is over the figures classified, and recall over all of them."""
    choices = np.where(has_voted(scores), scores.argmax(axis=1), _ABSTAINED)
    correct, classified = int((choices == labels).sum()), int((choices != _ABSTAINED).sum())
    # F = 2J / (1 + J), where J is a plain proportion, so J's interval carries over.
    jaccard = _proportion(correct, classified + len(labels) - correct)
    return {
        "type": kind,
        "name": name,
        "correct": correct,
        "classified": classified,
        "precision": _proportion(correct, classified),
        "recall": _proportion(correct, len(labels)),
        "f": (
            _proportion(correct, len(labels))
            if classified == len(labels)
            else {part: 2 * j / (1 + j) for part, j in jaccard.items()}
        ),
        "macro_f": _macro_f(choices, labels),
    }


def _proportion(successes: int, trials: int) -> dict[str, float]:
    """With Wilson's 95% interval, which stays within 0..1 near a perfect score."""
    if not trials:
        return {"value": 0.0, "low": 0.0, "high": 1.0}
    interval = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return {"value": successes / trials, "low": float(interval.low), "high": float(interval.high)}


def _macro_f(choices: np.ndarray, labels: np.ndarray) -> float:
    return float(metrics.f1_score(labels, choices, labels=np.unique(labels), average="macro"))


def _confusion(scores: np.ndarray, labels: np.ndarray) -> list[list[int]]:
    """Rows are predictions and columns the reference, as in the paper."""
    counts = np.zeros((len(MODALITIES), len(MODALITIES)), dtype=int)
    np.add.at(counts, (scores.argmax(axis=1), labels), 1)
    return [[int(count) for count in row] for row in counts]
