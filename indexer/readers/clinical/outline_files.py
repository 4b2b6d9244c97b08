"""The outlines of a file of any format."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.aim import read_aim
from radsift.indexer.readers.clinical.dicom_outlines import dicom_outlines
from radsift.indexer.readers.clinical.formats import Format
from radsift.indexer.readers.clinical.frames import Facts
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.osirix import read_osirix
from radsift.indexer.readers.clinical.outlines import Outline, Reference, Sheet
from radsift.indexer.readers.clinical.pairing import bare_name
from radsift.indexer.readers.clinical.volumes import read_volume


def read_outlines(file: Path, kind: Format) -> list[Outline]:
    readers = {"dicom": dicom_outlines, "aim": read_aim, "osirix": read_osirix, "volume": _labels}
    return readers[kind](file)


def one_outline(file: Path, kind: Format, segment: float | None) -> Outline:
    """For a manifest's row. Without a `segment`, all the labels of a mask are one lesion."""
    outlines = read_outlines(file, kind)
    if segment is not None:
        outlines = [o for o in outlines if o.part.endswith(f" {segment:g}")]
    if not outlines:
        raise InputError("it holds no outline" if segment is None else "it has no such `segment`")
    if len(outlines) == 1:
        return outlines[0]
    if kind != "volume":
        raise InputError(f"it holds {len(outlines)} outlines; give the row a `segment`")
    together: dict[bytes, list[Sheet]] = defaultdict(list)
    for sheet in (sheet for outline in outlines for sheet in outline.sheets):
        together[sheet.plane.origin_mm.tobytes() if sheet.plane else b""].append(sheet)
    sheets = tuple(replace(alike[0], load=partial(_union, alike)) for alike in together.values())
    return Outline(Reference(""), "", sheets=sheets)


def _union(sheets: list[Sheet]) -> np.ndarray:
    return np.asarray(np.any([sheet.load() for sheet in sheets], axis=0))


def _labels(file: Path) -> list[Outline]:
    volume = read_volume(file)
    with parsing("the mask"):
        labels = volume.labels() or {(0, 1): []}
    return [
        Outline(
            Reference(f"layer {layer}", label),
            f"{f'layer {layer + 1}, ' if layer else ''}label {label}",
            Facts(label=volume.names.get((layer, label))),
            (volume.names.get((layer, label), ""), bare_name(file)),
            sheets=tuple(sheets),
        )
        for (layer, label), sheets in labels.items()
    ]
