"""One image that a user has sent to draw on."""

from dataclasses import dataclass, field

import numpy as np

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.anatomy import anatomy_of
from radsift.indexer.readers.clinical.burned_in import blanked, text_in
from radsift.indexer.readers.clinical.formats import format_of
from radsift.indexer.readers.clinical.plain_pictures import plain_picture


@dataclass(frozen=True, eq=False)
class Upload:
    pixels: np.ndarray  # The whole frame, in grey. Lines of burned-in text are blanked.
    modality: str | None = None
    anatomy: str | None = None
    spacing_mm: tuple[float, float] | None = None
    rescale_intercept: float | None = None
    window: tuple[float, float] | None = None
    patient: str | None = field(default=None, repr=False)  # As written: it must not be stored.


def read_upload(data: bytes) -> Upload:
    """A DICOM file, of which the middle frame is taken, or a picture."""
    modality = anatomy = patient = None
    if format_of("", data[:132]) == "dicom":
        from radsift.indexer.readers.clinical.dicom_series import image_stack

        stack = image_stack(data)
        picture, modality = stack.middle.load(), stack.facts.modality
        anatomy, patient = anatomy_of((), stack.region_words), stack.facts.patient
    else:
        picture = plain_picture(data)
    if min(picture.pixels.shape) < 2:
        raise InputError("the image is too small to draw on")
    pixels = blanked(picture.pixels, text_in(picture.pixels))
    return Upload(
        pixels,
        modality,
        anatomy,
        picture.spacing_mm,
        picture.rescale_intercept,
        picture.window,
        patient,
    )
