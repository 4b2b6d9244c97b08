"""Where a figure's panels lie: it is cut in two, and each half again, while that seems right."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from radsift.classifiers.modality.network import open_session
from radsift.classifiers.panels.profiles import BINS, Region, profiles

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MAX_PANELS = 24
SHIPPED = Path(__file__).parent / "shipped" / "cutter.onnx"

_LONGEST_PX = 512
_LEAST_PX = 24
_MAX_REGIONS = 4 * MAX_PANELS
# All in log odds. Splitting a single picture does more harm than leaving a figure whole.
_SPLIT_COST = 2.0
_WORTH_A_LOOK = -1.5
# Paper runs through a drawing as well as between drawings, so there the caption counts for more.
_CAPTION_WORTH, _CAPTION_WORTH_FOR_DRAWINGS = 5.0, 10.0

# Left, top, right and bottom, as fractions of the picture.
Box = tuple[float, float, float, float]
WHOLE: Box = (0, 0, 1, 1)


@dataclass(frozen=True)
class _Division:
    log_odds: float
    regions: tuple[Region, ...]


def find_panels(grey: np.ndarray, named: int = 0) -> list[Box]:
    """In reading order, for a `grey_view`. `named`, how many the caption speaks of, is a hint."""
    if min(grey.shape) < _LEAST_PX:
        return [WHOLE]
    height, width = grey.shape
    is_drawing = named > 1 and np.median(grey) > 235
    hint = (_CAPTION_WORTH_FOR_DRAWINGS if is_drawing else _CAPTION_WORTH) * (named > 1)
    search = _Search(grey, _WORTH_A_LOOK - hint)
    divisions = search.divisions((0, 0, width, height))
    worth = {
        count: division.log_odds + hint * (count == named) - _SPLIT_COST * (count > 1)
        for count, division in divisions.items()
    }
    best = divisions[max(worth, key=worth.__getitem__)]
    if len(best.regions) == 1:
        return [WHOLE]
    regions = [_trimmed(region, search.margins[region]) for region in best.regions]
    boxes = np.round(np.divide(_in_reading_order(regions), [width, height] * 2), 4)
    return [(left, top, right, bottom) for left, top, right, bottom in boxes.tolist()]


def grey_view(picture: Image.Image) -> np.ndarray:
    factor = math.ceil(max(picture.size) / _LONGEST_PX)
    grey = picture if picture.mode == "L" else picture.convert("L")
    return np.asarray(grey.reduce(factor) if factor > 1 else grey)


@cache
def version() -> str:
    return hashlib.sha256(SHIPPED.read_bytes()).hexdigest()[:12]


@dataclass
class _Search:
    grey: np.ndarray
    least_log_odds: float
    margins: dict[Region, np.ndarray] = field(default_factory=dict)

    def divisions(self, region: Region) -> dict[int, _Division]:
        """The likeliest way to divide the region into each number of panels."""
        [[[cuts, margins]]] = _session().run(None, {"profiles": profiles(self.grey, region)[None]})
        self.margins[region] = margins
        found = {1: _Division(0, (region,))}
        log_odds = float(np.logaddexp.reduce(cuts, axis=None))
        if log_odds < self.least_log_odds or len(self.margins) > _MAX_REGIONS:
            return found
        if not (halves := _halves(region, cuts)):
            return found
        first, second = (self.divisions(half).values() for half in halves)
        for one in first:
            for other in second:
                both = _Division(
                    log_odds + one.log_odds + other.log_odds, one.regions + other.regions
                )
                count = len(both.regions)
                if count <= MAX_PANELS and both.log_odds >= found.get(count, both).log_odds:
                    found[count] = both
        return found


def _halves(region: Region, cuts: np.ndarray) -> list[Region]:
    axis, at = (int(index) for index in np.unravel_index(cuts.argmax(), cuts.shape))
    start, end = region[axis], region[axis + 2]
    # Where black meets black no one line stands out, so take the middle of the likely ones.
    near = np.arange(max(at - 3, 0), min(at + 4, BINS))
    middle = np.average(near, weights=np.exp(cuts[axis, near] - cuts[axis, at]))
    line = round(start + (middle + 0.5) / BINS * (end - start))
    if min(line - start, end - line) < _LEAST_PX:
        return []
    left, top, right, bottom = region
    if axis:
        return [(left, top, right, line), (left, line, right, bottom)]
    return [(left, top, line, bottom), (line, top, right, bottom)]


def _trimmed(region: Region, margins: np.ndarray) -> Region:
    """Without gutters, and the labels that stand in them."""
    ends = []
    for start, end, inside in zip(region[:2], region[2:], margins < 0, strict=True):
        per_bin = (end - start) / BINS
        ends.append(
            (start + int(inside.argmax() * per_bin), end - int(inside[::-1].argmax() * per_bin))
        )
    (left, right), (top, bottom) = ends
    return (
        (left, top, right, bottom) if min(right - left, bottom - top) >= _LEAST_PX / 2 else region
    )


def _in_reading_order(regions: list[Region]) -> list[Region]:
    """By rows where there are rows, else by columns."""
    for axis in (1, 0):
        ordered = sorted(regions, key=lambda region: region[axis])
        for count in range(1, len(ordered)):
            slack = min(region[axis + 2] - region[axis] for region in ordered) / 5
            if max(region[axis + 2] for region in ordered[:count]) <= ordered[count][axis] + slack:
                return _in_reading_order(ordered[:count]) + _in_reading_order(ordered[count:])
    return regions


@cache
def _session() -> "InferenceSession":
    return open_session(SHIPPED)
