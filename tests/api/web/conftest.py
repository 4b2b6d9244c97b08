import pytest

from tests.processes import serving


@pytest.fixture(scope="session")
def address(library):
    with serving("serve", "--data", library.folder) as found:
        yield found
