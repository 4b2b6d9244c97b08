"""NIfTI and NRRD files, turned so that their slices lie as DICOM's do."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import nrrd
import numpy as np

from radsift.classifiers.errors import InputError
from radsift.indexer.pictures import MAX_PIXELS
from radsift.indexer.readers.clinical.dicom_files import MAX_FRAMES
from radsift.indexer.readers.clinical.frames import Facts, Frame, Picture, Plane, Stack, compact
from radsift.indexer.readers.clinical.guard import parsing
from radsift.indexer.readers.clinical.outlines import Sheet
from radsift.indexer.readers.clinical.voxels import nifti_voxels, nrrd_voxels

MAX_LABELS = 1_000

_MM_PER = {"meter": 1000, "m": 1000, "cm": 10, "micron": 0.001, "um": 0.001, "microns": 0.001}
# For sagittal, coronal and axial slices: the way down a picture, and the way across it.
_DISPLAYED = np.array([[[0, 0, -1], [0, 1, 0]], [[0, 0, -1], [1, 0, 0]], [[0, 1, 0], [1, 0, 0]]])
_THICK_SLICE = 1.5
_AIR_HU, _FAT_HU = -900, -20


@dataclass(frozen=True, eq=False)
class Volume:
    layers: np.ndarray  # Layer or time, slice, row, column.
    origin_mm: np.ndarray
    steps_mm: np.ndarray  # To the next slice, row and column.
    has_scale: bool = True
    slope: float = 1
    intercept: float = 0
    names: dict[tuple[int, int], str] = field(default_factory=dict)  # By layer and label.

    def plane(self, index: int) -> Plane:
        flat = Plane(self.origin_mm, self.steps_mm[1:])
        thickness_mm = abs(float(self.steps_mm[0] @ flat.normal))
        return Plane(self.origin_mm + index * self.steps_mm[0], flat.steps_mm, thickness_mm)

    def values(self, index: int, layer: int = 0) -> np.ndarray:
        stored = self.layers[layer, index]
        is_plain = (self.slope, self.intercept) == (1, 0)
        return compact(stored if is_plain else stored.astype(float) * self.slope + self.intercept)

    def labels(self) -> dict[tuple[int, int], list[Sheet]]:
        """The slices of each layer and label. Fractions are probabilities, and round."""
        found: dict[tuple[int, int], list[Sheet]] = {key: [] for key in self.names}
        for layer, index in np.ndindex(self.layers.shape[:2]):
            values = np.rint(self.values(index, layer))
            for label in map(int, np.unique(values[values != 0])):
                sheet = Sheet(partial(self._mask, index, layer, label), self.plane(index))
                found.setdefault((layer, label), []).append(sheet)
                if len(found) > MAX_LABELS:
                    raise InputError(f"the mask has more than {MAX_LABELS:,} labels")
        return dict(sorted(found.items()))

    def looks_like_a_mask(self) -> bool:
        """Few whole numbers, from zero, in a few slices spread through it."""
        slices = range(0, count := self.layers.shape[1], -(-count // 16))
        seen = np.unique(np.concatenate([np.unique(self.values(index)) for index in slices]))
        return bool(seen[0] == 0 and len(seen) <= 32 and seen.dtype.kind != "f")

    def _mask(self, index: int, layer: int, label: int) -> np.ndarray:
        return np.asarray(np.rint(self.values(index, layer)) == label)


def read_volume(file: Path) -> Volume:
    is_nrrd = file.suffix.lower() == ".nrrd"
    with parsing(f"the {'NRRD' if is_nrrd else 'NIfTI'} file"):
        if not file.is_file():
            raise InputError("not a file")
        volume = (_read_nrrd if is_nrrd else _read_nifti)(file)
    if math.prod(volume.layers.shape[:2]) > MAX_FRAMES:
        raise InputError(f"the volume has more than {MAX_FRAMES:,} slices")
    if math.prod(volume.layers.shape[2:]) > MAX_PIXELS:
        raise InputError(f"a slice has more than {MAX_PIXELS:,} pixels")
    return volume


def volume_stack(volume: Volume, modality: str | None, place: str = "") -> Stack:
    """These formats do not say what made them, but only CT has air near -1000."""
    with parsing("the volume"):
        ends = np.array([np.nanmin(volume.layers[0]), np.nanmax(volume.layers[0])], float)
    lowest = (ends * volume.slope + volume.intercept).min()
    has_air = -3100 < lowest <= _AIR_HU and np.mean(volume.values(volume.layers.shape[1] // 2)) < 0
    modality = modality or ("ct" if has_air else None)
    intercept = 0.0 if modality == "ct" and lowest <= _FAT_HU else None
    _, between_rows, between_columns = np.linalg.norm(volume.steps_mm, axis=1).round(6).tolist()
    spacing_mm = (between_rows, between_columns) if volume.has_scale else None

    def loader(index: int) -> Callable[[], Picture]:
        return lambda: Picture(volume.values(index), spacing_mm, intercept)

    _, count, rows, columns = volume.layers.shape
    frames = tuple(
        Frame((rows, columns), loader(i), volume.plane(i), i + 1, number=i + 1, place=place)
        for i in range(count)
    )
    return Stack(frames, Facts(modality=modality))


def _read_nifti(file: Path) -> Volume:
    image: Any = nibabel.load(file)
    stored = nifti_voxels(image, file)
    stored = stored.reshape((*(*stored.shape, 1)[:3], -1), order="F")
    # NIfTI counts towards the right and the front.
    to_patient = image.affine[:3].T * [-1, -1, 1] * _MM_PER.get(image.header.get_xyzt_units()[0], 1)
    scaling = {"slope": image.dataobj.slope, "intercept": image.dataobj.inter}
    return _turned(np.moveaxis(stored, 3, 0), to_patient[3], to_patient[:3], **scaling)


def _read_nrrd(file: Path) -> Volume:
    with file.open("rb") as opened:
        header = nrrd.read_header(opened)
        stored = nrrd_voxels(header, opened)
    if "space directions" in header:
        given = np.asarray(header["space directions"], float)
        is_spatial = np.isfinite(given).all(axis=1)
        given = given[is_spatial]
    else:
        is_spatial = np.arange(stored.ndim) >= stored.ndim - 3
        given = np.diag(
            np.nan_to_num(header.get("spacings", np.ones(stored.ndim)), nan=1)[is_spatial]
        )
    stored = np.moveaxis(stored, np.flatnonzero(is_spatial), range(-len(given), 0))
    stored = stored.reshape(-1, *(*stored.shape[-len(given) :], 1)[:3])
    steps, origin = np.zeros((3, 3)), np.zeros(3)
    steps[: len(given), : given.shape[1]] = given
    if len(given) == 2:
        steps[2] = Plane(origin, steps[1::-1]).normal
    origin[: given.shape[1]] = header.get("space origin", 0)
    space = header.get("space", "lps").lower()
    initials = "".join(word[0] for word in space.split("-")) if "-" in space else space
    to_mm = np.array([-1 if a == b else 1 for a, b in zip(initials.ljust(3), "rai", strict=False)])
    to_mm = to_mm * _MM_PER.get(header.get("space units", ["mm"])[0], 1)
    has_scale = bool({"space directions", "spacings"} & header.keys())
    return _turned(stored, origin * to_mm, steps * to_mm, has_scale=has_scale, names=_names(header))


def _names(header: dict[str, Any]) -> dict[tuple[int, int], str]:
    """As 3D Slicer writes them."""
    segments = [key[:-5] for key in header if re.fullmatch(r"Segment\d+_Name", key)]
    return {
        (int(header.get(f"{s}_Layer", index)), int(header.get(f"{s}_LabelValue", 1))): header[
            f"{s}_Name"
        ]
        for index, s in enumerate(segments)
    }


def _turned(stored: np.ndarray, origin_mm: np.ndarray, steps_mm: np.ndarray, **rest: Any) -> Volume:
    """Sliced as it was acquired, or axially if its voxels are about as deep as they are wide."""
    if not (np.isfinite(origin_mm).all() and abs(np.linalg.det(steps_mm)) > 0):
        raise InputError("the volume's header gives it no size or direction")
    lengths = np.linalg.norm(steps_mm, axis=1)
    directions = steps_mm / lengths[:, None]
    if 1 in stored.shape[1:]:
        across = 2 - stored.shape[:0:-1].index(1)
    elif lengths.max() > _THICK_SLICE * np.median(lengths):
        across = int(lengths.argmax())
    else:
        across = int(np.abs(directions[:, 2]).argmax())
    facing = int(np.abs(directions[across]).argmax())
    wanted = np.vstack([np.eye(3)[facing], _DISPLAYED[facing]])
    orders = ([across, *axes] for axes in itertools.permutations({0, 1, 2} - {across}))
    order = max(orders, key=lambda axes: np.abs(directions[axes] * wanted).sum())
    stored, steps_mm = stored.transpose(0, *(axis + 1 for axis in order)), steps_mm[order]
    for axis in (axis for axis in (1, 2) if steps_mm[axis] @ wanted[axis] < 0):
        origin_mm = origin_mm + (stored.shape[axis + 1] - 1) * steps_mm[axis]
        stored, steps_mm[axis] = np.flip(stored, axis + 1), -steps_mm[axis]
    return Volume(stored, origin_mm, steps_mm, **rest)
