"""Workers and servers are killed and restarted for real. benchmarks/ has the larger run."""

import signal
import subprocess

import httpx
import pytest

from tests.clusters import services
from tests.faults import stream_through_faults
from tests.processes import address_of, eventually, serving, started
from tests.samples import numbered_rows, write_manifest

pytestmark = pytest.mark.restarts


def test_nothing_is_lost_or_doubled_when_everything_fails_in_turn(cluster, archive, tmp_path):
    manifests = [
        write_manifest(tmp_path / f"in{n}", numbered_rows(400, f"CT {n}")) for n in range(4)
    ]
    archive.ingest(*manifests)
    cluster.engine.catch_up()
    stream_through_faults(cluster, manifests)
    assert list(cluster.export()) == list(archive.export())
    assert (cluster.status().dead_letters, cluster.failures()) == (0, [])
    example = next(archive.export()).id
    assert cluster.search(like=example, limit=1000) == archive.search(like=example, limit=1000)


def test_an_outage_is_waited_out_and_shows_in_the_probes(cluster, tmp_path):
    data = ("--data", cluster.folder)
    with (
        started("worker", "--port", 0, *data, stderr=subprocess.PIPE) as worker,
        serving("serve", *data) as server,
    ):
        probes = address_of(worker)

        def statuses(path):
            return {
                httpx.get(address + path, timeout=60).status_code for address in (probes, server)
            }

        eventually(lambda: statuses("/readyz") == {200})
        worker.send_signal(signal.SIGSTOP)
        cluster.submit(write_manifest(tmp_path / "in", numbered_rows(5)))
        try:
            services("stop", "elasticsearch")
            worker.send_signal(signal.SIGCONT)
            eventually(lambda: statuses("/readyz") == {503})
            assert statuses("/healthz") == {200}
            assert httpx.get(f"{server}/api/search").status_code == 503
        finally:
            services("start", "elasticsearch")
        eventually(lambda: httpx.get(f"{server}/api/search?like=r0").json().get("total") == 4)
        eventually(
            lambda: (
                'radsift_records_total{outcome="added"} 5' in httpx.get(f"{probes}/metrics").text
            )
        )
        metrics = httpx.get(f"{probes}/metrics").text
        for stage in ("look_up", "decode", "image", "text", "keep", "write"):
            assert f'radsift_stage_seconds_count{{stage="{stage}"}}' in metrics
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(30) == 0
    status = cluster.status()
    assert (status.lag, status.dead_letters) == (0, 0)
