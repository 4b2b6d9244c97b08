"""What the API and the page both take from a request."""

from typing import Annotated, Any

import fastapi
from fastapi import Depends, Request
from pydantic import model_validator

from radsift.api.archive import Archive
from radsift.search.query import Query


class SearchParameters(Query):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """`?modality=&term=` is how a form says "any"."""
        filled = {
            name: [item for item in value if item != ""] if isinstance(value, list) else value
            for name, value in given.items()
        }
        return {name: value for name, value in filled.items() if value not in ("", [])}


async def _archive(request: Request) -> Archive:
    archive: Archive = request.app.state.archive
    return archive


async def _uploaded(request: Request) -> bytes:
    return await request.body()


TheArchive = Annotated[Archive, Depends(_archive)]
Search = Annotated[SearchParameters, fastapi.Query()]
Upload = Annotated[bytes, Depends(_uploaded)]
