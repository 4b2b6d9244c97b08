"""The HTTP API's help with the words of a query."""

from fastapi import APIRouter

from radsift.api.web.parameters import Search, TheArchive
from radsift.search.concepts.vocabularies import Vocabulary
from radsift.search.query import Suggestion

router = APIRouter(prefix="/api")


@router.get("/suggest")
def suggest(archive: TheArchive, query: Search) -> list[Suggestion]:
    """Ways to finish the last word of `q`, from the records that pass the filters."""
    return archive.engine.suggest(query)


@router.get("/vocabularies")
def vocabularies(archive: TheArchive) -> list[Vocabulary]:
    """Those that searches use beside the built-in lexicon."""
    return archive.vocabularies.list()
