"""The measurement groups of a structured report (TID 1500), and AIM's own form of such a report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydicom import Dataset

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.coded_terms import Answer, Code
from radsift.indexer.readers.clinical.dicom_files import items, number, text
from radsift.indexer.readers.clinical.dicom_headers import facts_of
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.shapes import Shape, circle, ellipse, pixel_points

# Concept names, by their code values. SNOMED has an old and a new value for each.
_GROUPS = ("125007", "zzz002")
_SITES = ("363698007", "G-C0E3", "zzz008")
_FINDING, _TRACKING_NAME, _AIM_OBSERVATION = "121071", "112039", "zzz009"
_DIAGNOSES = ("439401001", "29308-4", "121073", "121077", "111042")
# The finding's category, the method, laterality, and the geometric purpose of a region.
_NOT_TERMS = ("276214006", "370129005", "G-C036", "272741003", "G-C171", "130400")


def read_report(dataset: Dataset) -> list[Outline]:
    """A group that marks no place, such as one that measures a whole image, gives nothing."""
    header, outlines = facts_of(dataset), []
    everything = list(_below(dataset))
    names = header.names + tuple(text(item, "PersonName") for item in everything)
    for index, group in enumerate((item for item in everything if _name(item) in _GROUPS), 1):
        outline = Outline(
            Reference(dataset.SOPInstanceUID, index),
            f"measurement group {index}",
            replace(_facts(group), patient=header.patient, names=names),
            tuple(_values(group, *_SITES, _FINDING)),
        )
        try:
            with parsing("a region"):
                outline = _with_regions(outline, list(_below(group)))
        except InputError as error:
            outline = replace(outline, problem=str(error))
        if outline.drawn or outline.contours or outline.segment or outline.problem:
            outlines.append(outline)
    return outlines


def _below(parent: Dataset) -> Iterator[Dataset]:
    for item in items(parent, "ContentSequence"):
        yield item
        yield from _below(item)


def _code(item: Dataset, keyword: str) -> Code:
    code = next(iter(items(item, keyword)), Dataset())
    return Code(text(code, "CodeValue"), text(code, "CodeMeaning"))


def _name(item: Dataset) -> str:
    return _code(item, "ConceptNameCodeSequence").value


def _coded(parent: Dataset) -> list[Dataset]:
    return [item for item in items(parent, "ContentSequence") if "ConceptCodeSequence" in item]


def _values(group: Dataset, *names: str) -> list[str]:
    coded = _coded(group)
    return [_code(i, "ConceptCodeSequence").meaning for n in names for i in coded if _name(i) == n]


def _facts(group: Dataset) -> Facts:
    answers: list[Answer] = []
    for item in _coded(group):
        question, answer = (
            _code(item, "ConceptNameCodeSequence"),
            _code(item, "ConceptCodeSequence"),
        )
        if question.value == _AIM_OBSERVATION:
            answers += [(answer.meaning, _code(i, "ConceptCodeSequence")) for i in _coded(item)]
        elif question.value not in (*_SITES, *_DIAGNOSES, *_NOT_TERMS):
            answers.append((question.meaning, answer))
    tracked = [item for item in items(group, "ContentSequence") if _name(item) == _TRACKING_NAME]
    return Facts(
        label=text(tracked[0], "TextValue") if tracked else None,
        diagnosis="; ".join(_values(group, *_DIAGNOSES)) or None,
        answers=tuple(answers),
    )


def _with_regions(outline: Outline, content: list[Dataset]) -> Outline:
    drawn: dict[Reference, list[Shape]] = defaultdict(list)
    contours: list[Shape] = []
    segment, space, named = None, "", set()
    for item in content:
        for source in items(item, "ReferencedSOPSequence"):
            named.add(uid := text(source, "ReferencedSOPInstanceUID"))
            if "ReferencedSegmentNumber" in source:
                segment = Reference(uid, int(number(source, "ReferencedSegmentNumber")))
        kind = text(item, "GraphicType")
        if item.get("ValueType") == "SCOORD":
            shape = Shape(_polygon(kind, pixel_points(item.GraphicData)))
            sources = items(item, "ContentSequence", "ReferencedSOPSequence")
            if not sources:
                raise InputError("a region does not name the image that it is drawn on")
            frame = int(number(sources[0], "ReferencedFrameNumber")) or 1
            drawn[Reference(sources[0].ReferencedSOPInstanceUID, frame)].append(shape)
        elif item.get("ValueType") == "SCOORD3D":
            contours += map(Shape, _polygons_mm(kind, np.reshape(item.GraphicData, (-1, 3))))
            space = text(item, "ReferencedFrameOfReferenceUID")
    # A diameter that was measured on a region in space must not stand in for that region.
    is_measure = all(len(shape.points) < 3 for shapes in drawn.values() for shape in shapes)
    return replace(
        outline,
        drawn={} if contours and is_measure else dict(drawn),
        contours=tuple(contours),
        segment=segment,
        frame_of_reference=space,
        named_uids=frozenset(named),
    )


def _polygon(kind: str, points: np.ndarray) -> np.ndarray:
    if kind == "CIRCLE":
        return circle(*points)
    if kind == "ELLIPSE":
        return ellipse(points)
    return points[:1] if kind == "MULTIPOINT" else points


def _polygons_mm(kind: str, points: np.ndarray) -> list[np.ndarray]:
    """An ellipsoid is given by its three central sections, of which one lies in the slices."""
    if kind == "ELLIPSOID":
        return [ellipse(np.delete(points, [axis, axis + 1], axis=0)) for axis in (0, 2, 4)]
    return [_polygon(kind, points)]
