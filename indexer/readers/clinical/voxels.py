"""The voxels of NIfTI and NRRD files, read only when the header is within limits."""

import bz2
import gzip
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import nrrd
import numpy as np

from radsift.classifiers.errors import InputError

MAX_VOLUME_BYTES = 2 << 30

_BEST_DEFLATION = 1_032
_OPENERS: dict[str, Any] = {"gzip": gzip.open, "gz": gzip.open, "bzip2": bz2.open, "bz2": bz2.open}
_ELSEWHERE = ("data file", "datafile", "line skip", "lineskip", "byte skip", "byteskip")


def nifti_voxels(image: Any, file: Path) -> np.ndarray:
    if (dtype := image.get_data_dtype()).kind not in "iuf":
        raise InputError("the volume holds colours or complex numbers")
    # NiBabel fills that much memory before it finds out.
    if _size_in_bytes(image.shape, dtype) > _BEST_DEFLATION * file.stat().st_size:
        raise InputError("the NIfTI file is damaged or incomplete")
    return np.asarray(image.dataobj.get_unscaled())


def nrrd_voxels(header: dict[str, Any], opened: BinaryIO) -> np.ndarray:
    """From a file whose header has just been read."""
    if any(header.get(field, 0) != 0 for field in _ELSEWHERE):
        raise InputError("its voxels are in another file or place; save it as one plain .nrrd file")
    one_voxel = {"encoding": "raw", "dimension": 1, "sizes": np.ones(1, int)}
    dtype = nrrd.read_data({"endian": "little"} | header | one_voxel, io.BytesIO(bytes(8))).dtype
    size = _size_in_bytes(header["sizes"], dtype)
    if header["encoding"] not in _OPENERS:
        return np.asarray(nrrd.read_data(header, opened))
    # pynrrd would expand all that is there, whatever size the header gives.
    with _OPENERS[header["encoding"]](opened) as expanded:
        return np.frombuffer(expanded.read(size + 1), dtype).reshape(header["sizes"], order="F")


def _size_in_bytes(shape: Sequence[int], dtype: np.dtype[Any]) -> int:
    if len(shape) < 2 or min(shape) < 1:
        raise InputError("the file holds no image")
    if (size := math.prod(map(int, shape)) * dtype.itemsize) > MAX_VOLUME_BYTES:
        raise InputError(f"the volume's voxels take more than {MAX_VOLUME_BYTES >> 30} GiB")
    return size
