"""A dark 16:9 PowerPoint deck, with one image to a slide."""

import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO, Any

from PIL import Image
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from radsift.api.lectures import credits
from radsift.api.web.views import MODALITY_NAMES
from radsift.search.record import Record

_TITLE_LAYOUT, _TITLE_ONLY_LAYOUT = 0, 5
_WIDENING = 4 / 3
# Left, top, width and height, in inches.
_PICTURE = (0.4, 0.4, 8.2, 6.0)
_HEADING = (8.8, 0.4, 4.2, 0.6)
_WORDS = (8.8, 1.0, 4.2, 5.4)
_CREDIT = (0.3, 6.5, 12.7, 0.9)
# The most characters that fit beside the picture, at each size in points.
_FITTING = {18: 420, 14: 750, 11: 1300}
_FLAG_CHARACTERS = 90
_MOST_SOURCE_CHARACTERS = 480
_FLAG_COLOUR, _CREDIT_COLOUR = "FF7B72", "B8C2CC"


def write_slides(
    name: str, figures: Iterable[tuple[Record, bytes | None]], file: IO[bytes]
) -> None:
    """Each record comes with its picture, if it has one. The notes hold any text that is cut."""
    deck = _dark_wide_deck()
    name = credits.one_line(name)
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = name, "", "", ""
    about.created = about.modified = datetime.now(UTC)
    cover = deck.slides.add_slide(deck.slide_layouts[_TITLE_LAYOUT])
    cover.shapes.title.text = name
    cover.placeholders[1].text = "For teaching, not for diagnosis"
    for record, picture in figures:
        slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY_LAYOUT])
        _add_heading(slide, record)
        _add_picture(slide, picture, _shortened(record.caption or record.kind, 250))
        _add_caption(slide, record)
        _add_credit(slide, record)
        slide.notes_slide.notes_text_frame.text = credits.full_text(record)
    deck.save(file)


def _dark_wide_deck() -> Any:
    """Changed in the master, so that the slides that a lecturer adds match."""
    deck: Any = Presentation()
    deck.slide_width = round(deck.slide_width * _WIDENING)
    del deck.element.sldSz.attrib["type"]
    master = deck.slide_master
    colours = master.element.find(qn("p:clrMap"))
    colours.attrib.update({"bg1": "dk1", "tx1": "lt1", "bg2": "dk2", "tx2": "lt2"})
    shapes = [shape for layout in (master, *deck.slide_layouts) for shape in layout.placeholders]
    for shape, *box in [(s, s.left, s.top, s.width, s.height) for s in shapes]:
        shape.left, shape.top = round(box[0] * _WIDENING), box[1]
        shape.width, shape.height = round(box[2] * _WIDENING), box[3]
    return deck


def _add_heading(slide: Any, record: Record) -> None:
    heading = slide.shapes.title
    heading.left, heading.top, heading.width, heading.height = map(Inches, _HEADING)
    text = MODALITY_NAMES[record.modality] if record.modality and not record.modality_unsure else ""
    _write(heading.text_frame, text or record.kind.capitalize(), 24).font.bold = True


def _add_picture(slide: Any, picture: bytes | None, description: str) -> None:
    if picture is None:
        _write(_text_box(slide, _PICTURE), "The archive has no image for this record.", 18)
        return
    left, top, width, height = _PICTURE
    columns, rows = Image.open(io.BytesIO(picture)).size
    scale = min(width / columns, height / rows)
    left, top = left + (width - columns * scale) / 2, top + (height - rows * scale) / 2
    box = map(Inches, (left, top, columns * scale, rows * scale))
    shape = slide.shapes.add_picture(io.BytesIO(picture), *box)
    shape.element.find(f".//{qn('p:cNvPr')}").set("descr", description)


def _add_caption(slide: Any, record: Record) -> None:
    frame, flags = _text_box(slide, _WORDS), credits.flags(record)
    for flag in flags:
        _write(frame, flag, 14, _FLAG_COLOUR).font.bold = True
    share = 1 - len(flags) * _FLAG_CHARACTERS / _FITTING[14]
    caption = _shortened(record.caption, round(max(_FITTING.values()) * share))
    _write(
        frame, caption, max(size for size, n in _FITTING.items() if len(caption) <= n * share + 1)
    )


def _add_credit(slide: Any, record: Record) -> None:
    frame = _text_box(slide, _CREDIT)
    frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    source = _shortened(credits.source(record), _MOST_SOURCE_CHARACTERS)
    text = " · ".join(filter(None, (source, _shortened(credits.licence(record), 120))))
    _write(frame, text, 11, _CREDIT_COLOUR)
    if record.url:
        frame.paragraphs[-1].space_after = 0
        _write(frame, _shortened(record.url, 160), 11, _CREDIT_COLOUR)
    frame.paragraphs[-1].space_after = 0


def _text_box(slide: Any, box: tuple[float, ...]) -> Any:
    frame = slide.shapes.add_textbox(*map(Inches, box)).text_frame
    frame.word_wrap = True
    return frame


def _write(frame: Any, text: str, size_pt: int, colour: str | None = None) -> Any:
    """As a new paragraph, whose run is returned."""
    paragraph = frame.add_paragraph() if frame.text else frame.paragraphs[0]
    paragraph.alignment, paragraph.space_after = PP_ALIGN.LEFT, Pt(8)
    run = paragraph.add_run()
    run.text, run.font.size = text, Pt(size_pt)
    if colour:
        run.font.color.rgb = RGBColor.from_string(colour)
    return run


def _shortened(text: str, most: int) -> str:
    text = credits.one_line(text)
    return text if len(text) <= most else f"{text[: most - 1].rsplit(' ', 1)[0]}…"
