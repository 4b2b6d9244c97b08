"""A page's text as captions, running prose, and the loose words that a figure may hold."""

import re
from dataclasses import dataclass
from functools import cached_property

from radsift.indexer.readers.pdf.labels import LABEL, figure_number
from radsift.indexer.readers.pdf.pages import Line
from radsift.indexer.readers.pdf.rectangles import Rect, around

_CONTINUED = re.compile(
    r"\W*(?:cont(?:inued|d|’d|'d)?\b|\w+ \w+ (?:on )?(?:the )?\w+ page)\W*", re.I
)
# "Figure 2 shows", "Fig. 2), which": a sentence that happens to start a line.
_RUNS_ON = re.compile(r"[,;)\]]|[a-z]{2,}\b|\(?[a-zA-Z]\)? (?:shows?|and|is|illustrates|depicts)\b")
_OWN_LINK = re.compile(r"(?:doi: ?|https?://(?:dx\.)?doi\.org/)\S+$", re.IGNORECASE)
_MAX_LINES = 3_000


@dataclass
class Paragraph:
    lines: list[Line]
    label: re.Match[str] | None = None

    @cached_property
    def rect(self) -> Rect:
        return around(line.rect for line in self.lines)


@dataclass(frozen=True)
class Caption:
    label: str  # As printed.
    number: str | None  # "2", or "2a" if that part has a caption of its own. None for a table's.
    lines: tuple[str, ...]  # Without the label.
    rect: Rect
    is_plain: bool  # It is set or punctuated as a caption, and no sentence could start so.
    is_continued: bool


@dataclass(frozen=True)
class PageText:
    captions: list[Caption]
    prose: list[Rect]
    loose: list[Rect]


def page_text(lines: list[Line], turn: int, body_pt: float) -> PageText:
    """`body_pt` is the size of the article's running text."""
    found = PageText([], [], [line.rect for line in lines if line.turn != turn])
    upright = [line for line in lines if line.turn == turn and line.text][:_MAX_LINES]
    for paragraph in _with_second_columns(_paragraphs(upright, body_pt), body_pt):
        if paragraph.label:
            found.captions.append(_caption(paragraph, paragraph.label, body_pt))
        elif _is_prose(paragraph.lines, body_pt):
            found.prose.append(paragraph.rect)
        else:
            found.loose.extend(line.rect for line in paragraph.lines)
    return found


def _paragraphs(lines: list[Line], body_pt: float) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    within_reach: list[Paragraph] = []
    for line in sorted(lines, key=lambda line: (round(line.rect.bottom / 3), line.rect.left)):
        within_reach = [p for p in within_reach if line.rect.top - p.lines[-1].rect.bottom < 30]
        label = LABEL.match(line.text)
        if label and not label["stop"] and _RUNS_ON.match(line.text, label.end()):
            label = None
        before = next((p for p in reversed(within_reach) if _follows(p, line, body_pt)), None)
        if before and not (label and _may_end(before, body_pt)):
            before.lines.append(line)
        else:
            paragraphs.append(Paragraph([line], label))
            within_reach.append(paragraphs[-1])
    return paragraphs


def _may_end(paragraph: Paragraph, body_pt: float) -> bool:
    """Otherwise a "Fig. 2." at the start of its next line just ends a sentence."""
    last = paragraph.lines[-1]
    is_running = len(last.text) > 30 and (paragraph.label or _same(last.size_pt, body_pt))
    return not is_running or last.text.endswith((".", ")"))


def _follows(paragraph: Paragraph, line: Line, body_pt: float) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    size, gap = last.size_pt, line.rect.top - last.rect.bottom
    if paragraph.label and len(paragraph.lines) == 1 and paragraph.label.end() == len(first.text):
        if gap < -size / 2:
            return 0 < line.rect.left - last.rect.right < 6 * size
        if len(line.text) > 15 and not _same(line.size_pt, body_pt):
            return gap < size and line.rect.across(last.rect) > 0
    if gap < -size / 2 or max(line.rect.across(first.rect), line.rect.across(last.rect)) <= 0:
        return False
    # A legend may be set smaller than its title.
    is_legend = paragraph.label and 0.8 * size < line.size_pt < min(size, 0.95 * body_pt)
    if not (_same(line.size_pt, size) or is_legend):
        return False
    if len(paragraph.lines) > 1:
        leading = last.rect.bottom - paragraph.lines[-2].rect.bottom
        if abs(line.rect.bottom - last.rect.bottom - leading) < 0.15 * size:
            return True
    # Lines may be double-spaced, but then only an unfinished sentence shows that they belong.
    is_unfinished = len(paragraph.lines) == 1 and len(last.text) > 50 and last.text[-1] not in ".)"
    is_unfinished &= not line.text[0].isupper() or line.rect.left <= last.rect.left + 1
    return (
        gap < (1.5 if is_unfinished and last.rect.width >= 0.9 * line.rect.width else 0.62) * size
    )


def _with_second_columns(paragraphs: list[Paragraph], body_pt: float) -> list[Paragraph]:
    """The caption of a wide figure may go on in the next column, level with its own start."""
    for caption in [paragraph for paragraph in paragraphs if paragraph.label]:
        head, last = caption.lines[0].rect, caption.lines[-1]
        if len(caption.lines) == 1 or _same(last.size_pt, body_pt):
            continue
        for other in sorted(paragraphs, key=lambda paragraph: paragraph.lines[0].rect.left):
            start = other.lines[0]
            if (
                not other.label
                and 0 < start.rect.left - max(line.rect.right for line in caption.lines) < 50
                and abs(start.rect.bottom - head.bottom) < 2
                and _same(start.size_pt, last.size_pt)
                and start.rect.width > 0.7 * head.width
            ):
                caption.lines += other.lines
                paragraphs = [paragraph for paragraph in paragraphs if paragraph is not other]
    return paragraphs


def _caption(paragraph: Paragraph, label: re.Match[str], body_pt: float) -> Caption:
    first, *others = paragraph.lines
    lines = [first.text[label.end() :], *(line.text for line in others)]
    lines = [line for line in lines if line and not _OWN_LINK.match(line)]
    if continued := _CONTINUED.match(lines[0] if lines else ""):
        lines[0] = lines[0][continued.end() :]
    return Caption(
        label["label"],
        figure_number(label["label"]),
        tuple(filter(None, lines)),
        paragraph.rect,
        is_plain=bool(label["stop"]) or not _same(first.size_pt, body_pt),
        is_continued=bool(continued),
    )


def _is_prose(lines: list[Line], body_pt: float) -> bool:
    lengths = [len(line.text) for line in lines if line.text.count(" ") >= 3]
    if any(_same(line.size_pt, body_pt) for line in lines):
        return max(lengths, default=0) >= 45 or sum(length >= 25 for length in lengths) >= 3
    return sum(length >= 45 for length in lengths) >= 4


def _same(size_pt: float, other_pt: float) -> bool:
    return abs(size_pt - other_pt) <= 0.04 * other_pt
