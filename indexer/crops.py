"""Clinical pixels as they are stored: a lossless TIFF, whose second page is a lesion's mask."""

import io
from dataclasses import dataclass

import numpy as np
import tifffile

from radsift.classifiers.errors import InputError
from radsift.indexer.pictures import open_picture

_LEAST_MARGIN_PX = 32


@dataclass(frozen=True)
class Crop:
    pixels: np.ndarray  # Rows and columns. Larger is brighter.
    mask: np.ndarray | None = None  # Boolean. A scan has none.

    def grey(self) -> np.ndarray:
        return self.pixels.astype(np.float32)


def around(pixels: np.ndarray, mask: np.ndarray) -> Crop:
    """The lesion with half its size around it."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not rows.size:
        raise InputError("the mask is empty")
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    margin = max(_LEAST_MARGIN_PX, (right - left) // 2, (bottom - top) // 2)
    window = np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]
    return Crop(pixels[window], mask[window] != 0)


def encode_crop(crop: Crop) -> bytes:
    """Made from the arrays, so that none of a file's metadata comes along."""
    pixels = crop.pixels
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32 if pixels.dtype.kind == "f" else np.int32)
    encoded, masks = io.BytesIO(), [] if crop.mask is None else [crop.mask.astype(np.uint8)]
    # Pillow takes five times as long, and the readers do this in one process.
    with tifffile.TiffWriter(encoded) as file:
        for page in (pixels, *masks):
            file.write(
                page,
                photometric="minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                metadata=None,
                software=False,
                maxworkers=1,
            )
    return encoded.getvalue()


def decode_crop(data: bytes) -> Crop:
    """Another producer may have staged it, so nothing about it is taken on trust."""
    picture, mask = open_picture(data), None
    try:
        is_plain = picture.mode.startswith(("I", "F"))
        pixels = np.asarray(picture if is_plain else picture.convert("L"))
        if getattr(picture, "is_animated", False):
            picture.seek(1)
            if picture.size != pixels.shape[::-1]:
                raise ValueError("its mask has another size")
            mask = np.asarray(picture.convert("L")) != 0
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise InputError(f"the image is damaged ({error})") from error
    return Crop(np.nan_to_num(pixels, posinf=0, neginf=0), mask)
