import pytest

from tests.ui.drive import serving


@pytest.fixture(scope="session")
def server_errors(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "stderr.txt"


@pytest.fixture(scope="session")
def server(server_errors):
    """It starts in a folder with no runs, so the model follows the photo."""
    with server_errors.open("w") as stderr, serving(cwd=server_errors.parent, stderr=stderr) as running:
        yield running
    assert not server_errors.read_text()
