import signal
import subprocess
from collections import Counter

import httpx

from tests.processes import address_of, radsift, radsift_json, started
from tests.samples import by_source_id, write_mixed


def test_status_correct_and_delete(deployed, tmp_path):
    data, sources = ("--data", deployed.folder), write_mixed(tmp_path / "in")
    deployed.ingest(sources)
    assert (
        radsift_json("correct", "b", "--modality", "PET", *data)["modality_origin"] == "corrected"
    )
    assert deployed.ingest(sources).unchanged == 9
    assert radsift_json("delete", "10.1000/EXAMPLE", "PMC11", "--later", *data) == {"removed": 3}
    assert radsift("delete", "PMC11", "--later", *data).returncode == 2
    assert sorted(by_source_id(deployed)) == ["b", "c", "d", "e", "f", "loose.png"]
    status = radsift_json("status", *data)
    assert (status["records"], status["missing_images"], status["failures"]) == (6, 1, 0)
    assert status["by_modality"] == Counter(record.modality for record in deployed.export())
    assert deployed.record("b").modality == "pet"
    assert status["model_versions"].items() > deployed.record("b").models.items()
    assert status["lag"] == (None if status["deployment"] == "embedded" else 0)


def test_a_server_has_probes_and_metrics_and_stops_cleanly(library):
    with started("serve", "--port", 0, "--data", library.folder, stderr=subprocess.PIPE) as server:
        address = address_of(server)
        for path in (
            "/healthz",
            "/readyz",
            "/api/search?q=private",
            "/api/records/a",
            "/api/status",
        ):
            assert httpx.get(address + path).status_code == 200
        metrics = httpx.get(f"{address}/metrics").text
        assert 'radsift_http_seconds_count{route="/api/search",status="200"} 1.0' in metrics
        assert "private" not in metrics
        server.send_signal(signal.SIGTERM)
        assert (server.wait(20), server.stderr.read()) == (0, "")


def test_streaming_without_a_broker_says_what_to_set(library):
    done = radsift("worker", "--data", library.folder)
    assert done.returncode == 2
    assert "RADSIFT_KAFKA" in done.stderr
