"""The figure network: one forward pass gives features for modality and an embedding for search."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SIDE_PX = 192
TRAINING_SIDE_PX = 256  # Larger, so that a random crop is seldom enlarged.
# The middle of a figure, without its frame: as large as the crops that the network learns from.
VIEWED_FRACTION = 0.88
FEATURES = 1280
EMBEDDING_DIMENSIONS = 128


def open_session(path: Path) -> "InferenceSession":
    """It runs on one thread: the ingest pool already has a process for each core."""
    import onnxruntime  # Here, so that a producer can decode pictures without loading it.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Network:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit-length features and embedding of one uint8 (SIDE_PX, SIDE_PX, RGB) picture.

        One picture at a time stays in the processor's cache, and gives the same result whatever
        else is in the batch.
        """
        features, embedding = self._session.run(None, {"pixels": pixels[None]})
        return features[0], embedding[0]
