"""What the templates show of a lesion: its terms by category, and links that refine."""

from dataclasses import dataclass
from urllib.parse import urlencode

from radsift.classifiers.terms.vocabulary import Vocabulary
from radsift.search.query import MAX_MARKED, Query
from radsift.search.record import Origin, Record

GROUP_NAMES = {
    "semantic": "terms",
    "histogram": "brightness",
    "gabor": "Gabor texture",
    "boundary": "boundary",
    "riesz": "Riesz texture",
    "shape": "shape",
}


@dataclass(frozen=True)
class TermRow:
    slug: str
    name: str
    radlex: str | None
    origin: Origin | None  # None if it is absent.
    probability: float | None


def term_rows(record: Record, vocabulary: Vocabulary) -> dict[str, list[TermRow]]:
    """By category. Terms that the vocabulary lacks come last."""
    listed = {category.name: category.terms for category in vocabulary.categories}
    others = vocabulary.extended([*record.terms, *record.term_scores]).terms
    if unlisted := tuple(term for slug, term in others.items() if slug not in vocabulary.terms):
        listed["Other terms"] = unlisted
    origins, scores = record.term_origins, record.term_scores
    return {
        name: [
            TermRow(t.slug, t.name, t.radlex, origins.get(t.slug), scores.get(t.slug))
            for t in terms
        ]
        for name, terms in listed.items()
    }


def feedback_url(query: Query, id_: str, side: str) -> str:
    """Marks a lesion as `more` or `less`, or takes that mark off it."""
    marks = {name: [i for i in getattr(query, name) if i != id_] for name in ("more", "less")}
    if id_ not in getattr(query, side):
        marks[side] = [*marks[side], id_][-MAX_MARKED:]
    return f"?{urlencode(marks, doseq=True)}#similar"


def share_spans(shares: dict[str, float]) -> list[tuple[str, float, float]]:
    """Each group with where its part of a bar starts, and its width, in percent."""
    spans, start = [], 0.0
    for group, share in shares.items():
        spans.append((group, round(start, 1), round(100 * share, 1)))
        start += 100 * share
    return spans
