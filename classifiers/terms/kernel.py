"""The Gaussian kernel, and the landmarks that bound what a kernel model costs."""

import numpy as np


def gaussian_kernel(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """exp(-squared distance), as (row, landmark). The features' scale sets its width."""
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.exp(2 * rows @ landmarks.T - squares)


def some_of(rows: np.ndarray, most: int) -> np.ndarray:
    """All the rows, or a random choice that is the same on every run."""
    return rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
