"""The pages for clinical images: one record, drawing, and the ontology."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from radsift.api.archive import Archive
from radsift.api.web import lesion_views
from radsift.api.web.lesion_endpoints import Drawn
from radsift.api.web.parameters import Search, TheArchive
from radsift.api.web.rendering import render
from radsift.classifiers.terms.vocabulary import built_in
from radsift.search.query import Query
from radsift.search.readings import diagnoses_of
from radsift.search.record import Record
from radsift.search.store import embedding_version

_NEIGHBOURS_SHOWN = 12

router = APIRouter(include_in_schema=False)


def clinical_page(archive: Archive, record: Record, query: Query) -> HTMLResponse:
    marks = Query(like=record.id, more=query.more, less=query.less, limit=_NEIGHBOURS_SHOWN)
    similar = archive.search(marks, facet=()).hits if embedding_version(record) else ()
    reader = archive.lesions.reader(record)
    model = reader.fitting(record) if record.term_scores else None
    return render(
        "clinical.html",
        record=record,
        categories=lesion_views.term_rows(record, reader.vocabulary),
        mapped=model.terms if model else (),
        marks=marks,
        similar=similar,
        diagnoses=diagnoses_of(similar),
    )


@router.get("/draw")
def draw_page(archive: TheArchive, record: str | None = None) -> HTMLResponse:
    stored = archive.search(kind="lesion", limit=0, facet="anatomy").facets["anatomy"]
    anatomies = dict.fromkeys([*stored, *(vocabulary.anatomy for vocabulary in built_in())])
    return render("draw.html", record=record and archive.record(record), anatomies=anatomies)


@router.post("/draw")
def reading_fragment(archive: TheArchive, query: Search, drawing: Drawn) -> HTMLResponse:
    marks = query.model_copy(update={"limit": _NEIGHBOURS_SHOWN, "facet": ()})
    reading = archive.lesions.describe(drawing, marks)
    vocabulary = archive.lesions.reader(reading.lesion).vocabulary
    categories = lesion_views.term_rows(reading.lesion, vocabulary)
    return render("reading.html", reading=reading, categories=categories, marks=marks)


@router.get("/terms")
def ontology_page(archive: TheArchive) -> HTMLResponse:
    return render("terms.html", ontologies=archive.lesions.ontologies())
