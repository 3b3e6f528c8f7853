"""/metrics as promtool judges it, and as a real Prometheus scrapes it."""

import json
import socket
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from credentials import Certificate, new_token
from harness import PATIENCE, numeric_samples, until
from web import Web, http_daemon, http_port

AWKWARD = 'pump/"7" \\ {é},\\n'


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    grants = dict(admin=["admin"], monitor=["predict"], tenant=["predict", "pump/"])
    secrets = {name: new_token(folder / "tokens", name, *grant) for name, grant in grants.items()}
    certificate = Certificate(folder, "server")
    with http_daemon(folder, "--tokens", folder / "tokens", *certificate.flags) as daemon:
        daemon.secrets, daemon.certificate = secrets, certificate
        rows, labels = numeric_samples("regress", 300)
        with Web(daemon, secrets["admin"], certificate.trusted()) as web:
            for model in AWKWARD, "fan/1", "untaught":
                web.call("create", model=model, task="regress")
            for model in AWKWARD, "fan/1":
                web.call("learn", model=model, rows=rows, labels=labels)
        yield daemon


@pytest.mark.parametrize("token", ["monitor", "tenant"])
def test_promtool_finds_no_fault(plant, token):
    with Web(plant, plant.secrets[token], plant.certificate.trusted()) as web:
        text = web.get("/metrics").body
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert b"learnd_model_seen{" in text
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")


def job(plant, name, secret):
    """It scrapes by a name, as it would from another machine."""
    return dict(
        job_name=name,
        scheme="https",
        authorization=dict(credentials=secret),
        tls_config=dict(ca_file=str(plant.certificate.path), server_name="127.0.0.1"),
        static_configs=[dict(targets=[f"localhost:{http_port(plant)}"])],
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def prometheus(folder, jobs):
    """Gives a function from a query to its results, as (labels, value)."""
    address, config = f"127.0.0.1:{free_port()}", folder / "prometheus.yml"
    config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}))
    flags = [f"--config.file={config}", f"--web.listen-address={address}"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(text):
        with suppress(OSError):
            reply = opener.open(f"http://{address}/api/v1/query?query={urllib.parse.quote(text)}")
            results = json.load(reply)["data"]["result"]
            return [(result["metric"], float(result["value"][1])) for result in results]
        return []

    process = subprocess.Popen(["prometheus", *flags, f"--storage.tsdb.path={folder / 'data'}"])
    try:
        yield query
    finally:
        process.terminate()
        process.wait(PATIENCE)


def test_prometheus_scrapes_what_each_token_may_see(plant, tmp_path):
    secrets = dict(monitor=plant.secrets["monitor"], tenant=plant.secrets["tenant"], stranger="x")
    with prometheus(tmp_path, [job(plant, *pair) for pair in secrets.items()]) as query:

        def by(label, text):
            return {labels[label]: value for labels, value in query(text)}

        until(lambda: len(query("up")) == len(secrets))
        assert by("job", "up") == dict(monitor=1, tenant=1, stranger=0)
        assert by("job", "learnd_rows_learned_total") == dict(monitor=600)
        assert by("job", "learnd_models") == dict(monitor=3, tenant=1)
        assert by("model", 'learnd_model_seen{job="tenant"}') == {AWKWARD: 300}
        better = by("model", "learnd_model_recent_error < learnd_model_baseline_error")
        assert better.keys() == {AWKWARD, "fan/1"}
