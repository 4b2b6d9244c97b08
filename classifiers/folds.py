"""Folds that keep each article or patient whole, and are the same on every run."""

import zlib
from collections.abc import Sequence

import numpy as np


def group_folds(groups: Sequence[str], count: int) -> np.ndarray:
    """A fold for each row. Groups are dealt out in the order of their hashes."""
    dealt = sorted(set(groups), key=lambda group: (stable_hash(group), group))
    fold_of = {group: place % count for place, group in enumerate(dealt)}
    return np.array([fold_of[group] for group in groups], dtype=np.int64)


def stable_hash(group: str) -> int:
    return zlib.crc32(group.encode())
