"""A lesion that a user has drawn on an upload or on a stored image."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from radsift.classifiers.errors import InputError
from radsift.indexer.crops import Crop
from radsift.indexer.readers.clinical.cases import Case, Cleaner
from radsift.indexer.readers.clinical.frames import Facts, Frame, Picture, Stack
from radsift.indexer.readers.clinical.placing import same_grid
from radsift.indexer.readers.clinical.plain_pictures import plain_mask
from radsift.indexer.readers.clinical.uploads import Upload, read_upload
from radsift.indexer.readers.clinical.wording import Wording
from radsift.search.readings import Drawing
from radsift.search.record import Record

_FINE_GRID_PX = 1_024


def drawn_case(drawing: Drawing, stored: tuple[Record, Crop] | None, wording: Wording) -> Case:
    """Cleaned as any reader's lesion is. `stored` is what the drawing's `record` names."""
    source: Record | Upload
    if stored:
        source, pixels = stored[0], stored[1].pixels
    else:
        source = read_upload(drawing.image or b"")
        pixels = source.pixels
    mask = plain_mask(drawing.mask) != 0 if drawing.mask else _filled(drawing.outline, pixels.shape)
    if not mask.any():
        raise InputError("the outline encloses no pixel of it")
    intercept = drawing.rescale_intercept
    intercept = source.rescale_intercept if intercept is None else intercept
    picture = Picture(pixels, drawing.spacing_mm or source.spacing_mm, intercept, source.window)
    risk = "it may be a picture of a screen" if intercept is None else None
    frame = Frame(pixels.shape, lambda: picture, risk=risk)
    facts = Facts(
        patient=None if stored else source.patient,
        modality=drawing.modality or source.modality,
        anatomy=drawing.anatomy or source.anatomy,
        diagnosis=drawing.diagnosis,
    )
    case = Cleaner(None, wording).lesion(Stack((frame,)), same_grid(frame, mask), facts)
    if case.description.withheld:
        raise InputError(case.description.withheld.replace("into it", "into the lesion"))
    inherited = stored[0].model_dump(include={"patient", "age", "sex"}) if stored else {}
    return replace(case, description=case.description.model_copy(update=inherited))


def _filled(outline: tuple[tuple[float, float], ...], shape: tuple[int, ...]) -> np.ndarray:
    """The pixels that are at least half inside, from a finer grid over the outline's box."""
    points, size, mask = np.array(outline), shape[::-1], np.zeros(shape, bool)
    low = np.clip(np.floor(points.min(axis=0)), 0, size).astype(int)
    high = np.clip(np.ceil(points.max(axis=0)), 0, size).astype(int)
    if (high > low).all():
        fine = int(np.clip(_FINE_GRID_PX // (high - low).max(), 1, 8))
        canvas = Image.new("L", tuple((high - low) * fine))
        ImageDraw.Draw(canvas).polygon(((points - low) * fine - 0.5).round().ravel().tolist(), 255)
        mask[low[1] : high[1], low[0] : high[0]] = np.asarray(canvas.reduce(fine)) > 127
    return mask
