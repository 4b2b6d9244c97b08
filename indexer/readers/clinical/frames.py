"""What every clinical format is read into. These types hold identity, and never leave the readers.

Patient coordinates are DICOM's: millimetres towards the left, the back and the head. Pixel
coordinates are (row, column), with (0, 0) at the centre of the first pixel.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from radsift.indexer.readers.clinical.coded_terms import Answer


@dataclass(frozen=True, eq=False)
class Plane:
    """Where a grid of pixels lies in the patient."""

    origin_mm: np.ndarray
    steps_mm: np.ndarray  # To the next row, and to the next column.
    thickness_mm: float = 0  # Of the slab that it stands for; 0 if that is unknown.

    @cached_property
    def normal(self) -> np.ndarray:
        normal = np.cross(self.steps_mm[1], self.steps_mm[0])
        return np.asarray(normal / np.linalg.norm(normal))

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(np.vstack([self.steps_mm, self.normal]))

    def from_patient(self, points_mm: np.ndarray) -> np.ndarray:
        """Each point's row, column, and distance from the plane in millimetres."""
        return np.asarray((points_mm - self.origin_mm) @ self._inverse)


@dataclass(frozen=True, eq=False)
class Picture:
    """One grey frame, in which brighter is larger."""

    pixels: np.ndarray
    spacing_mm: tuple[float, float] | None = None
    rescale_intercept: float | None = None
    window: tuple[float, float] | None = None
    # The part of an ultrasound screen that shows the patient.
    region: tuple[slice, slice] | None = None
    was_colour: bool = False


@dataclass(frozen=True)
class Facts:
    """What a header, an outline or a row says, as it was written."""

    patient: str | None = None
    names: tuple[str, ...] = ()  # Of anyone, to be struck from labels.
    series: str | None = None
    age: float | None = None
    sex: str | None = None
    modality: str | None = None
    anatomy: str | None = None
    label: str | None = None
    diagnosis: str | None = None
    terms: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()

    def over(self, other: "Facts") -> "Facts":
        """These facts, and the other's where these are silent. Lists add up."""
        said: dict[str, Any] = {
            name: value + getattr(other, name) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if value is not None
        }
        return replace(other, **said)


@dataclass(frozen=True, eq=False)
class Frame:
    """An image that has not been decoded."""

    shape: tuple[int, int]
    load: Callable[[], Picture]
    plane: Plane | None = None
    slice: float | None = None
    uid: str = ""
    number: int = 1  # Within its file.
    place: str = ""
    risk: str | None = None  # Why the whole frame may show a name.
    is_scan: bool = True  # Of a film, only the middle frame is.


@dataclass(frozen=True, eq=False)
class Stack:
    """The frames of one series or volume. Those that have planes are parallel, and in order."""

    frames: tuple[Frame, ...]
    facts: Facts = field(default_factory=Facts)
    series_uid: str = ""
    frame_of_reference: str = ""
    region_words: tuple[str, ...] = ()  # What the header says of the body part.

    @property
    def middle(self) -> Frame:
        return self.frames[len(self.frames) // 2]


def compact(values: np.ndarray) -> np.ndarray:
    """In the smallest type that loses nothing, or else in single precision."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    if values.dtype.kind != "f" or np.array_equal(values, np.rint(values)):
        low, high = values.min(), values.max()
        for kind in ["uint8"] * (values.itemsize == 1) + ["int16", "uint16", "int32"]:
            if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
                return np.ascontiguousarray(values, kind)
    limit = np.finfo(np.float32).max
    return np.ascontiguousarray(values.clip(-limit, limit), np.float32)
