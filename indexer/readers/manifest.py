"""A manifest's rows as descriptions of figures."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.links import article_link
from radsift.indexer.readers.tables import Row, cell_text
from radsift.search.query import explain
from radsift.search.record import Description

_FREE_TEXT = ("caption", "title", "label")
_NAMES = ("journal", "article", "licence", "url", "doi", "pmid", "pmcid", "sex", "retracted")
_NOTHING = frozenset(["na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-"])
_AGE = re.compile(r"(\d+(?:[.,]\d+)?)[\s-]*(?:([ymwd])[a-z./ -]*)?", re.IGNORECASE)
_YEARS_PER = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}


def named_file(manifest: Path, row: Row, column: str) -> Path | None:
    """The file that a cell names, with Windows' separators understood."""
    if (name := row.cells.get(column)) is None:
        return None
    return Path(os.path.normpath(manifest.parent / str(name).replace("\\", "/")))


def read_figure(row: Row, image: Path | None) -> tuple[Description, Path | None]:
    """With no file, if it is missing and the row has text to be found by."""
    description = describe_row(row)
    if image and os.path.exists(image):  # noqa: PTH110  Path's raises on a name that is too long.
        return description, image
    if not (description.caption or description.title):
        raise InputError(f"{row.cells['image']} is missing, and the row has no text")
    return description, None


def describe_row(row: Row) -> Description:
    """Reads no `reference_*` column."""
    if row.problem:
        raise InputError(row.problem)
    if not (image := text_cell(row, "image")):
        raise InputError("the row has no `image`")
    image = image.replace("\\", "/")
    fields: dict[str, Any] = {name: text_cell(row, name) for name in _FREE_TEXT}
    fields |= {name: name_cell(row, name) for name in _NAMES}
    fields |= {
        "source_id": text_cell(row, "id") or image,
        "image_name": image.rpartition("/")[2],
        "authors": list_cell(row, "authors", ";"),
        "given_terms": list_cell(row, "terms"),
        "given_modality": name_cell(row, "modality"),
        # A spreadsheet may have grouped its thousands.
        "pmid": fields["pmid"] and re.sub(r"(?<=\d)[,.' ](?=\d{3})", "", fields["pmid"]),
        "year": _year(name_cell(row, "year")),
        "age": age_cell(row),
    }
    fields = {name: value for name, value in fields.items() if value is not None}
    try:
        return Description.model_validate(_implied_by_article(fields) | fields)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def text_cell(row: Row, column: str) -> str | None:
    value = row.cells.get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{column} must be text or a number")
    return None if value is None else cell_text(value)


def name_cell(row: Row, column: str) -> str | None:
    """Like `text_cell`, but the usual ways of writing "no value" mean that."""
    text = text_cell(row, column)
    return None if text is None or text.lower() in _NOTHING else " ".join(text.split())


def list_cell(row: Row, column: str, separators: str = "[;,|]") -> list[str]:
    values = row.cells.get(column)
    if not isinstance(values, list):
        values = re.split(separators, name_cell(row, column) or "")
    return [text for value in values if (text := str(value).strip(" []'\""))]


def _year(text: str | None) -> int | None:
    if text is None:
        return None
    digits = re.sub(r"^(\d)[,.' ](\d{3})$", r"\1\2", text)
    years = set(re.findall(r"(?<!\d)(1[6-9]\d\d|2[01]\d\d)(?:[01]\d[0-3]\d)?(?!\d)", digits))
    if len(years) != 1:
        raise InputError(f"year {text!r}: write one year in four digits")
    return int(years.pop())


def age_cell(row: Row) -> float | None:
    if (text := name_cell(row, "age")) is None:
        return None
    if (years := age_in_years(text)) is None:
        raise InputError("age: write a number of years, or one like '6 months'")
    return years


def age_in_years(text: str) -> float | None:
    if re.fullmatch(r"> ?89|(?:>=|≥) ?90|90 ?\+", text):
        return 90
    if not (found := _AGE.fullmatch(text)):
        return None
    return round(float(found[1].replace(",", ".")) * _YEARS_PER[(found[2] or "y").lower()], 3)


def _implied_by_article(fields: dict[str, Any]) -> dict[str, str]:
    article = fields.get("article", "")
    patterns = {"pmcid": r"PMC\d+", "doi": r"10\.\d+/\S+", "url": r"https?://\S+"}
    implied = {name: article for name, shape in patterns.items() if re.fullmatch(shape, article)}
    known = implied | fields
    link = article_link(known.get("doi"), known.get("pmcid"), known.get("pmid"))
    return ({"url": link} if link else {}) | implied
