"""One query and one result, the same through Python, HTTP and the command line."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Protocol, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from radsift.search.record import Frozen, Kind, Licence, Modality, Name, Record, Sex, Term

FacetName = Literal[
    "modality", "term", "anatomy", "pathology", "journal", "year", "licence", "sex", "kind",
    "reusable", "retracted", "image_missing",
]  # fmt: skip
FACETS: tuple[FacetName, ...] = get_args(FacetName)
FLAGS = ("reusable", "retracted", "image_missing")
MAX_QUERY_CHARACTERS = 1_000
MAX_LIMIT = 1_000
MAX_DEPTH = 10_000
MAX_MARKED = 10
_MAX_VALUES = 100
_MAX_AGE = 130

_NUMBER = r"\s*(\d+(?:\.\d+)?)?\s*"


def _several(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _facets(value: object) -> object:
    return () if value in ("none", ["none"], ("none",)) else value


Several = BeforeValidator(_several), Field(max_length=_MAX_VALUES)
Marked = Annotated[tuple[Name, ...], BeforeValidator(_several), Field(max_length=MAX_MARKED)]
Negated = Literal["exclude", "include", "only"]


class Query(Frozen):
    """Values of one facet are alternatives. Different facets must all hold."""

    q: str = Field(
        default="",
        max_length=MAX_QUERY_CHARACTERS,
        description='Words that must all occur, "exact phrases", and -words to leave out',
    )
    exact: bool = Field(default=False, description="Match the words as typed, and no synonyms")
    negated: Negated = Field(
        default="exclude", description='Whether "no pneumothorax" is a hit for pneumothorax'
    )
    modality: Annotated[tuple[Modality, ...], *Several] = ()
    term: Annotated[tuple[Term, ...], *Several] = ()
    anatomy: Annotated[tuple[Term, ...], *Several] = ()
    pathology: Annotated[tuple[Term, ...], *Several] = ()
    journal: Annotated[tuple[Name, ...], *Several] = ()
    year: Annotated[tuple[Annotated[int, Field(ge=0, le=9999)], ...], *Several] = ()
    licence: Annotated[tuple[Licence, ...], *Several] = ()
    sex: Annotated[tuple[Sex, ...], *Several] = ()
    kind: Annotated[tuple[Kind, ...], *Several] = ()
    reusable: bool | None = Field(default=None, description="Whether the licence allows reuse")
    retracted: bool | None = None
    image_missing: bool | None = None
    age: str | None = Field(
        default=None, max_length=40, description="In years: 40-60, 65-, -18 or 7"
    )
    like: Name | None = Field(
        default=None, description="Rank by likeness to the record with this id"
    )
    more: Marked = Field(default=(), description="With a lesion: ids of others to be like")
    less: Marked = Field(default=(), description="With a lesion: ids of others to be unlike")
    panel: Name | None = Field(default=None, description="With `like`: only this panel of it")
    fold: bool = Field(default=True, description="Show near-duplicate pictures as one hit")
    facet: Annotated[tuple[FacetName, ...], BeforeValidator(_facets), *Several] = Field(
        default=FACETS, description="The facets to count, or `none`. By default, all"
    )
    limit: int = Field(default=24, ge=0, le=MAX_LIMIT)
    offset: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.offset + self.limit > MAX_DEPTH:
            raise ValueError(f"only the first {MAX_DEPTH:,} hits can be paged; narrow the search")
        self.age_range()
        return self

    def filters(self) -> dict[str, list[str]]:
        """The chosen values of each facet, spelled as in `Results.facets`."""
        chosen: dict[str, Any] = {name: getattr(self, name) for name in FACETS}
        chosen |= {n: () if chosen[n] is None else (str(chosen[n]).lower(),) for n in FLAGS}
        return {name: list(map(str, values)) for name, values in chosen.items() if values}

    def age_range(self) -> tuple[float, float] | None:
        """From the first age up to, but not including, the second. 60 covers 60.5."""
        if not self.age:
            return None
        found = re.fullmatch(f"{_NUMBER}(?:([-–+]|to){_NUMBER})?", self.age)
        if not found or not (found[1] or found[3]):
            raise ValueError("age must look like 40-60, 65-, -18 or 7")
        youngest = float(found[1] or 0)
        oldest = float(found[3] or _MAX_AGE) if found[2] else youngest
        if oldest < youngest:
            raise ValueError("age must give the lower number first")
        return youngest, oldest + (1 if oldest.is_integer() else 1e-6)


class Highlight(Frozen):
    """Where the query's words stand. Spans count Unicode code points and exclude their end."""

    field: str = Field(description="caption, title or mentions")
    index: int = Field(default=0, description="Which of the mentions")
    spans: tuple[tuple[int, int], ...]


class Hit(Record):
    score: float | None = Field(
        description="Text relevance, likeness to the example, or with both their fused ranks"
    )
    highlights: tuple[Highlight, ...]
    shares: dict[str, float] = Field(description="Of each group of features in a lesion's match")
    matched_panels: tuple[int, ...] = Field(description="Indexes into `panels`, if some stand out")
    copies: tuple[str, ...] = Field(description="The ids of near-duplicates folded under it")


class Understood(Frozen):
    """How some of the query's words were taken, where that is not simply as typed."""

    words: str
    concept: str | None = Field(description="None for words that name no concept")
    synonyms: tuple[str, ...] = Field(description="Some of the other wordings that were sought")
    kinds: tuple[str, ...] = Field(description="The nearest of its kinds and parts")
    excluded: bool
    negated: bool = Field(description="Whether the query's wording asks for denials of it")
    as_typed: str = Field(description="The query, changed to seek just these words")
    senses: dict[str, str] = Field(
        description="Each thing that an ambiguous abbreviation may mean, with a query for it"
    )


class Suggestion(Frozen):
    q: str
    count: int = Field(description="Of records that have its last word as well as the others")


class Results(Frozen):
    total: int = Field(description="Of records, folded copies included")
    hits: tuple[Hit, ...]
    has_more: bool = Field(description="Whether hits follow these")
    facets: dict[str, dict[str, int]] = Field(
        description="Counts under every filter but the facet's own, so that values can be added"
    )
    understood: tuple[Understood, ...]
    did_you_mean: str | None = Field(description="If nothing matches, a respelling that does")


class _Invalid(Protocol):
    """pydantic's and FastAPI's validation errors."""

    def errors(self) -> Sequence[Mapping[str, Any]]: ...


def explain(error: _Invalid, *, with_value: bool = True) -> str:
    """The first problem, as a phrase that names the field and the value."""
    problem = error.errors()[0]
    message = str(problem["msg"]).removeprefix("Value error, ")
    fields = [part for part in problem["loc"] if isinstance(part, str) and part != "query"]
    if problem["type"] == "union_tag_invalid":
        return f"type: must be one of {problem['ctx']['expected_tags']}"
    if not fields:
        return message
    is_quoted = with_value and problem["type"] != "missing"
    value = f" {str(problem['input'])[:60]!r}" if is_quoted else ""
    return f"{fields[-1].removeprefix('given_')}{value}: {message[0].lower()}{message[1:]}"
