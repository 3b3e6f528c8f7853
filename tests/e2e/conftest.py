import pytest
from harness import SHARED, Daemon


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as running:
        yield running


@pytest.fixture
def client(daemon):
    with daemon.connect() as connected:
        yield connected


@pytest.fixture
def streams():
    folder = SHARED / "streams"
    if not folder.is_dir():
        pytest.skip(f"the public data streams are not in {folder}")
    return folder
