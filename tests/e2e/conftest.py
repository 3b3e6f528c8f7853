import signal

import pytest
from harness import MODELS, SHARED, Daemon
from simulation import RULES

# A shell ignores SIGINT in a background job, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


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


@pytest.fixture(params=MODELS)
def options(request):
    """Runs a test once for each kind of model."""
    return MODELS[request.param]


@pytest.fixture
def bystander(daemon):
    """A trained model named `pump`, which must be the same after the test."""
    rows = [{"rpm": 900 + 10 * i, "valve": "open" if i % 3 else "shut"} for i in range(20)]
    with daemon.connect() as client:
        client.call("create", model="pump", task="regress")
        client.call("learn", model="pump", rows=rows, labels=list(range(20)))
        before = client.fingerprint("pump", rows)
    yield
    with daemon.connect() as client:
        assert client.fingerprint("pump", rows) == before


@pytest.fixture(params=RULES)
def rule(request):
    """Runs a test once for the default form of each rule."""
    return RULES[request.param]
