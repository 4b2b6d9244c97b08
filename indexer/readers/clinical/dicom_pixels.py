"""Decodes one frame of a DICOM image into real values, with its spacing and window."""

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import pixel_array

from radsift.classifiers.errors import InputError
from radsift.indexer.pictures import MAX_PIXELS
from radsift.indexer.readers.clinical.dicom_files import group, items, number, numbers, text
from radsift.indexer.readers.clinical.frames import Picture, compact
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.jpeg_process import decode_apart

# GDCM would be tried first. It is the least safe, so it gets only what these cannot decode.
_PLUGINS = {
    uid.JPEGBaseline8Bit: "pillow", uid.JPEG2000: "pillow", uid.JPEG2000Lossless: "pillow",
    uid.JPEGLSLossless: "pyjpegls", uid.JPEGLSNearLossless: "pyjpegls", uid.RLELossless: "pydicom",
}  # fmt: skip
_TISSUE_REGION, _CENTIMETRES = 1, 3


def stored_values(dataset: Dataset, frame: int) -> np.ndarray:
    """Colour comes as RGB, whatever it was stored as."""
    with parsing("the pixel data"):
        if (count := dataset.Rows * dataset.Columns) > MAX_PIXELS:
            raise InputError(f"the image has more than {MAX_PIXELS:,} pixels")
        syntax = dataset.file_meta.TransferSyntaxUID
        if dataset.BitsAllocated == 1 and not syntax.is_compressed:
            # Frames of bits follow each other with no padding, so one may start within a byte.
            start, skipped = divmod(frame * count, 8)
            packed = np.frombuffer(dataset.PixelData, np.uint8)[start : start + count // 8 + 2]
            bits = np.unpackbits(packed, bitorder="little")[skipped : skipped + count]
            return bits.reshape(dataset.Rows, dataset.Columns)
        _require_decoder(syntax, dataset.BitsAllocated)
        # Pillow reads only some of JPEG 2000's colour.
        is_hard = syntax in uid.JPEG2000TransferSyntaxes and dataset.SamplesPerPixel > 1
        if is_hard or (syntax.is_compressed and syntax not in _PLUGINS):
            return decode_apart(dataset, frame)
        return pixel_array(dataset, index=frame, decoding_plugin=_PLUGINS.get(syntax, ""))


def read_picture(dataset: Dataset, frame: int) -> Picture:
    stored = stored_values(dataset, frame)
    with parsing("the image's header"):
        photometric = text(dataset, "PhotometricInterpretation")
        if photometric == "PALETTE COLOR":
            stored = apply_color_lut(stored, dataset)[..., :3]
        region, spacing_mm = _region(dataset), _spacing_mm(dataset, frame)
        if stored.ndim == 3:
            return Picture(_grey(stored), spacing_mm, region=region, was_colour=True)
        transform = group(dataset, frame, "PixelValueTransformationSequence")
        values, window = _rescaled(stored, transform), _window(dataset, frame)
        is_hu = _is_hu(dataset, frame, transform)
        # Hounsfield units mean the same however they are to be shown.
        if photometric == "MONOCHROME1" and not is_hu:
            bits = int(number(dataset, "BitsStored", 8))
            lowest = -(1 << bits - 1) if number(dataset, "PixelRepresentation") else 0
            mirror = _rescaled(np.array([lowest, lowest + (1 << bits) - 1]), transform).sum()
            values, window = mirror - values, window and (float(mirror - window[0]), window[1])
        return Picture(compact(values), spacing_mm, 0.0 if is_hu else None, window, region)


def _require_decoder(syntax: uid.UID, bits: int) -> None:
    if syntax == uid.JPEGExtended12Bit and bits > 8:
        raise InputError("the pixels are encoded as lossy 12-bit JPEG, which cannot be decoded")
    try:
        is_available = get_decoder(syntax).is_available
    except NotImplementedError:
        is_available = False
    if not is_available:
        name = syntax.name if syntax.keyword else "a private transfer syntax"
        raise InputError(f"the pixels are encoded as {name}, which cannot be decoded")


def _grey(colour: np.ndarray) -> np.ndarray:
    eight_bits = (colour >> 8 if colour.max() > 255 else colour).astype(np.uint8)
    return np.asarray(Image.fromarray(eight_bits).convert("L"))


def _rescaled(stored: np.ndarray, transform: Dataset) -> np.ndarray:
    if items(transform, "ModalityLUTSequence"):
        return np.asarray(apply_modality_lut(stored, transform), np.int64)
    slope, intercept = number(transform, "RescaleSlope") or 1, number(transform, "RescaleIntercept")
    return stored if (slope, intercept) == (1, 0) else stored.astype(float) * slope + intercept


def _is_hu(dataset: Dataset, frame: int, transform: Dataset) -> bool:
    """Many converters write US, for "unspecified", on ordinary CT. A perfusion map has units."""
    mapping = group(dataset, frame, "RealWorldValueMappingSequence")
    units = {text(code, "CodeValue") for code in items(mapping, "MeasurementUnitsCodeSequence")}
    return (
        text(dataset, "Modality") == "CT"
        and dataset.BitsAllocated > 8
        and bool(numbers(transform, "RescaleIntercept"))
        and text(transform, "RescaleType").upper() in ("", "HU", "US", "HOUNSFIELD UNITS")
        and units <= {"[hnsf'U]"}
    )


def _window(dataset: Dataset, frame: int) -> tuple[float, float] | None:
    """The first of its windows, or else the range that its lookup table covers."""
    shown = group(dataset, frame, "FrameVOILUTSequence")
    if numbers(shown, "WindowCenter") and number(shown, "WindowWidth") > 0:
        return number(shown, "WindowCenter"), number(shown, "WindowWidth")
    for table in items(shown, "VOILUTSequence"):
        if len(descriptor := numbers(table, "LUTDescriptor")) == 3:
            width = descriptor[0] or 65_536
            return descriptor[1] + width / 2, width
    return None


def _tissue_regions(dataset: Dataset) -> list[Dataset]:
    regions = items(dataset, "SequenceOfUltrasoundRegions")
    return [region for region in regions if number(region, "RegionSpatialFormat") == _TISSUE_REGION]


def _region(dataset: Dataset) -> tuple[slice, slice] | None:
    if not (regions := _tissue_regions(dataset)):
        return None

    def span(axis: str) -> slice:
        first = min(number(region, f"RegionLocationMin{axis}0") for region in regions)
        last = max(number(region, f"RegionLocationMax{axis}1") for region in regions)
        return slice(int(first), int(last) + 1)

    return span("Y"), span("X")


def _spacing_mm(dataset: Dataset, frame: int) -> tuple[float, float] | None:
    """Panes of an ultrasound screen may differ in scale, and then no one spacing is true."""
    scales = {
        (10 * abs(number(region, "PhysicalDeltaY")), 10 * abs(number(region, "PhysicalDeltaX")))
        for region in _tissue_regions(dataset)
        if number(region, "PhysicalUnitsXDirection") == _CENTIMETRES
    }
    candidates = (
        numbers(group(dataset, frame, "PixelMeasuresSequence"), "PixelSpacing"),
        *(scales if len(scales) == 1 else ()),
        numbers(dataset, "ImagerPixelSpacing"),
    )
    return next(((s[0], s[1]) for s in candidates if len(s) == 2 and min(s) > 0), None)
