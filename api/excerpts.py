"""A hit's text cut into plain and matching pieces, for the page and the terminal to style."""

from collections.abc import Sequence

from radsift.search.query import Highlight, Hit, Understood

Pieces = list[tuple[str, bool]]  # Text, and whether it is a match.

_NAMED = 2


def pieces(text: str, spans: Sequence[tuple[int, int]]) -> Pieces:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    cut = [(text[edges[i] : edges[i + 1]], i % 2 == 1) for i in range(len(edges) - 1)]
    return [piece for piece in cut if piece[0]]


def spans_in(
    highlights: Sequence[Highlight], field: str, index: int = 0
) -> Sequence[tuple[int, int]]:
    return next((h.spans for h in highlights if (h.field, h.index) == (field, index)), ())


def widening(part: Understood) -> str:
    """What else some words of the query find, as the rest of a sentence about them."""
    synonyms, kinds = ", ".join(part.synonyms[:_NAMED]), ", ".join(part.kinds[:_NAMED])
    said = [synonyms and f"also as {synonyms}", kinds and f"including {kinds}"]
    has_more = len(part.kinds or part.synonyms) > _NAMED
    return "; ".join(filter(None, said)) + (", …" if has_more else "")


def excerpt(hit: Hit, characters: int) -> Pieces:
    """About this much text from around the first match, or else from the caption's start."""
    text, spans = hit.caption or hit.title or hit.image_name or "", tuple[tuple[int, int], ...]()
    if hit.highlights:
        first = hit.highlights[0]
        whole = getattr(hit, first.field)
        text, spans = whole[first.index] if first.field == "mentions" else whole, first.spans
    start = 0
    if spans and spans[0][1] > characters * 2 // 3:
        earliest = min(spans[0][0] - characters // 4, len(text) - characters)
        start = text.find(" ", earliest, spans[0][0]) + 1 if earliest > 0 else 0
        start = start or max(earliest, 0)
    end = len(text)
    if end - start > characters:
        end = max(text.rfind(" ", start, start + characters), start + characters // 2)
    inside = [(a - start, min(b, end) - start) for a, b in spans if start <= a < end]
    before, after = [("…", False)] * (start > 0), [("…", False)] * (end < len(text))
    return before + pieces(text[start:end], inside) + after
