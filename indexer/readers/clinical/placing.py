"""Puts an outline on the frames of a stack: by patient coordinates, or else by UID."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.frames import Frame, Plane, Stack
from radsift.indexer.readers.clinical.outlines import Outline, Reference, Sheet
from radsift.indexer.readers.clinical.shapes import Shape, are_diameters, filled

# Positions are written as decimals, so the same plane is rarely at exactly the same place.
_ROUNDING_MM = 0.05


@dataclass(frozen=True, eq=False)
class Section:
    """What an outline covers of one frame."""

    frame: Frame
    mask: np.ndarray
    from_diameter: bool = False


def largest_section(outline: Outline, stacks: Sequence[Stack]) -> tuple[Stack, Section]:
    """On the first of `stacks` that the outline meets."""
    if outline.problem:
        raise InputError(outline.problem)
    shapes = [*outline.contours, *(shape for drawn in outline.drawn.values() for shape in drawn)]
    if shapes and all(len(shape.points) < 2 for shape in shapes):
        raise InputError("it marks a point, and outlines no area")
    if not (shapes or any(sheet.load().any() for sheet in outline.sheets)):
        raise InputError("the outline is empty")
    if not stacks:
        raise InputError("its images were not found; name them in the same command")
    for stack in stacks:
        largest = max(sections(outline, stack), key=_rank, default=None)
        if largest:
            return stack, largest
    raise InputError("the outline lies outside the images, or covers no pixel of them")


def sections(outline: Outline, stack: Stack) -> Iterator[Section]:
    """Those that are not empty. No image is decoded."""
    found: Iterator[Section]
    if outline.drawn:
        found = (
            Section(
                frame, filled(shapes, frame.shape), outline.from_diameter or are_diameters(shapes)
            )
            for frame in stack.frames
            if (shapes := outline.drawn.get(Reference(frame.uid, frame.number)))
        )
    elif outline.contours:
        found = _of_contours(outline.contours, stack)
    elif stack.middle.plane and all(sheet.plane for sheet in outline.sheets):
        found = _of_sheets(outline.sheets, stack)
    else:
        found = _of_named_images(outline.sheets, stack)
    return (section for section in found if section.mask.any())


def misfit_mm(outline: Outline, stack: Stack) -> float:
    """How far the outline's planes lie from the stack's, on average. 0 on the images drawn on."""
    points = [shape.points[:: len(shape.points) // 3 or 1] for shape in outline.contours]
    points += [
        plane.origin_mm + np.vstack([np.zeros(3), 100 * plane.steps_mm])
        for sheet in outline.sheets
        if (plane := sheet.plane)
    ]
    if not (points and (plane := stack.middle.plane)):
        return 0
    heights = np.vstack(points) @ plane.normal
    return round(float(np.abs(heights[:, None] - _heights(stack)).min(axis=1).mean()), 1)


def _rank(section: Section) -> tuple[bool, int]:
    return not section.from_diameter, int(np.count_nonzero(section.mask))


def _planes(stack: Stack) -> list[tuple[Frame, Plane]]:
    return [(frame, frame.plane) for frame in stack.frames if frame.plane]


def _heights(stack: Stack) -> np.ndarray:
    planes = [plane for _, plane in _planes(stack)]
    return np.array([plane.origin_mm @ planes[len(planes) // 2].normal for plane in planes])


def _reach_mm(stack: Stack) -> float:
    """How far from a frame something may lie and still be on it."""
    gaps, plane = np.abs(np.diff(_heights(stack))), stack.middle.plane
    thickness = plane.thickness_mm if plane else 0
    # A series of a few scattered slices has gaps that say nothing of its slabs.
    gap = min(float(np.median(gaps)), 2 * thickness or np.inf) if len(gaps) else thickness
    return gap / 2 + _ROUNDING_MM


def _of_contours(contours: Sequence[Shape], stack: Stack) -> Iterator[Section]:
    """A frame takes the contours of the nearest contoured plane, if that is within its slab."""
    if not (middle := stack.middle.plane):
        return
    reach_mm, planes, heights = _reach_mm(stack), _planes(stack), _heights(stack)
    near: dict[int, list[tuple[float, Shape]]] = defaultdict(list)
    for contour in contours:
        along = contour.points @ middle.normal
        nearest = int(np.abs(heights - along.mean()).argmin())
        if np.abs(along - heights[nearest]).max() <= reach_mm:
            near[nearest].append((float(along.mean() - heights[nearest]), contour))
    for index, found in sorted(near.items()):
        (frame, plane), closest = planes[index], min((offset for offset, _ in found), key=abs)
        shapes = [
            Shape(plane.from_patient(contour.points)[:, :2])
            for offset, contour in found
            if abs(offset - closest) <= _ROUNDING_MM
        ]
        yield Section(frame, filled(shapes, frame.shape), are_diameters(shapes))


def _of_sheets(sheets: Sequence[Sheet], stack: Stack) -> Iterator[Section]:
    """Each pixel takes the value of the mask's nearest voxel, whatever the two grids are."""
    grids = [sheet.plane for sheet in sheets if sheet.plane]
    normal, half_mm = grids[0].normal, grids[0].thickness_mm / 2
    heights = np.array([grid.origin_mm @ normal for grid in grids])
    reach_mm = max(half_mm, _reach_mm(stack))
    for frame, plane in _planes(stack):
        # The frame's pixels lie at the height `start + (row, column) @ rise` among the sheets.
        start, rise = plane.origin_mm @ normal, plane.steps_mm @ normal
        span = rise * frame.shape
        if np.abs(span).sum() < max(half_mm, _ROUNDING_MM):
            apart = np.abs(heights - start - span.sum() / 2)
            if apart[nearest := int(apart.argmin())] <= reach_mm:
                yield Section(frame, _sampled(sheets[nearest], grids[nearest], frame, plane))
            continue
        rows, columns = np.ogrid[: frame.shape[0], : frame.shape[1]]
        height, mask = start + rows * rise[0] + columns * rise[1], np.zeros(frame.shape, bool)
        slab_mm = (half_mm or reach_mm) + _ROUNDING_MM / 10
        is_met = (heights >= height.min() - slab_mm) & (heights <= height.max() + slab_mm)
        for index in np.flatnonzero(is_met).tolist():
            met = np.argwhere(np.abs(height - heights[index]) <= slab_mm)
            voxels = grids[index].from_patient(plane.origin_mm + met @ plane.steps_mm)[:, :2]
            mask[tuple(met.T)] |= ndimage.map_coordinates(
                sheets[index].load(), voxels.T, order=0, mode="grid-constant"
            )
        yield Section(frame, mask)


def _sampled(sheet: Sheet, grid: Plane, frame: Frame, plane: Plane) -> np.ndarray:
    corners = grid.from_patient(plane.origin_mm + np.vstack([np.zeros(3), plane.steps_mm]))[:, :2]
    offset, matrix, mask = corners[0], (corners[1:] - corners[0]).T, sheet.load()
    drift_px = np.abs(offset) + np.abs(matrix - np.eye(2)) @ frame.shape
    if mask.shape == frame.shape and drift_px.max() < 0.5:
        return mask
    return np.asarray(
        ndimage.affine_transform(mask, matrix, offset, frame.shape, order=0, mode="grid-constant")
    )


def _of_named_images(sheets: Sequence[Sheet], stack: Stack) -> Iterator[Section]:
    """For images with no place in the patient, such as ultrasound and radiographs."""
    frames = {Reference(frame.uid, frame.number): frame for frame in stack.frames}
    for sheet in sheets:
        if sheet.image and (frame := frames.get(sheet.image)):
            yield same_grid(frame, sheet.load())


def same_grid(frame: Frame, mask: np.ndarray) -> Section:
    if mask.shape != frame.shape:
        raise InputError(f"the mask is {mask.shape[::-1]} px, but the image is {frame.shape[::-1]}")
    return Section(frame, mask)
