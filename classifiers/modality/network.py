"""The figure network: one forward pass gives features for modality and an embedding for search."""

from pathlib import Path

import numpy as np

SIDE_PX = 192
TRAINING_SIDE_PX = 256  # Larger, so that a random crop is seldom enlarged.
# The middle of a figure, without its frame: as large as the crops that the network learns from.
VIEWED_FRACTION = 0.88
FEATURES = 1280
EMBEDDING_DIMENSIONS = 128


class Network:
    """Runs on one thread: the ingest pool already has a process for each core."""

    def __init__(self, path: Path) -> None:
        import onnxruntime  # Here, so that a producer can decode pictures without loading it.

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            path, options, providers=["CPUExecutionProvider"]
        )

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit-length features and embedding of one uint8 (SIDE_PX, SIDE_PX, RGB) picture.

        One picture at a time stays in the processor's cache, and gives the same result whatever
        else is in the batch.
        """
        features, embedding = self._session.run(None, {"pixels": pixels[None]})
        return features[0], embedding[0]
