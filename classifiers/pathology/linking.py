"""Joins regions of neighbouring slices into lesions, and gives each lesion one word."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

Scores = dict[str, float]

# Of the smaller region. Two clots that only graze each other stay two lesions.
_LEAST_OVERLAP = 0.25
# A thin clot follows the skull's curve, and so shifts a little from slice to slice.
_SLACK_PX = 2


@dataclass(frozen=True)
class Section:
    """One region of one slice."""

    slice: float
    outline_rc: np.ndarray
    scores: Scores


def best_word(sections: Sequence[Scores]) -> str:
    """Equation 5.7: arg max over w of the mean of p(w|r). For one section it is equation 5.6.

    The sum is exact and a tie goes by the alphabet, so the sections' order changes nothing.
    """
    words = sorted({word for scores in sections for word in scores})
    return max(words, key=lambda word: math.fsum(scores.get(word, 0) for scores in sections))


def lesion_words(sections: Sequence[Section]) -> list[str]:
    """For each section of one series, the word of the lesion that it is a part of."""
    lesions = link(sections)
    members = defaultdict(list)
    for lesion, section in zip(lesions, sections, strict=True):
        members[lesion].append(section.scores)
    words = {lesion: best_word(scores) for lesion, scores in members.items()}
    return [words[lesion] for lesion in lesions]


def link(sections: Sequence[Section]) -> list[int]:
    """A lesion's number for each section. Sections join if they overlap and are one slice apart."""
    from scipy.cluster.hierarchy import DisjointSet

    in_slice = defaultdict(list)
    for place, section in enumerate(sections):
        in_slice[round(section.slice, 3)].append(place)
    lesions = DisjointSet(range(len(sections)))
    for number, places in in_slice.items():
        for a, b in product(places, in_slice.get(round(number + 1, 3), ())):
            if _overlap(sections[a].outline_rc, sections[b].outline_rc) >= _LEAST_OVERLAP:
                lesions.merge(a, b)
    return [lesions[place] for place in range(len(sections))]


def _overlap(a_rc: np.ndarray, b_rc: np.ndarray) -> float:
    gap = np.maximum(a_rc.min(axis=0) - b_rc.max(axis=0), b_rc.min(axis=0) - a_rc.max(axis=0))
    if gap.max() > 2 * _SLACK_PX:
        return 0
    both = np.vstack([a_rc, b_rc])
    corner = both.min(axis=0) - _SLACK_PX
    shape = (both.max(axis=0) - corner).astype(int) + _SLACK_PX + 1
    a, b = _filled(a_rc - corner, shape), _filled(b_rc - corner, shape)
    return float((a & b).sum() / min(a.sum(), b.sum()))


def _filled(outline_rc: np.ndarray, shape: np.ndarray) -> np.ndarray:
    canvas = Image.new("1", (int(shape[1]), int(shape[0])))
    points, pen = [(x, y) for y, x in outline_rc.tolist()], ImageDraw.Draw(canvas)
    pen.polygon(points, fill=1)
    pen.line([*points, points[0]], fill=1, width=2 * _SLACK_PX + 1)
    return np.asarray(canvas)
