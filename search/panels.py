"""Which of a figure's panels answer a query."""

import math
import struct
from collections.abc import Iterable, Sequence

from radsift.classifiers.errors import RadsiftError
from radsift.search.query import Highlight, Query
from radsift.search.record import Panel
from radsift.search.store import Entry


def example_vector(entry: Entry, label: str | None) -> bytes:
    """The stored vector of the whole image, or of the panel with this label."""
    whole, *parts = _vectors(entry)
    if label is None:
        return whole
    labels = [str(panel.label) for panel in _panels(entry)]
    for its_label, vector in zip(labels, parts, strict=True):
        if its_label.casefold() == label.casefold():
            return vector
    its_panels = f"its panels are {', '.join(labels)}" if labels else "it is a single picture"
    raise RadsiftError(f"Record {entry.id} has no panel {label!r}: {its_panels}.")


def matched_panels(
    entry: Entry, query: Query, highlights: Sequence[Highlight], example: bytes | None
) -> tuple[int, ...]:
    """Narrowed by the modality filter, then words, then likeness. Empty if none stands out."""
    if not (entry.record and (panels := _panels(entry))):
        return ()
    caption, chosen = entry.record.caption, list(range(len(panels)))
    spans = [span for found in highlights if found.field == "caption" for span in found.spans]

    def words_at(places: Iterable[tuple[int, int]]) -> set[str]:
        return {word for start, end in places for word in caption[start:end].casefold().split()}

    inside = [[at for at in spans if any(s <= at[0] < e for s, e in p.spans)] for p in panels]
    # A word that also stands outside every panel's part is said of them all.
    common = words_at(set(spans).difference(*inside))
    chosen = _best(chosen, [panel.modality in query.modality for panel in panels])
    chosen = _best(chosen, [len(words_at(own) - common) for own in inside])
    if example:
        target = _numbers(example)
        whole, *parts = (-math.dist(_numbers(vector), target) for vector in _vectors(entry))
        if len(chosen) < len(panels) or max(parts) > whole:
            chosen = _best(chosen, parts)
    return tuple(chosen) if len(chosen) < len(panels) else ()


def _best(indexes: list[int], scores: Sequence[float]) -> list[int]:
    top = max(scores[index] for index in indexes)
    return [index for index in indexes if scores[index] == top]


def _panels(entry: Entry) -> tuple[Panel, ...]:
    """Those that have vectors of their own, which a lone panel has not."""
    return entry.record.panels if entry.record and len(entry.record.panels) > 1 else ()


def _vectors(entry: Entry) -> list[bytes]:
    size = len(entry.vectors) // (1 + len(_panels(entry)))
    return [entry.vectors[start : start + size] for start in range(0, len(entry.vectors), size)]


def _numbers(vector: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(vector) // 2}e", vector)
