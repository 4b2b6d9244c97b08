"""The real servers that `make services` starts."""

import runpy
import socket
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from kafka import KafkaAdminClient

SERVICES = Path(__file__).parents[1] / "deploy" / "services"
PORTS = {"kafka": 9092, "elasticsearch": 9200, "opensearch": 9201, "s3": 8333}
KAFKA = f"127.0.0.1:{PORTS['kafka']}"


def require(*servers):
    for server in servers:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", PORTS[server])):
                pytest.skip(f"{server} is not running; `make services` starts it")


def services(*arguments):
    subprocess.run([sys.executable, SERVICES, *arguments], check=True, stdout=subprocess.DEVNULL)


def url_of(server):
    return f"http://127.0.0.1:{PORTS[server]}"


@contextmanager
def cluster_settings(server, images):
    """For an archive of its own, which is removed afterwards."""
    require("kafka", server)
    prefix = f"test-{uuid.uuid4().hex[:12]}"
    try:
        yield {
            "prefix": prefix,
            "search_url": url_of(server),
            "kafka": KAFKA,
            "kafka_partitions": 4,
            "images_url": str(images),
        }
    finally:
        for index in httpx.get(f"{url_of(server)}/{prefix}-*/_alias", timeout=60).json():
            httpx.delete(f"{url_of(server)}/{index}", timeout=60)
        with closing(KafkaAdminClient(bootstrap_servers=KAFKA)) as admin:
            if topics := [topic for topic in admin.list_topics() if topic.startswith(prefix)]:
                admin.delete_topics(topics)


def configured(folder, settings):
    """A data folder with these settings in its file."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "radsift.toml").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    return folder


def drain(archive):
    """Run a worker until nothing waits, and return its tally."""
    worker = archive.worker()
    worker.run(until_idle=True)
    archive.store.generation(archive.status().generation).refresh()
    return worker.tally


def services_home():
    return runpy.run_path(str(SERVICES / "servers.py"))["HOME"]
