"""An outline as its file gives it, before it is placed on any image."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from radsift.indexer.readers.clinical.frames import Facts, Plane
from radsift.indexer.readers.clinical.shapes import Shape


@dataclass(frozen=True)
class Reference:
    """To a frame of an image, or to a segment of a segmentation. Both count from 1."""

    uid: str
    number: int = 1


@dataclass(frozen=True, eq=False)
class Sheet:
    """One slice of a mask, on a grid of its own or on that of the image that it names."""

    load: Callable[[], np.ndarray]
    plane: Plane | None = None
    image: Reference | None = None


@dataclass(frozen=True, eq=False)
class Outline:
    """One lesion, given by `drawn`, `contours` or `sheets`, or by naming another's `segment`."""

    identity: Reference  # Lasting, and unlike any other outline's.
    part: str  # How a failure names it, such as "segment 2".
    facts: Facts = field(default_factory=Facts)
    sites: tuple[str, ...] = ()  # Words that may name the anatomy, the most reliable first.
    drawn: dict[Reference, list[Shape]] = field(default_factory=dict)  # In pixels.
    contours: tuple[Shape, ...] = ()  # In patient coordinates.
    sheets: tuple[Sheet, ...] = ()
    segment: Reference | None = None
    from_diameter: bool = False  # Though it is drawn as a polygon.
    frame_of_reference: str = ""
    named_uids: frozenset[str] = frozenset()  # Of the series and images that it claims to lie on.
    problem: str | None = None  # Why it could not be read.
