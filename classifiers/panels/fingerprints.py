"""Whether two pictures are one picture, though saved again, resized, framed or lettered.

A fingerprint is a 64-bit perceptual hash, which finds candidates quickly, and then a thumbnail,
which decides. The network's embedding cannot: it is trained to bring look-alikes together.
"""

import math
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

_SIDE = 20
_HASH_BYTES = 8
_MAX_HASH_BITS = 16
_PAPER_LEVEL = 200
_LEVELS_PER_SD = 32
# In standard deviations of the thumbnail: over all of it, at any place, and where labels stand.
_MAX_RMS, _MAX_LOCAL, _MAX_AT_EDGE = 0.11, 0.45, 1.2
_INNER = range(3, _SIDE - 3)
_LIMITS = [
    _LEVELS_PER_SD * (_MAX_LOCAL if row in _INNER and column in _INNER else _MAX_AT_EDGE)
    for row in range(_SIDE)
    for column in range(_SIDE)
]


def fingerprint(grey: "np.ndarray") -> bytes:
    """Of a uint8 picture, without its white margins. Empty for one that is all but blank."""
    # A search by words compares fingerprints, and would be a quarter slower with these loaded.
    import numpy as np
    from PIL import Image

    columns, rows = (np.flatnonzero(grey.min(axis) < _PAPER_LEVEL) for axis in (0, 1))
    if len(rows):
        grey = grey[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    small = Image.fromarray(grey).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=3)
    levels = np.asarray(small, np.float32)
    levels = levels - levels.sum() / levels.size
    if (deviation := math.sqrt(np.vdot(levels, levels) / levels.size)) < 2:
        return b""
    signs = _cosines() @ levels @ _cosines().T > 0
    thumbnail = (levels * (_LEVELS_PER_SD / deviation) + 128.5).clip(0, 255).astype(np.uint8)
    return np.packbits(signs).tobytes() + thumbnail.tobytes()


class Originals:
    """Pictures seen so far, none a copy of another.

    A fingerprint may be cut short after its hash. If that leaves a doubt, the pictures count as
    distinct, and `undecided` names those whose thumbnails are needed.
    """

    def __init__(self) -> None:
        self._hashes: dict[int, int] = {}
        self._prints: dict[int, bytes] = {}
        self.undecided: set[int] = set()

    def original_of(self, key: int, print_: bytes) -> int:
        """The key of the picture that this is a copy of. If there is none, it becomes one."""
        if not print_:
            return key
        hash_ = int.from_bytes(print_[:_HASH_BYTES])
        for other, its_hash in self._hashes.items():
            if (hash_ ^ its_hash).bit_count() <= _MAX_HASH_BITS:
                pair = {key: print_, other: self._prints[other]}
                if short := [its_key for its_key, its in pair.items() if len(its) == _HASH_BYTES]:
                    self.undecided.update(short)
                elif are_copies(*pair.values()):
                    return other
        self._hashes[key], self._prints[key] = hash_, print_
        return key

    def forget(self, key: int) -> None:
        self._hashes.pop(key, None)
        self._prints.pop(key, None)


def hash_number(print_: bytes) -> int | None:
    """For an index to keep beside a record's id. It is signed, as a search server's numbers are."""
    return int.from_bytes(print_[:_HASH_BYTES], signed=True) if print_ else None


def short_fingerprint(number: int | None) -> bytes:
    return b"" if number is None else number.to_bytes(_HASH_BYTES, signed=True)


def are_copies(one: bytes, other: bytes) -> bool:
    one, other = one[_HASH_BYTES:], other[_HASH_BYTES:]
    distance = math.dist(one, other) / _LEVELS_PER_SD
    if distance > _MAX_RMS * _SIDE:
        return False
    return distance <= _MAX_LOCAL or all(
        abs(a - b) <= limit for a, b, limit in zip(one, other, _LIMITS, strict=True)
    )


@cache
def _cosines() -> "np.ndarray":
    """The first eight rows of a discrete cosine transform, after the constant one."""
    import numpy as np

    return np.cos(np.pi / _SIDE * np.outer(range(1, 9), np.arange(_SIDE) + 0.5), dtype=np.float32)
