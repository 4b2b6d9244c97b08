"""A zip of image files, with their captions and credits as text and as a table."""

import csv
import io
from collections.abc import Iterable
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from radsift.api.lectures import credits
from radsift.search.record import Record

_COLUMNS = ("number", "image", "flags", "caption", "citation", "url", "licence", "id")
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_bundle(
    name: str, figures: Iterable[tuple[Record, tuple[bytes, str] | None]], file: IO[bytes]
) -> None:
    """Each record comes with its image file and that file's suffix, if it has one."""
    table, passages = io.StringIO(), [name]
    rows = csv.writer(table, quoting=csv.QUOTE_ALL)
    rows.writerow(_COLUMNS)
    with ZipFile(file, "w") as bundle:
        for number, (record, image) in enumerate(figures, 1):
            flags, path = credits.flags(record), ""
            if image:
                # In the name, a flag stays with a file that is copied away from its credits.
                marks = (flag.partition(":")[0].lower().replace(" ", "-") for flag in flags)
                path = f"images/{'-'.join([f'{number:03}', *marks])}{image[1]}"
                bundle.writestr(path, image[0])
            cells = (
                str(number), path, " ".join(flags), record.caption, credits.source(record),
                record.url, record.licence, record.id,
            )  # fmt: skip
            rows.writerow(_as_text(cell or "") for cell in cells)
            passages.append(f"{number}. {path or 'No image'}\n{credits.full_text(record)}")
        # Without the byte order mark, Excel reads UTF-8 as the local code page.
        bundle.writestr("captions.csv", table.getvalue().encode("utf-8-sig"), ZIP_DEFLATED)
        bundle.writestr("captions.txt", "\n\n".join(passages) + "\n", ZIP_DEFLATED)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = credits.one_line(cell)
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
