"""Places on an upright page, in points from its top left corner."""

from collections.abc import Iterable
from typing import NamedTuple


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def across(self, other: "Rect") -> float:
        """The width that the two share. Negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def down(self, other: "Rect") -> float:
        """The same for height."""
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def gap(self, other: "Rect") -> float:
        return max(-self.across(other), -self.down(other))

    def overlaps(self, other: "Rect") -> bool:
        """By more than neighbours that merely touch."""
        return self.gap(other) < -2

    def holds(self, other: "Rect") -> bool:
        return self.across(other) > other.width - 2 and self.down(other) > other.height - 2


def around(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))
