"""Clauses to what a store is asked: which records match, and in what order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from radsift.search.concepts.compounds import as_indexed
from radsift.search.concepts.meanings import SLOP, Meaning
from radsift.search.concepts.reading import Clause
from radsift.search.expressions import (
    NOTHING,
    Expression,
    Ladder,
    Phrases,
    Words,
    both,
    either,
    leaves,
    trimmed,
    within,
)
from radsift.search.passages import CAPTION, DOUBTED, NEGATED, STATED, TITLE, WRITTEN

# A search server refuses a query of more than 1,024 clauses.
_MOST_CLAUSES = 900
# Lucene makes a clause of each word in a set, up to this many.
_WORDS_AS_CLAUSES = 16
_PHRASE_ALLOWANCES = (60, 20, 5)
_MOST_HINTS = 100
# Far enough apart that BM25 only orders the records on one rung.
_TYPED, _SYNONYM, _KIND, _APART, _DOUBT, _RELATED, _DENIAL, _TITLE = range(800, 0, -100)
_WEIGHTS = {CAPTION: 1.0, STATED: 0.15}


def plan(clauses: Sequence[Clause], *, needs_denial: bool = False) -> Words:
    """A long query gets fewer of the phrases of distant kinds, and a very long one no concepts."""
    for most in _PHRASE_ALLOWANCES:
        words = _words([_trimmed(clause, most) for clause in clauses], needs_denial=needs_denial)
        if _size(words) <= _MOST_CLAUSES:
            return words
    words = _words([replace(clause, meaning=None) for clause in clauses], needs_denial=needs_denial)
    if _size(words) <= _MOST_CLAUSES:
        return words
    found = [
        (clause, within(STATED if clause.negated == "exclude" else WRITTEN, clause.as_typed))
        for clause in clauses
    ]
    match = both(
        *(part for clause, part in found if not clause.is_excluded),
        without=(part for clause, part in found if clause.is_excluded),
    )
    return Words(match, (), words.hints[:_MOST_HINTS])


def _words(clauses: Sequence[Clause], *, needs_denial: bool) -> Words:
    wanted = [clause for clause in clauses if not clause.is_excluded]
    required = list(map(_found, wanted))
    if needs_denial and wanted:
        required.append(either(*map(_denied, wanted)))
    typed = [phrase for clause in wanted for phrase in clause.typed]
    hints = [(field, phrase, weight) for phrase in typed for field, weight in _WEIGHTS.items()]
    if len(typed) > 1:
        in_a_row = tuple(chain(*(token.typed for clause in wanted for token in clause.tokens)))
        hints.append((CAPTION, in_a_row, 1.0))
    for meaning in (clause.meaning for clause in wanted if clause.meaning):
        hints += [(CAPTION, phrase, 0.5) for phrase in meaning.hints if phrase not in typed]
    return Words(
        both(*required, without=(_found(clause) for clause in clauses if clause.is_excluded)),
        tuple(map(_ladder, wanted)),
        tuple(dict.fromkeys((field, as_indexed(phrase), w) for field, phrase, w in hints)),
    )


def _found(clause: Clause) -> Expression:
    if clause.negated == "only":
        return _denied(clause)
    if clause.negated == "exclude":
        return _stated(clause)
    if clause.is_literal:
        return within(WRITTEN, clause.as_typed)
    return either(*(within(field, clause.in_any_words) for field in (WRITTEN, STATED, NEGATED)))


def _stated(clause: Clause) -> Expression:
    """What the caption denies, the article's title and text cannot state of this figure."""
    named = _by_name(clause)
    overruled = both(
        within(NEGATED, named),
        within(STATED, named),
        without=[within(CAPTION, named), within(DOUBTED, named)],
    )
    written = [within(WRITTEN, clause.as_typed)] if clause.is_literal else []
    return both(within(STATED, clause.in_any_words), *written, without=[overruled])


def _denied(clause: Clause) -> Expression:
    words = clause.in_any_words
    elsewhere = both(within(WRITTEN, words), without=[within(STATED, words)])
    return either(within(NEGATED, words), elsewhere)


def _ladder(clause: Clause) -> Ladder:
    field = NEGATED if clause.negated == "only" else CAPTION
    typed: Expression = clause.as_typed
    if len(clause.typed) > 1:
        typed = Phrases((tuple(chain(*clause.typed)),), SLOP)
    named = _by_name(clause)
    rungs = {_DOUBT: within(DOUBTED, named), _TITLE: within(TITLE, named)}
    if clause.negated == "include":
        rungs[_DENIAL] = within(NEGATED, named)
    if meaning := clause.meaning:
        rungs |= {
            # The caption's field also has what its abbreviations stand for.
            _TYPED: both(within(field, typed), within(WRITTEN, clause.as_typed)),
            _SYNONYM: within(field, either(meaning.synonyms, meaning.together)),
            _KIND: within(field, meaning.kinds),
            _APART: within(field, either(clause.as_typed, meaning.apart)),
            _DOUBT: within(DOUBTED, either(named, meaning.kinds)),
            _RELATED: within(field, meaning.related),
        }
    else:
        rungs[_TYPED] = within(field, typed)
    return tuple((score, rung) for score, rung in rungs.items() if rung != NOTHING)


def _by_name(clause: Clause) -> Expression:
    return either(clause.as_typed, clause.meaning.synonyms if clause.meaning else NOTHING)


def _trimmed(clause: Clause, most: int) -> Clause:
    if not (whole := clause.meaning):
        return clause
    parts = (whole.synonyms, whole.kinds, whole.apart, whole.related)
    synonyms, kinds, apart, related = (trimmed(part, most) for part in parts)
    cut: Meaning = replace(whole, synonyms=synonyms, kinds=kinds, apart=apart, related=related)
    return replace(clause, meaning=cut)


def _size(words: Words) -> int:
    parts = [words.match, *(rung for ladder in words.ladders for _, rung in ladder)]
    sets = [leaf for part in parts for leaf in leaves(part)]
    return len(words.hints) + sum(len(s.long) + min(len(s.lone), _WORDS_AS_CLAUSES) for s in sets)
