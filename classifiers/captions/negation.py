"""Which words of a text are denied or doubted.

Cues are found as in NegEx (Chapman et al. 2001), but each reaches only over the phrases that it
governs. A finding that has wholly resolved counts as denied: the image does not show it.
"""

import re
from dataclasses import dataclass
from typing import Literal

from radsift.classifiers.captions.cues import (
    AUXILIARIES,
    CUES,
    FILLERS,
    PARTLY,
    PREPOSITIONS,
    STOPS,
    Cue,
)
from radsift.classifiers.captions.reach import following, subject
from radsift.classifiers.captions.tokens import tokens

# Raise this when `scopes` changes, so that what was indexed with it is made again.
NEGATION_VERSION = 1

# Words on each side of a cue. The bound keeps the time linear in the text's length.
_WINDOW = 40
_OPENERS = frozenset(phrase[0] for phrase in CUES)
_BEGINNINGS = frozenset(phrase[:n] for phrase in CUES for n in range(1, len(phrase) + 1))
# Most captions hold no cue, which is quicker to see in bytes. "t" is the end of "isn't".
_HINTS = frozenset(word.encode() for word in _OPENERS | {"cannot", "t", "o"})
_LETTERS = bytes(ord(chr(n).lower()) if n < 128 and chr(n).isalpha() else 32 for n in range(256))
_DOUBTING = (Cue.DOUBTS_NEXT, Cue.DOUBTS_SUBJECT, Cue.DOUBTS_EITHER)
_ENDS = (".", ";", ",")
_HEDGES = frozenset(["may", "might"])
_PASSIVE = frozenset(["was", "were", "been", "be"])
_NUMBERED = re.compile(r"[.:]?\s?[#\d]")

Kind = Literal["negated", "uncertain"]


@dataclass(frozen=True, slots=True)
class Scope:
    """`text[start:end]` is denied or doubted by the words at `cue`, which lie outside it."""

    start: int
    end: int
    kind: Kind
    cue: tuple[int, int]


def scopes(text: str) -> list[Scope]:
    """In order and never overlapping. Count a mention as inside if any of it is."""
    if _HINTS.isdisjoint(text.encode(errors="replace").translate(_LETTERS).split()):
        return []
    parsed = tokens(text)
    words, spans = parsed.words, parsed.spans
    marks: dict[int, tuple[Kind, tuple[int, int]]] = {}
    end = 0
    for start in [at for at, word in enumerate(words) if word in _OPENERS]:
        # A cue that is itself denied says nothing: "no resolution of the effusion".
        if start < end or (start in marks and marks[start][0] == "negated"):
            continue
        cue, end = _cue_at(words, start)
        if words[start] == "no" and _is_not_a_denial(text, *spans[start]):
            continue
        cue_span = spans[start][0], spans[end - 1][1]
        for at in _governed(cue, words, start, end):
            if cue not in _DOUBTING:
                marks[at] = "negated", cue_span
            else:
                marks.setdefault(at, ("uncertain", cue_span))
    found: list[Scope] = []
    for at, mark in sorted(marks.items()):
        first = found.pop().start if marks.get(at - 1) == mark else spans[at][0]
        found.append(Scope(first, spans[at][1], *mark))
    return found


def _cue_at(words: list[str], start: int) -> tuple[Cue, int]:
    """The longest cue that starts here, and where it ends."""
    found = Cue.NOTHING, start + 1
    phrase: tuple[str, ...] = ()
    for at, word in enumerate(words[start : start + 7], start):
        if (*phrase, word) in _BEGINNINGS:
            phrase = (*phrase, word)
            if phrase in CUES:
                found = CUES[phrase], at + 1
        elif word not in FILLERS:
            break
    return found


def _is_not_a_denial(text: str, start: int, end: int) -> bool:
    """Patient no. 3, or nitric oxide."""
    is_gas = text[start:end] == "NO" and not text[max(start - 12, 0) : end + 12].isupper()
    return is_gas or bool(_NUMBERED.match(text, end))


def _governed(cue: Cue, words: list[str], start: int, end: int) -> list[int]:
    first = max(start - _WINDOW, 0)
    before, after = words[first:start], words[end : end + _WINDOW]
    if cue is Cue.NOTHING or _is_cancelled(cue, before, words[start], after):
        return []
    if cue is Cue.DENIES_WORD:
        places = [at for at, word in enumerate(after) if word not in FILLERS]
        return [end + at for at in places[:1] if not _ends_predicate(after[at])]
    if _looks_back(cue, before, words[start], after):
        return [first + at for at in subject(before)]
    return [end + at for at in following(after)]


def _is_cancelled(cue: Cue, before: list[str], word: str, after: list[str]) -> bool:
    if cue in (Cue.ENDED_NEXT, Cue.ENDED_EITHER):
        return not PARTLY.isdisjoint(before[-2:])
    if word == "without":
        return before[-2:] in (["with", "and"], ["with", "or"], ["with", "/"])
    if word == "excluded":
        return after[:1] == ["from"]
    if cue is not Cue.DENIES_SUBJECT:
        return False
    is_last = not after or after[0] in _ENDS
    if word in ("none", "negative"):
        return not (is_last and before[-1:] == [":"])
    # "A fracture not seen on the radiograph" is one that this image does show.
    return not (is_last or _has_verb(before)) or not _HEDGES.isdisjoint(before[-1:])


def _looks_back(cue: Cue, before: list[str], word: str, after: list[str]) -> bool:
    is_last = not after or after[0] in _ENDS
    if cue is Cue.DENIES_NEXT:
        return is_last and before[-1:] == [":"]
    if cue in (Cue.DENIES_EITHER, Cue.ENDED_EITHER, Cue.DOUBTS_EITHER):
        if word == "likely":
            return is_last
        is_passive = not _PASSIVE.isdisjoint(before[-2:])
        return is_last or is_passive or _ends_predicate(after[0]) or after[0] in FILLERS
    return cue in (Cue.DENIES_SUBJECT, Cue.DOUBTS_SUBJECT)


def _has_verb(before: list[str]) -> bool:
    return not AUXILIARIES.isdisjoint(before[-2:]) or before[-1:] == [":"]


def _ends_predicate(word: str) -> bool:
    return word in STOPS or word in PREPOSITIONS or word in ("(", ")", ",", "and", "or")
