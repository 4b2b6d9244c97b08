"""The same records in OpenSearch, and the bare queries that are the baseline."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import client_of
from radsift.api import Archive, open_archive
from radsift.search.cluster import queries
from radsift.search.concepts.planning import plan
from radsift.search.concepts.understanding import understand
from radsift.search.generations import live
from radsift.search.passages import CAPTION
from radsift.search.query import Query
from radsift.search.store import Criteria
from tests.clusters import KAFKA, configured, url_of


@contextmanager
def copy_to_opensearch(embedded: Archive, folder: Path, count: int) -> Iterator[Archive]:
    # The server can highlight only a field that it keeps.
    queries.MAPPINGS["_source"]["includes"].append(CAPTION)
    settings = {"prefix": f"benchmark-{count}", "search_url": url_of("opensearch"), "kafka": KAFKA}
    with open_archive(configured(folder, settings | {"images_url": str(folder)})) as cluster:
        if not cluster.search(limit=0).total:
            for batch in live(embedded.store).scan():
                live(cluster.store).write(batch)
            live(cluster.store).refresh()
        yield cluster


@contextmanager
def bare_search(cluster: Archive, asked: list[Query]) -> Iterator[Callable[[str], bytes]]:
    """By its words, sends the body made beforehand for one of these queries. Nothing is parsed."""
    generation, bodies = live(cluster.store), {}
    for query in asked:
        criteria = Criteria(plan(understand(query, cluster.store, generation)))
        body = queries.search_body(criteria, 0, query.limit, query.facet)
        del body["stored_fields"], body["docvalue_fields"]
        highlighting = {"_source": [CAPTION], "highlight": {"fields": {CAPTION: {}}}}
        bodies[query.q] = json.dumps(body | highlighting).encode()
    with client_of(url_of("opensearch")) as ask:
        yield lambda q: ask(f"/{generation.index}/_search", bodies[q], request_cache="false")
