"""Multi-panel figures made from single ones, as authors lay them out, with their true boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from radsift.classifiers.panels.profiles import Region

# How many panels stand in each row, and how often figures are laid out so.
_LAYOUTS = {
    (2,): 24, (3,): 10, (4,): 3, (5,): 1, (1, 1): 9, (1, 1, 1): 2, (2, 2): 20, (3, 3): 7,
    (2, 2, 2): 4, (2, 1): 5, (1, 2): 4, (3, 2): 3, (2, 3): 2, (1, 3): 1, (4, 4): 2, (3, 3, 3): 2,
    (2, 2, 2, 2): 1, (4, 4, 4): 1,
}  # fmt: skip
_PAPERS = {"white": 68, "black": 18, "#808080": 3, "#e4e4e4": 4, "#1c2f6e": 3, "#f3ecd2": 4}
_LABEL_PLACES = {"none": 18, "inside": 32, "boxed": 20, "below": 16, "above": 14}


Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Composed:
    picture: Image.Image
    regions: list[Region]  # Of the pictures that it was given, which is also reading order.


def random_layout(rng: np.random.Generator) -> tuple[int, ...]:
    return _pick(_LAYOUTS, rng)


def inked_region(picture: Image.Image) -> Region:
    """All but its white margins."""
    ink = picture.convert("L").point(lambda level: 255 * (level < 225))
    return ink.getbbox() or (0, 0, *picture.size)


def compose(
    pictures: Sequence[Image.Image],
    layout: Sequence[int],
    width_px: int,
    rng: np.random.Generator,
    gutter_px: int | None = None,
) -> Composed:
    """With a random gutter, paper, margin, frame and style of label."""
    pictures = [picture.crop(inked_region(picture)).convert("RGB") for picture in pictures]
    has_line_art = any(
        np.median(np.asarray(picture.resize((16, 16)))) > 235 for picture in pictures
    )
    paper = "white" if has_line_art else _pick(_PAPERS, rng)
    gutter = int(rng.choice(rng.integers([0, 1, 4], [1, 5, 26]), p=[0.15, 0.35, 0.5]))
    gutter = max(gutter, int(rng.integers(5, 40)) * has_line_art)
    gutter = gutter if gutter_px is None else gutter_px
    place, type_px = _pick(_LABEL_PLACES, rng), int(width_px * rng.uniform(0.02, 0.045))
    strip = int(type_px * 1.5) * (place in ("below", "above"))
    margin = int(rng.integers(1, 25) * rng.integers(2))
    heading = int(type_px * 1.6) * (rng.random() < 0.08)

    aspects = [picture.width / picture.height for picture in pictures]
    cells = _cells(aspects, layout, width_px, (gutter, gutter + strip), rng)
    top = margin + heading + strip * (place == "above")
    bottom = max(cell[3] for cell in cells) + top + margin + strip * (place == "below")
    sheet = Image.new("RGB", (max(cell[2] for cell in cells) + 2 * margin, bottom), paper)
    pen, ink = ImageDraw.Draw(sheet), "white" if paper in ("black", "#1c2f6e") else "black"
    if heading:
        pen.text((sheet.width / 2, margin), "Before and after", ink, _font(type_px), "ma")

    fit = rng.choice(3, p=[0.35, 0.35, 0.3])
    is_framed, form = rng.random() < 0.12, str(rng.choice(["{}", "({})", "{})"]))
    letters, corner = rng.choice([ascii_uppercase, ascii_uppercase.lower()]), int(rng.integers(4))
    regions = []
    for letter, picture, (left, upper, right, lower) in zip(letters, pictures, cells, strict=False):
        tile = _fitted(picture, (right - left, lower - upper), 2 if has_line_art else fit)
        x = margin + (left + right - tile.width) // 2
        y = top + (upper + lower - tile.height) // 2
        sheet.paste(tile, (x, y))
        regions.append((x, y, x + tile.width, y + tile.height))
        if is_framed:
            pen.rectangle((x, y, x + tile.width - 1, y + tile.height - 1), outline=ink)
        _label(pen, form.format(letter), regions[-1], place, corner, ink, type_px)
    return Composed(sheet, regions)


def _cells(
    aspects: list[float],
    layout: Sequence[int],
    width_px: int,
    gutters_px: tuple[int, int],
    rng: np.random.Generator,
) -> list[Region]:
    """A grid of equal cells, rows of one width, or (where they differ) columns of one height."""
    across, down = gutters_px
    if len(set(layout)) > 1 and rng.random() < 0.4:
        height_px = width_px / sum(min(aspects) / count for count in layout)
        turned = _rows([1 / a for a in aspects], layout, height_px, down, across, None)
        return [(top, left, bottom, right) for left, top, right, bottom in turned]
    if rng.random() < 0.45:
        return _rows(aspects, layout, width_px, across, down, None)
    aspect = float(np.median(aspects))
    return _rows([aspect] * len(aspects), layout, width_px, across, down, rng.choice([0, 0.5]))


def _rows(
    aspects: list[float],
    layout: Sequence[int],
    width_px: float,
    across_px: int,
    down_px: int,
    indent: float | None,
) -> list[Region]:
    """A short row is enlarged to fill the width, or moved right by `indent` of what is spare."""
    cells, top = list[Region](), 0
    for count in layout:
        row = aspects[len(cells) : len(cells) + count]
        filling = row if indent is None else row[:1] * max(layout)
        height = max(24, round((width_px - across_px * (len(filling) - 1)) / sum(filling)))
        left = (len(filling) - count) * (row[0] * height + across_px) * (indent or 0)
        for aspect in row:
            cells.append((round(left), top, round(left + aspect * height), top + height))
            left += aspect * height + across_px
        top += height + down_px
    return cells


def _fitted(picture: Image.Image, size: tuple[int, int], fit: int) -> Image.Image:
    """Stretched, cropped, or shrunk until all of it shows."""
    if fit == 0:
        return picture.resize(size, Image.Resampling.BILINEAR)
    return (ImageOps.fit if fit == 1 else ImageOps.contain)(
        picture, size, Image.Resampling.BILINEAR
    )


def _label(
    pen: ImageDraw.ImageDraw,
    text: str,
    region: Region,
    place: str,
    corner: int,
    ink: str,
    type_px: int,
) -> None:
    left, top, right, bottom = region
    font = _font(type_px)
    if place == "below":
        pen.text(((left + right) / 2, bottom + type_px / 8), text, ink, font, "ma")
    elif place == "above":
        pen.text((left, top - type_px / 8), text, ink, font, "ld")
    elif place != "none":
        half = type_px * 0.75
        x = right - half if corner == 3 else left + half
        y = bottom - half if corner >= 2 else top + half
        if place == "boxed":
            pen.rectangle((x - half, y - half, x + half - 1, y + half - 1), "white")
        pen.text((x, y), text, "black" if place == "boxed" else "white", font, "mm")


@cache
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(size_px, 6))


def _pick(weights: dict[Choice, int], rng: np.random.Generator) -> Choice:
    chances = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(chances), p=chances / chances.sum())]
