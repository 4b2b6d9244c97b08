"""Highlights for the page of one record."""

from radsift.search.concepts.reading import Clause, clauses, with_negation
from radsift.search.concepts.syntax import tokens
from radsift.search.highlights import Highlighter
from radsift.search.query import Highlight
from radsift.search.record import Record


def parse_words(query: str) -> list[Clause]:
    return with_negation(clauses(tokens(query, lambda _: (), exact=False)), "exclude")


def highlights(record: Record, words: list[Clause]) -> tuple[Highlight, ...]:
    return Highlighter(words)(record)
