"""Three ways to combine the members: the paper's two, and a calibrated one.

Each takes ballots shaped (..., member, modality) and gives (..., modality), summing to one.
"""

from dataclasses import dataclass

import numpy as np

from radsift.classifiers.modality import MEMBERS
from radsift.classifiers.modality.members import softmax

VOTES = ("simple", "weighted", "calibrated")

# Which kinds of member have voted. Each case has weights of its own, because the CNN deserves
# more trust when it is all there is.
CASES = (("text",), ("visual",), ("text", "visual", "mixed"))

_TEXT, _CNN = list(MEMBERS).index("text"), list(MEMBERS).index("cnn")
_RULES = list(MEMBERS).index("rules")
_LEAST_PROBABILITY = 3e-3


@dataclass(frozen=True)
class VoteWeights:
    accuracy: np.ndarray  # (member,): out of fold, over the figures that the member classified
    calibration: np.ndarray  # (case, member and then an intercept, modality)


def vote(name: str, ballots: np.ndarray, weights: VoteWeights) -> np.ndarray:
    if name == "calibrated":
        case = has_voted(ballots)[..., _TEXT] + 2 * has_voted(ballots)[..., _CNN] - 1
        return softmax((evidence(ballots) * weights.calibration[case]).sum(axis=-2))
    worth = weights.accuracy if name == "weighted" else np.ones(len(MEMBERS))
    choices = np.eye(ballots.shape[-1])[ballots.argmax(axis=-1)] * has_voted(ballots)[..., None]
    # The paper leaves ties open. Here the surer side takes them.
    tally = (choices * worth[:, None] + 1e-6 * ballots).sum(axis=-2)
    return tally / np.maximum(tally.sum(axis=-1, keepdims=True), 1e-12)


def decide(name: str, ballots: np.ndarray, weights: VoteWeights) -> tuple[np.ndarray, np.ndarray]:
    """The named vote's choices, and the calibrated probability that each is right."""
    choices = vote(name, ballots, weights).argmax(axis=-1, keepdims=True)
    confidences = np.take_along_axis(vote("calibrated", ballots, weights), choices, axis=-1)
    return choices[..., 0], confidences[..., 0]


def has_voted(ballots: np.ndarray) -> np.ndarray:
    return ballots.sum(axis=-1) > 0


def evidence(ballots: np.ndarray) -> np.ndarray:
    """Centred log probabilities, zero for an abstention, and a last row of ones.

    With these, score[c] = b[c] + sum over members m of w[m, c] * log p[m, c].
    """
    logs = np.log(ballots + _LEAST_PROBABILITY)
    # The rules give shares of mentions, which are no probabilities.
    logs[..., _RULES, :] = 4 * ballots[..., _RULES, :]
    logs -= logs.mean(axis=-1, keepdims=True)
    return np.concatenate([logs, np.ones_like(logs[..., :1, :])], axis=-2)
