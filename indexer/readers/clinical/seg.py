"""The segments of a DICOM segmentation: binary, fractional, or a label map."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from pydicom import Dataset

from radsift.indexer.readers.clinical.dicom_files import (
    frame_count,
    group,
    items,
    meanings,
    number,
    plane_of,
    text,
)
from radsift.indexer.readers.clinical.dicom_headers import facts_of
from radsift.indexer.readers.clinical.dicom_pixels import stored_values
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.outlines import Outline, Reference, Sheet


def read_seg(dataset: Dataset) -> list[Outline]:
    is_label_map = text(dataset, "SegmentationType") == "LABELMAP"
    sheets: dict[int, list[Sheet]] = defaultdict(list)
    for frame in range(frame_count(dataset)):
        if is_label_map:
            present = np.unique(stored_values(dataset, frame)).tolist()
        else:
            named = group(dataset, frame, "SegmentIdentificationSequence")
            present = [int(number(named, "ReferencedSegmentNumber", 1))]
        plane, image = plane_of(dataset, frame), _source_image(dataset, frame)
        for segment in present:
            load = partial(_mask, dataset, frame, segment if is_label_map else None)
            sheets[segment].append(Sheet(load, plane, image))
    series = {text(s, "SeriesInstanceUID") for s in items(dataset, "ReferencedSeriesSequence")}
    header, outlines = facts_of(dataset), []
    for segment in dataset.SegmentSequence:
        index = int(segment.SegmentNumber)
        if is_label_map and index == number(dataset, "PixelPaddingValue"):
            continue
        label, kinds = (
            text(segment, "SegmentLabel"),
            meanings(segment, "SegmentedPropertyTypeCodeSequence"),
        )
        outlines.append(
            Outline(
                Reference(dataset.SOPInstanceUID, index),
                f"segment {index}",
                Facts(header.patient, header.names, label=label or next(iter(kinds), None)),
                (*meanings(segment, "AnatomicRegionSequence"), *kinds, label),
                sheets=_with_thickness(sheets[index]),
                frame_of_reference=text(dataset, "FrameOfReferenceUID"),
                named_uids=frozenset(series | {s.image.uid for s in sheets[index] if s.image}),
            )
        )
    return outlines


def _source_image(dataset: Dataset, frame: int) -> Reference | None:
    sources = items(group(dataset, frame, "DerivationImageSequence"), "SourceImageSequence")
    sources = sources or items(dataset, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
    if len(sources) != 1:
        return None
    uid = text(sources[0], "ReferencedSOPInstanceUID")
    return Reference(uid, int(number(sources[0], "ReferencedFrameNumber", 1)))


def _mask(dataset: Dataset, frame: int, label: int | None) -> np.ndarray:
    values = stored_values(dataset, frame)
    if label is not None:
        return np.asarray(values == label)
    is_fractional = text(dataset, "SegmentationType") == "FRACTIONAL"
    full = number(dataset, "MaximumFractionalValue", 255) if is_fractional else 1
    return values >= full / 2


def _with_thickness(sheets: list[Sheet]) -> tuple[Sheet, ...]:
    """Slices that overlap are thicker than they are apart, and reach no further than the next."""
    planes = [sheet.plane for sheet in sheets if sheet.plane]
    gaps = np.diff(np.unique([round(p.origin_mm @ planes[0].normal, 2) for p in planes]))
    if not len(gaps):
        return tuple(sheets)
    thickness_mm = min(float(gaps.min()), planes[0].thickness_mm or np.inf)
    return tuple(
        replace(sheet, plane=sheet.plane and replace(sheet.plane, thickness_mm=thickness_mm))
        for sheet in sheets
    )
