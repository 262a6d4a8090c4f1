import pytest

from tests.ui.drive import serving


@pytest.fixture(scope="session")
def server():
    with serving("flowers") as running:
        yield running
