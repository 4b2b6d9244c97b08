"""Decoding of figure files into the 8-bit picture that a journal's reader would see."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from radsift.classifiers.errors import InputError
from radsift.classifiers.modality.network import SIDE_PX, VIEWED_FRACTION
from radsift.classifiers.panels.layout import WHOLE, Box

MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 256 << 20
SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".webp", ".bmp", ".jp2")
FORMATS = ("JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP", "JPEG2000")

_TIFF_PHOTOMETRIC = 262
_WHITE_IS_ZERO = 0


def open_picture(data: bytes) -> ImageFile.ImageFile:
    """Read only the header, refusing other formats and more than `MAX_PIXELS`."""
    too_large = f"the image has more than {MAX_PIXELS:,} pixels"
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        raise InputError(f"not an image in a known format ({', '.join(FORMATS)})") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise InputError(f"the image is damaged ({error})") from error
    if picture.width * picture.height > MAX_PIXELS:
        raise InputError(too_large)
    return picture


def read_image_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror})") from error


def flatten(picture: Image.Image, at_least_px: int) -> Image.Image:
    """Decode to upright 8-bit grey or RGB on white paper.

    A JPEG is decoded at the smallest scale that keeps its longer side `at_least_px` long.
    """
    try:
        picture.draft(
            None, (at_least_px, 1) if picture.width > picture.height else (1, at_least_px)
        )
        picture.load()
        ImageOps.exif_transpose(picture, in_place=True)
        return _on_paper(picture)
    except Exception as error:
        raise InputError(f"the image is damaged ({error})") from error


def _on_paper(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        return _to_eight_bits(picture)
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")


def square_pixels(picture: Image.Image, side_px: int, fraction: float = 1) -> np.ndarray:
    """The middle `fraction` of each side, stretched to a square, as uint8 (row, column, RGB)."""
    return _square(flatten(picture, side_px * 5 // 4), WHOLE, side_px, fraction)


def _square(flat: Image.Image, box: Box, side_px: int, fraction: float) -> np.ndarray:
    left, top, right, bottom = box
    across, down = ((1 - fraction) / 2 * side for side in (right - left, bottom - top))
    width, height = flat.size
    inner = (
        (left + across) * width,
        (top + down) * height,
        (right - across) * width,
        (bottom - down) * height,
    )
    square = flat.resize((side_px, side_px), Image.Resampling.BILINEAR, inner)
    return np.asarray(square if square.mode == "RGB" else square.convert("RGB"))


def decoded(picture: Image.Image, share: float = 1) -> Image.Image:
    """At the least size that serves the network, if it is to see this share of the longer side."""
    return flatten(picture, round(SIDE_PX * 5 / 4 / share))


def network_view(picture: Image.Image) -> np.ndarray:
    return square_pixels(picture, SIDE_PX, VIEWED_FRACTION)


def panel_view(picture: Image.Image, box: Box) -> np.ndarray:
    """The network's view of part of a picture that is already `decoded`."""
    return _square(picture, box, SIDE_PX, VIEWED_FRACTION)


def rendition(data: bytes, longest_px: int) -> bytes:
    """A JPEG that any browser shows, without the original's metadata."""
    picture = flatten(open_picture(data), longest_px)
    picture.thumbnail((longest_px, longest_px), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=88, comment=b"")
    return encoded.getvalue()


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(picture, dtype=np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    if picture.mode != "F" and low == 0:
        # A 16-bit file often holds 10 or 12 bits, which would look black on the full scale.
        high = 2 ** max(8, int(high).bit_length()) - 1
    grey = np.rint((values - low) * (255 / ((high - low) or 1))).astype(np.uint8)
    # Pillow inverts white-is-zero TIFFs only up to 8 bits.
    if getattr(picture, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO:
        grey = 255 - grey
    return Image.fromarray(grey)
