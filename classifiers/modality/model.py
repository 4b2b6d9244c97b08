"""A trained ensemble, and its files: `network.onnx`, `weights.npz` and `model.json`."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.modality import MEMBERS, MODALITIES, members, rules
from radsift.classifiers.modality.members import INPUTS, Appearance, Clues, Weights
from radsift.classifiers.modality.network import Network
from radsift.classifiers.modality.votes import VoteWeights, decide, has_voted

FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Prediction:
    modality: str
    confidence: float
    votes: dict[str, str]  # Members that abstain are left out.


@dataclass(frozen=True)
class ModalityModel:
    network_file: Path
    weights: Weights
    vote_weights: VoteWeights
    trained_on: np.ndarray  # Hashes of the articles and pictures whose labels it has seen.
    report: dict[str, Any]  # Its out-of-fold results when it was trained.
    default_vote: str = "calibrated"

    @cached_property
    def network(self) -> Network:
        return Network(self.network_file)

    @cached_property
    def versions(self) -> dict[str, str]:
        """A hash for each stage, so that a reindex can tell which results are out of date."""
        network = _digest(self.network_file.read_bytes())
        by_image = [self.weights[member].tobytes() for member in ("descriptors", "cnn")]
        by_text = [self.weights[member].tobytes() for member in ("text", "mixed")]
        by_text += [array.tobytes() for array in vars(self.vote_weights).values()]
        choices = (rules.NAMES.pattern + rules.SIGNS.pattern + self.default_vote).encode()
        return {
            "embedding": network,
            "modality-image": _digest(network.encode(), *by_image),
            "modality-text": _digest(choices, *by_text),
        }

    def look(self, pictures: Sequence[np.ndarray]) -> list[Appearance]:
        """The image stage, for uint8 RGB squares of the network's `SIDE_PX`."""
        features = members.picture_features(self.network, pictures)
        return [members.appearance(self.weights, each) for each in features]

    def predict(self, figures: Sequence[Clues]) -> list[Prediction | None]:
        """The text stage and the vote. None for a figure with neither caption nor picture."""
        ballots = members.ballots(self.weights, figures)
        choices, confidences = decide(self.default_vote, ballots, self.vote_weights)
        cast = np.where(has_voted(ballots), ballots.argmax(axis=-1), -1).tolist()
        votes = [
            {m: MODALITIES[c] for m, c in zip(MEMBERS, row, strict=True) if c >= 0} for row in cast
        ]
        return [
            Prediction(MODALITIES[choice], confidence, its_votes) if its_votes else None
            for choice, confidence, its_votes in zip(
                choices, confidences.tolist(), votes, strict=True
            )
        ]


def save_model(model: ModalityModel, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(model.network_file, folder / "network.onnx")
    arrays: dict[str, Any] = {name: w.astype(np.float16) for name, w in model.weights.items()}
    arrays |= vars(model.vote_weights) | {"trained_on": model.trained_on}
    np.savez_compressed(folder / "weights.npz", **arrays)
    description = {"format": FORMAT, "default_vote": model.default_vote, "report": model.report}
    (folder / "model.json").write_text(json.dumps(description) + "\n")


def load_model(folder: Path = SHIPPED) -> ModalityModel:
    description = json.loads((folder / "model.json").read_bytes())
    if description["format"] != FORMAT:
        raise RadsiftError(f"The model in {folder} was made by a newer Radsift.")
    with np.load(folder / "weights.npz") as arrays:
        return ModalityModel(
            folder / "network.onnx",
            {member: arrays[member].astype(np.float32) for member in INPUTS},
            VoteWeights(arrays["accuracy"], arrays["calibration"]),
            arrays["trained_on"],
            description["report"],
            description["default_vote"],
        )


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]
