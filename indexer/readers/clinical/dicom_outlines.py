"""The outlines of a DICOM file, whichever of the three kinds it is."""

from collections.abc import Callable
from pathlib import Path

from pydicom import Dataset

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.dicom_files import read_dicom, sop_class, text
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline
from radsift.indexer.readers.clinical.reports import read_report
from radsift.indexer.readers.clinical.rtstruct import read_rtstruct
from radsift.indexer.readers.clinical.seg import read_seg

_READERS: dict[str, Callable[[Dataset], list[Outline]]] = {
    "SEG": read_seg,
    "RTSTRUCT": read_rtstruct,
    "SR": read_report,
}


def outline_kind(header: Dataset) -> str | None:
    kinds = {"Segmentation Storage": "SEG", "RT Structure Set Storage": "RTSTRUCT"}
    kind = kinds.get(sop_class(header).name, text(header, "Modality"))
    return kind if kind in _READERS else None


def dicom_outlines(file: Path) -> list[Outline]:
    dataset = read_dicom(file)
    with parsing("the DICOM file"):
        if not (kind := outline_kind(dataset)):
            raise InputError("the DICOM file is not a SEG, an RTSTRUCT or a structured report")
        return _READERS[kind](dataset)
