"""Finds a page of matches in one view of a tantivy index."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tantivy import DocAddress, Order, Query, Searcher

from radsift.classifiers.panels.fingerprints import short_fingerprint
from radsift.search.embedded.counting import counted
from radsift.search.embedded.queries import ID_HALVES, joined_id, on_top_rungs, ranking, selecting
from radsift.search.expressions import Words
from radsift.search.store import Criteria, Matches

_COUNTERS = ThreadPoolExecutor(thread_name_prefix="facets")


def find_matches(
    searcher: Searcher, criteria: Criteria, offset: int, limit: int, facets: Sequence[str]
) -> Matches:
    query = selecting(criteria)
    if not limit:
        total, counts = counted(searcher, query, criteria, facets)
        return Matches(total, [], counts)
    # tantivy lets go of the interpreter, so records are counted while the hits are ranked.
    counting = _COUNTERS.submit(counted, searcher, query, criteria, facets)
    if criteria.words.hints:
        hits = _best(searcher, query, criteria.words, offset, limit)
    else:
        browsed = searcher.search(query, limit, False, "order", offset, Order.Asc).hits
        hits = [(None, address) for _, address in browsed]
    addresses = [address for _, address in hits]
    high, low, hashes = (_numbers(searcher, name, addresses) for name in (*ID_HALVES, "hash"))
    ids = list(map(joined_id, high, low))
    ranked = [(id_, score) for id_, (score, _) in zip(ids, hits, strict=True)]
    prints = dict(zip(ids, map(short_fingerprint, hashes), strict=True))
    total, counts = counting.result()
    return Matches(total, ranked, counts, fingerprints=prints)


def _best(
    searcher: Searcher, query: Query, words: Words, offset: int, limit: int
) -> list[tuple[float | None, DocAddress]]:
    if words.ladders:
        hits = searcher.search(on_top_rungs(query, words), limit, False, offset=offset).hits
        if len(hits) == limit:
            return hits
    return searcher.search(ranking(query, words), limit, False, offset=offset).hits


def _numbers(searcher: Searcher, name: str, addresses: list[DocAddress]) -> list[Any]:
    return searcher.fast_field_values(name, addresses)
