"""The pathology words that an English report asserts.

A place counts only where it is said of blood: "subdural haematoma" and "blood in the ventricles"
do, but "subdural hygroma" and "prominent subarachnoid spaces" do not.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from radsift.classifiers.captions.negation import scopes
from radsift.classifiers.pathology import NOTHING
from radsift.classifiers.pathology.names import (
    BETWEEN,
    BLOOD,
    BY_PLACE,
    BY_SHORT,
    DURAL,
    FRESH,
    INTO,
    NEW_TOPIC,
    NOT_BLOOD,
    OUTSIDE,
    SITES,
    SPREAD,
    plain,
)

_REACH_WORDS = 8

_CLAUSE = re.compile(r"(?:[^.;:!?\n]|\.(?=\d)|\n(?=[ \t]*[a-z]))+")
_TOKEN = re.compile(r"(?:(?:intra|extra|sub|epi)(?:-\s?| ))?[^\W\d_]+|[,/()]", re.IGNORECASE)
_HEADING = re.compile(
    r"\b(?:(history|indications?|clinical \w{1,12}|reason for \w{1,12}|question)"
    r"|findings?|impression|conclusions?|report|opinion|comments?|technique)[ \t]{0,4}:|\n\r?\n",
    re.IGNORECASE,
)
_NORMAL = re.compile(r"\b(?:normal|unremarkable|no (?:acute|significant|intracranial))\b", re.I)


@dataclass(frozen=True)
class _Token:
    word: str
    state: str  # asserted, negated or uncertain


def word_named(name: str) -> str | None:
    """For one entry of a list: "SDH", "extradural" or "subdural haematoma", say."""
    words = [plain(word) for word in _TOKEN.findall(name)]
    if words in ([NOTHING], ["normal"]):
        return NOTHING
    words = [word for word in words if not BLOOD.fullmatch(word)]
    return (BY_SHORT | BY_PLACE).get(words[0]) if len(words) == 1 else None


def report_words(report: str) -> frozenset[str]:
    """NOTHING for a report that finds no blood, and empty for one that leaves it unclear."""
    text = _findings(unicodedata.normalize("NFKC", report))
    # ICH is also short for intracranial haemorrhage, of any kind.
    is_ich_vague = bool(re.search(r"intracranial \w+ \(ICH\)", text, re.IGNORECASE))
    words, states = set[str](), set[str]()
    for clause in _clauses(text):
        for at, token in enumerate(clause):
            if _is_bleed(clause, at):
                states.add(token.state)
                if token.state == "asserted" and not (token.word == "ich" and is_ich_vague):
                    words.update(_words_of(clause, at))
            elif token.word in DURAL:
                states.add(token.state)
    is_clear = states == {"negated"} or (not states and _NORMAL.search(text))
    return frozenset(words or ([NOTHING] if is_clear else []))


def _findings(report: str) -> str:
    """Without the sections that say why the scan was asked for."""
    kept, start, is_history = [], 0, False
    for heading in _HEADING.finditer(report):
        if not is_history:
            kept.append(report[start : heading.start()])
        start, is_history = heading.end(), bool(heading[1])
    # With no heading after it, only the history's first line or sentence is surely history.
    rest = re.split(r"[.\n]", report[start:].lstrip(), maxsplit=1)[1:] if is_history else None
    return ".\n".join([*kept, *([report[start:]] if rest is None else rest)])


def _clauses(text: str) -> Iterator[list[_Token]]:
    states = ["asserted"] * len(text)
    for scope in scopes(text):
        states[scope.start : scope.end] = [scope.kind] * (scope.end - scope.start)
    for clause in _CLAUSE.finditer(text):
        found = _TOKEN.finditer(text, *clause.span())
        yield [_Token(plain(token[0]), states[token.end() - 1]) for token in found]


def _is_bleed(clause: list[_Token], at: int) -> bool:
    word = clause[at].word
    if word == "collection":
        return any(token.word in FRESH for token in clause[max(at - 4, 0) : at])
    if word not in BY_SHORT and not BLOOD.fullmatch(word):
        return False
    before = {token.word for token in clause[max(at - 2, 0) : at]}
    after = [token.word for token in clause[at + 1 : at + 6]]
    is_placed_outside = after[:1] in (["of"], ["in"]) and not OUTSIDE.isdisjoint(after)
    return OUTSIDE.isdisjoint(before) and not is_placed_outside


def _words_of(clause: list[_Token], at: int) -> set[str]:
    """Of the blood at this place in the clause."""
    before = list(_places_before(clause, at))
    named = {BY_PLACE[name] for name in before if name not in SITES}
    if clause[at].word in BY_SHORT:
        named.add(BY_SHORT[clause[at].word])
    words = named or {BY_PLACE[name] for name in before}
    for name in _places_after(clause, at):
        if not (words and name in SITES and BY_PLACE[name] == "intraparenchymal"):
            words.add(BY_PLACE[name])
    return words


def _places_before(clause: list[_Token], at: int) -> Iterator[str]:
    for token in reversed(clause[max(at - _REACH_WORDS, 0) : at]):
        if token.word in BY_PLACE:
            if token.state == "asserted":
                yield token.word
        elif token.word not in BETWEEN:
            return


def _places_after(clause: list[_Token], at: int) -> Iterator[str]:
    """As in "blood in the ventricles", and "haematoma with intraventricular extension"."""
    following, is_within = clause[at + 1 : at + 2 * _REACH_WORDS], False
    for place, token in enumerate(following):
        is_within = token.word in INTO or (is_within and token.word not in NEW_TOPIC)
        next_words = {each.word for each in following[place + 1 : place + 2]}
        is_spread = not SPREAD.isdisjoint(next_words)
        is_meant = is_spread or (is_within and NOT_BLOOD.isdisjoint(next_words))
        if token.word in BY_PLACE and token.state == "asserted" and is_meant:
            yield token.word
