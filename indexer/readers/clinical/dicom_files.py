"""Opens DICOM files, and finds attributes wherever classic and enhanced files keep them."""

import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset, filereader, uid

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.frames import Plane
from radsift.indexer.readers.clinical.guard import parsing

MAX_FILE_BYTES = 4 << 30
MAX_INFLATED_BYTES = 512 << 20
MAX_FRAMES = 100_000

_DEFLATED_AT_ONCE = 1 << 14


def read_dicom(source: Path | bytes, *, header_only: bool = False) -> Dataset:
    with parsing("the DICOM file"):
        if isinstance(source, Path) and not source.is_file():
            raise InputError("not a file")
        if isinstance(source, Path) and source.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than {MAX_FILE_BYTES >> 30} GiB")
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            _require_inflated_size(file)
            file.seek(0)
            dataset = pydicom.dcmread(file, force=True, stop_before_pixels=header_only)
        if not (dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")):
            raise InputError("not a DICOM file, or only the start of one")
        if "TransferSyntaxUID" not in dataset.file_meta:
            is_implicit = dataset.original_encoding[0]
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
            )
        return dataset


def _require_inflated_size(file: BinaryIO) -> None:
    """pydicom inflates a deflated file whole, even for its header, and that may be 1,000-fold."""
    filereader.read_preamble(file, force=True)
    meta = filereader.read_dataset(
        file, is_implicit_VR=False, is_little_endian=True, stop_when=lambda tag, *_: tag.group != 2
    )
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (deflated := file.read(_DEFLATED_AT_ONCE)):
        if (size := size + len(inflater.decompress(deflated))) > MAX_INFLATED_BYTES:
            raise InputError(f"the file inflates to over {MAX_INFLATED_BYTES >> 20} MiB")


def sop_class(dataset: Dataset) -> uid.UID:
    return uid.UID(text(dataset, "SOPClassUID") or dataset.file_meta.MediaStorageSOPClassUID)


def text(dataset: Dataset, keyword: str) -> str:
    value = dataset.get(keyword)
    return "" if value is None else str(value).strip()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Empty if the attribute is absent, blank, or anything but finite numbers."""
    try:
        values = np.array(dataset.get(keyword, ()), float).ravel()
    except (TypeError, ValueError):
        return []
    return list(values.tolist()) if np.isfinite(values).all() else []


def number(dataset: Dataset, keyword: str, default: float = 0) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def items(dataset: Dataset, *path: str) -> list[Dataset]:
    """All the items at the end of a path of sequences."""
    found = [dataset]
    for keyword in path:
        found = [item for parent in found for item in parent.get(keyword) or ()]
    return found


def meanings(dataset: Dataset, *path: str) -> list[str]:
    return [text(code, "CodeMeaning") for code in items(dataset, *path)]


def frame_count(dataset: Dataset) -> int:
    if (count := int(number(dataset, "NumberOfFrames"))) > MAX_FRAMES:
        raise InputError(f"the file has more than {MAX_FRAMES:,} frames")
    return max(count, 1)


def group(dataset: Dataset, frame: int, name: str) -> Dataset:
    """A frame's functional group, else the one that all share, else the top level."""
    per_frame: Sequence[Any] = dataset.get("PerFrameFunctionalGroupsSequence") or ()
    own = [per_frame[frame]] if frame < len(per_frame) else []
    for groups in (*own, *items(dataset, "SharedFunctionalGroupsSequence")):
        if found := items(groups, name):
            return found[0]
    return dataset


def plane_of(dataset: Dataset, frame: int) -> Plane | None:
    position = group(dataset, frame, "PlanePositionSequence")
    if position is dataset and frame_count(dataset) > 1:
        return None
    measures = group(dataset, frame, "PixelMeasuresSequence")
    origin, spacing = numbers(position, "ImagePositionPatient"), numbers(measures, "PixelSpacing")
    cosines = numbers(group(dataset, frame, "PlaneOrientationSequence"), "ImageOrientationPatient")
    if (len(origin), len(cosines), len(spacing)) != (3, 6, 2):
        return None
    # The first three cosines run along a row, and the first spacing is between rows.
    steps = np.array([cosines[3:], cosines[:3]]) * np.array(spacing)[:, None]
    if np.linalg.det(steps @ steps.T) <= 0:
        return None
    thickness = abs(number(measures, "SpacingBetweenSlices")) or number(measures, "SliceThickness")
    return Plane(np.array(origin), steps, thickness)
