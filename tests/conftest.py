"""Fixtures for all tests. In CI nothing may be absent, so a skip is a failure there."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from radsift.api import open_archive
from tests.clusters import cluster_settings, configured
from tests.phantoms import write_phantoms
from tests.processes import radsift_json
from tests.samples import CAPTIONS, write_manifest

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("RADSIFT_")]:
    if not name.startswith("RADSIFT_TEST_"):
        del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def real_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RADSIFT_TEST_DATA", default))
    if not (folder / "figures").is_dir():
        pytest.skip(f"the public data sets are not in {folder}; set RADSIFT_TEST_DATA")
    return folder


@pytest.fixture
def archive(tmp_path):
    with open_archive(tmp_path / "data") as opened:
        yield opened


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """An archive of CAPTIONS that tests only read."""
    folder = tmp_path_factory.mktemp("library")
    with open_archive(folder / "data") as opened:
        assert opened.ingest(write_manifest(folder, CAPTIONS), source="library").added == len(
            CAPTIONS
        )
        yield opened


def open_on(deployment, tmp_path):
    with ExitStack() as stack:
        folder = tmp_path / "deployed"
        if deployment != "embedded":
            configured(
                folder, stack.enter_context(cluster_settings(deployment, tmp_path / "shared"))
            )
        yield stack.enter_context(open_archive(folder))


@pytest.fixture
def cluster(tmp_path):
    """An archive on Kafka and Elasticsearch."""
    yield from open_on("elasticsearch", tmp_path)


@pytest.fixture(params=["embedded", "elasticsearch", "opensearch"])
def deployed(request, tmp_path):
    """An archive in each deployment."""
    yield from open_on(request.param, tmp_path)


@pytest.fixture(scope="session")
def trained_site(tmp_path_factory):
    """`data` is an archive of the phantoms in `new`, with a liver model from those in `old`."""
    folder = tmp_path_factory.mktemp("site")
    radsift_json(
        "train", "terms", write_phantoms(folder / "old", range(24)), "--data", folder / "data"
    )
    with open_archive(folder / "data") as opened:
        assert opened.ingest(write_phantoms(folder / "new", range(100, 112))).added == 12
    return folder
