"""The pages of collections. Every change is a plain form, answered with a redirect."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Header, Query
from fastapi.responses import HTMLResponse, RedirectResponse

from radsift.api.lectures import credits
from radsift.api.web.parameters import TheArchive
from radsift.api.web.rendering import render
from radsift.classifiers.errors import RadsiftError
from radsift.search.collections import MAX_NAME_CHARACTERS, MAX_RECORDS

# Only a search or a record of this server: a link must not be made to lead elsewhere.
_OUR_PAGE = re.compile(r"/(?:records/[\w-]+)?(?:\?\S*)?")
_LONGEST_WAY_BACK = 4_000

router = APIRouter(prefix="/collections", include_in_schema=False)

Text = Annotated[str, Form()]


@router.get("")
def collections_page(archive: TheArchive) -> HTMLResponse:
    return render("collections.html", collections=archive.collections.all())


@router.get("/save")
def choosing_page(
    archive: TheArchive,
    record: Annotated[tuple[str, ...], Query(max_length=MAX_RECORDS)] = (),
    referer: Annotated[str, Header()] = "",
) -> HTMLResponse:
    if not record:
        raise RadsiftError("Tick the figures to save first.")
    return render(
        "saving.html",
        records=[archive.record(id_) for id_ in dict.fromkeys(record)],
        collections=archive.collections.all(),
        back=_way_back(re.sub(r"^https?://[^/]*", "", referer)),
        longest_name=MAX_NAME_CHARACTERS,
    )


@router.post("/save")
def save(
    archive: TheArchive, record: Annotated[list[str], Form()], name: Text = "", back: Text = ""
) -> RedirectResponse:
    saved = archive.collections.add(name, *record)
    return _redirect(f"/{saved.id}?{urlencode({'back': _way_back(back)})}")


@router.get("/{id_}")
def collection_page(archive: TheArchive, id_: str, back: str = "") -> HTMLResponse:
    collection = archive.collections.get(id_)
    return render(
        "collection.html",
        collection=collection,
        records=archive.collections.records(collection),
        credits=credits,
        back=_way_back(back),
        longest_name=MAX_NAME_CHARACTERS,
    )


@router.post("/{id_}/move")
def move(
    archive: TheArchive, id_: str, record: Text, position: Annotated[int, Form()]
) -> RedirectResponse:
    return _redirect(f"/{archive.collections.move(id_, record, position).id}#r{record}")


@router.post("/{id_}/remove")
def remove(archive: TheArchive, id_: str, record: Text, then: Text = "") -> RedirectResponse:
    """`then` is the record to scroll to afterwards."""
    return _redirect(f"/{archive.collections.remove(id_, record).id}#r{then}")


@router.post("/{id_}/rename")
def rename(archive: TheArchive, id_: str, name: Text = "") -> RedirectResponse:
    return _redirect(f"/{archive.collections.rename(id_, name).id}")


@router.post("/{id_}/delete")
def delete(archive: TheArchive, id_: str) -> RedirectResponse:
    archive.collections.delete(id_)
    return _redirect("")


def _redirect(path: str) -> RedirectResponse:
    return RedirectResponse(router.prefix + path, 303)


def _way_back(url: str) -> str:
    return url if len(url) <= _LONGEST_WAY_BACK and _OUR_PAGE.fullmatch(url) else ""
