"""A manifest's clinical rows. No message names a file, because paths often hold names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from radsift.classifiers.errors import InputError
from radsift.indexer.pictures import read_image_file
from radsift.indexer.readers.clinical.cases import Case, Cleaner
from radsift.indexer.readers.clinical.formats import file_format
from radsift.indexer.readers.clinical.frames import Facts, Frame, Picture, Stack
from radsift.indexer.readers.clinical.outlines import Outline, Reference
from radsift.indexer.readers.clinical.placing import Section, largest_section, same_grid
from radsift.indexer.readers.clinical.plain_pictures import plain_mask, plain_picture
from radsift.indexer.readers.manifest import age_cell, list_cell, name_cell, named_file
from radsift.indexer.readers.tables import Row
from radsift.search.record import Modality

_MODALITY: TypeAdapter[str] = TypeAdapter(Modality)
_NUMBER = re.compile(r"(?i)-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
# Pictures of any other kind are mostly saved from a screen.
_SAVED_FROM_VOLUMES = ("ct", "mri", "pet", "nuclear")


def read_row(manifest: Path, row: Row) -> Case:
    """Its lesion or scan; of a volume with no mask, the middle slice. It needs no archive."""
    return next(row_cases(manifest, row, Cleaner(), is_one=True))[1]


def row_cases(
    manifest: Path, row: Row, cleaner: Cleaner, *, is_one: bool = False
) -> Iterator[tuple[str, Case]]:
    """One, unless it names a volume with neither a `mask` nor a `slice`: then one a slice.

    Each comes with what it adds to the row's id.
    """
    if row.problem:
        raise InputError(row.problem)
    if not (image := named_file(manifest, row, "image")):
        raise InputError("the row has no `image`")
    facts, wanted = _facts(row), _number(row, "slice")
    mask = named_file(manifest, row, "mask") if name_cell(row, "mask") else None
    with _named("image"):
        stack = _stack(image, facts)
    stack = _with_cells(stack, row, wanted)
    if not (facts.series or stack.facts.series) and (wanted is not None or len(stack.frames) > 1):
        # Numbered slices with no series are the patient's only one. A volume is its own.
        facts = replace(facts, series=str(row.cells["image"]) if file_format(image) else "only")
    if mask:
        with _named("mask"):
            section, outline = _section(mask, stack, _number(row, "segment"))
        yield "", cleaner.lesion(stack, section, facts.over(outline.facts), outline.sites)
        return
    scans = [frame for frame in stack.frames if frame.is_scan] or [stack.middle]
    for frame in [scans[len(scans) // 2]] if is_one else scans:
        yield f"/{frame.slice:g}" if len(scans) > 1 else "", cleaner.scan(stack, frame, facts)


@contextmanager
def _named(role: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause = str(error)
        raise InputError(
            cause if cause.startswith(f"the {role} ") else f"the {role}: {cause}"
        ) from None


def _facts(row: Row) -> Facts:
    patient, modality = name_cell(row, "patient"), name_cell(row, "modality")
    return Facts(
        patient=patient,
        names=(patient or "",),
        series=name_cell(row, "series"),
        age=age_cell(row),
        sex=name_cell(row, "sex"),
        modality=modality and _modality(modality),
        anatomy=name_cell(row, "anatomy"),
        diagnosis=name_cell(row, "diagnosis"),
        terms=tuple(list_cell(row, "terms")),
    )


def _modality(written: str) -> str:
    try:
        return _MODALITY.validate_python(written)
    except ValidationError as error:
        raise InputError(f"modality: {error.errors()[0]['msg']}") from None


def _number(row: Row, column: str) -> float | None:
    if (text := name_cell(row, column)) is None:
        return None
    if column == "rescale_intercept" and re.fullmatch(r"[-−]?[1-9]\d?[.,]\d{3}", text):
        raise InputError(f"{column}: write it with no separator of thousands")
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise InputError(f"{column}: write a number") from None


def _spacing_mm(row: Row) -> tuple[float, float] | None:
    """Between rows, then between columns. One number serves for both."""
    cell = row.cells.get("spacing_mm")
    if not (written := str(cell) if isinstance(cell, list) else name_cell(row, "spacing_mm")):
        return None
    # With no point anywhere, a comma between digits is a decimal comma.
    written = written if "." in written else re.sub(r"(?<=\d),(?=\d)", ".", written)
    numbers = [float(number) for number in _NUMBER.findall(written[:99])]
    if len(numbers) not in (1, 2) or min(numbers) <= 0:
        raise InputError("spacing_mm: write one number above 0, or two")
    return numbers[0], numbers[-1]


def _stack(image: Path, facts: Facts) -> Stack:
    kind = file_format(image)
    is_folder = os.path.isdir(image)  # noqa: PTH112  Path's raises on a name that is too long.
    if kind == "dicom" or is_folder:
        from radsift.indexer.readers.clinical.dicom_series import folder_stack, image_stack

        return folder_stack(image) if is_folder else image_stack(image)
    if kind == "volume":
        from radsift.indexer.readers.clinical.volumes import read_volume, volume_stack

        return volume_stack(read_volume(image), facts.modality)
    picture = plain_picture(read_image_file(image))
    is_safe = facts.modality in _SAVED_FROM_VOLUMES or (
        not facts.modality and picture.pixels.itemsize > 1
    )
    risk = None if is_safe else "pictures of this kind often show a name"
    return Stack((Frame(picture.pixels.shape, lambda: picture, risk=risk),))


def _with_cells(stack: Stack, row: Row, wanted: float | None) -> Stack:
    """The row's spacing outranks the file's. Its intercept is for pixels that are not HU yet."""
    spacing_mm, intercept = _spacing_mm(row), _number(row, "rescale_intercept")

    def amended(frame: Frame) -> Frame:
        def load() -> Picture:
            picture = frame.load()
            own = picture.rescale_intercept
            measures = spacing_mm or picture.spacing_mm, intercept if own is None else own
            return replace(picture, spacing_mm=measures[0], rescale_intercept=measures[1])

        return replace(frame, load=load, slice=frame.slice if wanted is None else wanted)

    frames = stack.frames
    is_chosen = wanted is not None and len(frames) > 1
    if is_chosen and not (frames := tuple(frame for frame in frames if frame.slice == wanted)):
        first, last = stack.frames[0].slice, stack.frames[-1].slice
        raise InputError(f"the image has no such `slice`; they run from {first} to {last}")
    return replace(stack, frames=tuple(map(amended, frames)))


def _section(mask: Path, stack: Stack, segment: float | None) -> tuple[Section, Outline]:
    if not (kind := file_format(mask)):
        if len(stack.frames) > 1:
            raise InputError("it is one picture, so the row needs a `slice` to put it on")
        labels = plain_mask(read_image_file(mask))
        painted = labels != 0 if segment is None else labels == segment
        if not np.any(painted):
            raise InputError("the mask is empty")
        return same_grid(stack.middle, painted), Outline(Reference(""), "")
    from radsift.indexer.readers.clinical.outline_files import one_outline

    outline = one_outline(mask, kind, segment)
    return largest_section(outline, [stack])[1], outline
