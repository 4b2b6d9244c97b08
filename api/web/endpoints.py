"""The HTTP API."""

from mimetypes import guess_extension
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel

from radsift.api.access.users import User, current_user, require
from radsift.api.status import Status
from radsift.api.web.parameters import Search, TheArchive, Upload
from radsift.search.labels import Correction
from radsift.search.query import Results
from radsift.search.record import Record

_LONGEST_PX = {"thumbnail": 480, "large": 1600}


class Refusal(BaseModel):
    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"model": Refusal, "description": "The request cannot be answered"},
    401: {"model": Refusal, "description": "A token is needed, as `Authorization: Bearer TOKEN`"},
    403: {"model": Refusal, "description": "The user may not do this"},
    404: {"model": Refusal, "description": "No such record or image"},
    413: {"model": Refusal, "description": "The body is too large"},
    422: {"model": Refusal, "description": "A parameter is not valid"},
    429: {"model": Refusal, "description": "Too many requests"},
    503: {"model": Refusal, "description": "The store cannot be reached"},
}
BINARY = {"schema": {"type": "string", "format": "binary"}}

router = APIRouter(prefix="/api", responses=REFUSALS)


@router.get("/search", response_model=Results)
def search(archive: TheArchive, query: Search) -> Response:
    """Search by words, by facets, or by likeness to a record. Repeat a facet for several values."""
    return as_json(archive.engine.search(query))


@router.post(
    "/search",
    response_model=Results,
    openapi_extra={"requestBody": {"required": True, "content": {"image/*": BINARY}}},
)
def search_by_image(archive: TheArchive, query: Search, image: Upload) -> Response:
    """Rank by likeness to the image file that is the request's body. The image is not stored."""
    return as_json(archive.search(query, like=image))


@router.get("/records/{record_id}", response_model=Record)
def record(archive: TheArchive, record_id: str) -> Response:
    """One record."""
    return as_json(archive.record(record_id))


@router.get(
    "/records/{record_id}/image",
    response_class=Response,
    responses={200: {"content": {"image/*": BINARY}}},
)
def image(
    archive: TheArchive,
    record_id: str,
    size: Literal["thumbnail", "large", "original"] = "large",
    sha256: str | None = None,
) -> Response:
    """A JPEG of at most 480 or 1,600 px, or the original file.

    Give the image's `sha256` to let the browser keep the reply for good.
    """
    found = archive.record(record_id)
    if not (stored := found.image):
        raise HTTPException(404, "The record has no image.")
    lifetime = "max-age=31536000, immutable" if sha256 == stored.sha256 else "no-cache"
    headers = {"cache-control": f"private, {lifetime}"}
    try:
        if size != "original":
            jpeg = archive.rendition(found, _LONGEST_PX[size])
            return Response(jpeg, media_type="image/jpeg", headers=headers)
        name = found.id + (guess_extension(stored.media_type) or "")
        headers["content-disposition"] = f'attachment; filename="{name}"'
        return Response(archive.images.get(stored.sha256), 200, headers, stored.media_type)
    except FileNotFoundError:
        raise HTTPException(404, "The image's file is gone; ingest its source again.") from None


@router.patch("/records/{record_id}/correction", response_model=Record)
def correct(archive: TheArchive, record_id: str, correction: Correction) -> Response:
    """Say what a figure's `modality` is, or which `terms` are present (true) and absent (false)."""
    if not (correction.modality or correction.terms):
        raise HTTPException(400, "Give a modality, or some terms.")
    return as_json(archive.correct(record_id, modality=correction.modality, terms=correction.terms))


@router.delete("/records/{record_id}/correction", response_model=Record)
def withdraw_correction(archive: TheArchive, record_id: str) -> Response:
    """Go back to the labels that were given or predicted."""
    return as_json(archive.correct(record_id))


@router.get("/status", response_model=Status)
def status(archive: TheArchive) -> Response:
    """Counts, lag, failures and model versions. For administrators."""
    require("administrator")
    return as_json(archive.status())


@router.get("/me")
async def me() -> User:
    """Whom the server takes you for, and what you may do."""
    return current_user()


def as_json(model: BaseModel) -> Response:
    """Returning the model itself would have FastAPI validate it a second time."""
    return Response(model.model_dump_json(), media_type="application/json")
