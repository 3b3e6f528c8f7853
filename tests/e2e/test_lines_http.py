"""InfluxDB's write endpoints, with its real clients."""

import gzip
import subprocess

import pytest
from credentials import new_token
from harness import PATIENCE, SANITIZED, until
from influxdb import InfluxDBClient
from influxdb.exceptions import InfluxDBClientError
from lines import PUMP, metric, over_http, points, seen
from test_durability import failing_disk
from web import Reply, Web, bearer, encoded, http_address, http_daemon, http_port, raw

PATHS = "/write?db=plant", "/api/v2/write?org=o&bucket=b", "/api/v3/write_lp?db=plant"
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def daemon(tmp_path):
    with http_daemon(tmp_path) as running:
        running.call("create", model="pump", **PUMP)
        yield running


def influx_client(daemon, **options):
    return InfluxDBClient("127.0.0.1", http_port(daemon), database="plant", **options)


def test_each_path_replies_once_the_points_are_on_disk(daemon):
    for i, path in enumerate(PATHS):
        reply = over_http(daemon, points(100, start=100 * i).rstrip("\n"), path)
        assert (reply.status, reply.body) == (204, b"")
        daemon.crash_and_restart()
        assert seen(daemon) == 100 * (i + 1)


def test_every_precision_names_the_same_moment(daemon):
    hour = 472_222
    ways = [(PATHS[0], 3600 * 10**9), (PATHS[1], 3600 * 10**9)]
    ways += [(PATHS[2], 3600 * 1000**power) for power in range(4)]
    for path, words in [
        (PATHS[0], "s ms u n"),
        (PATHS[0], "s ms %C2%B5 ns"),
        (PATHS[1], "s ms us ns"),
        (PATHS[2], "second millisecond microsecond nanosecond"),
        (PATHS[2], "auto auto auto auto"),
    ]:
        ways += [(f"{path}&precision={w}", 3600 * 1000**i) for i, w in enumerate(words.split())]
    for path, per_hour in [*ways, ("/write?precision=m", 60), ("/write?precision=h", 1)]:
        assert over_http(daemon, f"pump rpm=1,power=2 {hour * per_hour}", path).status == 204
        assert seen(daemon) == 1, path
    assert "precision must be" in over_http(daemon, "", "/write?precision=days").json()["error"]
    assert "precision right" in over_http(daemon, points(1), "/write?precision=s").json()["error"]


def test_bad_lines_give_400_and_the_good_ones_are_saved(daemon):
    for i, path in enumerate(PATHS):
        reply = over_http(daemon, "valve x=1\n" + points(2, start=2 * i) + "pump rpm=\n", path)
        assert reply.verdict() == (400, "no_such_model")
        said = "partial write: 2 lines were skipped: line 1: there is no model 'valve'"
        assert reply.json()["error"] == reply.json()["message"]
        assert reply.json()["error"].startswith(said)
    daemon.crash_and_restart()
    assert seen(daemon) == 6


def test_a_full_disk_gives_503_and_the_batch_may_be_sent_again(daemon, client):
    with failing_disk(daemon):
        client.send("learn", model="pump", x={"rpm": 1}, y=2)
        until(lambda: "cannot commit" in daemon.log())
        assert over_http(daemon, "nonsense\n" + points(10)).verdict() == (503, "storage_failed")
        with Web(daemon) as web:
            health = web.get("/health")
        assert (health.status, health.json()["status"]) == (503, "fail")
    assert client.receive()[2] is None
    assert over_http(daemon, points(10)).status == 204
    assert seen(daemon) == 11


def test_gzip_in_chunks_as_telegraf_sends_it(daemon):
    body = gzip.compress(points(3000).encode()) + gzip.compress(points(5, "pump,a=b").encode())
    with Web(daemon) as web:
        assert web.ask("POST", "/write", iter([body[:99], body[99:]]), GZIP).status == 204
    assert seen(daemon) == 3005


def test_bad_gzip_teaches_nothing(daemon):
    body = gzip.compress(points(3000).encode())
    for bad in body[:-1], body[:-8] + bytes(8), body + b"more", points(1), b"":
        assert over_http(daemon, bad, headers=GZIP).verdict() == (400, "bad_message")
    assert "gzip" in over_http(daemon, body, headers={"Content-Encoding": "br"}).json()["error"]
    assert seen(daemon) == 0


@pytest.mark.parametrize("memory, cause", [("1G", "64 MiB"), ("16M", "max_memory")])
def test_gzip_cannot_expand_without_bound(tmp_path, memory, cause):
    bomb = gzip.compress(b"\n" * (1 << 20)) * 1000
    with http_daemon(tmp_path, "--max-memory", memory) as daemon:
        reply = over_http(daemon, bomb, headers=GZIP)
        assert reply.verdict() == (413, "limit_exceeded") and cause in reply.json()["error"]
        assert SANITIZED or daemon.memory("VmHWM") < 120 << 20


def test_others_are_served_during_a_long_body_and_a_stop_finishes_it(daemon, client):
    client.call("create", model="slow", replay=200, **PUMP)
    count = 2000 if SANITIZED else 20_000
    body = points(count, "slow").encode()
    with raw(daemon) as link:
        link.sendall(b"POST /write HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        assert until(lambda: client.seen("slow")) < count
        daemon.stop()
        assert Reply.read(link).status == 204
    daemon.start()
    assert seen(daemon, "slow") == count


@pytest.mark.parametrize("compressed", [False, True])
def test_the_python_client(daemon, compressed):
    daemon.call("create", model="big pump, no=1", **PUMP)
    influx = influx_client(daemon, gzip=compressed)
    assert influx.ping().startswith("learnd")
    influx.create_database("plant")
    fields = {"r p,m=": 1.5e-7, "count": 3, "on": True, "note": 'a "b" \\', "power": 2.0}
    point = dict(measurement="big pump, no=1", tags={"the site": "a,b=c"}, fields=fields)
    assert influx.write_points([dict(point, time=t) for t in range(40)], time_precision="s")
    weights = daemon.call("weights", model="big pump, no=1")["weights"]
    assert {"r p,m=", "count", "the site=a,b=c", 'note=a "b" \\'} < set(weights)
    assert seen(daemon, "big pump, no=1") == 40
    with pytest.raises(InfluxDBClientError, match="there is no model 'valve'"):
        influx.write_points([dict(point, measurement="valve")])
    with pytest.raises(InfluxDBClientError, match="no query but CREATE DATABASE"):
        influx.query("SELECT * FROM pump")
    influx.close()


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=PATIENCE)


def test_influx_imports_an_export(daemon, tmp_path):
    head = "# DDL\nCREATE DATABASE plant\n# DML\n# CONTEXT-DATABASE: plant\n"
    (tmp_path / "export").write_text(head + points(6000))
    address = "-host", "127.0.0.1", "-port", str(http_port(daemon))
    done = run("influx", *address, "-import", "-path", tmp_path / "export")
    assert "Failed 0 inserts" in done.stdout + done.stderr and "error" not in done.stderr
    assert seen(daemon) == 6000


def test_curl(daemon):
    def curl(path, *flags):
        return run("curl", "--noproxy", "*", "-sf", *flags, f"{http_address(daemon)}{path}").stdout

    assert curl("/write", "--data-binary", "pump rpm=900,power=3.2") == ""
    assert "results" in curl("/query", "--data-urlencode", 'q=CREATE DATABASE "telegraf"')
    assert '"pass"' in curl("/health")
    assert seen(daemon) == 1


def test_tokens_rights_and_prefixes(tmp_path):
    grants = dict(admin=["admin"], reader=["predict"], tenant=["learn", "pump/"])
    secrets = {name: new_token(tmp_path / "tokens", name, *grant) for name, grant in grants.items()}
    tenant, line = secrets["tenant"], "pump,device=1 rpm=1,power=2\n"

    def basic(text):
        return {"Authorization": f"Basic {encoded(text.encode())}"}

    with http_daemon(tmp_path, "--tokens", tmp_path / "tokens") as daemon:
        with Web(daemon, secrets["admin"]) as admin:
            admin.call("create", model="pump/*", key="device", **PUMP)
            admin.call("create", model="fan", **PUMP)
            names = "", "u", "us"  # each length of padding
            ways = [basic(f"{name}:{tenant}") for name in names]
            for headers in *ways, bearer(tenant), {"Authorization": f"Token {tenant}"}:
                assert over_http(daemon, line, headers=headers).status == 204
            for headers in {}, basic(tenant), basic(f"{tenant}:"), basic("u:" + "x" * 5000):
                for path in *PATHS, "/query":
                    assert over_http(daemon, line, path, headers).status == 401
            assert over_http(daemon, line, headers=bearer(secrets["reader"])).status == 403
            reply = over_http(daemon, points(1, "fan") + line, headers=bearer(tenant))
            assert reply.verdict() == (400, "forbidden")
            admin.call("create", model="hidden/*", key="patient", **PUMP)
            keyless = over_http(daemon, "hidden a=1\n", headers=bearer(tenant))
            assert keyless.verdict() == (400, "forbidden")
            assert [admin.call("status", model=m)["seen"] for m in ("pump/1", "fan")] == [6, 0]
        with Web(daemon) as web:
            assert [web.get(path).status for path in ("/ping", "/health")] == [204, 200]


def test_another_sites_page_cannot_write(daemon):
    for headers in {"Origin": "http://example.org"}, {"Host": "example.org"}:
        for path in PATHS:
            assert over_http(daemon, points(1), path, headers).verdict() == (403, "forbidden")
    with Web(daemon) as web:
        assert web.get("/write").status == 405
    assert (seen(daemon), metric(daemon, "http_refusals_total")) == (0, 6)
