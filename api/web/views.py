"""What the templates show of a search: its links, and its facets with their toggles."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlencode, urlsplit

from radsift.search.query import FLAGS, MAX_DEPTH, Query, Results
from radsift.search.record import Record

MODALITY_NAMES = {
    "ct": "CT",
    "mri": "MRI",
    "xray": "X-ray",
    "ultrasound": "Ultrasound",
    "pet": "PET",
    "nuclear": "Nuclear medicine",
    "photo": "Photograph",
    "graphic": "Graphic",
}
_FACET_TITLES = {
    "modality": "Modality",
    "kind": "Kind",
    "term": "Term",
    "anatomy": "Anatomy",
    "pathology": "Pathology (predicted)",
    "journal": "Journal",
    "year": "Year",
    "licence": "Licence",
    "reusable": "Reuse",
    "retracted": "Retraction",
    "sex": "Sex",
    "image_missing": "Image",
}
_VALUE_NAMES = {
    "modality": MODALITY_NAMES,
    "reusable": {"true": "Allowed, with credit", "false": "Not allowed"},
    "retracted": {"true": "Retracted", "false": "Not retracted"},
    "image_missing": {"true": "Missing", "false": "Present"},
}
AGE_RANGES = {
    "0": "Under 1",
    "1-17": "1 to 17",
    "18-39": "18 to 39",
    "40-64": "40 to 64",
    "65-": "65 and over",
}
NEGATED_NAMES = {"exclude": "Leave out", "include": "Include", "only": "Only these"}


@dataclass(frozen=True)
class Choice:
    name: str
    count: int
    chosen: bool
    toggle_url: str


@dataclass(frozen=True)
class Facet:
    title: str
    choices: list[Choice]


def search_url(query: Query, **changes: Any) -> str:
    """The URL is the whole state. Any change but a turn of the page goes back to the first."""
    state = query.model_dump(exclude_defaults=True, exclude={"offset"}) | changes
    parameters = urlencode({k: v for k, v in state.items() if v not in (None, "", (), [])}, True)
    return f"/?{parameters}" if parameters else "/"


def form_fields(query: Query, left_out: str) -> list[tuple[str, str]]:
    """The state that a form carries unseen, beside the one field that it shows."""
    return parse_qsl(urlsplit(search_url(query, **{left_out: None})).query)


def wording(query: Query) -> str:
    """The parameters by which a record's page marks the same words as the results."""
    return urlencode(query.model_dump(include={"q", "exact", "negated"}, exclude_defaults=True))


def record_url(record: Record, wording: str = "") -> str:
    return f"/records/{record.id}" + (f"?{wording}" if wording else "")


def image_url(record: Record, size: str) -> str:
    assert record.image
    return f"/api/records/{record.id}/image?size={size}&sha256={record.image.sha256}"


def facets(query: Query, results: Results) -> list[Facet]:
    """A chosen value stays listed even when nothing has it, so that it can be taken off."""
    shown = []
    for name, title in _FACET_TITLES.items():
        chosen = query.filters().get(name, [])
        counts = dict.fromkeys(chosen, 0) | results.facets.get(name, {})
        if not chosen and len(counts) < (
            2 if name in ("kind", "retracted", "image_missing") else 1
        ):
            continue
        # A facet can have a thousand values, so what their links share is written once.
        kept = search_url(query, **{name: () if name in FLAGS else chosen})
        adding, choices = f"{kept}{'&' if '?' in kept else '?'}{name}=", []
        for value in sorted(counts, key=lambda v: -int(v) if name == "year" else -counts[v]):
            url = adding + quote_plus(value)
            if value in chosen:
                url = search_url(query, **{name: [other for other in chosen if other != value]})
            label = _VALUE_NAMES.get(name, {}).get(value, value)
            choices.append(Choice(label, counts[value], value in chosen, url))
        shown.append(Facet(title, choices))
    return shown


def noun(query: Query, results: Results) -> str:
    counted = results.facets.get("kind", {})
    kinds = set(counted).intersection(query.kind or counted)
    return "figure" if kinds <= {"figure"} else "result"


def page_urls(query: Query, results: Results) -> tuple[str | None, str | None]:
    """The previous and the next page, where there is one."""
    after = query.offset + query.limit
    has_next = query.limit and results.has_more and after + query.limit <= MAX_DEPTH
    before = max(0, min(query.offset, results.total) - query.limit)
    return (
        search_url(query, offset=before or None) if query.offset else None,
        search_url(query, offset=after) if has_next else None,
    )


def citation(record: Record) -> str:
    authors = ", ".join(record.authors[:6]) + (", et al" if len(record.authors) > 6 else "")
    parts = (authors, record.title, record.journal, record.year)
    sentences = [str(part) for part in parts if part]
    return " ".join(text if text[-1] in ".?!" else f"{text}." for text in sentences)
