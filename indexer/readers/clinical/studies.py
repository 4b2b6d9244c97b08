"""Joins the images and outlines of one reading into lesions, and makes scans of the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer.items import Item
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers.clinical.cases import Case, Cleaner
from radsift.indexer.readers.clinical.formats import Found
from radsift.indexer.readers.clinical.frames import Facts, Frame, Stack
from radsift.indexer.readers.clinical.outline_files import read_outlines
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.pairing import Images, bare_name, modality_named
from radsift.indexer.readers.clinical.placing import Section, largest_section
from radsift.indexer.readers.clinical.survey import Survey
from radsift.indexer.readers.clinical.volumes import read_volume, volume_stack
from radsift.search.failures import Failure
from radsift.search.images import content_hash

Made = Iterator[Item | Failure]

# UIDs are the same in every folder and on every machine, so they need no source of their own.
_BY_UID = "dicom"
_BY_PATH = "volumes"


@dataclass
class Studies:
    cleaner: Cleaner
    pseudonyms: Pseudonyms
    source: str | None
    passed_over: Counter[str]
    names: set[str] = field(default_factory=set)  # Of the people that headers have named.
    _outlined: set[str] = field(default_factory=set)
    _sections: set[str] = field(default_factory=set)
    _made: dict[str, str] = field(default_factory=dict)

    def read(self, files: Sequence[Found]) -> Made:
        survey = Survey(self.passed_over)
        yield from survey.take(files)
        yield from self._on_dicom(survey)
        yield from self._on_volumes(survey)
        for stack in survey.stacks:
            self.names.update(stack.facts.names, [stack.facts.patient or ""])
            yield from self._scans(stack, _BY_UID)

    def _on_dicom(self, survey: Survey) -> Made:
        """A report on a segment makes no second lesion, but adds what it says to the segment's."""
        notes: dict[Reference, list[tuple[Found, Outline]]] = defaultdict(list)
        for found in (*survey.reports, *survey.segmentations):
            for outline in self._outlines(found):
                if isinstance(outline, Failure):
                    yield outline
                elif outline.segment:
                    notes[outline.segment].append((found, outline))
                else:
                    for _, note in notes.pop(outline.identity, ()):
                        facts, sites = outline.facts.over(note.facts), note.sites + outline.sites
                        outline = replace(outline, facts=facts, sites=sites)
                    yield from self._lesion(found, outline, survey.stacks_for(outline))
        for found, note in (pair for pairs in notes.values() for pair in pairs):
            if not (note.drawn or note.contours):
                cause = "its segmentation was not found; name that in the same command"
                note = replace(note, problem=cause)
            yield from self._lesion(found, note, survey.stacks_for(note))

    def _on_volumes(self, survey: Survey) -> Made:
        by_path = {found.path: found for found in survey.volumes}
        images = Images(by_path)
        masks: dict[Path, list[Found]] = defaultdict(list)
        patients: dict[Path, str] = {}
        for mask in survey.masks:
            paired = images.of(mask.path)
            for path in paired:
                masks[path].append(mask)
                # Sequences that share a mask are one patient's.
                patients.setdefault(path, by_path[paired[0]].name)
            for outline in () if paired else self._outlines(mask):
                if isinstance(outline, Failure):
                    yield outline
                else:
                    yield from self._lesion(mask, outline, survey.stacks_beside(mask, outline))
        for image in survey.volumes:
            yield from self._volume(image, masks[image.path], patients.get(image.path, image.name))

    def _volume(self, image: Found, masks: list[Found], patient: str) -> Made:
        try:
            stack = volume_stack(read_volume(image.path), modality_named(image.path), image.place)
        except InputError as error:
            yield Failure(place=image.place, cause=str(error))
            return
        facts = replace(stack.facts, patient=f"{self.source}\n{patient}", series=image.name)
        words = bare_name(image.path), image.path.parent.name
        stack = replace(stack, facts=facts, series_uid=image.name, region_words=words)
        for mask in masks:
            for outline in self._outlines(mask):
                yield from (
                    [outline]
                    if isinstance(outline, Failure)
                    else self._lesion(mask, outline, [stack])
                )
        yield from self._scans(stack, self.source or _BY_PATH)

    def _outlines(self, found: Found) -> Sequence[Outline | Failure]:
        try:
            outlines = read_outlines(found.path, found.kind)
        except InputError as error:
            return [Failure(place=found.place, cause=str(error))]
        if not outlines:
            self.passed_over["without outlines"] += 1
        self.names.update(name for outline in outlines for name in outline.facts.names)
        return outlines

    def _lesion(self, found: Found, outline: Outline, stacks: Sequence[Stack]) -> Made:
        label = self.cleaner.label(outline.facts.over(stacks[0].facts) if stacks else outline.facts)
        part = outline.part + (f" ({label})" if label else "")
        try:
            stack, section = largest_section(outline, stacks)
            case = self._case(outline, stack, section)
        except InputError as error:
            yield Failure(place=found.place, part=part, cause=str(error))
            return
        self._outlined.add(stack.series_uid)
        source, identity = _BY_UID, f"{outline.identity.uid}\n{outline.identity.number}"
        drawing = content_hash(
            f"{stack.facts.series} {section.frame.slice}".encode() + section.mask.tobytes()
        )
        is_copy = found.kind == "volume" and drawing in self._sections
        if found.kind == "volume":
            source, identity = (
                self.source or _BY_PATH,
                f"{stack.series_uid}\n{found.name}\n{identity}",
            )
        else:
            self._sections.add(drawing)
        if self._made.setdefault(key := f"{source}\n{identity}", drawing) != drawing:
            yield Failure(
                place=found.place, part=part, cause="a different outline has the same UID"
            )
        elif is_copy:
            self.passed_over["copies"] += 1
        else:
            source_id = self.pseudonyms.of("lesion", key)
            yield case.item(source, source_id, self.pseudonyms, found.place, part)

    def _case(self, outline: Outline, stack: Stack, section: Section) -> Case:
        # The image says whose it is.
        facts = replace(outline.facts, patient=None)
        try:
            return self.cleaner.lesion(stack, section, facts, outline.sites)
        except InputError as error:
            raise InputError(f"its image: {error}") from None

    def _scans(self, stack: Stack, source: str) -> Made:
        for frame in () if stack.series_uid in self._outlined else stack.frames:
            if frame.is_scan:
                yield self._scan(stack, frame, source)

    def _scan(self, stack: Stack, frame: Frame, source: str) -> Item | Failure:
        part = f"frame {frame.number}" if frame.number > 1 else None
        try:
            case = self.cleaner.scan(stack, frame, Facts())
        except InputError as error:
            return Failure(place=frame.place, part=part, cause=str(error))
        identity = f"{source}\n{frame.uid or stack.series_uid}\n{frame.number}"
        return case.item(
            source, self.pseudonyms.of("scan", identity), self.pseudonyms, frame.place, part
        )
