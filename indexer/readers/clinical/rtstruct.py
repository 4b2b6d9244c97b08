"""The regions of a radiotherapy structure set."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.dicom_files import items, meanings, number, text
from radsift.indexer.readers.clinical.dicom_headers import facts_of
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.shapes import Shape

# The skin, the couch and the like: a treatment plan needs them, but they are nothing to look for.
_EQUIPMENT = frozenset(["EXTERNAL", "SUPPORT", "FIXATION", "BOLUS", "ISOCENTER", "MARKER"])
_SERIES = (
    "ReferencedFrameOfReferenceSequence", "RTReferencedStudySequence", "RTReferencedSeriesSequence",
)  # fmt: skip


def read_rtstruct(dataset: Dataset) -> list[Outline]:
    header, outlines = facts_of(dataset), []
    series = {text(item, "SeriesInstanceUID") for item in items(dataset, *_SERIES)}
    drawings, notes = (
        {number(item, "ReferencedROINumber"): item for item in items(dataset, keyword)}
        for keyword in ("ROIContourSequence", "RTROIObservationsSequence")
    )
    for region in dataset.StructureSetROISequence:
        index, name = int(region.ROINumber), text(region, "ROIName")
        drawing, note = drawings.get(index, Dataset()), notes.get(index, Dataset())
        if text(note, "RTROIInterpretedType") in _EQUIPMENT:
            continue
        images = items(drawing, "ContourSequence", "ContourImageSequence")
        outline = Outline(
            Reference(dataset.SOPInstanceUID, index),
            f"region {index}",
            Facts(header.patient, header.names, label=name),
            (
                *meanings(note, "AnatomicRegionSequence"),
                *meanings(note, "RTROIIdentificationCodeSequence"),
                name,
            ),
            frame_of_reference=text(region, "ReferencedFrameOfReferenceUID")
            or text(dataset, "FrameOfReferenceUID"),
            named_uids=frozenset(series | {text(i, "ReferencedSOPInstanceUID") for i in images}),
        )
        try:
            outlines.append(replace(outline, contours=_contours(drawing)))
        except InputError as error:
            outlines.append(replace(outline, problem=str(error)))
    return outlines


def _contours(drawing: Dataset) -> tuple[Shape, ...]:
    with parsing("a contour"):
        contours = items(drawing, "ContourSequence")
        closed = [c for c in contours if not text(c, "ContourGeometricType").startswith("OPEN")]
        if contours and not closed:
            raise InputError("its contours are open lines, and outline no area")
        # From the file's own text: pydicom would make an object of each of a million numbers.
        written = (contour.get_item("ContourData").value for contour in closed)
        return tuple(
            Shape(np.array(data.strip(b" \0").split(b"\\"), float).reshape(-1, 3))
            for data in written
            if data
        )
