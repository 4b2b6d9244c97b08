"""Hashed word features, for the learned text member and the mixed one."""

import re
import zlib
from itertools import pairwise

import numpy as np

BUCKETS = 2**16

_WORD = re.compile(r"\w+")
_OPENING_WORDS = 6
_MOST_WORDS = 120
_PREFIX_LETTERS = 6


def word_buckets(caption: str, title: str) -> np.ndarray:
    """The distinct buckets of a caption's words, prefixes, pairs and opening, and of its title."""
    words = _WORD.findall(caption.lower())[:_MOST_WORDS]
    features = {
        *words,
        *(f"{word[:_PREFIX_LETTERS]}*" for word in words if len(word) > _PREFIX_LETTERS),
        *(f"{first} {second}" for first, second in pairwise(words)),
        *(f"^{word}" for word in words[:_OPENING_WORDS]),
        *(f"#{word}" for word in _WORD.findall(title.lower())[:_MOST_WORDS]),
    }
    return np.array(sorted({zlib.crc32(f.encode()) % BUCKETS for f in features}), dtype=np.int32)


def bucket_value(buckets: np.ndarray) -> float:
    """The value of each feature, which gives every caption the same length."""
    return float(max(len(buckets), 1) ** -0.5)
