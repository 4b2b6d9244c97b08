"""A lesion as an AIM 4 annotation, with the image that it is drawn on."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
from lxml import etree
from lxml.builder import ElementMaker  # type: ignore[import-not-found]
from pydicom import Dataset
from skimage.measure import find_contours

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.terms.vocabulary import vocabulary_for
from radsift.indexer.crops import Crop
from radsift.indexer.readers.clinical.aim import FROM_DIAMETER, OWN_SCHEME
from radsift.indexer.readers.clinical.dicom_export import dicom_bytes, dicom_image, uid_of
from radsift.indexer.readers.markup import Element
from radsift.search.record import Record

_AIM = "gme://caCORE.caCORE/4.4/edu.northwestern.radiology.AIM"
_ISO = "uri:iso.org:21090"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_TYPE = f"{{{_XSI}}}type"
_RADLEX_ORGANS = {"lung": "RID1301", "liver": "RID58", "breast": "RID28749", "brain": "RID6434"}
_RADLEX_LESION = "RID38780"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_make: Any = ElementMaker(namespace=_AIM, nsmap={None: _AIM, "iso": _ISO, "xsi": _XSI})


def aim_files(record: Record, crop: Crop) -> dict[str, bytes]:
    """By file name. Only terms that a person gave or confirmed are written, never predictions."""
    if crop.mask is None:
        raise RadsiftError(f"{record.id} has no outline, so it cannot be exported as AIM.")
    image, now = dicom_image(record, crop), datetime.now(UTC).strftime("%Y%m%d%H%M%S")
    annotation = _make.ImageAnnotation(
        _uid(record, "annotation"),
        _code("lesion", _RADLEX_LESION),
        *[_code("outlined from a diameter", own=FROM_DIAMETER)] * record.from_diameter,
        _value("dateTime", now),
        _value("name", record.label or ""),
        *_findings(record),
        _make.markupEntityCollection(*_markup(record, crop.mask, image)),
        _make.imageReferenceEntityCollection(_image_reference(record, image, now)),
    )
    collection = _make.ImageAnnotationCollection(
        _uid(record, "collection"),
        _value("dateTime", now),
        _make.person(_value("name", ""), _value("id", image.PatientID)),
        _make.imageAnnotations(annotation),
        aimVersion="AIMv4_0",
    )
    text = etree.tostring(collection, xml_declaration=True, encoding="UTF-8", pretty_print=True)
    return {f"{record.id}.xml": text, f"{record.id}.dcm": dicom_bytes(image)}


def _value(name: str, value: object) -> Any:
    return _make(name, value=_NOT_IN_XML.sub(" ", str(value)))


def _uid(record: Record, role: str) -> Any:
    return _make.uniqueIdentifier(root=uid_of(record, role))


def _code(meaning: str, radlex: str | None = None, own: str = "") -> Any:
    shown = _value(f"{{{_ISO}}}displayName", meaning)
    scheme = "RadLex" if radlex else OWN_SCHEME
    return _make.typeCode(shown, code=radlex or own, codeSystemName=scheme)


def _findings(record: Record) -> Iterator[Element]:
    if anatomy := record.anatomy:
        code = _code(anatomy.replace("-", " "), _RADLEX_ORGANS.get(anatomy), anatomy)
        entity = _make.ImagingPhysicalEntity(
            _uid(record, "site"), code, _value("label", "Location")
        )
        yield _make.imagingPhysicalEntityCollection(entity)
    if record.diagnosis:
        inference = _make.InferenceEntity(
            _uid(record, "diagnosis"),
            _code(record.diagnosis, own="diagnosis"),
            _value("imageEvidence", "false"),
        )
        yield _make.inferenceEntityCollection(inference)
    vocabulary = vocabulary_for(record.modality or "", record.anatomy or "")
    listed = {term.slug: (c.name, term.radlex) for c in vocabulary.categories for term in c.terms}
    characteristics = []
    for term in record.terms:
        if record.term_origins.get(term) in ("given", "corrected"):
            category, radlex = listed.get(term, ("Other", None))
            code = _code(term.replace("-", " "), radlex, term)
            characteristics.append(
                _make.ImagingObservationCharacteristic(code, _value("label", category))
            )
    if characteristics:
        observation = _make.ImagingObservationEntity(
            _uid(record, "observation"),
            _code("lesion", _RADLEX_LESION),
            _make.imagingObservationCharacteristicCollection(*characteristics),
        )
        yield _make.imagingObservationEntityCollection(observation)


def _markup(record: Record, mask: np.ndarray, image: Dataset) -> Iterator[Element]:
    """Each border runs midway between pixels, so filling it gives back exactly the mask."""
    for index, border in enumerate(find_contours(np.pad(mask, 1), 0.5), 1):
        # Less the padding, and counted from the image's corner.
        ys, xs = (border - 0.5).T
        is_outer = xs[:-1] @ ys[1:] > xs[1:] @ ys[:-1]
        points = (
            _make.TwoDimensionSpatialCoordinate(
                _value("coordinateIndex", place), _value("x", x), _value("y", y)
            )
            for place, (x, y) in enumerate(zip(xs.tolist(), ys.tolist(), strict=True))
        )
        yield _make.MarkupEntity(
            {_TYPE: "TwoDimensionPolyline"},
            _uid(record, f"shape {index}"),
            _value("shapeIdentifier", index),
            _value("includeFlag", "true" if is_outer else "false"),
            _make.imageReferenceUid(root=image.SOPInstanceUID),
            _value("referencedFrameNumber", 1),
            _make.twoDimensionSpatialCoordinateCollection(*points),
        )


def _image_reference(record: Record, image: Dataset, now: str) -> Any:
    """The schema wants the study's date. That is not kept, so the export's stands in for it."""
    instance = _make.Image(
        _make.sopClassUid(root=image.SOPClassUID), _make.sopInstanceUid(root=image.SOPInstanceUID)
    )
    series = _make.imageSeries(
        _make.instanceUid(root=image.SeriesInstanceUID),
        _make.modality(code=image.Modality, codeSystemName="DCM"),
        _make.imageCollection(instance),
    )
    study = _make.imageStudy(
        _make.instanceUid(root=image.StudyInstanceUID),
        _value("startDate", now[:8]),
        _value("startTime", now[8:]),
        series,
    )
    return _make.ImageReferenceEntity(
        {_TYPE: "DicomImageReferenceEntity"}, _uid(record, "reference"), study
    )
