"""Vocabularies that users load. They are notes in the store, so every server has them at once.

A search reads only the notes of its own words, however large the vocabulary is.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from radsift.classifiers.errors import RadsiftError
from radsift.search import generations
from radsift.search.concepts.abbreviations import as_abbreviation
from radsift.search.record import Frozen
from radsift.search.stems import FILLERS, Phrase, stems
from radsift.search.store import Store

SHELF = "concepts"
MAX_NAME_WORDS = 8
MAX_SYNONYMS = 40
MAX_KINDS = 100

_KEY = "vocabularies"
_MAX_NAME_CHARACTERS = 120
_NOTES_AT_ONCE = 5_000


@dataclass
class Term:
    """As read from a file. Its label is the first of its names."""

    names: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # Their ids.


class Vocabulary(Frozen):
    format: Literal[1] = 1
    name: str
    concepts: int
    stamp: str  # Starts the keys of its notes.


@dataclass(frozen=True)
class Loaded:
    names: list[str]
    kinds: list[str]  # The names of its kinds, the nearest first.


def phrase_of(name: str) -> Phrase:
    """An abbreviation keeps its capitals, so that "ALL" does not find "all"."""
    return (name,) if as_abbreviation(name) and name.isupper() and len(name) < 6 else stems(name)


def list_vocabularies(store: Store) -> list[Vocabulary]:
    return _listed(store.notes(generations.SHELF, [_KEY]).get(_KEY))


def add_vocabulary(store: Store, name: str, terms: Mapping[str, Term]) -> Vocabulary:
    """In place of any with this name. Searches see the whole of one or of the other."""
    notes = dict(_notes(terms))
    stamp = hashlib.sha256(json.dumps([name, notes]).encode()).hexdigest()[:12]
    stamped = ((f"{stamp}:{key}", note) for key, note in notes.items())
    while batch := dict(islice(stamped, _NOTES_AT_ONCE)):
        store.put_notes(SHELF, batch)
    added = Vocabulary(name=name, concepts=len(terms), stamp=stamp)
    _change(store, lambda listed: [*(v for v in listed if v.name != name), added])
    return added


def remove_vocabulary(store: Store, name: str) -> None:
    if name not in [vocabulary.name for vocabulary in list_vocabularies(store)]:
        raise RadsiftError(f"No vocabulary named {name!r} is loaded.")
    _change(store, lambda listed: [v for v in listed if v.name != name])


def look_up(store: Store, phrases: Collection[Phrase]) -> dict[Phrase, list[Loaded]]:
    stamps = [vocabulary.stamp for vocabulary in list_vocabularies(store)] if phrases else []
    if not stamps:
        return {}
    keys = {f"{s}:{key}": (s, p) for s in stamps for p in phrases if (key := _name_key(p))}
    wanted = [
        (keys[key][1], f"{keys[key][0]}:#{number}")
        for key, note in store.notes(SHELF, list(keys)).items()
        for number in json.loads(note)
    ]
    notes = store.notes(SHELF, sorted({key for _, key in wanted}))
    found = defaultdict(list)
    for phrase, key in wanted:
        if key in notes:
            found[phrase].append(Loaded(*json.loads(notes[key])))
    return found


def _listed(note: str | None) -> list[Vocabulary]:
    return [Vocabulary.model_validate(listed) for listed in json.loads(note or "[]")]


def _change(store: Store, change: Callable[[list[Vocabulary]], list[Vocabulary]]) -> None:
    while True:
        note = store.notes(generations.SHELF, [_KEY]).get(_KEY)
        new = change(old := _listed(note))
        if store.swap_note(generations.SHELF, _KEY, note, json.dumps([dict(v) for v in new])):
            break
    if gone := tuple({v.stamp for v in old} - {v.stamp for v in new}):
        keys = (key for key in store.notes(SHELF) if key.startswith(gone))
        while batch := list(islice(keys, _NOTES_AT_ONCE)):
            store.remove_notes(SHELF, batch)


def _notes(terms: Mapping[str, Term]) -> Iterator[tuple[str, str]]:
    names = {id_: _usable(term.names) for id_, term in terms.items()}
    children = defaultdict(list)
    for id_, term in terms.items():
        for parent in term.parents:
            children[parent].append(id_)
    numbers = defaultdict(list)
    for number, (id_, own) in enumerate(names.items()):
        below = [[*names[kind].values()] for kind in islice(_descendants(id_, children), MAX_KINDS)]
        kinds = [
            *(n for named in below for n in named[:1]),
            *(n for named in below for n in named[1:]),
        ]
        # A lone name adds nothing to the words themselves.
        if own and (kinds or len(own) > 1):
            yield f"#{number}", json.dumps([[*own.values()][:MAX_SYNONYMS], kinds[:MAX_KINDS]])
            for key in own:
                numbers[key].append(number)
    yield from ((key, json.dumps(listed)) for key, listed in numbers.items())


def _descendants(id_: str, children: Mapping[str, list[str]]) -> Iterator[str]:
    """The nearest first. A file's relations may run in a circle."""
    queue, seen = [id_], {id_}
    for parent in queue:
        for child in children.get(parent, ()):
            if child not in seen:
                seen.add(child)
                queue.append(child)
                yield child


def _usable(names: list[str]) -> dict[str, str]:
    """By their keys, the first of each."""
    usable: dict[str, str] = {}
    for name in names:
        if len(name) <= _MAX_NAME_CHARACTERS and (key := _name_key(phrase_of(name))):
            usable.setdefault(key, name)
    return usable


def _name_key(phrase: Phrase) -> str | None:
    key = " ".join(phrase)
    fits = len(phrase) <= MAX_NAME_WORDS and 1 < len(key) <= _MAX_NAME_CHARACTERS
    return key if fits and not FILLERS.issuperset(phrase) else None
