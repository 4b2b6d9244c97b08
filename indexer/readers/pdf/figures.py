"""An article's figures, gathered from all its pages."""

import io
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from radsift.indexer.readers.pdf.captions import Caption, page_text
from radsift.indexer.readers.pdf.labels import LABEL
from radsift.indexer.readers.pdf.marks import find_marks
from radsift.indexer.readers.pdf.pages import BREAK, Line, Page, commonest_size
from radsift.indexer.readers.pdf.placing import Sheet
from radsift.indexer.readers.pdf.rectangles import Rect

MAX_FIGURES = 300

_DOTS_PER_POINT = 200 / 72
_LONGEST_PX = 2_000
_PAGES_FOR_BODY_SIZE = 8
_BROKEN = re.compile(rf"\b(\w{{1,40}}){BREAK} ?(\w*)")
_LEADS_TO_A_PAGE = re.compile(r"(?:\. ?){5}")


@dataclass(frozen=True)
class Figure:
    number: str
    label: str
    caption: str
    jpeg: bytes | None


@dataclass(frozen=True)
class _Picture:
    page: Page
    turn: int
    rect: Rect


@dataclass
class _Sighting:
    caption: Caption
    page: Page
    picture: _Picture | None


@dataclass
class _Reader:
    pages: list[Page]
    body_pt: float
    running_heads: set[tuple[str, int]]
    taken: dict[int, list[Rect]] = field(default_factory=lambda: defaultdict(list))
    sheets: dict[int, Sheet] = field(default_factory=dict)

    def sightings(self, page: Page) -> list[_Sighting]:
        found = []
        starts = ((line.turn, LABEL.match(line.text)) for line in page.lines())
        for turn in sorted({turn for turn, label in starts if label and label["figure"]}):
            sheet = self._sheet(page, turn)
            placed = sheet.figures()
            self.taken[page.index] += placed.values()
            for caption in sheet.text.captions:
                rect = placed.get(caption)
                found.append(_Sighting(caption, page, rect and _Picture(page, turn, rect)))
        return found

    def picture_near(self, page: Page) -> _Picture | None:
        """A figure that fills a page has its caption on the next, or on the one before."""
        for index in (page.index - 1, page.index + 1):
            if 0 < index < len(self.pages):
                other = self.pages[index]
                sheet = self.sheets[index] = self.sheets.get(index) or self._sheet(other, 0)
                if rect := sheet.lone_figure(self.taken[index]):
                    self.taken[index].append(rect)
                    return _Picture(other, 0, rect)
        return None

    def _sheet(self, page: Page, turn: int) -> Sheet:
        lines = page.lines(turn)
        heads = [line for line in lines if _where(line) in self.running_heads]
        text = page_text([line for line in lines if line not in heads], turn, self.body_pt)
        text.prose.extend(line.rect for line in heads)
        return Sheet(text, find_marks(page.rendered(turn, 1), text), page.size(turn))


def read_figures(pages: list[Page]) -> list[Figure]:
    """In the order of their captions. One that goes on over pages gives a Figure for each."""
    opening = [line for page in pages[:_PAGES_FOR_BODY_SIZE] for line in page.lines()]
    reader = _Reader(pages, commonest_size(opening), _running_heads(pages))
    by_number: dict[str, list[_Sighting]] = defaultdict(list)
    for page in pages:
        for sighting in reader.sightings(page):
            number = sighting.caption.number
            if number and not _LEADS_TO_A_PAGE.search(" ".join(sighting.caption.lines)):
                by_number[number].append(sighting)
    unbroken = _BROKEN.sub("", " ".join(page.text for page in pages))
    words = set(re.findall(r"\w+(?:-\w+)?", unbroken.lower()))
    words |= {part for word in words for part in word.split("-")}
    figures = []
    for number, sightings in list(by_number.items())[:MAX_FIGURES]:
        # The legends of a manuscript stand apart from its figures, which bear only their labels.
        main = max(sightings, key=_likelihood)
        sequels = [s for s in sightings if s.caption.is_continued and s is not main]
        lines = [line for s in (main, *sequels) for line in s.caption.lines]
        pictures = [s.picture for s in (main, *sequels) if s.picture]
        pictures = pictures or [s.picture for s in sightings if s.picture][:1]
        if not pictures and not (main.caption.is_plain and lines):
            continue
        if not pictures and (elsewhere := reader.picture_near(main.page)):
            pictures = [elsewhere]
        jpegs: list[bytes | None] = [*map(_jpeg, pictures)] or [None]
        for jpeg in jpegs:
            figures.append(Figure(number, main.caption.label, joined(lines, words), jpeg))
    return figures


def joined(lines: list[str], words: set[str]) -> str:
    """A word that was broken is mended, unless the article's other `words` show a compound."""

    def mended(broken: re.Match[str]) -> str:
        first, second = broken[1].lower(), broken[2].lower()
        is_compound = (
            f"{first}-{second}" in words
            or not (broken[1][-1].islower() and broken[2].islower())
            or (
                first + second not in words
                and all(len(part) > 3 and part in words for part in (first, second))
            )
        )
        return broken[1] + "-" * is_compound + broken[2]

    return _BROKEN.sub(
        mended, re.sub(r"(?<=\w-) (?!and\b|or\b|to\b)", "", " ".join(lines))
    ).replace(BREAK, "")


def _running_heads(pages: list[Page]) -> set[tuple[str, int]]:
    repeats = Counter(
        _where(line)
        for page in pages
        for line in page.lines()
        if abs(line.rect.top / page.size(0)[1] - 0.5) > 0.38 and not LABEL.match(line.text)
    )
    return {where for where, count in repeats.items() if count > 2 and len(where[0]) > 11}


def _where(line: Line) -> tuple[str, int]:
    """The same for a running head on every page, whatever the page's number."""
    return re.sub(r"\d+", "1", line.text), round(line.rect.top / 4)


def _likelihood(sighting: _Sighting) -> tuple[bool, ...]:
    caption = sighting.caption
    return bool(caption.lines), not caption.is_continued, bool(sighting.picture), caption.is_plain


def _jpeg(picture: _Picture) -> bytes:
    left, top, right, bottom = rect = picture.rect
    scale = min(_DOTS_PER_POINT, _LONGEST_PX / max(rect.width, rect.height))
    padded = Rect(left - 1, top - 1, right + 1, bottom + 1)
    file = io.BytesIO()
    picture.page.rendered(picture.turn, scale, padded).save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()
