"""Gathers a collection's records and images, and writes them in one of the two formats."""

import uuid
from dataclasses import dataclass, field
from mimetypes import guess_extension
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal

from radsift.api.lectures import credits
from radsift.api.lectures.bundle import write_bundle
from radsift.classifiers.errors import RadsiftError
from radsift.search.record import Record

if TYPE_CHECKING:
    from radsift.api.archive import Archive

Format = Literal["pptx", "zip"]

_FORMAT_OF: dict[str, Format] = {".pptx": "pptx", ".zip": "zip"}
_LONGEST_PX = 1600


@dataclass
class Exported:
    """Each list holds record ids."""

    written: list[str] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)  # Written, with a warning.
    left_out: list[str] = field(default_factory=list)  # As `unflagged_only` asked.
    lost: list[str] = field(default_factory=list)  # Deleted, or their image file is gone.


def export_to_path(
    archive: "Archive", name: str, path: Path, *, unflagged_only: bool, overwrite: bool
) -> Exported:
    """The suffix gives the format. The file gets its name only once it is complete."""
    if not (format_ := _FORMAT_OF.get(path.suffix.lower())):
        raise RadsiftError(f"{path} must end in .pptx or .zip.")
    if path.exists() and not overwrite:
        raise RadsiftError(f"{path} exists; choose another name, or allow it to be overwritten.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            done = export(archive, name, format_, file, unflagged_only=unflagged_only)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return done


def export(
    archive: "Archive", name: str, format_: Format, file: IO[bytes], *, unflagged_only: bool
) -> Exported:
    collection, done = archive.collections.get(name), Exported()
    records = []
    for id_, record in archive.collections.records(collection).items():
        if not record:
            done.lost.append(id_)
        elif credits.flags(record) and unflagged_only:
            done.left_out.append(id_)
        else:
            records.append(record)
    if not records:
        why = "only flagged records" if done.left_out else "no records"
        raise RadsiftError(f"There is nothing to export: {collection.name!r} has {why}.")
    done.written = [record.id for record in records]
    done.flagged = [record.id for record in records if credits.flags(record)]

    def image(record: Record) -> tuple[bytes, str] | None:
        try:
            return _image(archive, record, as_published=format_ == "zip")
        except FileNotFoundError:
            done.lost.append(record.id)
            return None

    figures = ((record, image(record)) for record in records)
    if format_ == "zip":
        write_bundle(collection.name, figures, file)
    else:
        from radsift.api.lectures.slides import write_slides

        write_slides(collection.name, ((r, found and found[0]) for r, found in figures), file)
    return done


def _image(archive: "Archive", record: Record, *, as_published: bool) -> tuple[bytes, str] | None:
    """A clinical image is stored as raw values, which look black until they are windowed."""
    if not (stored := record.image):
        return None
    if as_published and record.kind == "figure":
        return archive.images.get(stored.sha256), guess_extension(stored.media_type) or ""
    return archive.rendition(record, _LONGEST_PX), ".jpg"
