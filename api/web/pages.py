"""The server-rendered pages. They work without JavaScript, except for search by upload."""

from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from radsift.api import excerpts
from radsift.api.archive import Archive
from radsift.api.web import views
from radsift.api.web.parameters import Search, TheArchive, Upload
from radsift.classifiers.modality import MEMBERS
from radsift.search.query import MAX_QUERY_CHARACTERS, Query
from radsift.search.store import embedding_version
from radsift.search.text import highlights, parse_words

_SIMILAR_SHOWN = 12

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"views": views, "excerpts": excerpts, "query": Query(), "uploaded": False}
_TEMPLATES.filters["thousands"] = "{:,}".format

router = APIRouter(include_in_schema=False)


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status)


@router.get("/")
def search_page(archive: TheArchive, query: Search) -> HTMLResponse:
    return _results_page(archive, query, None)


@router.post("/")
def search_by_image_page(archive: TheArchive, query: Search, image: Upload) -> HTMLResponse:
    return _results_page(archive, query.model_copy(update={"like": None}), image)


@router.get("/records/{record_id}")
def record_page(
    archive: TheArchive,
    record_id: str,
    q: Annotated[str, fastapi.Query(max_length=MAX_QUERY_CHARACTERS)] = "",
) -> HTMLResponse:
    record = archive.record(record_id)
    has_vector = embedding_version(record) is not None
    similar = archive.search(Query(like=record.id, limit=_SIMILAR_SHOWN)) if has_vector else None
    return render(
        "record.html",
        query=Query(q=q),
        record=record,
        highlights=highlights(record, parse_words(q)),
        similar=similar.hits if similar else (),
        members=MEMBERS,
    )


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
