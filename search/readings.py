"""What is asked and answered about a lesion. A server needs these before it needs SciPy."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from radsift.search.query import Hit, Results
from radsift.search.record import (
    Frozen,
    Intercept,
    Modality,
    ModalityName,
    Name,
    Record,
    Spacing,
    Term,
    Window,
)

MAX_POINTS = 5_000

_Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


class Drawing(Frozen):
    """An image and an outline. The other fields outrank what the image says of itself."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    image: bytes | None = Field(default=None, description="A DICOM file or a picture, in base64")
    record: Name | None = Field(default=None, description="Or the id of a stored lesion or scan")
    outline: tuple[tuple[_Coordinate, _Coordinate], ...] = Field(
        default=(),
        max_length=MAX_POINTS,
        description="Corners as x and y, in pixels from the top left corner of the image",
    )
    mask: bytes | None = Field(default=None, description="Or a picture of the mask, in base64")
    modality: Modality | None = None
    anatomy: Term | None = None
    spacing_mm: Spacing | None = None
    rescale_intercept: Intercept | None = None
    diagnosis: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.image) == bool(self.record):
            raise ValueError("give either an image or a record")
        if bool(self.mask) == bool(self.outline) or 0 < len(self.outline) < 3:
            raise ValueError("give either a mask or an outline of at least three points")
        return self


class Frame(Frozen):
    """An image with all its grey levels, for a page to window."""

    model_config = ConfigDict(ser_json_bytes="base64")

    size: tuple[int, int] = Field(description="Width and height of the image, in pixels")
    sent: tuple[int, int] = Field(description="Those of `levels`, which a large image exceeds")
    levels: bytes = Field(description="Little-endian uint16, row by row, in URL-safe base64")
    lowest: float = Field(description="A value is lowest + step * level")
    step: float
    is_hu: bool
    window: Window
    outlines: list[list[tuple[float, float]]] = Field(description="As x and y, longest first")
    modality: ModalityName | None
    anatomy: str | None
    spacing_mm: Spacing | None


class Reading(Frozen):
    lesion: Record = Field(description="As it would be stored, which it is not")
    similar: Results
    diagnoses: dict[str, int] = Field(description="Among the hits")
    outdated: int = Field(description="Lesions that cannot be compared until a reindex")


class Ontology(Frozen):
    modality: str
    anatomy: str
    terms: list[str]
    distances: list[list[float]] = Field(description="Between the terms' Riesz models, up to 1")
    auc: dict[str, float] = Field(description="Of each term's probability, out of fold")
    lesions: int = Field(description="How many it learned from")


def diagnoses_of(hits: Sequence[Hit]) -> dict[str, int]:
    """The commonest first. Spellings that differ in letter case alone count as one."""
    spellings = {hit.diagnosis.casefold(): hit.diagnosis for hit in reversed(hits) if hit.diagnosis}
    return dict(
        Counter(spellings[h.diagnosis.casefold()] for h in hits if h.diagnosis).most_common()
    )
