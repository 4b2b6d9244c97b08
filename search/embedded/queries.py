"""tantivy's schema, and criteria as its queries."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import tantivy
from tantivy import Occur, Query

from radsift.search.expressions import Both, Either, Expression, Misspelt, Phrases, Within, Words
from radsift.search.passages import SPELLINGS, TEXT_FIELDS
from radsift.search.query import FACETS
from radsift.search.stems import Phrase
from radsift.search.store import KEYWORDS, Criteria

# Fast fields hold numbers, so an id of 96 bits is read back from two, without the document.
ID_HALVES = ("id_high", "id_low")
_HALF_BITS = 48
SET_COLUMNS = {name: f"{name}_set" for name in ("modality", "term", "anatomy", "pathology")}

# A set query takes 0.15 ms to build and reads its words whole, which pays only beyond this many.
_WORDS_AS_CLAUSES = 300


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace")
    counted = (*FACETS, "models", *SET_COLUMNS.values())
    for name in (*KEYWORDS, SPELLINGS, *SET_COLUMNS.values()):
        builder.add_text_field(
            name, fast=name in counted, tokenizer_name="raw", index_option="basic"
        )
    for name in ("order", *ID_HALVES):
        builder.add_unsigned_field(name, fast=True)
    builder.add_integer_field("hash", fast=True)
    builder.add_float_field("age", fast=True)
    return builder.build()


SCHEMA = _schema()


def id_halves(id_: str) -> dict[str, int]:
    return dict(zip(ID_HALVES, divmod(int(id_, 16), 1 << _HALF_BITS), strict=True))


def joined_id(high: int, low: int) -> str:
    return f"{high << _HALF_BITS | low:024x}"


def selecting(criteria: Criteria, ignoring: str = "") -> Query:
    """The records that match, all with a score of zero."""
    wanted = [_clause(criteria.words.match)]
    wanted += [
        _any(_words(name, values)) for name, values in criteria.filters.items() if name != ignoring
    ]
    if criteria.age:
        youngest, too_old = criteria.age
        wanted.append(
            Query.range_query(
                SCHEMA, "age", tantivy.FieldType.Float, youngest, too_old, True, False
            )
        )
    unwanted = [Query.term_query(SCHEMA, "id", id_) for id_ in criteria.without_ids]
    return Query.const_score_query(_all(wanted, unwanted), 0)


def ranking(selected: Query, words: Words) -> Query:
    scoring = [
        Query.disjunction_max_query(
            [Query.const_score_query(_clause(rung), score) for score, rung in ladder]
        )
        for ladder in words.ladders
    ]
    scoring += [Query.boost_query(_phrase(f, phrase), weight) for f, phrase, weight in words.hints]
    return Query.boolean_query([(Occur.Must, selected), *((Occur.Should, q) for q in scoring)])


def on_top_rungs(selected: Query, words: Words) -> Query:
    """The ranking of the records that outrank all others. It spares the costly lower rungs."""
    tops = [max(ladder, key=itemgetter(0)) for ladder in words.ladders]
    reaching = _all([*(_clause(rung) for _, rung in tops), selected], [])
    score = sum(score for score, _ in tops)
    return ranking(Query.const_score_query(reaching, score), replace(words, ladders=()))


def _clause(expression: Expression, field: str = "") -> Query:
    match expression:
        case Within(name, part):
            return _clause(part, name)
        case Both(parts, without):
            return _all(*([_clause(part, field) for part in some] for some in (parts, without)))
        case Misspelt(word, edits):
            return Query.fuzzy_term_query(SCHEMA, field, word, edits)
        case Either(parts):
            choices = [_clause(part, field) for part in parts]
        case Phrases():
            choices = [_phrase(field, phrase, expression.slop) for phrase in expression.long]
            choices += _words(field, expression.lone)
    return _any(choices)


def _words(field: str, words: Sequence[str]) -> list[Query]:
    if len(words) > _WORDS_AS_CLAUSES:
        return [Query.term_set_query(SCHEMA, field, words)]
    return [Query.term_query(SCHEMA, field, word, "basic") for word in words]


def _any(choices: list[Query]) -> Query:
    if len(choices) == 1:
        return choices[0]
    return Query.boolean_query([(Occur.Should, choice) for choice in choices])


def _all(wanted: list[Query], unwanted: list[Query]) -> Query:
    clauses = [(Occur.Must, query) for query in wanted or [Query.all_query()]]
    return Query.boolean_query(clauses + [(Occur.MustNot, query) for query in unwanted])


def _phrase(field: str, phrase: Phrase, slop: int = 0) -> Query:
    if len(phrase) == 1:
        return Query.term_query(SCHEMA, field, phrase[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(phrase), slop)
