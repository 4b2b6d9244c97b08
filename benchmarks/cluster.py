"""Times the cluster beside the embedded deployment, then streams through faults.

python -m benchmarks.cluster SCRATCH_FOLDER [FIGURES [SERVER]], after `make services`
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

import httpx
from kafka import KafkaAdminClient

from benchmarks.corpus import DATA, distinct_figures
from benchmarks.embedded import change_model
from benchmarks.timing import latencies, timed_command
from radsift.api import Archive, open_archive
from tests.clusters import KAFKA, cluster_settings, configured, url_of
from tests.faults import stream_through_faults
from tests.processes import eventually, radsift, serving, started
from tests.samples import write_manifest

_WORKERS = 2
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def new_cluster(server: str, scratch: Path) -> Iterator[Archive]:
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        cluster_settings(server, Path(folder, "images")) as settings,
        open_archive(configured(Path(folder), settings)) as archive,
    ):
        yield archive


def throughput(archive: Archive, manifests: list[Path], count: int) -> float:
    """From starting the producer and the workers until every figure is searchable."""
    start, data = time.perf_counter(), ("--data", archive.folder)
    with ExitStack() as stack:
        for _ in range(_WORKERS):
            stack.enter_context(started("worker", *data, **_QUIET))
        assert radsift("submit", *manifests, *data).returncode == 0
        while archive.search(limit=0, kind="figure").total < count:
            time.sleep(0.5)
        return count / (time.perf_counter() - start)


def time_to_searchable(archive: Archive) -> None:
    data = ("--data", archive.folder)
    with (
        started("worker", *data, **_QUIET),
        serving("serve", *data) as address,
        httpx.Client(base_url=address, timeout=60) as client,
    ):

        def is_found(word: str) -> bool:
            """By its word, among the neighbours of another record: so by text and by vector."""
            return bool(client.get(f"/api/search?q={word}&like=0").json()["hits"])

        for how, submitting in {
            "Python": lambda manifest: nullcontext(archive.submit(manifest)),
            "`radsift submit`": lambda manifest: started("submit", manifest, *data, **_QUIET),
        }.items():

            def arrive(word: str, submitting=submitting) -> float:
                manifest = write_manifest(archive.folder / "in", [{"id": word, "caption": word}])
                start = time.perf_counter()
                with submitting(manifest):
                    eventually(lambda: is_found(word))
                    return time.perf_counter() - start

            arrive(f"warm{len(how)}")
            times = [arrive(f"word{len(how)}x{number}") for number in range(30)]
            slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(f"{how} to searchable: median {statistics.median(times):.2f} s, p95 {slow:.2f} s")
        queries = (DATA / "queries.txt").read_text().splitlines()
        latencies("HTTP, words", lambda q: client.get("/api/search", params={"q": q}), queries)
        latencies(
            "HTTP, like a record", lambda n: client.get(f"/api/search?like={n}"), [*range(50)]
        )


def print_sizes(archive: Archive, server: str, count: int) -> None:
    index = f"{url_of(server)}/{archive.settings.prefix}-entries-1"
    httpx.post(f"{index}/_flush", timeout=60)
    stored = httpx.get(f"{index}/_stats/store").json()["_all"]["primaries"]["store"][
        "size_in_bytes"
    ]
    images = sum(file.stat().st_size for file in archive.folder.glob("images/*/*"))
    with closing(KafkaAdminClient(bootstrap_servers=KAFKA)) as admin:
        [[logs]] = [broker["log_dirs"] for broker in admin.describe_log_dirs()]
    [topic] = [t for t in logs["topics"] if t["name"] == archive.broker().ingest_topic]
    queued = sum(partition["partition_size"] for partition in topic["partitions"])
    print(
        f"Bytes a figure: image {images // count}, index {stored // count}, Kafka {queued // count}"
    )


def main(scratch: Path, count: int, server: str) -> None:
    manifests = distinct_figures(scratch, count, parts=4)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        embedded = count / timed_command("ingest", *manifests, "--data", folder)[0]
        clean = radsift("export", "--data", folder).stdout
    with new_cluster(server, scratch) as archive:
        start = time.perf_counter()
        stream_through_faults(archive, manifests, server)
        exported = radsift("export", "--data", archive.folder).stdout
        print(
            f"Through faults, in {time.perf_counter() - start:.0f} s: {exported.count(chr(10))} of "
            f"{count} records, {archive.status().dead_letters} dead letters; "
            f"the export equals a clean embedded one: {exported == clean}"
        )
    with new_cluster(server, scratch) as archive:
        rate = throughput(archive, manifests, count)
        print(f"Embedded {embedded:.0f} a second; through Kafka {rate:.0f}, {rate / embedded:.0%}")
        print_sizes(archive, server, count)
        start = time.perf_counter()
        archive.engine.catch_up()
        print(f"A server loads {count / (time.perf_counter() - start):.0f} vectors a second")
        time_to_searchable(archive)
        change_model(archive, "text")
        again = count / timed_command("reindex", "--data", archive.folder)[0]
        print(f"Reindex, new text model: {again:.0f} a second, {again / rate:.1f}x the stream")


if __name__ == "__main__":
    main(
        Path(sys.argv[1]),
        int(sys.argv[2]) if sys.argv[2:] else 20_000,
        sys.argv[3] if sys.argv[3:] else "elasticsearch",
    )
