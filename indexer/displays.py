"""Clinical pixels as people see them: windowed, outlined, and overlaid with a term's likelihood."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.measure import find_contours

from radsift.indexer.crops import Crop
from radsift.search.readings import Frame
from radsift.search.record import Description

_LONGEST_PX = 1_536
_LEVELS = 65_535
_WINDOWS_HU = {"lung": (-500.0, 1500.0), "brain": (40.0, 100.0), "liver": (80.0, 280.0)}
_SOFT_TISSUE_HU = (40.0, 400.0)
_OUTLINE_RGB = (92, 214, 230)
_THUMBNAIL_MARGIN = 0.6  # Of the lesion's length, on each side.


def frame_of(description: Description, crop: Crop) -> Frame:
    picture = Image.fromarray(crop.grey() + np.float32(description.rescale_intercept or 0))
    size = picture.size
    picture.thumbnail((_LONGEST_PX, _LONGEST_PX), Image.Resampling.BOX)
    values = np.asarray(picture, float)
    step = np.ptp(values) / _LEVELS or 1
    return Frame(
        size=size,
        sent=picture.size,
        levels=np.rint((values - values.min()) / step).astype("<u2").tobytes(),
        lowest=values.min(),
        step=step,
        is_hu=description.rescale_intercept is not None,
        window=_window(description, crop),
        outlines=[] if crop.mask is None else _outlines(crop.mask),
        modality=description.given_modality,
        anatomy=description.anatomy,
        spacing_mm=description.spacing_mm,
    )


def rendition(description: Description, crop: Crop, longest_px: int) -> bytes:
    """A JPEG in the usual window, with square pixels. A lesion is outlined, and fills it."""
    centre, width = _window(description, crop)
    values = crop.grey() + (description.rescale_intercept or 0)
    grey = Image.fromarray(np.clip((values - centre) / width * 255 + 128, 0, 255).astype(np.uint8))
    box = (0, 0, *grey.size) if crop.mask is None else _framing(crop.mask)
    extent = np.subtract(box[2:], box[:2]) * (description.spacing_mm or (1, 1))[::-1]
    columns, rows = np.maximum(np.rint(extent * longest_px / extent.max()), 1).astype(int).tolist()
    shown = np.array(grey.resize((columns, rows), Image.Resampling.BICUBIC, box).convert("RGB"))
    if crop.mask is not None:
        coverage = Image.fromarray(crop.mask.astype(np.uint8) * 255)
        inside = np.asarray(coverage.resize((columns, rows), Image.Resampling.BICUBIC, box)) > 127
        shown[ndimage.maximum_filter(inside, 5) & ~inside] = _OUTLINE_RGB
    encoded = io.BytesIO()
    Image.fromarray(shown).save(encoded, "JPEG", quality=88)
    return encoded.getvalue()


def overlay(likelihoods: np.ndarray, box: tuple[float, ...], shape: tuple[int, ...]) -> bytes:
    """A PNG over the whole image of this shape, for a map that covers `box` of it."""
    strength = np.nan_to_num(likelihoods)
    # From blue where the term is unlikely, through clear, to red where it is likely.
    colours = np.where(strength[..., None] > 0.5, (255, 60, 30), (40, 120, 255))
    alpha = np.where(np.isnan(likelihoods), 0, np.abs(strength - 0.5) * 400)
    layer = Image.fromarray(np.dstack([colours, alpha]).astype(np.uint8))
    across, down = np.divide(layer.size, np.subtract(box[2:], box[:2])).tolist()
    extent = (
        -box[0] * across,
        -box[1] * down,
        (shape[1] - box[0]) * across,
        (shape[0] - box[1]) * down,
    )
    size = np.maximum(np.rint(np.array(shape[::-1]) * _LONGEST_PX / 2 / max(shape)), 1).astype(int)
    whole = layer.transform(tuple(size), Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR)
    encoded = io.BytesIO()
    whole.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()


def _window(description: Description, crop: Crop) -> tuple[float, float]:
    """A chest CT's header often has the mediastinum's window, in which a nodule is hard to see."""
    is_hu = description.rescale_intercept is not None
    if is_hu and description.anatomy in _WINDOWS_HU:
        return _WINDOWS_HU[description.anatomy]
    if description.window or is_hu:
        return description.window or _SOFT_TISSUE_HU
    darkest, brightest = (
        (0, 255) if crop.pixels.dtype == np.uint8 else np.percentile(crop.pixels, [0.1, 99.9])
    )
    return (darkest + brightest) / 2, brightest - darkest or 1


def _outlines(mask: np.ndarray) -> list[list[tuple[float, float]]]:
    # The padding closes an outline at the border, and moves pixels' centres to whole numbers + 1.
    contours = sorted(find_contours(np.pad(mask, 1), 0.5), key=len, reverse=True)
    return [(contour[:-1, ::-1] - 0.5).tolist() for contour in contours]


def _framing(mask: np.ndarray) -> tuple[int, int, int, int]:
    left, top, right, bottom = Image.fromarray(mask).getbbox() or (0, 0, *mask.shape[::-1])
    half = round(max(right - left, bottom - top, 16) * (0.5 + _THUMBNAIL_MARGIN))
    x, y = (left + right) // 2, (top + bottom) // 2
    return (
        max(x - half, 0),
        max(y - half, 0),
        min(x + half, mask.shape[1]),
        min(y + half, mask.shape[0]),
    )
