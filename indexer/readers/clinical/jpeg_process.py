"""Decodes with GDCM in a process of its own, because a damaged JPEG can make it abort."""

import os
import re
import tempfile
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any

import numpy as np
from loky import ProcessPoolExecutor
from pydicom import Dataset
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import as_pixel_options

from radsift.classifiers.errors import InputError

_STANDARD_ERROR = 2
_SLOWEST_SECONDS = 300


def decode_apart(dataset: Dataset, frame: int) -> np.ndarray:
    options = as_pixel_options(dataset)
    data = get_frame(dataset.PixelData, frame, number_of_frames=options["number_of_frames"])
    options = options | {"number_of_frames": 1, "extended_offsets": None}
    job = dataset.file_meta.TransferSyntaxUID, encapsulate([data]), options
    try:
        return np.asarray(_process().submit(_decode, *job).result(_SLOWEST_SECONDS))
    except (BrokenExecutor, TimeoutError):
        _process().shutdown(kill_workers=True)
        _process.cache_clear()
        raise InputError("the pixel data is damaged") from None


@cache
def _process() -> Any:
    return ProcessPoolExecutor(1)


def _decode(syntax: Any, data: bytes, options: dict[str, Any]) -> np.ndarray:
    """Of lesser damage GDCM only complains, and makes up the pixels that it could not read."""
    with tempfile.TemporaryFile() as complaints:
        os.dup2(complaints.fileno(), _STANDARD_ERROR)
        pixels, _ = get_decoder(syntax).as_array(data, index=0, decoding_plugin="gdcm", **options)
        complaints.seek(0)
        if re.search(rb"premature end|bad Huffman", complaints.read()):
            raise InputError("the pixel data is damaged")
    return pixels
