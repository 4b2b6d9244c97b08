"""A query's words, read without an archive."""

from radsift.search.concepts.reading import clauses, with_negation
from radsift.search.concepts.syntax import tokens
from radsift.search.highlights import Highlighter


def read(query, *, exact=False, negated="exclude"):
    return with_negation(clauses(tokens(query, lambda _: (), exact=exact)), negated)


def highlights(record, query, **options):
    return Highlighter(read(query, **options))(record)
