"""What only the cluster store must handle."""

import asyncio
import json
import socket
import ssl
import subprocess
import threading
import uuid
from contextlib import closing, contextmanager, suppress

import fsspec
import httpx
import pytest
from kafka import KafkaAdminClient, TopicPartition

from radsift.api import open_archive
from radsift.classifiers.errors import UnavailableError
from radsift.indexer.discarding import discard_released, release
from radsift.search.engine import Engine
from radsift.search.generations import live
from radsift.search.query import Query
from tests.clusters import KAFKA, PORTS, drain, require, services_home, url_of
from tests.entries import entry, like, tombstone, unit_vector
from tests.samples import numbered_rows, source_ids, write_manifest

ELASTICSEARCH = url_of("elasticsearch")


def test_servers_follow_two_writers_whose_writes_arrive_out_of_order(cluster):
    with open_archive(cluster.folder) as late, open_archive(cluster.folder) as server:
        live(cluster.store).write([entry(n, vector=unit_vector(n)) for n in range(4)])
        server.engine.catch_up()
        live(cluster.store).write([entry(1, 3, vector=unit_vector(9)), tombstone(2, 3)])
        live(late.store).write([entry(n, 2, vector=-unit_vector(9)) for n in (1, 2)])
        live(late.store).refresh()
        for engine in (server.engine, Engine(server.store)):
            found = source_ids(engine.search(Query(), like(9)))
            assert (found[0], sorted(found)) == ("1", ["0", "1", "3"])


def test_a_server_that_fell_off_the_end_of_the_log_scans_the_store(cluster):
    live(cluster.store).write([entry(0, vector=unit_vector(0))])
    cluster.engine.catch_up()
    live(cluster.store).write([entry(1, vector=unit_vector(1))])
    live(cluster.store).refresh()
    with closing(KafkaAdminClient(bootstrap_servers=KAFKA)) as admin:
        admin.delete_records({TopicPartition(cluster.broker().changes_topic, 0): 2})
    assert source_ids(cluster.engine.search(Query(), like(1))) == ["1", "0"]


def test_a_late_write_does_not_bring_a_dropped_generation_back(cluster):
    cluster.store.create_generation(2)
    cluster.store.drop_generation(2)
    with pytest.raises(UnavailableError):
        cluster.store.generation(2).write([entry("a")])
    assert httpx.get(f"{ELASTICSEARCH}/{cluster.settings.prefix}-entries-2*").json() == {}


def test_an_item_that_the_server_refuses_is_a_failure_and_the_rest_are_stored(cluster, tmp_path):
    index = live(cluster.store).index
    # Someone has mapped a field of ours to a type that an image's vector does not fit.
    mapping = {"properties": {"vectors": {"type": "long"}}}
    httpx.put(f"{ELASTICSEARCH}/{index}/_mapping", json=mapping).raise_for_status()
    rows = [{"id": "pictured"}, {"id": "text", "image": "gone.png", "caption": "CT"}]
    tally = cluster.ingest(write_manifest(tmp_path / "in", rows))
    assert (tally.added, tally.failed, source_ids(cluster.search())) == (1, 1, ["text"])
    assert "the store refused it" in cluster.failures()[0].cause


def test_images_live_in_s3(cluster, tmp_path):
    require("s3")
    bucket = f"test-{uuid.uuid4().hex[:12]}"
    options = {"endpoint_url": url_of("s3"), "key": "radsift", "secret": "radsift"}
    s3 = fsspec.filesystem("s3", **options)
    settings = {"images_url": f"s3://{bucket}/images", "images_options": json.dumps(options)}
    with open_archive(cluster.folder, **settings) as archive:
        with pytest.raises(UnavailableError):
            archive.images.get("0" * 64)
        s3.mkdir(bucket)
        archive.submit(write_manifest(tmp_path / "in", numbered_rows(3)))
        assert drain(archive).added == 3
        sha256 = archive.record("r1").image.sha256
        stored = s3.cat_file(f"{bucket}/images/{sha256[:2]}/{sha256}")
        assert stored == (tmp_path / "in" / "1.jpg").read_bytes()
        assert archive.rendition(archive.record("r1"), 50)
        with pytest.raises(FileNotFoundError):
            archive.images.get("0" * 64)
        release(archive.store, [(archive.record("r0").image.sha256, "gone"), ("0" * 64, "gone")])
        archive.delete(archive.record("r1").id, later=True)
        discard_released(archive.store, archive.images, lambda _: set())
        s3.invalidate_cache()
        assert (len(s3.find(bucket)), archive.check()) == (2, (2, []))
    s3.rm(bucket, recursive=True)
    assert not (tmp_path / "shared").exists()


def test_the_search_server_checks_our_password_and_api_key(cluster):
    """This build of Elasticsearch cannot issue a key, so only its refusal of one is tested."""
    with open_archive(cluster.folder, search_user="radsift", search_password="radsift") as archive:
        assert archive.search().total == 0
    for wrong in ({"search_user": "radsift"}, {"search_api_key": "d3Jvbmc6a2V5"}):
        archive = open_archive(cluster.folder, **wrong)
        with archive, pytest.raises(UnavailableError, match="401"):
            archive.search()


@contextmanager
def tls_in_front_of(port, folder):
    """Adds TLS to the real server's bytes, as a hospital's proxy would."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    async def copy(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        behind_reader, behind_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, behind_writer), copy(behind_reader, writer))

    async def serve(listener):
        async with await asyncio.start_server(relay, sock=listener, ssl=context):
            await asyncio.to_thread(done.wait)

    done, listener = threading.Event(), socket.create_server(("127.0.0.1", 0))
    thread = threading.Thread(target=asyncio.run, args=(serve(listener),))
    thread.start()
    try:
        yield f"https://127.0.0.1:{listener.getsockname()[1]}", certificate
    finally:
        done.set()
        thread.join()


def test_the_search_servers_certificate_is_verified(cluster, tmp_path):
    with tls_in_front_of(PORTS["elasticsearch"], tmp_path) as (url, certificate):
        with open_archive(cluster.folder, search_url=url, search_ca_file=certificate) as archive:
            assert archive.search().total == 0
        untrusting = open_archive(cluster.folder, search_url=url)
        with untrusting, pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            untrusting.search()


def test_kafka_is_reached_with_tls_and_sasl(cluster, tmp_path):
    secured = {
        "kafka": "127.0.0.1:9094", "kafka_ca_file": services_home() / "kafka" / "certificate.pem",
        "kafka_sasl": "plain", "kafka_user": "radsift", "kafka_password": "radsift",
    }  # fmt: skip
    manifest = write_manifest(tmp_path / "in", numbered_rows(2))
    with open_archive(cluster.folder, **secured) as archive:
        archive.submit(manifest)
        assert drain(archive).added == 2
    for wrong in ({"kafka_password": "wrong"}, {"kafka_ca_file": None}):
        with (
            open_archive(cluster.folder, **secured | wrong) as archive,
            pytest.raises(UnavailableError),
        ):
            archive.submit(manifest)
