"""Searching a large archive, beside OpenSearch. Building a million records takes half an hour.

    python -m benchmarks.million SCRATCH_FOLDER [RECORDS [STEP...]], after `make services`

Archives are kept for the next run. Radsift has no cache of results, OpenSearch's is off.
"""

import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numpy as np
import psutil

from benchmarks.corpus import clinical_queries, small_figures
from benchmarks.generated import generated_figures, real_figures, whole_vector
from benchmarks.opensearch import bare_search, copy_to_opensearch
from benchmarks.timing import client_of, latencies, side_by_side, timed_command
from radsift.api import Archive, open_archive
from radsift.search.examples import Example
from radsift.search.generations import live
from radsift.search.query import Query
from tests.processes import address_of, eventually, radsift, serving, started

_FOUR_FACETS = ("modality", "journal", "year", "licence")
_CLIENTS, _LOAD_SECONDS = 32, 300


def build(archive: Archive, scratch: Path, count: int) -> None:
    if not next(live(archive.store).scan(), None):
        for batch in generated_figures(scratch, count):
            live(archive.store).write(batch)
    archive.engine.catch_up()


def words(archive: Archive, scratch: Path, count: int) -> None:
    queries, data = clinical_queries()[1], ("--data", archive.folder)
    latencies("Python, every facet", archive.search, queries)
    latencies("Command line", lambda q: radsift("search", q, *data), queries[:11])
    for name, path, parameters in (
        ("HTTP, every facet", "/api/search", {}),
        ("HTTP, every facet, CT only", "/api/search", {"modality": "ct"}),
        ("Page", "/", {}),
        ("HTTP, suggestions", "/api/suggest", {}),
    ):
        typed = [q[:-3] for q in queries] if "suggest" in path else queries
        with serving("serve", *data) as address, client_of(address) as ask:
            ask("/readyz")
            latencies(name, lambda q, p=path, more=parameters: ask(p, q=q, **more), typed)


def opensearch(archive: Archive, scratch: Path, count: int) -> None:
    """The JVM is slow until it has compiled its paths, so other queries come first, many times."""
    warming, timed = clinical_queries()
    with copy_to_opensearch(archive, scratch / f"cluster-{count}", count) as cluster:
        for name, served, exact in (
            ("embedded", archive, False),
            ("embedded, exact words", archive, True),
            ("on OpenSearch", cluster, False),
        ):
            asked = [Query(q=q, facet=_FOUR_FACETS, exact=exact) for q in (*warming, *timed)]
            with (
                bare_search(cluster, asked) as bare,
                serving("serve", "--data", served.folder) as address,
                client_of(address) as ask,
            ):
                ask("/readyz")
                search = partial(ask, "/api/search", facet=_FOUR_FACETS, exact=exact)
                actions = {"OpenSearch alone": bare, f"Radsift {name}": lambda q, s=search: s(q=q)}
                theirs, ours = side_by_side(actions, warming * 6, timed)
            print(f"  {theirs / ours:.2f}x as fast; {ours - theirs:+.1f} ms")


def example(archive: Archive, scratch: Path, count: int) -> None:
    """Recall is against NumPy's exact search, whose time is the baseline."""
    generation, cursor, stored = live(archive.store), None, []
    while (found := generation.changes(cursor))[0]:
        stored += [change for change in found[0] if len(change.vectors) == 256]
        cursor = found[1]
    vectors = (
        np.frombuffer(b"".join(c.vectors for c in stored), "<f2").reshape(-1, 128).astype("f4")
    )
    values = [frozenset(json.loads(change.facets)[1:]) for change in stored]
    counts, unseen = Counter(v for its in values for v in its), real_figures(scratch)[1][:201]
    latencies(
        "NumPy, exact", lambda e: np.argpartition(vectors @ whole_vector(e), -10), unseen[:21]
    )
    scores = np.array([whole_vector(entry) for entry in unseen]) @ vectors.T
    for share in (1, 0.25, 0.01, 0.001):
        value = min(counts, key=lambda v: abs(np.log(counts[v] / len(stored) / share)))
        passing = np.flatnonzero([value in its for its in values])
        filters, recalls = dict([value.split("=")] if share < 1 else []), []
        best = passing[np.argpartition(scores[:, passing], -10)[:, -10:]]

        def search(row: int, **options: object) -> set[str]:
            like = Example(stored[0].embedding, unseen[row].vectors[:256])
            hits = archive.engine.search(Query(**filters, **options), lambda _: like).hits  # noqa: B023
            return {hit.id for hit in hits}

        def ten(row: int) -> None:
            found = search(row, limit=10, facet=(), fold=False)
            recalls.append(len(found & {stored[n].id for n in best[row]}) / 10)  # noqa: B023

        print(f"{len(passing) / len(stored):.1%} pass {filters}")
        latencies("  Python, 10 hits", ten, list(range(len(unseen))))
        latencies("  Python, 24 hits, folded, with every facet", search, list(range(41)))
        print(f"  recall@10 {np.mean(recalls):.3f}")


def serve(archive: Archive, scratch: Path, count: int) -> None:
    start, data = time.perf_counter(), ("--data", archive.folder)
    with (
        started("serve", "--port", 0, *data, stderr=PIPE) as server,
        client_of(address_of(server)) as ask,
    ):
        ask("/readyz")
        print(f"Ready in {time.perf_counter() - start:.1f} s")
        ids = [
            json.loads(ask("/api/search", q=q))["hits"][0]["id"] for q in clinical_queries()[1][:41]
        ]
        latencies("HTTP, like a record", lambda id_: ask("/api/search", like=id_), ids)
        bare = partial(ask, "/api/search", facet="none", limit=10, fold=False)
        latencies("HTTP, like a record, 10 hits alone", lambda id_: bare(like=id_), ids[::-1])
        latencies(
            "HTTP, no words, every facet", lambda n: ask("/api/search", offset=n), list(range(11))
        )
        print(f"Resident: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
        name, start = f"new{time.time_ns()}", time.perf_counter()
        one = small_figures(scratch / "small", 1, caption=name)
        assert radsift("ingest", one, "--source", name, *data).returncode == 0
        [hit] = eventually(lambda: json.loads(ask("/api/search", q=name))["hits"])
        ask("/api/search", like=hit["id"], facet="none")
        print(f"One new record, from starting the command: {time.perf_counter() - start:.1f} s")


def load(archive: Archive, scratch: Path, count: int) -> None:
    queries, data = clinical_queries()[1], ("--data", archive.folder)
    manifest, before = small_figures(scratch / "small", count // 10), archive.search(limit=0).total

    def client(address: str, number: int) -> Counter:
        outcomes, end = Counter(), time.monotonic() + _LOAD_SECONDS * count / 1e6
        with client_of(address) as ask:
            own = cycle(queries[6 * number :] + queries[: 6 * number])
            while time.monotonic() < end:
                q = next(own)
                try:
                    outcomes["searches"] += bool(ask("/api/search", q=q, facet=_FOUR_FACETS))
                except (AssertionError, OSError):
                    outcomes["errors"] += 1
        return outcomes

    with serving("serve", *data) as address, ThreadPoolExecutor(_CLIENTS) as clients:
        with client_of(address) as ask:
            ask("/readyz")
        source = f"load{time.time_ns()}"
        with started("ingest", manifest, "--source", source, *data, stderr=DEVNULL) as ingest:
            start = time.monotonic()
            done = sum(clients.map(partial(client, address), range(_CLIENTS)), Counter())
            seconds = time.monotonic() - start
            assert ingest.poll() is None
    added = archive.search(limit=0).total - before
    print(f"{done['searches'] / seconds:.0f} searches a second for {seconds:.0f} s,")
    print(f"  {done['errors']} errors, beside {added / seconds:.0f} records ingested a second")


def ingest(archive: Archive, scratch: Path, count: int) -> None:
    for size in (count // 100, count // 10):
        folder = scratch / f"ingested-{time.time_ns()}"
        seconds, megabytes = timed_command(
            "ingest", small_figures(scratch / "small", size), "--data", folder
        )
        print(f"Ingest of {size:,}: {size / seconds:.0f} a second, {megabytes:.0f} MB")


def main(scratch: Path, count: int, chosen: list[str]) -> None:
    with open_archive(scratch / f"figures-{count}") as archive:
        for step in (build, words, opensearch, example, serve, load, ingest):
            if step.__name__ in chosen or not chosen:
                print(f"== {step.__name__}, {count:,} records ==", flush=True)
                step(archive, scratch, count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1_000_000, sys.argv[3:])
