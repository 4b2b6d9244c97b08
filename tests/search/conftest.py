import pytest

from radsift.search.embedded.store import EmbeddedStore
from radsift.search.generations import initialise


@pytest.fixture
def store(tmp_path):
    opened = EmbeddedStore(tmp_path)
    initialise(opened)
    yield opened
    opened.close()
