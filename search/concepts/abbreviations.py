"""What an abbreviation stands for: as a text defines it, or else as the shipped table has it.

Definitions are found much as by Schwartz and Hearst (2003), but more strictly: every word of the
long form must lend its first letter.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from radsift.search.stems import FILLERS, stems

_SHORT = r"[A-Z][A-Za-z0-9]{1,7}"
# "hepatocellular carcinoma (HCC)", and the keys "LA, left atrium" or "LA (left atrium)".
_BRACKETED = re.compile(rf"[(\[]({_SHORT})[,;)\]]")
_KEY = re.compile(
    rf"\b({_SHORT})(?=( ?[:=,–—] ?| - | \(| indicates )([^\W\d][\w’' -]{{2,80}})(?:[,;.)]|$))"
)
_PART = re.compile(r"[^\W_]+(?:['’]s)?")
_RUN_BEFORE = re.compile(r"[\w’' -]*")
_REACH = 120


@dataclass(frozen=True)
class Sense:
    long_form: str
    context: frozenset[str]  # Stems, of which a text must have one. Without any, the default.


@dataclass(frozen=True)
class Definition:
    short: str
    long_form: str
    span: tuple[int, int]  # From the first of the two to the end of the second.
    is_key: bool  # The abbreviation comes first, as in the list that ends a caption.


def as_abbreviation(word: str) -> str | None:
    """The word without a plural's "s", if its capitals mark it as an abbreviation."""
    short = word.removesuffix("s")
    has_capitals = 2 <= len(short) <= 8 and sum(map(str.isupper, short)) >= 2
    return short if has_capitals and short.isalnum() else None


@cache
def senses(short: str) -> tuple[Sense, ...]:
    listed = [sense.partition("?") for sense in _table()[short].split(";")]
    return tuple(Sense(text.strip(), frozenset(stems(context))) for text, _, context in listed)


def is_listed(short: str) -> bool:
    return short in _table()


def long_form_in(short: str, context: Collection[str]) -> str | None:
    """The sense that most of the stems in `context` speak for. A tie leaves it alone."""
    if not is_listed(short):
        return None
    votes = {s.long_form: len(s.context.intersection(context)) for s in senses(short) if s.context}
    if most := max(votes.values(), default=0):
        winners = [long_form for long_form, count in votes.items() if count == most]
        return winners[0] if len(winners) == 1 else None
    return next((sense.long_form for sense in senses(short) if not sense.context), None)


def definitions(text: str) -> Iterator[Definition]:
    for found in _BRACKETED.finditer(text):
        if short := as_abbreviation(found[1]):
            backwards = text[max(found.start() - _REACH, 0) : found.start()][::-1]
            start = found.start() - len(_RUN_BEFORE.findall(backwards)[0])
            parts = list(_PART.finditer(text, start, found.start()))[-len(short) - 3 :]
            for first in reversed(parts):
                if _abbreviates(short, long_form := text[first.start() : parts[-1].end()]):
                    yield Definition(short, long_form, (first.start(), found.end()), is_key=False)
                    break
    for found in _KEY.finditer(text):
        if (short := as_abbreviation(found[1])) and _abbreviates(short, found[3]):
            yield Definition(short, found[3].strip(), (found.start(), found.end(3)), is_key=True)


def defined_in(text: str) -> dict[str, str]:
    """The first definition of each."""
    return {d.short: d.long_form for d in sorted(definitions(text), key=lambda d: -d.span[0])}


def used_in(text: str, defined: Mapping[str, str]) -> dict[str, str]:
    used = {as_abbreviation(word) for word in re.findall(rf"\b{_SHORT}\b", text)}
    return {short: long_form for short, long_form in defined.items() if short in used}


def _abbreviates(short: str, long_form: str) -> bool:
    letters, words = short.lower(), _PART.findall(long_form.lower())
    if not words or words[0] in FILLERS or letters in words or f"{letters}s" in words:
        return False
    if len(words) == 1 and len(letters) == 2 and is_listed(short):
        # "CT (chest)" defines nothing.
        return any(stems(sense.long_form) == stems(long_form) for sense in senses(short))
    spelt = {0}  # How many letters the words so far can account for.
    for word in words:
        reached = set(spelt) if word in FILLERS else set()
        for count in spelt:
            at = 0 if letters[count : count + 1] == word[0] else -1
            while at >= 0:
                reached.add(count := count + 1)
                at = word.find(letters[count], at + 1) if count < len(letters) else -1
        spelt = reached
    return len(letters) in spelt


@cache
def _table() -> dict[str, str]:
    lines = Path(__file__).with_name("abbreviations.txt").read_text("utf-8").splitlines()
    return dict(line.split(": ") for line in lines if not line.startswith("#"))
