"""The server-rendered pages. They work without JavaScript, except for search by upload."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel

from radsift.api.archive import Archive
from radsift.api.web import views
from radsift.api.web.lesion_pages import clinical_page
from radsift.api.web.parameters import Search, TheArchive, Upload
from radsift.api.web.rendering import render
from radsift.classifiers.modality import MEMBERS
from radsift.search.query import Query
from radsift.search.store import embedding_version

_SIMILAR_SHOWN = 12

router = APIRouter(include_in_schema=False)


@router.get("/")
def search_page(archive: TheArchive, query: Search) -> HTMLResponse:
    return _results_page(archive, query, None)


@router.post("/")
def search_by_image_page(archive: TheArchive, query: Search, image: Upload) -> HTMLResponse:
    return _results_page(archive, query.model_copy(update={"like": None}), image)


@router.get("/records/{record_id}")
def record_page(archive: TheArchive, record_id: str, query: Search) -> HTMLResponse:
    record = archive.record(record_id)
    if record.kind != "figure":
        return clinical_page(archive, record, query)
    has_vector = embedding_version(record) is not None
    similar = (
        archive.search(Query(like=record.id, limit=_SIMILAR_SHOWN, facet=()))
        if has_vector
        else None
    )
    return render(
        "record.html",
        query=query,
        record=record,
        highlights=archive.engine.highlights(record, query),
        similar=similar.hits if similar else (),
        members=MEMBERS,
    )


class _Corrected(BaseModel):
    modality: str | None = None
    asked: list[str] = []  # A browser sends nothing for a box that is not ticked.
    present: list[str] = []
    undo: bool = False


@router.post("/records/{record_id}/correction")
def correct(
    archive: TheArchive, record_id: str, form: Annotated[_Corrected, Form()]
) -> RedirectResponse:
    terms = {term: term in form.present for term in form.asked}
    if form.undo:
        record = archive.correct(record_id)
    elif form.modality or terms:
        record = archive.correct(record_id, modality=form.modality, terms=terms)
    else:
        raise HTTPException(400, "The form was empty.")
    return RedirectResponse(views.record_url(record), 303)


@router.get("/docs")
def api_page(request: Request) -> HTMLResponse:
    return render("api.html", specification=request.app.openapi())


def _results_page(archive: Archive, query: Query, image: bytes | None) -> HTMLResponse:
    return render(
        "search.html",
        query=query,
        results=archive.search(query, like=image),
        example=archive.record(query.like) if query.like else None,
        uploaded=image is not None,
    )
