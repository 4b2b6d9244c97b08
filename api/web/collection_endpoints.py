"""The HTTP API for collections."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path
from fastapi.responses import StreamingResponse
from pydantic import Field

from radsift.api.lectures.export import Format, export
from radsift.api.web import endpoints
from radsift.api.web.parameters import TheArchive
from radsift.search.collections import MAX_RECORDS, Collection
from radsift.search.record import Frozen, Name

_MEDIA_TYPES = {
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "zip": "application/zip",
}
_CHUNK_BYTES = 1 << 20

router = APIRouter(prefix="/api/collections", responses=endpoints.router.responses)

Named = Annotated[str, Path(description="The collection's name or id")]


class Saving(Frozen):
    name: str
    records: Annotated[tuple[Name, ...], Field(max_length=MAX_RECORDS)] = ()


class Renaming(Frozen):
    name: str


class Placing(Frozen):
    position: int


@router.get("")
def collections(archive: TheArchive) -> list[Collection]:
    """Every collection."""
    return archive.collections.all()


@router.post("")
def save(archive: TheArchive, saving: Saving) -> Collection:
    """Append `records` to the collection called `name`, making it if need be."""
    return archive.collections.add(saving.name, *saving.records)


@router.get("/{name}")
def collection(archive: TheArchive, name: Named) -> Collection:
    """One collection."""
    return archive.collections.get(name)


@router.patch("/{name}")
def rename(archive: TheArchive, name: Named, renaming: Renaming) -> Collection:
    """Give it the body's `name`, and with that a new id."""
    return archive.collections.rename(name, renaming.name)


@router.delete("/{name}")
def delete(archive: TheArchive, name: Named) -> Collection:
    """Delete a collection. Its records stay in the archive."""
    return archive.collections.delete(name)


@router.patch("/{name}/records/{record_id}")
def move(archive: TheArchive, name: Named, record_id: str, placing: Placing) -> Collection:
    """Move a record to the body's `position`. The first is 1."""
    return archive.collections.move(name, record_id, placing.position)


@router.delete("/{name}/records/{record_id}")
def remove(archive: TheArchive, name: Named, record_id: str) -> Collection:
    """Take a record out of a collection."""
    return archive.collections.remove(name, record_id)


@router.get(
    "/{name}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def download(
    archive: TheArchive, name: Named, *, format: Format = "pptx", unflagged_only: bool = False
) -> StreamingResponse:
    """PowerPoint slides or a zip, with captions, citations and licences."""
    found = archive.collections.get(name)
    stem = "-".join(re.findall(r"\w+", found.name)) or "collection"
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile(dir=archive.folder))
        export(archive, found.id, format, file, unflagged_only=unflagged_only)
        headers = {
            "content-disposition": f"attachment; filename*=UTF-8''{quote(stem)}.{format}",
            "content-length": str(file.tell()),
        }
        stack.pop_all()
    return StreamingResponse(_chunks(file), headers=headers, media_type=_MEDIA_TYPES[format])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
