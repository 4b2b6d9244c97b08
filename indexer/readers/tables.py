"""The rows of a manifest, as JSON Lines or as a spreadsheet saves them."""

import csv
import gzip
import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from radsift.classifiers.errors import InputError

_JSON_SUFFIXES = (".jsonl", ".ndjson")
SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv")
MAX_LINE_CHARACTERS = 1 << 20

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_OTHER_NAMES = {"license": "licence", "gender": "sex", "is_retracted": "retracted"}
# What reading with `surrogateescape` leaves in place of bytes that are not UTF-8.
_UNDECODED = re.compile("[\ud800-\udfff\0]")
_NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8 (in Excel, 'CSV UTF-8')"


class NotAManifestError(InputError):
    """The table has no `image` column, so it may be some other table altogether."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]  # By tidied column name. Empty cells are left out.
    problem: str | None = None


def read_rows(path: Path, required: str = "image") -> Iterator[Row]:
    """The header is the line that names the `required` column. The file may be gzipped."""
    name = path.name.lower()
    opener: Any = gzip.open if name.endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            opening = list(islice(bounded_lines(file), _HEADER_WITHIN_LINES))
            if opening and "\0" in opening[0]:
                raise InputError(_NOT_UTF8)
            file.seek(0)
            is_json = name.removesuffix(".gz").endswith(_JSON_SUFFIXES)
            yield from (_json_rows if is_json else _csv_rows)(
                bounded_lines(file), opening, required
            )
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the gzip file is damaged") from None


def cell_text(value: object) -> str:
    text = unicodedata.normalize("NFC", str(value)).replace("\r\n", "\n")
    # Tables with gaps are often saved with their whole numbers as 12.0.
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text


def bounded_lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters")
        yield line


def _json_rows(lines: Iterator[str], opening: list[str], required: str) -> Iterator[Row]:
    if not re.search(rf'"\s*{required}\s*"\s*:', "".join(opening), re.IGNORECASE):
        raise NotAManifestError(f"no row has the key `{required}`")
    if "".join(opening).lstrip().startswith("[") or opening[0].strip() == "{":
        raise InputError("this is one JSON value; a manifest has one object on each line")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
            is_broken = "\\u" in line and _UNDECODED.search(json.dumps(cells, ensure_ascii=False))
        except (ValueError, RecursionError) as error:
            yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep or long')})")
            continue
        if is_broken:
            yield Row(number, {}, "the text holds half a character, such as a lone \\ud800")
        elif isinstance(cells, dict):
            yield _row(number, list(cells.items()), line)
        else:
            yield Row(number, {}, "not a JSON object")


def _csv_rows(lines: Iterator[str], opening: list[str], required: str) -> Iterator[Row]:
    above, separator = _find_header(opening, required)
    reader = csv.reader(
        islice(lines, above, None), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        header = next(reader)
    except csv.Error:
        raise InputError(f"a quotation mark is misplaced in line {above + 1}") from None
    while True:
        number = above + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            last = above + reader.line_num
            is_long = "field limit" in str(error)
            fault = (
                "a cell is too long, or a quotation mark is" if is_long else "a quotation mark is"
            )
            yield Row(number, {}, f"{fault} misplaced by line {last} ({error})")
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield Row(number, {}, f"more cells than columns; quote text that holds {separator!r}")
        elif cells != header and any(cell.strip() for cell in cells):
            yield _row(number, list(zip(header, cells, strict=False)), "".join(cells))


def _find_header(opening: list[str], required: str) -> tuple[int, str]:
    """The number of lines above the header, and the separator. The fullest reading wins."""
    readings = [
        (len(names), -above, separator == ",", separator)
        for above, line in enumerate(opening)
        for separator in _SEPARATORS
        if required in (names := {_column(cell.strip(' \r\n"')) for cell in line.split(separator)})
    ]
    if not readings:
        raise NotAManifestError(f"no column is named `{required}`")
    _, negated_above, _, separator = max(readings)
    return -negated_above, separator


def _row(number: int, pairs: list[tuple[str, Any]], text: str) -> Row:
    cells: dict[str, Any] = {}
    problem = _NOT_UTF8 if _UNDECODED.search(text) else None
    for name, raw in pairs:
        column, value = _column(name), raw.strip() if isinstance(raw, str) else raw
        # A table with gaps is often saved with NaN in them, which alone differs from itself.
        is_filled = column and value not in (None, "") and value == value
        if is_filled and cells.setdefault(column, value) != value:
            problem = problem or f"two columns are named {column!r}"
    return Row(number, cells, problem)


@lru_cache(maxsize=1_000)
def _column(name: str) -> str:
    name = re.sub(r"[\s-]+", "_", name.strip().lower())
    return _OTHER_NAMES.get(name, name)
