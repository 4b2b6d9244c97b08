"""Clinical images and masks that come as PNG, TIFF and the like."""

import numpy as np
from PIL import Image, ImageOps

from radsift.indexer.pictures import flatten, open_picture
from radsift.indexer.readers.clinical.frames import Picture, compact
from radsift.indexer.readers.clinical.guard import parsing

# JPEG leaves a grey picture's channels a little apart.
_GREY_WITHIN = 8


def plain_picture(data: bytes) -> Picture:
    """Deep pixels are kept as they are."""
    picture = open_picture(data)
    if picture.mode.startswith(("I", "F")):
        return Picture(compact(np.asarray(_loaded(picture))))
    shown = flatten(picture, max(picture.size))
    has_colour = shown.mode == "RGB" and np.ptp(np.asarray(shown), axis=-1).max() > _GREY_WITHIN
    return Picture(np.asarray(shown.convert("L")), was_colour=bool(has_colour))


def plain_mask(data: bytes) -> np.ndarray:
    """Its labels, with 0 where nothing is painted."""
    picture = _loaded(open_picture(data))
    labels = np.asarray(picture)
    if labels.ndim == 3:
        has_alpha = picture.mode.endswith("A")
        painted = labels[..., : -1 if has_alpha else None].max(axis=-1)
        labels = painted * (labels[..., -1] > 0) if has_alpha else painted
    # Compression leaves faint specks all round the outline.
    return labels > labels.max() / 2 if picture.format == "JPEG" else labels


def _loaded(picture: Image.Image) -> Image.Image:
    with parsing("the picture"):
        picture.load()
        ImageOps.exif_transpose(picture, in_place=True)
    return picture
