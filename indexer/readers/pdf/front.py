"""Whether a PDF is an article at all, and what it says about itself."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from radsift.classifiers.errors import InputError
from radsift.indexer.items import PDF_EDITION, article_id
from radsift.indexer.readers.jats_front import RETRACTED, Front
from radsift.indexer.readers.links import article_link
from radsift.indexer.readers.pdf.companions import NotAnArticleError, letters
from radsift.indexer.readers.pdf.figures import joined
from radsift.indexer.readers.pdf.pages import BREAK, Line, Page
from radsift.search.licences import licence_in

_OPENING_PAGES = 2
_LEAST_CHARACTERS = 40
_MAX_TITLE_CHARACTERS = 400

_DOI = re.compile(
    r'\b10\.\d{4,9}/\s{0,3}[^\s"]{1,200}(?:(?<=[/(-])\s{1,3}\w\S{0,99}'
    r"|(?<=\.)\s{1,3}[a-z\d]{1,20}[.-]\d\S{0,99})?"
)
_CUT_SHORT = re.compile(r"[/(-]$|/\D*\.$")
_SUPPLEMENT = re.compile(
    r"^(?:(?:online |electronic )?supplement(?:al|ary)?|supporting) ?"
    r"(?:(?:materials?|information|figures?|appendix|data|content) ?)?(?:\r?$|:|for\b|to\b)",
    re.IGNORECASE | re.MULTILINE,
)
_HOW_TO_CITE = re.compile(r"(?:cite this|cite as|citation:).{0,600}", re.IGNORECASE | re.DOTALL)
_REFERENCES = re.compile(r"^[\dIVX. ]{0,5}references\W{0,3}$", re.IGNORECASE | re.MULTILINE)
_KIND_OF_ARTICLE = re.compile(
    r"(?:(?:original|research|review|short|brief|case|technical|pictorial|open) ){0,2}"
    r"(?:article|paper|research|report|review|essay|note|series|communication|access)s?",
    re.IGNORECASE,
)
_PMCID = re.compile(r"PMC\d{4,9}\b")
_YEAR = re.compile(
    r"(?:published|available online|©|copyright|accepted)[^.;]{0,40}?\b((?:19|20)\d\d)\b", re.I
)
_GRANT = re.compile(
    r"(?:(?:open[- ]access|this) (?:article|work|paper)|the authors?\b|licensee)[^©]{0,250}?"
    r"(?P<terms>(?:creative ?commons|\bcc[- ]by\b).{0,250})",
    re.IGNORECASE,
)
_END_OF_GRANT = re.compile(r"which permits|the creative commons public domain", re.IGNORECASE)
_ARTICLE_SIGNS = [
    re.compile(sign, re.IGNORECASE | re.MULTILINE)
    for sign in (
        _DOI.pattern,
        r"^\W{0,3}(?:a ?b ?s ?t ?r ?a ?c ?t|résumé|resum(?:en|o)|zusammenfassung)\b",
        r"^\W{0,3}(?:key ?words?|index terms|mots[- ]clés|pala[bv]ras[- ]c|schlüsselw)",
        r"^[\dIVX. ]{0,5}(?:introdu(?:ction|cción|ção)|einleitung|background)\W{0,3}$",
        r"^[\dIVX. ]{0,5}(?:(?:materials? and )?methods|discussion|case (?:report|presentation))\b",
        r"^[\dIVX. ]{0,5}(?:r[eé]f[eé]r[eê]nc(?:e|ia)s|bibliogra\w+|literatur\w*)\W{0,3}$",
        r"\breceived\b.{0,80}\baccepted\b|corresponding author|correspondence (?:to|should)",
        r"\bissn\b|creative ?commons|open access|\bjournal\b",
    )
]
_IDENTIFIES_A_PATIENT = re.compile(
    r"\b(?:patient(?:'s|en)? ?(?:name|id|no|number)|name of (?:the )?patient|mrn|d\.?o\.?b"
    r"|medical record (?:number|no)|(?:nhs|hospital) (?:number|no)|date of birth|birth ?date"
    r"|referring (?:physician|doctor|clinician)|(?:ordered|requested|referred|dictated|reported) by"
    r"|(?:exam(?:ination)?|study) date|geburtsdatum|date de naissance|fecha de nacimiento"
    r"|data de nascimento|data di nascita)\.? ?[:#]"
    r"|^(?:name|patient(?:in|e)?|pa[cz]iente|accession(?: number| no\.?)?) ?[:#]"
    r"(?! (?:fe)?male, \d)"
    r"|electronically signed|^(?:radiology|imaging|pathology|final) report\b"
    r"|^(?-i:Impression|IMPRESSION) ?(?::|\r?$)",
    re.IGNORECASE | re.MULTILINE,
)


def read_front(pages: list[Page], path: Path) -> Front:
    texts = [page.text for page in pages]
    if sum(len(text.strip()) for text in texts) < _LEAST_CHARACTERS * max(len(texts) // 2, 1):
        raise InputError("the PDF has no text, as if it were scanned; run it through OCR first")
    opening, whole = "\n".join(texts[:_OPENING_PAGES]), "\n".join(texts)
    _require_article(opening, whole)
    stated = pages[0].file.get_metadata_dict()
    doi, title = _doi(texts, f"{stated['Subject']} {stated['Title']}"), _title(pages[0], stated)
    pmcid = next(iter(_PMCID.findall(f"{path.stem} {path.parent.name}")), None)
    year = _YEAR.search(" ".join(opening.split()))
    fields: dict[str, Any] = {
        "title": title,
        "authors": _authors(stated["Author"], opening),
        "year": year and int(year[1]),
        "doi": doi,
        "pmcid": pmcid,
        "licence": _licence(opening) or _licence("\n".join(texts[-3:])),
        "retracted": bool(RETRACTED.match(title) or re.search("(?m)^RETRACTED", opening)),
        "url": article_link(doi, pmcid, None),
    }
    # With no public id, only an article that opens with the very same words is the same one.
    names = tuple(filter(None, (doi, pmcid))) or (f"article-{article_id(opening)}",)
    return Front(names, PDF_EDITION, {name: value for name, value in fields.items() if value})


def _require_article(opening: str, whole: str) -> None:
    """A report may cite a guideline by its DOI, and an article may quote a report."""
    signs = sum(bool(sign.search(whole)) for sign in _ARTICLE_SIGNS)
    if _IDENTIFIES_A_PATIENT.search(opening) and signs < 5:
        raise NotAnArticleError("the PDF looks like a patient's report, and not an article")
    # It bears the article's DOI, so its figures would take the place of the article's own.
    if _SUPPLEMENT.search(opening, 0, 300):
        raise NotAnArticleError("the PDF is an article's supplement")
    if not signs:
        raise NotAnArticleError("the PDF is not an article: it has no DOI, abstract or references")


def _doi(texts: list[str], stated: str) -> str | None:
    """The article's own stands in its metadata, in how to cite it, or on its first pages."""
    everywhere = Counter(doi for text in texts for doi in _dois(text))
    # A short article may reach its references, and other articles' DOIs, on its first page.
    opening = _REFERENCES.split("\f".join(texts[:_OPENING_PAGES]))[0]
    cited = _HOW_TO_CITE.search(opening)
    first, _, second = opening.partition("\f")
    for found in (_dois(stated), _dois(cited[0] if cited else "")[:1], _dois(first)):
        if found:
            return max(found, key=everywhere.__getitem__)
    # One that is only on a later page could be a data set's, unless it heads or foots others too.
    return next((doi for doi in _dois(second) if everywhere[doi] > 1), None)


def _dois(text: str) -> list[str]:
    """Cut short, a DOI would be the same for a whole journal, whose articles would be as one."""
    found = (re.sub(r"\s+", "", doi).replace(BREAK, "-") for doi in _DOI.findall(text))
    return [doi.rstrip(".,;:)]") for doi in found if not _CUT_SHORT.search(doi)]


def _title(page: Page, stated: dict[str, str]) -> str:
    """The metadata's, if the page bears it out: it is often a typesetter's file name."""
    title = " ".join(stated["Title"].split())
    if len(title.split()) > 2 and letters(title) in letters(page.text):
        return title[:_MAX_TITLE_CHARACTERS]
    runs: list[list[Line]] = []
    for line in page.lines():
        last = runs[-1][-1] if runs else None
        if (
            last
            and abs(line.size_pt - last.size_pt) < 0.6
            and last.rect.gap(line.rect) < last.size_pt
        ):
            runs[-1].append(line)
        elif not (line.turn or _KIND_OF_ARTICLE.fullmatch(line.text)):
            runs.append([line])
    titles = [(run[0].size_pt, joined([line.text for line in run], set())) for run in runs]
    # A journal's name may be larger still, but it is short, or says what it is.
    likely = [
        (size, text)
        for size, text in titles
        if len(text.split()) > 2 and len(text) > 15 and not re.search(r"(?i)\bjournal\b", text)
    ]
    title = max(likely, key=lambda pair: pair[0], default=(0, ""))[1]
    return title if len(title) <= _MAX_TITLE_CHARACTERS else ""


def _authors(stated: str, opening: str) -> list[str]:
    names = [name.strip() for name in re.split(r"[;,]| and ", stated[:2_000])]
    printed = letters(opening)
    return names if all(" " in name and letters(name) in printed for name in names) else []


def _licence(text: str) -> str | None:
    """Only one that is granted for the article, and not one that a borrowed figure came under."""
    flat = " ".join(text.replace(BREAK, "").split())
    if not (grant := _GRANT.search(flat)):
        return None
    # A link that was broken across lines would lose its conditions.
    terms = re.sub(r"(?<=[/-]) (?=[a-z\d])", "", _END_OF_GRANT.split(grant["terms"])[0])
    return licence_in(terms)
