"""What an article says about itself, and what PubMed Central's metadata file adds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radsift.classifiers.errors import InputError
from radsift.indexer.items import article_id
from radsift.indexer.readers.links import article_link
from radsift.indexer.readers.markup import Element, plain_text, read_markup
from radsift.search.licences import licence_in, tidy_licence

XLINK_HREF = "{http://www.w3.org/1999/xlink}href"

_DOI_PREFIX = re.compile(r"^(https?://[\w.]*doi\.org/|doi:\s*)", re.IGNORECASE)
RETRACTED = re.compile(r"\W*retracted( article)?\s*[:\]]", re.IGNORECASE)
_PMC_VERSION = re.compile(r"(PMC\d+)\.(\d{1,4})")
_PUBLISHER_VERSION = re.compile(r"[-_.]v(\d{1,3})$")


@dataclass(frozen=True)
class Front:
    names: tuple[str, ...]  # Each identifies the article. The first is the most widely known.
    edition: int
    fields: dict[str, Any]  # Those of a Description that all its figures share.


def read_front(article: Element, path: Path, place: str) -> Front:
    meta = article.find("front/article-meta")
    if meta is None:
        raise InputError("the article has no <article-meta>")
    ids = {str(e.get("pub-id-type")): plain_text(e) for e in meta.iterfind("article-id")}
    versioned = _first_match(_PMC_VERSION, path.stem, path.parent.name, ids.get("pmcid-ver", ""))
    listed = _pmc_metadata(path, versioned[0]) if versioned else {}
    number = ids.get("pmcid") or ids.get("pmc") or (versioned[1] if versioned else "")
    pmcid = f"PMC{number.upper().removeprefix('PMC').partition('.')[0]}" if number else None
    doi = _DOI_PREFIX.sub("", ids.get("doi") or str(listed.get("doi") or ""))
    pmid = ids.get("pmid") or str(listed.get("pmid") or "")
    title = plain_text(meta.find("title-group/article-title"))
    journal, year = _journal(article), _year(meta)
    names = [name for name in (doi, pmcid, pmid and f"pmid:{pmid}") if name]
    # With no public id, only an article that says exactly the same of itself is the same one.
    names = names or [f"article-{article_id(plain_text(meta) if title else place)}"]
    fields = {
        "title": title,
        "authors": _authors(meta),
        "journal": journal,
        "year": year,
        "doi": doi,
        "pmid": pmid,
        "pmcid": pmcid,
        "licence": _licence(meta, listed),
        "retracted": listed.get("is_retracted") in (True, "yes", "true")
        or _is_retracted(meta, title),
        "url": article_link(doi, pmcid, pmid),
    }
    edition = int(versioned[2]) if versioned else _publisher_edition(meta, path)
    return Front(tuple(names), edition, {name: value for name, value in fields.items() if value})


def granted_licence(holder: Element) -> str | None:
    """The first Creative Commons licence under `holder`. Later ones cover data, not figures."""
    for licence in holder.iter("license", "copyright-statement"):
        links = [str(element.get(XLINK_HREF, "")) for element in licence.iter("{*}*")]
        # BioMed Central ends its licence with a link to a waiver that covers only the data.
        words = re.split("(?i)The Creative Commons Public Domain Dedication", plain_text(licence))
        links = links if len(words) == 1 else links[:1]
        if name := licence_in(" ".join([*links, words[0]])):
            return name
    return None


def _licence(meta: Element, listed: dict[str, Any]) -> str | None:
    """PubMed Central's code rules; the article's own statement may add the version."""
    stated = granted_licence(meta)
    if "license_code" not in listed:
        return stated
    code = tidy_licence(str(listed["license_code"] or ""))
    return stated if stated and stated.rpartition(" ")[0] == code else code


def _pmc_metadata(path: Path, name: str) -> dict[str, Any]:
    for folder in (path.parent.parent / "metadata", path.parent):
        if (file := folder / f"{name}.json").is_file():
            try:
                return dict(json.loads(read_markup(file)))
            except (ValueError, TypeError, RecursionError):
                # Going on without it could show a retracted article as sound.
                raise InputError(f"its metadata file {file.name} is not a JSON object") from None
    return {}


def _publisher_edition(meta: Element, path: Path) -> int:
    stated = [plain_text(element) for element in meta.iter("article-version")]
    found = _first_match(re.compile(r"^(\d{1,4})$"), *stated)
    found = found or _first_match(_PUBLISHER_VERSION, path.stem, path.parent.name)
    return max(int(found[1]), 1) if found else 1


def _first_match(pattern: re.Pattern[str], *texts: str) -> re.Match[str] | None:
    return next(filter(None, map(pattern.search, texts)), None)


def _journal(article: Element) -> str:
    names = (article.find(f"front/journal-meta//{tag}") for tag in ("journal-title", "journal-id"))
    return next(filter(None, map(plain_text, names)), "")


def _year(meta: Element) -> int | None:
    """Of first publication. PubMed Central also lists the later date of its own release."""
    years = (re.search(r"[12]\d{3}", plain_text(year)) for year in meta.iterfind("pub-date/year"))
    return min((int(year[0]) for year in years if year), default=None)


def _authors(meta: Element) -> list[str]:
    names = []
    for person in meta.iterfind("contrib-group/contrib"):
        if person.get("contrib-type", "author") != "author":
            continue
        name = next(person.iter("collab", "name", "string-name"), None)
        if name is not None:
            parts = [plain_text(name.find(tag)) for tag in ("given-names", "surname")]
            names.append(" ".join(filter(None, parts)) or plain_text(name))
    return names


def _is_retracted(meta: Element, title: str) -> bool:
    kinds = {related.get("related-article-type") for related in meta.iter("related-article")}
    return "retraction-forward" in kinds or bool(RETRACTED.match(title))
