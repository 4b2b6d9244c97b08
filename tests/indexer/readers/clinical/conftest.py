import pytest

from radsift.api import open_archive
from radsift.indexer.readers.walk import Walk
from tests.studies import Read


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Runs the readers alone, without the pipeline."""
    with open_archive(tmp_path_factory.mktemp("keyed")) as archive:
        yield lambda *paths, **options: Read.of(
            Walk(archive.folder, archive.pseudonyms, **options), paths
        )


@pytest.fixture(scope="session")
def formats(real_data):
    return real_data / "formats"
