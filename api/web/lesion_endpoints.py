"""The HTTP API for lesions: drawing, pixels, likelihood maps, the ontology and AIM."""

import io
from typing import Annotated, Any
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Depends, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from radsift.api.access.users import require
from radsift.api.web.endpoints import BINARY, REFUSALS, as_json
from radsift.api.web.parameters import Search, TheArchive, Upload
from radsift.search.readings import Drawing, Frame, Ontology, Reading
from radsift.search.record import Record

router = APIRouter(prefix="/api", responses=REFUSALS)


def _drawing(body: Upload) -> Drawing:
    """FastAPI's own parsing has no limit of size, and does not decode base64."""
    try:
        return Drawing.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


Drawn = Annotated[Drawing, Depends(_drawing)]


def _body(media_type: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: content}}}


_DRAWING = _body("application/json", {"schema": Drawing.model_json_schema()})


@router.post("/lesions/search", response_model=Reading, openapi_extra=_DRAWING)
def describe_drawing(archive: TheArchive, query: Search, drawing: Drawn) -> Response:
    """The terms of a drawn lesion, and the lesions most like it. Nothing is stored."""
    return as_json(archive.lesions.describe(drawing, query))


@router.post("/lesions", response_model=Record, openapi_extra=_DRAWING)
def store_drawing(archive: TheArchive, drawing: Drawn) -> Response:
    """Store a drawn lesion, with its surroundings alone, as a new record."""
    require("annotator")
    return as_json(archive.lesions.store(drawing))


@router.post(
    "/frames", response_model=Frame, openapi_extra=_body("application/octet-stream", BINARY)
)
def uploaded_frame(archive: TheArchive, image: Upload) -> Response:
    """The pixels of the DICOM file or picture that is the request's body. Nothing is stored."""
    return as_json(archive.lesions.frame(image))


@router.get("/records/{record_id}/frame", response_model=Frame)
def frame(archive: TheArchive, record_id: str) -> Response:
    """A lesion's or a scan's pixels, with all their grey levels, and its outline."""
    return as_json(archive.lesions.frame(record_id))


@router.get(
    "/records/{record_id}/likelihood",
    response_class=Response,
    responses={200: {"content": {"image/png": BINARY}}},
)
def likelihood_map(archive: TheArchive, record_id: str, term: str) -> Response:
    """A PNG to stretch over a lesion's frame: red where a patch looks like the term, else blue."""
    return Response(archive.lesions.likelihood_map(record_id, term), media_type="image/png")


@router.get(
    "/records/{record_id}/aim",
    response_class=Response,
    responses={200: {"content": {"application/zip": BINARY}}},
)
def aim(archive: TheArchive, record_id: str) -> Response:
    """A zip of a lesion's AIM annotation and its image, which `radsift ingest` reads back."""
    record, zipped = archive.record(record_id), io.BytesIO()
    with ZipFile(zipped, "w", ZIP_DEFLATED) as package:
        for name, data in archive.lesions.aim(record.id).items():
            package.writestr(name, data)
    headers = {"content-disposition": f'attachment; filename="{record.id}.zip"'}
    return Response(zipped.getvalue(), 200, headers, "application/zip")


@router.get("/ontologies")
def ontologies(archive: TheArchive) -> list[Ontology]:
    """For each term model in use, the distances between its terms."""
    return archive.lesions.ontologies()
