"""A manifest's outlined lesions. Only an allow-list of fields, and a crop, leave this reader."""

import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import AfterValidator, ValidationError

from radsift.classifiers.errors import InputError
from radsift.indexer.crops import around, encode_crop
from radsift.indexer.pictures import flatten, open_picture, read_image_file
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers.manifest import age_cell, list_cell, name_cell, text_cell
from radsift.indexer.readers.tables import Row
from radsift.search.query import explain
from radsift.search.record import Age, Description, Frozen, Id, Modality, Name, Sex, Spacing, Term

# So few people are older that the exact age could identify one.
_OLDEST_AGE = 90.0


class Lesion(Frozen):
    """All that may be said of a lesion, in a store or in a message."""

    source_id: Name
    patient: Id | None = None
    anatomy: Term | None = None
    diagnosis: Name | None = None
    spacing_mm: Spacing | None = None
    rescale_intercept: float | None = None
    age: Annotated[Age, AfterValidator(lambda age: min(age, _OLDEST_AGE))] | None = None
    sex: Sex | None = None
    given_modality: Modality | None = None
    given_terms: tuple[Term, ...] = ()

    def description(self) -> Description:
        fields = {name: getattr(self, name) for name in Lesion.model_fields}
        caption = f"{(self.anatomy or '').replace('-', ' ')} lesion".strip().capitalize()
        caption += f": {self.diagnosis}" if self.diagnosis else ""
        return Description.model_validate(fields | {"kind": "lesion", "caption": caption})


def is_clinical(row: Row) -> bool:
    return "patient" in row.cells or "mask" in row.cells


def read_lesion(
    row: Row, image: Path | None, mask: Path | None, pseudonyms: Pseudonyms
) -> tuple[Description, bytes]:
    """No message names a file, because paths often hold a patient's name."""
    if row.problem:
        raise InputError(row.problem)
    if not (image and mask):
        raise InputError("a row with a `patient` or a `mask` needs an `image` and a `mask`")
    patient = name_cell(row, "patient")
    files = f"{row.cells['image']}\n{row.cells['mask']}".replace("\\", "/")
    fields: dict[str, Any] = {
        "source_id": text_cell(row, "id") or pseudonyms.of("files", files),
        "patient": patient and pseudonyms.of("patient", patient.casefold()),
        "spacing_mm": _spacing(row),
        "rescale_intercept": (name_cell(row, "rescale_intercept") or "").replace(",", ".") or None,
        "age": age_cell(row),
        "given_modality": name_cell(row, "modality"),
        "given_terms": list_cell(row, "terms"),
        **{name: name_cell(row, name) for name in ("anatomy", "diagnosis", "sex")},
    }
    try:
        description = Lesion.model_validate(fields).description()
    except ValidationError as error:
        raise InputError(explain(error, with_value=False)) from None
    return description, _cropped(_loaded(image, "image"), _loaded(mask, "mask"))


def _spacing(row: Row) -> list[str] | None:
    """Between rows, then between columns. One number serves for both."""
    written = str(row.cells.get("spacing_mm", ""))
    # With no point anywhere, a comma between digits is a decimal comma.
    written = written if "." in written else re.sub(r"(?<=\d),(?=\d)", ".", written)
    numbers = re.findall(r"-?\d*\.?\d+(?:e-?\d+)?", written)
    return numbers * 2 if len(numbers) == 1 else numbers or None


def _loaded(file: Path, role: str) -> Image.Image:
    try:
        picture = open_picture(read_image_file(file))
        shown = flatten(picture, max(picture.size))
    except InputError as error:
        raise InputError(f"the {role}: {error}") from None
    # `flatten` has loaded the picture. Deep pixels and a mask's labels are kept as they are.
    return picture if role == "mask" or picture.mode.startswith(("I", "F")) else shown


def _cropped(image: Image.Image, mask: Image.Image) -> bytes:
    """A lossless TIFF of two pages: the lesion with half its size around it, and its mask."""
    if image.size != mask.size:
        raise InputError(f"the mask is {mask.size} px, but the image is {image.size}")
    labels = np.asarray(mask)
    if labels.ndim == 3:
        has_alpha = mask.mode.endswith("A")
        painted = labels[..., : -1 if has_alpha else None].max(axis=-1) > 0
        labels = painted & (labels[..., -1] > 0) if has_alpha else painted
    return encode_crop(around(np.asarray(image), labels != 0))
