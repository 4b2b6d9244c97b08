"""The few attributes that are taken from a DICOM header."""

import re
from contextlib import suppress
from datetime import date

from pydicom import Dataset, uid

from radsift.indexer.readers.clinical.dicom_files import group, meanings, number, sop_class, text
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.manifest import age_in_years

MODALITIES = {
    "CT": "ct", "MR": "mri", "US": "ultrasound", "PT": "pet", "NM": "nuclear", "DX": "xray",
    "XC": "photo", "IVUS": "ultrasound", "ST": "nuclear",
    **dict.fromkeys(("CR", "MG", "XA", "RF", "RG", "IO", "PX", "BMD"), "xray"),
    **dict.fromkeys(("ES", "GM", "SM", "OP", "DMS"), "photo"),
}  # fmt: skip

_PEOPLE = (
    "PatientName", "OtherPatientNames", "ReferringPhysicianName", "PerformingPhysicianName",
    "OperatorsName", "ContentCreatorName",
)  # fmt: skip
# What a scanner or a detector writes itself, and so has no screen's text in it.
_FROM_THE_DEVICE = re.compile(
    r"(Legacy Converted )?(Enhanced )?(CT|MR|PET|Positron Emission Tomography|Nuclear Medicine"
    r"|Computed Radiography|Digital (Mammography )?X-Ray|Breast Tomosynthesis) Image Storage"
)
_NOT_PICTURES = (uid.RTDoseStorage, uid.MRSpectroscopyStorage, uid.SegmentationStorage)
_SCREEN = re.compile(r"SCREEN|CAPTURE|DOSE|PROTOCOL|REPORT|\bVRT?\b")


def facts_of(dataset: Dataset) -> Facts:
    return Facts(
        patient=text(dataset, "PatientID") or text(dataset, "PatientName").strip("^ ") or None,
        names=tuple(name for keyword in _PEOPLE if (name := text(dataset, keyword))),
        age=_age(dataset),
        sex={"F": "female", "M": "male"}.get(text(dataset, "PatientSex").upper()),
        modality=MODALITIES.get(text(dataset, "Modality").upper()),
    )


def region_words(dataset: Dataset) -> tuple[str, ...]:
    """What may name the body part, the most reliable first."""
    coded = meanings(group(dataset, 0, "FrameAnatomySequence"), "AnatomicRegionSequence")
    return (
        *coded,
        text(dataset, "BodyPartExamined"),
        "breast" if text(dataset, "Modality") == "MG" else "",
        text(dataset, "SeriesDescription"),
        text(dataset, "StudyDescription"),
    )


def risk_of(dataset: Dataset) -> str | None:
    """Why the whole frame may show a name. A header that denies it counts for nothing."""
    if text(dataset, "BurnedInAnnotation").upper() == "YES":
        return "its header says that text is burned into it"
    if text(dataset, "Modality") in ("US", "IVUS"):
        return "ultrasound frames often show a name"
    is_grey = text(dataset, "PhotometricInterpretation").startswith("MONOCHROME")
    if (
        not (_FROM_THE_DEVICE.match(sop_class(dataset).name) and is_grey)
        or _SCREEN.search(text(dataset, "ImageType").upper())
        or text(dataset, "ConversionType")
    ):
        return "screen captures, films and photographs often show a name"
    return None


def is_image(dataset: Dataset) -> bool:
    """A file of an image's class counts even if it was cut short, so that it is reported."""
    kind = sop_class(dataset)
    has_pixels = "Image Storage" in kind.name or number(dataset, "Rows") > 0
    return has_pixels and kind not in _NOT_PICTURES and text(dataset, "Modality") != "SEG"


def _age(dataset: Dataset) -> float | None:
    """A header's odd age is no reason to refuse its image."""
    years = age_in_years(text(dataset, "PatientAge"))
    if not years:
        with suppress(ValueError):
            born, seen = (
                date.fromisoformat(text(dataset, k)) for k in ("PatientBirthDate", "StudyDate")
            )
            years = int(seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day)))
    # Anonymisers write 000Y, and dates of birth such as the day of the study.
    return years if years and 0 < years <= 130 else None
