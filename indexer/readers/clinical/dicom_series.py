"""Sorts DICOM images into stacks of parallel slices, from their headers alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.dicom_files import (
    frame_count,
    number,
    plane_of,
    read_dicom,
    text,
)
from radsift.indexer.readers.clinical.dicom_headers import facts_of, is_image, region_words, risk_of
from radsift.indexer.readers.clinical.dicom_pixels import read_picture
from radsift.indexer.readers.clinical.formats import file_format
from radsift.indexer.readers.clinical.frames import Frame, Picture, Plane, Stack
from radsift.indexer.readers.clinical.guard import parsing

# Slices further apart than this many times the usual gap have others missing between them.
_WIDEST_STEP = 1.5


def image_stack(source: Path | bytes) -> Stack:
    """Of a file that is read by itself."""
    dataset = read_dicom(source)
    with parsing("the DICOM file"):
        if not is_image(dataset):
            raise InputError("the DICOM file is not an image")
    return next(series_stacks([file_stack(dataset, lambda: dataset)]))


def folder_stack(folder: Path) -> Stack:
    """Of a folder that holds one series."""
    with parsing("the folder"):
        files = sorted(file for file in folder.iterdir() if file_format(file) == "dicom")
        headers = ((file, read_dicom(file, header_only=True)) for file in files)
        images = (file_stack(h, partial(read_dicom, file)) for file, h in headers if is_image(h))
        stacks = sorted(series_stacks(images), key=lambda stack: -len(stack.frames))
    if len({stack.series_uid for stack in stacks}) != 1:
        raise InputError("a folder must hold the images of one DICOM series")
    return stacks[0]


def file_stack(header: Dataset, whole_file: Callable[[], Dataset], place: str = "") -> Stack:
    """The frames of one file, in its own order. `whole_file` is called to decode one."""
    with parsing("the image's header"):
        if not (uid := text(header, "SOPInstanceUID")):
            raise InputError("the image has no SOP Instance UID")
        shape, count, risk = (
            (header.Rows + 0, header.Columns + 0),
            frame_count(header),
            risk_of(header),
        )
        first = int(number(header, "InstanceNumber", 1)) if count == 1 else 1
        # A localizer shares the slices' frame of reference, but nothing is outlined on it.
        is_placed = "LOCALIZER" not in text(header, "ImageType")
        planes = [plane_of(header, index) if is_placed else None for index in range(count)]
        frames = tuple(
            Frame(
                shape,
                partial(_picture, whole_file, index),
                plane,
                first + index,
                uid,
                index + 1,
                place,
                risk,
                is_scan=bool(plane) or index == count // 2,
            )
            for index, plane in enumerate(planes)
        )
        facts, series = facts_of(header), text(header, "SeriesInstanceUID") or uid
        patient = facts.patient or text(header, "StudyInstanceUID") or series
        return Stack(
            frames,
            replace(facts, patient=patient, series=series),
            series,
            text(header, "FrameOfReferenceUID"),
            region_words(header),
        )


def series_stacks(files: Iterable[Stack]) -> Iterator[Stack]:
    """A series that holds several orientations, phases or echoes gives a stack for each."""
    alike: dict[Any, tuple[Stack, list[Frame]]] = {}
    for file in files:
        for frame in file.frames:
            facing = frame.plane and tuple(np.round(frame.plane.normal, 2) + 0.0)
            key = file.facts.patient, file.series_uid, facing
            alike.setdefault(key, (file, []))[1].append(frame)
    parts = Counter[str]()
    for file, frames in alike.values():
        frames.sort(key=lambda frame: (frame.slice, frame.uid))
        plane = frames[0].plane
        for run in _runs(frames, plane) if plane else [frames]:
            parts[file.series_uid] += 1
            part = parts[file.series_uid]
            series = file.series_uid + (f"/{part}" if part > 1 else "")
            yield replace(file, frames=tuple(run), facts=replace(file.facts, series=series))


def _picture(whole_file: Callable[[], Dataset], index: int) -> Picture:
    return read_picture(whole_file(), index)


def _runs(frames: list[Frame], plane: Plane) -> Iterator[list[Frame]]:
    """The first frame at each position goes to the first run, the second to the second."""
    runs: dict[int, list[tuple[float, Frame]]] = defaultdict(list)
    seen = Counter[float]()
    for frame in frames:
        height = round(float((frame.plane or plane).origin_mm @ plane.normal), 2)
        runs[seen[height]].append((height, frame))
        seen[height] += 1
    for run in runs.values():
        run.sort(key=lambda pair: pair[0], reverse=run[0][0] > run[-1][0])
        yield _numbered(run)


def _numbered(run: list[tuple[float, Frame]]) -> list[Frame]:
    """From the first one's instance number, so that a series sent in parts keeps its numbers."""
    gaps = np.abs(np.diff([height for height, _ in run]))
    usual = float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 0
    numbered = [run[0][1]]
    for gap, ((_, before), (_, frame)) in zip(gaps, pairwise(run), strict=True):
        thickness = max(f.plane.thickness_mm for f in (before, frame) if f.plane)
        slab = max(thickness, min(usual, 2 * thickness or usual))
        step = 1 if gap <= _WIDEST_STEP * slab else round(gap / slab)
        numbered.append(replace(frame, slice=(numbered[-1].slice or 0) + step))
    return numbered
