"""Sorts the clinical files of one reading into images and outlines, decoding no DICOM pixels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.dicom_files import read_dicom
from radsift.indexer.readers.clinical.dicom_headers import is_image
from radsift.indexer.readers.clinical.dicom_outlines import outline_kind
from radsift.indexer.readers.clinical.dicom_series import file_stack, series_stacks
from radsift.indexer.readers.clinical.formats import Found
from radsift.indexer.readers.clinical.frames import Stack
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Outline
from radsift.indexer.readers.clinical.pairing import is_named_a_mask
from radsift.indexer.readers.clinical.placing import misfit_mm
from radsift.indexer.readers.clinical.volumes import read_volume
from radsift.search.failures import Failure

_SAME_PLANE_MM = 0.1


@dataclass
class Survey:
    passed_over: Counter[str]
    stacks: list[Stack] = field(default_factory=list)
    # Reports come before segmentations, because they may add terms to a segment.
    reports: list[Found] = field(default_factory=list)
    segmentations: list[Found] = field(default_factory=list)
    volumes: list[Found] = field(default_factory=list)
    masks: list[Found] = field(default_factory=list)
    _files: dict[str, Stack] = field(default_factory=dict)
    _by_uid: dict[str, list[Stack]] = field(default_factory=lambda: defaultdict(list))
    _series_under: dict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        # The frames of one file are decoded one after another, and no other file is held.
        self._whole_file = lru_cache(maxsize=1)(read_dicom)

    def take(self, files: Iterable[Found]) -> Iterator[Failure]:
        for found in files:
            try:
                self._sort(found)
            except InputError as error:
                yield Failure(place=found.place, cause=str(error))
        self.stacks = list(series_stacks(self._files.values()))
        for stack in self.stacks:
            uids = {stack.series_uid, stack.frame_of_reference, *(f.uid for f in stack.frames)}
            for uid in uids - {""}:
                self._by_uid[uid].append(stack)

    def stacks_for(self, outline: Outline) -> list[Stack]:
        """Where it may lie, the likeliest first.

        References are often absent or wrong, so any of the patient's series in the same frame of
        reference will do. One in another frame is tried only if there is no such series.
        """
        named = Counter(s for uid in outline.named_uids for s in self._by_uid.get(uid, ()))
        in_frame = self._by_uid.get(outline.frame_of_reference, [])
        # Some anonymisers give every patient the same frame of reference.
        if outline.facts.patient or len({stack.facts.patient for stack in in_frame}) > 1:
            in_frame = [
                s for s in in_frame if s in named or s.facts.patient == outline.facts.patient
            ]

        def rank(stack: Stack) -> tuple[int, float, bool, str]:
            misfit = misfit_mm(outline, stack)
            return -named[stack], misfit, stack.facts.modality != "ct", stack.facts.series or ""

        return sorted(named if outline.drawn or not in_frame else in_frame, key=rank)

    def stacks_beside(self, mask: Found, outline: Outline) -> list[Stack]:
        """A NIfTI or NRRD mask names no series, so it must share the planes of one patient's."""
        nearby = (self._series_under.get(folder) for folder in mask.path.parents[:2])
        stacks = [s for uid in sorted(next(filter(None, nearby), ())) for s in self._by_uid[uid]]
        if len({stack.facts.patient for stack in stacks}) > 1:
            return []
        return [s for s in stacks if s.middle.plane and misfit_mm(outline, s) <= _SAME_PLANE_MM]

    def _sort(self, found: Found) -> None:
        if found.kind == "dicom":
            with parsing("the DICOM file"):
                self._sort_dicom(found)
        elif found.kind == "volume":
            if (is_mask := is_named_a_mask(found.path)) is None:
                is_mask = read_volume(found.path).looks_like_a_mask()
            (self.masks if is_mask else self.volumes).append(found)
        else:
            self.reports.append(found)

    def _sort_dicom(self, found: Found) -> None:
        header = read_dicom(found.path, header_only=True)
        if kind := outline_kind(header):
            (self.reports if kind == "SR" else self.segmentations).append(found)
            return
        if not is_image(header):
            self.passed_over["other DICOM"] += 1
            return
        file = file_stack(header, partial(self._whole_file, found.path), found.place)
        if (known := self._files.setdefault(file.middle.uid, file)) is file:
            for folder in found.path.parents:
                self._series_under[folder].add(file.series_uid)
        elif _likeness(known) == _likeness(file):
            self.passed_over["copies"] += 1
        else:
            raise InputError("a different image has the same SOP Instance UID")


def _likeness(file: Stack) -> tuple[object, ...]:
    frame = file.middle
    position = frame.plane and frame.plane.origin_mm.round(2).tolist()
    return file.facts.patient, file.series_uid, frame.shape, frame.slice, position
