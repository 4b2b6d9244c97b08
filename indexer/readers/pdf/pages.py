"""All that is asked of PDFium: a file's pages, their words and their pixels."""

import ctypes
import math
import re
import statistics
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.pdf.rectangles import Rect, around

MAX_PAGES = 500
MAX_FILE_BYTES = 256 << 20
MAX_PAGE_PT = 2_500
MAX_PAGE_CHARACTERS = 60_000

# Stands for the hyphen at which a word was broken across lines.
BREAK = "\xad"

_LEAST_SPACE = 0.09  # Of the size of the type.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_UNPRINTABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# PDFium is not safe for two threads, even on two files.
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Line:
    text: str
    rect: Rect
    size_pt: float
    turn: int  # By how many degrees the page must be turned clockwise to read it.


@dataclass
class Page:
    """PDFium's own page is open only during a call, because it holds its decoded images."""

    file: pypdfium2.PdfDocument
    index: int

    @cached_property
    def text(self) -> str:
        with closing(self.file[self.index]) as page:
            text: str = page.get_textpage().get_text_range()
        return _UNPRINTABLE.sub("", text[:MAX_PAGE_CHARACTERS].replace("\ufffe", BREAK))

    def lines(self, turn: int = 0) -> list[Line]:
        """In the file's order, placed as on the page when it is turned so."""
        lines = []
        for line in self._own_lines:
            rect = _turned(line.rect, self.size(line.turn), (turn - line.turn) % 360)
            lines.append(Line(line.text, rect, line.size_pt, line.turn))
        return lines

    def size(self, turn: int) -> tuple[float, float]:
        left, bottom, right, top = self._bounds
        return (top - bottom, right - left) if turn % 180 else (right - left, top - bottom)

    def rendered(self, turn: int, scale: float, rect: Rect | None = None) -> Image.Image:
        width, height = self.size(turn)
        left, top, right, bottom = rect or (0, 0, width, height)
        crop = [max(edge, 0) for edge in (left, height - bottom, width - right, top)]
        with closing(self.file[self.index]) as page:
            page.set_rotation(turn)
            picture: Image.Image = page.render(scale, crop=crop, draw_annots=False).to_pil()
            return picture.convert("RGB")

    @cached_property
    def _bounds(self) -> tuple[float, float, float, float]:
        with closing(self.file[self.index]) as page:
            left, bottom, right, top = page.get_bbox()
        if max(right - left, top - bottom) > MAX_PAGE_PT:
            raise InputError(f"page {self.index + 1} is larger than {MAX_PAGE_PT:,} points")
        return left, bottom, right, top

    @cached_property
    def _own_lines(self) -> list[Line]:
        """Each placed as on the page turned its own way."""
        runs: list[list[Line]] = []
        with closing(self.file[self.index]) as page:
            for word in self._words(page.get_textpage()):
                if runs and _goes_on(runs[-1][-1], word):
                    runs[-1].append(word)
                else:
                    runs.append([word])
        return list(map(_line, runs))

    def _words(self, text: pypdfium2.PdfTextPage) -> Iterator[Line]:
        handle, matrix, box = text.raw, raw.FS_MATRIX(), raw.FS_RECTF()
        x, y = ctypes.c_double(), ctypes.c_double()
        count = min(text.count_chars(), MAX_PAGE_CHARACTERS)
        codes = (raw.FPDFText_GetUnicode(handle, n) for n in range(count))
        for word in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
            # A word that starts with a raised number or a large capital is sized by its middle.
            middle, boxes = sum(word.span()) // 2, []
            raw.FPDFText_GetMatrix(handle, middle, matrix)
            raw.FPDFText_GetCharOrigin(handle, middle, x, y)
            size = abs(raw.FPDFText_GetFontSize(handle, middle)) * math.hypot(matrix.c, matrix.d)
            turn = round(math.atan2(matrix.b, matrix.a) / math.pi * 2) % 4 * 90
            for index in range(*word.span()):
                raw.FPDFText_GetLooseCharBox(handle, index, box)
                boxes.append((box.left, box.bottom, box.right, box.top))
            start, end = self._placed(boxes[0], turn), self._placed(boxes[-1], turn)
            baseline = self._placed((x.value, y.value) * 2, turn).top
            left, right = min(start.left, end.left), max(start.right, end.right)
            rect = Rect(left, baseline - 0.78 * size, right, baseline + 0.22 * size)
            spelled = word[0] if turn else _spaced(word[0], boxes, size)
            yield Line(_UNPRINTABLE.sub("", spelled).replace("\x02", BREAK), rect, size, turn)

    def _placed(self, box: tuple[float, ...], turn: int) -> Rect:
        left, _, _, top = self._bounds
        upright = Rect(box[0] - left, top - box[3], box[2] - left, top - box[1])
        return _turned(upright, self.size(0), turn) if turn else upright


@contextmanager
def opened(path: Path) -> Iterator[list[Page]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the PDF is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        with _LOCK, path.open("rb") as stream, pypdfium2.PdfDocument(stream) as file:
            if len(file) > MAX_PAGES:
                raise InputError(f"the PDF has more than {MAX_PAGES} pages")
            yield [Page(file, index) for index in range(len(file))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted; save a copy without its password") from None
        raise InputError("the file is damaged, or is not a PDF") from None


def commonest_size(lines: list[Line]) -> float:
    sizes = Counter[float]()
    for line in lines:
        sizes[round(line.size_pt, 1)] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _spaced(word: str, boxes: Sequence[tuple[float, ...]], size_pt: float) -> str:
    """In a tightly set line, PDFium misses the narrowest spaces."""
    gaps = [following[0] - box[2] for box, following in pairwise(boxes)]
    if max(gaps, default=0) < _LEAST_SPACE * size_pt:
        return word
    least = max(statistics.median_low(gaps), 0) + _LEAST_SPACE * size_pt
    return word[0] + "".join(" " * (gap > least) + c for gap, c in zip(gaps, word[1:], strict=True))


def _goes_on(word: Line, following: Line) -> bool:
    size = max(word.size_pt, following.size_pt)
    gap = following.rect.left - word.rect.right
    # Two captions side by side may be as close as two words in a narrow, justified column.
    widest = 1 if following.text.startswith(("Fig", "FIG")) else 2.4
    is_level = word.turn == following.turn and word.rect.down(following.rect) > 0.3 * size
    return is_level and -size < gap < widest * size


def _line(words: list[Line]) -> Line:
    text = " ".join(word.text for word in words)
    return Line(text, around(word.rect for word in words), commonest_size(words), words[0].turn)


def _turned(rect: Rect, size: tuple[float, float], degrees: int) -> Rect:
    """Where it lies once its page, of this size, is turned clockwise."""
    width, height = size
    for _ in range(degrees // 90):
        rect = Rect(height - rect.bottom, rect.left, height - rect.top, rect.right)
        width, height = height, width
    return rect
