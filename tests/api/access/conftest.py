import shutil

import pytest

from radsift.api import open_archive
from tests.phantoms import write_phantoms


@pytest.fixture(scope="package")
def hospital(trained_site, library, tmp_path_factory):
    """The library's figures, with clinical records beside them."""
    data = shutil.copytree(trained_site / "data", tmp_path_factory.mktemp("hospital") / "data")
    with open_archive(data) as opened:
        opened.ingest(library.folder.parent / "figures.jsonl", source="library")
        opened.ingest(write_phantoms(data.parent / "scans", [200], mask=None))
        opened.collections.add("Teaching", "a", "b")
        opened.collections.add("Ward round", "a", "p100")
        yield opened
