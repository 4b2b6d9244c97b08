"""A query's words to clauses, with the archive's own vocabularies, and back to an explanation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from radsift.search.concepts.meanings import Meaning
from radsift.search.concepts.reading import Clause, can_join, clauses, with_negation
from radsift.search.concepts.syntax import Token, tokens
from radsift.search.concepts.vocabularies import MAX_NAME_WORDS, Loaded, look_up, phrase_of
from radsift.search.expressions import NOTHING, any_of, both, either
from radsift.search.passages import definition_prefix
from radsift.search.query import Query, Understood
from radsift.search.stems import Phrase, stems
from radsift.search.store import Criteria, Generation, Store

_NAMES_SHOWN = 6
_SENSES_COUNTED = 20
_AGREEING_SHARE = 0.8


def understand(query: Query, store: Store, generation: Generation) -> list[Clause]:
    # A user who may see only some kinds of record learns nothing from the others.
    among = Criteria(filters={"kind": query.kind} if query.kind else {})
    found = clauses(tokens(query.q, partial(_long_forms, generation, among), exact=query.exact))
    names = {
        name for start in range(len(found)) for run in _runs(found, start) for name in _names(run)
    }
    if loaded := look_up(store, names):
        found = list(_with_loaded(found, loaded))
    return with_negation(found, query.negated)


def explain_clauses(query: str, found: Sequence[Clause]) -> tuple[Understood, ...]:
    explained = [_explained(query, clause) for clause in found]
    return tuple(e for e in explained if e.synonyms or e.kinds or e.senses or e.negated)


def _explained(query: str, clause: Clause) -> Understood:
    start, end = clause.tokens[0].span[0], clause.tokens[-1].span[1]
    meaning, words = clause.meaning or Meaning(""), query[start:end]
    quoted = " ".join(f'"{token.text}"' for token in clause.tokens if not token.is_filler)
    is_denied = any(token.negated == "only" for token in clause.tokens)
    others = [n for n in dict.fromkeys(meaning.names) if stems(n) != stems(words)]
    return Understood(
        words=words,
        concept=meaning.label or None,
        synonyms=tuple(others[:_NAMES_SHOWN]),
        kinds=tuple(dict.fromkeys(meaning.kind_names[:_NAMES_SHOWN])),
        excluded=clause.is_excluded,
        negated=is_denied,
        as_typed=query[:start] + quoted + query[end:],
        senses={
            sense: query[: token.span[0]] + sense + query[token.span[1] :]
            for token in clause.tokens
            for sense in token.senses
            if not (clause.meaning or clause.is_excluded)
        },
    )


def _long_forms(generation: Generation, among: Criteria, short: str) -> tuple[str, ...]:
    prefix = definition_prefix(short)
    counts, wordings = Counter[Phrase](), dict[Phrase, str]()
    for spelling, count in generation.spellings(prefix, among, _SENSES_COUNTED).items():
        long_form = spelling.removeprefix(prefix)
        counts[stems(long_form)] += count
        wordings.setdefault(stems(long_form), long_form)
    ranked = counts.most_common(_NAMES_SHOWN)
    agree = ranked and ranked[0][1] >= _AGREEING_SHARE * counts.total()
    return tuple(wordings[phrase] for phrase, _ in ranked[: 1 if agree else None])


def _runs(found: Sequence[Clause], start: int) -> Iterator[Sequence[Clause]]:
    """The clauses from `start` that one name could cover, the most first."""
    for end in range(min(start + MAX_NAME_WORDS, len(found)), start, -1):
        run = found[start:end]
        if can_join(_tokens(run)) or (len(run) == 1 and not run[0].is_literal):
            yield run


def _names(run: Sequence[Clause]) -> list[Phrase]:
    words = _tokens(run)
    names = [tuple(chain(*(token.meant for token in words)))]
    if len(words) == 1 and not words[0].senses and not words[0].long_form:
        names.append(phrase_of(words[0].text))
    if len(run) == 1 and run[0].concept:
        names.append(run[0].concept.phrases[0])
    return names


def _with_loaded(found: list[Clause], loaded: Mapping[Phrase, list[Loaded]]) -> Iterator[Clause]:
    at = 0
    while at < len(found):
        named = (
            (run, [c for n in _names(run) for c in loaded.get(n, ())]) for run in _runs(found, at)
        )
        run, concepts = next((pair for pair in named if pair[1]), (found[at : at + 1], []))
        yield _widened(run, concepts) if concepts else found[at]
        at += len(run)


def _widened(run: Sequence[Clause], concepts: list[Loaded]) -> Clause:
    """What the built-in lexicon made of the words still holds."""
    names = tuple(name for concept in concepts for name in concept.names)
    kinds = tuple(name for concept in concepts for name in concept.kinds)
    if len(run) == 1:
        clause = replace(run[0], meaning=run[0].meaning or Meaning(names[0]))
    else:
        parts = [c.in_any_words for c in run if c.meaning or not c.tokens[0].is_filler]
        clause = Clause(_tokens(run), Meaning(names[0], apart=both(*parts) if parts else NOTHING))
    known = clause.meaning
    assert known
    widened = replace(
        known,
        names=(*known.names, *names),
        kind_names=(*known.kind_names, *kinds),
        synonyms=either(known.synonyms, any_of(map(phrase_of, names))),
        kinds=either(known.kinds, any_of(map(phrase_of, kinds))),
    )
    return replace(clause, meaning=widened)


def _tokens(run: Sequence[Clause]) -> tuple[Token, ...]:
    return tuple(token for clause in run for token in clause.tokens)
