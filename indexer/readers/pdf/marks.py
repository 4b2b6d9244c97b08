"""The marks on a page that are not text.

They are taken from its pixels. The file's own objects would not do: an image is often larger than
the part of it that shows, and a chart may be ten thousand strokes on a white sheet.
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from radsift.indexer.readers.pdf.captions import PageText
from radsift.indexer.readers.pdf.rectangles import Rect

_MAX_MARKS = 300
_INK_LEVELS = 10
_JOINING_PT = 5
_RULE_PT = 3
_MARGIN = 0.085  # Of the page. What lies wholly within it is a running head or a logo.


def find_marks(picture: Image.Image, text: PageText) -> list[Rect]:
    """For a page rendered at a pixel to the point. The largest come first."""
    grey = np.asarray(picture.convert("L"), np.int16)
    edges = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    ink = np.abs(grey - np.median(edges)) > _INK_LEVELS
    barriers = [*text.prose, *(caption.rect for caption in text.captions)]
    for left, top, right, bottom in (*barriers, *text.loose):
        rows = slice(max(int(top) - 1, 0), max(int(bottom) + 2, 0))
        ink[rows, max(int(left) - 1, 0) : max(int(right) + 2, 0)] = False
    labels, _ = ndimage.label(ndimage.maximum_filter(ink, _JOINING_PT))
    grown = _JOINING_PT // 2
    marks = [
        Rect(across.start + grown, down.start + grown, across.stop - grown, down.stop - grown)
        for down, across in ndimage.find_objects(labels)
    ]
    largest = sorted(marks, key=lambda mark: -mark.area)[:_MAX_MARKS]
    return [
        mark
        for mark in (_beside_captions(mark, text) for mark in largest)
        if min(mark.width, mark.height) > _RULE_PT and not _is_marginal(mark, picture.size)
    ]


def _is_marginal(rect: Rect, page_size: tuple[float, float]) -> bool:
    width, height = page_size
    inner = Rect(*(side * share for share in (_MARGIN, 1 - _MARGIN) for side in (width, height)))
    return inner.gap(rect) >= 0


def _beside_captions(mark: Rect, text: PageText) -> Rect:
    """A frame or a tint may go round the caption too. Then the rest of it is the figure."""
    for caption in (caption.rect for caption in text.captions if mark.holds(caption.rect)):
        parts = (
            mark._replace(bottom=caption.top - 2),
            mark._replace(top=caption.bottom + 2),
            mark._replace(right=caption.left - 2),
            mark._replace(left=caption.right + 2),
        )
        mark = max(parts, key=lambda part: part.area)
    return mark
