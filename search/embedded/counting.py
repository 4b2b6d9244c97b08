"""Counts the records that match, and their facet values.

tantivy counts a column of one value for each record ten times as fast as a column of several. So
each facet that can have several also has a column of whole sets, for searches that match many.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from tantivy import Query, Searcher

from radsift.search.embedded.queries import SET_COLUMNS, selecting
from radsift.search.expressions import Words
from radsift.search.store import Criteria

# Each segment reports all its values, up to tantivy's own limit, so that the sums are exact.
_MAX_BUCKETS = 65_000
_MAX_SETS = 5_000
_MAX_SET_CHARACTERS = 2_000
_JOINT, _TOO_LONG = "\n", "*"  # No value of these facets has either.
# Every record has just one value of it, so its counts add up to the total.
_SINGLE_VALUED = "kind"

Counts = dict[str, dict[str, int]]


def set_columns(keywords: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A record's part of a document."""
    sets = {c: _JOINT.join(sorted({*keywords.get(name, ())})) for name, c in SET_COLUMNS.items()}
    return {c: _TOO_LONG if len(text) > _MAX_SET_CHARACTERS else text for c, text in sets.items()}


def counted(
    searcher: Searcher, query: Query, criteria: Criteria, facets: Sequence[str]
) -> tuple[int, Counts]:
    """The total of `query`, which selects by these criteria, and the facets."""
    count = _by_sets if criteria.words == Words() else _by_values
    unfiltered = [name for name in facets if name not in criteria.filters]
    counts = count(searcher, query, [_SINGLE_VALUED, *unfiltered])
    total = sum(counts[_SINGLE_VALUED].values())
    for name in set(facets) & set(criteria.filters):
        counts |= count(searcher, selecting(criteria, ignoring=name), [name])
    return total, {name: counts[name] for name in facets}


def _by_values(searcher: Searcher, query: Query, columns: list[str]) -> Counts:
    request = {
        column: {"terms": {"field": column, "size": _most_buckets(column)}} for column in columns
    }
    return {
        column: {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}
        for column, result in searcher.aggregate(query, request).items()
    }


def _by_sets(searcher: Searcher, query: Query, names: list[str]) -> Counts:
    counts = _by_values(searcher, query, [SET_COLUMNS.get(name, name) for name in names])
    for name in SET_COLUMNS.keys() & names:
        sets, values = counts.pop(SET_COLUMNS[name]), Counter[str]()
        if len(sets) >= _MAX_SETS or _TOO_LONG in sets:
            counts |= _by_values(searcher, query, [name])
            continue
        for joined, count in sets.items():
            for value in joined.split(_JOINT) if joined else ():
                values[value] += count
        counts[name] = dict(values)
    return counts


def _most_buckets(column: str) -> int:
    return _MAX_SETS if column in SET_COLUMNS.values() else _MAX_BUCKETS
