"""Where in a record's texts a query's clauses are met, by the rules by which the stores match."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate

from radsift.search.concepts.reading import Clause
from radsift.search.expressions import Both, Either, Expression, Phrases, leaves
from radsift.search.passages import ANY_STATE, NOT_NEGATED, Passage, passages
from radsift.search.query import Highlight
from radsift.search.record import Record
from radsift.search.stems import Phrase

# A phrase, its passage's number, and the positions of its first and last words.
_Sighting = tuple[Phrase, int, int, int]


class Highlighter:
    """Marks the caption and title, and citing paragraphs only for what those lack."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        # The hits of one search mostly have the same few phrases.
        self._sought = [
            (c, _by_first_word(c.in_any_words), cache(partial(_met, c.in_any_words)))
            for c in clauses
            if not c.is_excluded
        ]

    def __call__(self, record: Record) -> tuple[Highlight, ...]:
        if not self._sought:
            return ()
        unread = passages(record)
        read = [next(unread) for text in (record.caption, record.title) if text]
        headings = len(read)
        marked: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for clause, phrases, meeting in self._sought:
            seen = [s for n in range(headings) for s in _sightings(clause, phrases, read[n], n)]
            number = headings
            while not (met := meeting(known := frozenset(s[0] for s in seen))):
                if number == len(read):
                    if not (passage := next(unread, None)):
                        break
                    read.append(passage)
                fresh = _sightings(clause, phrases, read[number], number)
                seen += [sighting for sighting in fresh if sighting[0] not in known]
                number += 1
            for phrase, number, first, last in seen:
                if phrase in met:
                    marked[number].append((first, last))
        return tuple(_highlight(read[number], marked[number]) for number in sorted(marked))


def _by_first_word(expression: Expression) -> dict[str, set[Phrase]]:
    phrases = defaultdict(set)
    for leaf in leaves(expression):
        for phrase in leaf.phrases:
            phrases[phrase[0]].add(phrase)
    return phrases


def _sightings(
    clause: Clause, phrases: dict[str, set[Phrase]], passage: Passage, number: int
) -> Iterator[_Sighting]:
    states = NOT_NEGATED if clause.negated == "exclude" else ANY_STATE
    for phrase, first, last in _occurrences(phrases, passage.shown(states)):
        yield phrase, number, first, last
    for at, extra in passage.extras(states, expanded=not clause.is_literal):
        for phrase, _, _ in _occurrences(phrases, extra):
            yield phrase, number, at, at


def _occurrences(phrases: dict[str, set[Phrase]], stems: Phrase) -> list[tuple[Phrase, int, int]]:
    return [
        (phrase, at, at + len(phrase) - 1)
        for at, word in enumerate(stems)
        if word in phrases
        for phrase in phrases[word]
        if stems[at : at + len(phrase)] == phrase
    ]


def _met(expression: Expression, present: Collection[Phrase]) -> set[Phrase]:
    """Those of the phrases present by which the expression holds. None, if it does not."""
    match expression:
        case Phrases():
            return {phrase for phrase in present if phrase in expression.members}
        case Either(parts):
            return set().union(*(_met(part, present) for part in parts))
        case Both(parts, without):
            met = [_met(part, present) for part in parts]
            if all(met) and not any(_met(part, present) for part in without):
                return set().union(*met)
    return set()


def _highlight(passage: Passage, positions: list[tuple[int, int]]) -> Highlight:
    edges = list(accumulate(map(len, passage.pieces)))
    spans: list[tuple[int, int]] = []
    for first, last in sorted(positions):
        start, end = edges[2 * first], edges[2 * last + 1]
        if spans and start <= spans[-1][1] + 1:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return Highlight(field=passage.field, index=passage.index, spans=tuple(spans))
