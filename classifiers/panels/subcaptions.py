"""Which words of a caption belong to which panel."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.rules import rule_scores
from radsift.classifiers.panels.layout import Box
from radsift.classifiers.panels.markers import Marker, find_markers, named

# Start and end in the caption's code points. The end is excluded.
Span = tuple[int, int]

_LEAST_PROBABILITY = 0.05
_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\b[Ff]ig)[.;](?= )")
_OPENS_CLAUSE = re.compile(r"(?:^|[.;:,)\]–—-]|\b(?:and|or|of|showing|shows?|with|for)) ?$")
_REFERS_BACK = re.compile(r"\b(?:in|as|to|from|than|see|of|with|on) $")
_CLOSES_CLAUSE = re.compile(r" ?(?:$|[.,;](?! [A-Z])|(?:and|or)\b)")
_LOOSE_START = re.compile(r"(?:[\s.,;:)–—-]|(?:and|or)\b)*")
_LOOSE_END = re.compile(r"(?:[\s,;:(]|\b(?:and|or))*$")
_SIDES = {
    "left": (0, 0), "right": (0, 2), "top": (1, 0), "upper": (1, 0), "above": (1, 0),
    "bottom": (1, 2), "lower": (1, 2), "below": (1, 2),
}  # fmt: skip


@dataclass(frozen=True)
class Subcaption:
    label: str  # The caption's letter, or else the panel's number.
    spans: tuple[Span, ...]
    text: str
    context: str  # If its own words name no modality, the nearest that name just one.

    def about(self, by_pixels: np.ndarray) -> str:
        """The words to tell its modality by, given each modality's probability from its pixels.

        The context may speak of another panel, so it counts only where the pixels allow it. They
        have no say on nuclear medicine, of which the network has seen too little.
        """
        shares = rule_scores(self.context)
        is_plausible = shares is not None and (
            by_pixels[shares.argmax()] > _LEAST_PROBABILITY or shares[MODALITIES.index("nuclear")]
        )
        return f"{self.context} {self.text}" if is_plausible else self.text


def count_lettered(caption: str) -> int:
    return sum(len(name) == 1 for name in named(find_markers(caption)))


def subcaptions(caption: str, boxes: Sequence[Box]) -> list[Subcaption]:
    """One for each box. Words are given to a panel only if the names and the boxes agree."""
    markers = find_markers(caption)
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(caption)), len(caption)]
    owned = _owned_spans(caption, markers, starts)
    found = []
    for label, names in _names_of(boxes, named(markers)):
        spans = _merged([span for name in names for span in owned[name]])
        text = " ".join(caption[start:end] for start, end in spans)
        # "CT in the arterial (A) and venous (B) phases" names B's modality outside B's words.
        around = []
        if spans:
            start, end = _sentence(starts, spans[0][0])
            around = [caption[start : spans[0][1]], caption[start:end], caption[: markers[0].start]]
        found.append(Subcaption(label, spans, text, _context(text, [*around, caption])))
    return found


def _context(own: str, surroundings: Sequence[str]) -> str:
    for words in surroundings if rule_scores(own) is None else ():
        if (shares := rule_scores(words)) is not None:
            return words if shares.max() == 1 else ""
    return ""


def _owned_spans(caption: str, markers: list[Marker], starts: list[int]) -> dict[str, list[Span]]:
    """A marker stands before its words, "(A) CT", or after them, "CT (A)"."""
    markers = _without_references(caption, markers)
    all_follow = (
        bool(markers) and markers[0].start > 0 and not caption[markers[-1].end :].strip(". ")
    )
    follows: list[bool] = []
    for at, marker in enumerate(markers):
        # Once letters lead, a new one leads too, though the words before it lack a full stop.
        is_next = at > 0 and not follows[0] and not set(marker.names) <= set(named(markers[:at]))
        follows.append(all_follow or _follows_its_words(caption, marker, leads_if_in_doubt=is_next))
    owned: dict[str, list[Span]] = defaultdict(list)
    for at, marker in enumerate(markers):
        later = list(zip(markers[at + 1 :], follows[at + 1 :], strict=True))
        if follows[at]:
            # "CT shows a mass. (A)" follows the sentence before it.
            start, end = _sentence(starts, max(marker.start - 2, 0))
            ends = [other.end for other in markers[:at]] or [0]
            spans = [(max(start, ends[-1]), marker.start)]
            # "Axial (A) and coronal (B) images show a mass": the end is said of both.
            others = [(other, after) for other, after in later if other.start < end]
            if all(after for _, after in others):
                spans.append((others[-1][0].end if others else marker.end, end))
        else:
            # In "(A) and (B) CT of the chest", both have the words after B.
            lead = marker
            while later and not later[0][1] and not _tidied(caption, lead.end, later[0][0].start):
                lead, _ = later.pop(0)
            spans = [(lead.end, _end_of_words(caption, lead, later, starts))]
        for name in marker.names:
            owned[name] += filter(None, (_tidied(caption, *span) for span in spans))
    return owned


def _end_of_words(
    caption: str, marker: Marker, later: list[tuple[Marker, bool]], starts: list[int]
) -> int:
    for other, follows in later:
        if not follows:
            return other.start
        if not set(other.names) <= set(marker.names):
            start = _sentence(starts, other.start)[0]
            return start if start > marker.end else other.start
    return len(caption)


def _without_references(caption: str, markers: list[Marker]) -> list[Marker]:
    """ "(C) The same patient as in (A)" says nothing of A."""
    return [
        marker
        for at, marker in enumerate(markers)
        if not (
            set(marker.names) <= set(named(markers[:at]))
            and _REFERS_BACK.search(caption, max(marker.start - 6, 0), marker.start)
        )
    ]


def _follows_its_words(caption: str, marker: Marker, *, leads_if_in_doubt: bool) -> bool:
    before = caption[max(marker.start - 10, 0) : marker.start]
    if not marker.is_enclosed or (_OPENS_CLAUSE.search(before) and ")" not in before[-2:]):
        return False
    after = caption[marker.end : marker.end + 5]
    if _CLOSES_CLAUSE.match(after) or after[:1] == ".":
        return True
    # In "Findings (A) Axial CT" a full stop is missing. "Axial (A) CT" has no such capital.
    return not (leads_if_in_doubt or (after[1:2].isupper() and after[2:3].islower()))


def _sentence(starts: list[int], at: int) -> Span:
    number = min(bisect_right(starts, at), len(starts) - 1)
    return starts[number - 1], starts[number]


def _tidied(caption: str, start: int, end: int) -> Span | None:
    if start < end and (loose := _LOOSE_START.match(caption, start, end)):
        start = loose.end()
    if start < end and (loose := _LOOSE_END.search(caption, max(start, end - 12), end)):
        end = loose.start()
    return (start, end) if start < end else None


def _merged(spans: list[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def _names_of(boxes: Sequence[Box], names: list[str]) -> list[tuple[str, list[str]]]:
    """Each box's label, and the names that the caption has for it."""
    if names and len(names[0]) > 1:
        return [
            (str(number), [name for name in names if _is_at(box, name, boxes)])
            for number, box in enumerate(boxes, 1)
        ]
    if len(names) == len(boxes):
        return [(name, [name]) for name in names]
    # A letter may stand for a whole row.
    rows = [0]
    for previous, box in pairwise(boxes):
        rows.append(rows[-1] + (box[1] > (previous[1] + previous[3]) / 2))
    if len(names) == rows[-1] + 1:
        return [
            (
                names[row] + (str(at - rows.index(row) + 1) if rows.count(row) > 1 else ""),
                [names[row]],
            )
            for at, row in enumerate(rows)
        ]
    return [(str(number), []) for number in range(1, len(boxes) + 1)]


def _is_at(box: Box, position: str, boxes: Sequence[Box]) -> bool:
    """For a position such as "left", "top right" or "middle"."""

    def place(axis: int) -> int | None:
        """0 if first along the axis, 2 if last, 1 if between, and None if alone."""
        middles = [(other[axis] + other[axis + 2]) / 2 for other in boxes]
        has_before, has_after = min(middles) < box[axis], max(middles) > box[axis + 2]
        return 1 + has_before - has_after if has_before or has_after else None

    places = place(0), place(1)
    return all(
        places[_SIDES[word][0]] == _SIDES[word][1] if word in _SIDES else 1 in places
        for word in position.split()
    )
