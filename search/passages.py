"""A record's texts, word by word: what each word states, and the fields that index them."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain
from typing import Literal

from radsift.classifiers.captions.negation import NEGATION_VERSION, scopes
from radsift.search.concepts.abbreviations import (
    Definition,
    as_abbreviation,
    definitions,
    is_listed,
    long_form_in,
)
from radsift.search.concepts.compounds import LEXICON_VERSION, compounds_in
from radsift.search.record import Record
from radsift.search.stems import WORD, Phrase, stem, stems

# Raise the first number when this module, `stems` or the abbreviations change: an embedded index
# of another version is rebuilt, and a cluster's records show as outdated until a reindex.
ANALYSIS_VERSION = f"2.{NEGATION_VERSION}.{LEXICON_VERSION}"

WRITTEN = "written"  # Every word of every text.
STATED = "stated"  # Those that are not negated, and what abbreviations among them stand for.
CAPTION, DOUBTED, NEGATED = "caption", "doubted", "negated"  # The caption, likewise, in three.
TITLE = "title"  # What the title states.
TEXT_FIELDS = (WRITTEN, STATED, CAPTION, DOUBTED, NEGATED, TITLE)
# Unstemmed words to suggest, and the abbreviations that the record defines.
SPELLINGS = "spellings"

State = Literal["certain", "uncertain", "negated"]
NOT_NEGATED: tuple[State, ...] = ("certain", "uncertain")
ANY_STATE: tuple[State, ...] = (*NOT_NEGATED, "negated")

# Stands where words are left out, so that no phrase runs across.
_GAP = "|"
_ECHO = re.compile(r" ?\([A-Z]\w{1,7}\)")
_LONGEST_SUGGESTION = 40


@dataclass(frozen=True, slots=True)
class Passage:
    field: str
    index: int
    pieces: list[str]  # What lies between the words and the words themselves, by turns.
    stems: Phrase
    states: list[State] | None  # None if all are certain.
    # By position. An abbreviation is also indexed in its capitals, to tell "US" from "us".
    capitals: dict[int, str]
    long_forms: dict[int, str]

    def shown(self, states: Collection[State]) -> Phrase:
        """The stems, with gaps for those in any other state."""
        if not self.states:
            return self.stems if "certain" in states else ()
        return tuple(
            s if state in states else _GAP for s, state in zip(self.stems, self.states, strict=True)
        )

    def extras(self, states: Collection[State], *, expanded: bool) -> list[tuple[int, Phrase]]:
        """What else the word at a position is found by."""
        found: list[tuple[int, Phrase]] = [(at, (short,)) for at, short in self.capitals.items()]
        found += [(at, stems(text)) for at, text in self.long_forms.items() if expanded]
        return [e for e in found if (self.states[e[0]] if self.states else "certain") in states]


def passages(record: Record) -> Iterator[Passage]:
    """The caption first and citing paragraphs last, each worked out only when it is asked for."""
    texts = _texts(record)
    found = [list(definitions(text)) for _, _, text in texts]
    defined = {d.short: d.long_form for d in reversed([*chain(*found)])}
    context: Phrase = ()
    for (field, index, text), own in zip(texts, found, strict=True):
        pieces = WORD.split(text)
        words = pieces[1::2]
        stemmed = tuple(map(stem, words))
        capitals = {
            at: short
            for at, word in enumerate(words)
            if not (word.islower() or word.istitle()) and (short := as_abbreviation(word))
        }
        meant = _meanings({*capitals.values()}, record.abbreviations | defined, context + stemmed)
        long_forms = {at: meant[short] for at, short in capitals.items() if meant[short]}
        capitals = {at: short.upper() for at, short in capitals.items()}
        states = _states(text, pieces, capitals, own)
        yield Passage(field, index, pieces, stemmed, states, capitals, long_forms)
        context += stemmed if field != "mentions" else ()


def indexed_text(record: Record) -> dict[str, str | list[str]]:
    """Each of TEXT_FIELDS as stems between spaces, and SPELLINGS as a list."""
    every = list(passages(record))
    caption = [passage for passage in every if passage.field == "caption"]
    titles = [passage for passage in every if passage.field == "title"]
    marked = [passage for passage in caption if passage.states]
    return {
        WRITTEN: _joined(every, ANY_STATE, expanded=False),
        STATED: _joined(every, NOT_NEGATED),
        CAPTION: _joined(caption, ["certain"]),
        DOUBTED: _joined(marked, ["uncertain"]),
        NEGATED: _joined(marked, ["negated"]),
        TITLE: _joined(titles, NOT_NEGATED),
        SPELLINGS: sorted(_spellings(caption + titles) | _own_abbreviations(every)),
    }


def definition_prefix(short: str) -> str:
    """What starts a definition in SPELLINGS. The long form follows, in small letters."""
    return f"={short}="


def _texts(record: Record) -> list[tuple[str, int, str]]:
    texts = [("caption", 0, record.caption), ("title", 0, record.title or "")]
    texts += [("mentions", index, text) for index, text in enumerate(record.mentions)]
    return [text for text in texts if text[2]]


def _meanings(shorts: set[str], defined: Mapping[str, str], context: Phrase) -> dict[str, str]:
    present = set(context) if shorts else set()
    return {
        short: defined.get(short) or long_form_in(short.upper(), present) or "" for short in shorts
    }


def _states(
    text: str, pieces: list[str], capitals: Mapping[int, str], own: list[Definition]
) -> list[State] | None:
    if not (marked := scopes(text)):
        return None
    starts = list(accumulate(map(len, pieces)))[:-1:2]
    states: list[State] = ["certain"] * len(starts)

    def positions(start: int, end: int) -> range:
        return range(bisect_left(starts, start), bisect_left(starts, end))

    for scope in marked:
        # "No pulmonary embolism (PE)" denies both.
        echo = _ECHO.match(text, scope.end)
        for at in positions(scope.start, echo.end() if echo else scope.end):
            states[at] = scope.kind
    # A key only explains: "No DVT. DVT, deep vein thrombosis" states no thrombosis.
    keys = {d.short.upper(): positions(*d.span) for d in own if d.is_key}
    uses: dict[str, set[State]] = {short: set() for short in keys}
    for at, short in capitals.items():
        if short in keys and at not in keys[short]:
            uses[short].add(states[at])
    for short, key in keys.items():
        if len(uses[short]) == 1:
            states[key.start : key.stop] = [*uses[short]] * len(key)
    return states


def _joined(chosen: list[Passage], states: Collection[State], *, expanded: bool = True) -> str:
    phrases = []
    for passage in chosen:
        phrases.append(passage.shown(states))
        phrases += dict.fromkeys(extra for _, extra in passage.extras(states, expanded=expanded))
    return f" {_GAP} ".join(map(_written_out, phrases))


@lru_cache(maxsize=64)
def _written_out(stems: Phrase) -> str:
    """Three fields mostly hold the same words of one record."""
    return " ".join((*stems, *compounds_in(stems)))


def _spellings(chosen: list[Passage]) -> set[str]:
    return {
        word.lower()
        for passage in chosen
        for word, shown in zip(passage.pieces[1::2], passage.shown(NOT_NEGATED), strict=True)
        if 2 < len(word) <= _LONGEST_SUGGESTION and shown != _GAP and word.isalpha()
    }


def _own_abbreviations(every: list[Passage]) -> set[str]:
    return {
        definition_prefix(short) + long_form.lower()
        for passage in every
        for at, long_form in passage.long_forms.items()
        if not is_listed(short := passage.capitals[at])
    }
