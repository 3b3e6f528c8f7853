"""Tokens, TLS and other sites' pages, over HTTP."""

import socket
import ssl

import pytest
from credentials import Certificate, TlsSocket, new_token
from harness import numeric_samples, request, run_daemon, until
from web import Reply, Web, bearer, head, http_daemon, http_port, post, raw, rest_of

FORBIDDEN, UNAUTHENTICATED = (403, "forbidden"), (401, "unauthenticated")


@pytest.fixture(scope="module")
def open_daemon(tmp_path_factory):
    with http_daemon(tmp_path_factory.mktemp("open")) as daemon:
        daemon.call("create", model="pump", task="regress")
        yield daemon


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    grants = dict(admin=["admin"], reader=["predict"], tenant=["learn", "pump/"])
    secrets = {name: new_token(folder / "tokens", name, *grant) for name, grant in grants.items()}
    with http_daemon(folder, "--tokens", folder / "tokens") as daemon:
        daemon.secrets = secrets
        with Web(daemon, secrets["admin"]) as web:
            for model in "pump/1", "fan/1":
                web.call("create", model=model, task="regress")
        yield daemon


def test_other_machines_are_served_only_with_tokens(tmp_path):
    checked = run_daemon("--check", "--state", tmp_path, "--http", "0.0.0.0:0")
    assert checked.returncode == 2 and "needs tokens" in checked.stderr


def test_each_request_needs_its_own_token(guarded):
    secret = guarded.secrets["admin"]
    with Web(guarded) as web:
        assert web.post("ping", bearer(secret)).status == 200
        assert web.post("ping", {"Authorization": f"bearer  {secret}"}).status == 200
        for headers in {}, bearer(secret + "x"), bearer(""), {"Authorization": f"Basic {secret}"}:
            for reply in web.post("ping", headers), web.get("/metrics", headers):
                assert reply.verdict() == UNAUTHENTICATED
                assert reply.headers["WWW-Authenticate"] == "Bearer"
        assert web.post(f"ping?access_token={secret}").verdict() == UNAUTHENTICATED
        assert [web.get(path).status for path in ("/", "/healthz")] == [200, 200]
    assert "a client was refused" in guarded.log() and secret[-20:] not in guarded.log()


def test_rights_and_prefixes_hold(guarded):
    with Web(guarded, guarded.secrets["reader"]) as web:
        assert web.post("learn", model="fan/1", x=[1], y=1).verdict() == FORBIDDEN
        assert web.metrics()["models"] == 2
    with Web(guarded, guarded.secrets["tenant"]) as web:
        assert web.call("learn", model="pump/1", x=[1], y=1)["learned"] == 1
        assert web.post("status", model="fan/1").verdict() == FORBIDDEN
        metrics = web.metrics()
    assert (metrics.pop("models"), metrics.pop("alarms")) == (1, 0)
    assert metrics and all(name.endswith('{model="pump/1"}') for name in metrics)


@pytest.mark.parametrize("framing", ["Content-Length: 1000000", "Transfer-Encoding: chunked"])
def test_a_stranger_is_refused_before_its_body(guarded, framing):
    with raw(guarded) as link:
        link.sendall(head("learn", framing))
        assert Reply.read(link).verdict() == UNAUTHENTICATED
        assert rest_of(link) == b""


FOREIGN = [
    {"Origin": "http://other.test"},
    {"Origin": "null"},
    {"Origin": "null", "Sec-Fetch-Site": "same-origin"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "http://127.0.0.1"},
    {"Origin": "http://127.0.0.1:PORT.other.test"},
    {"Origin": "http://127.0.0.1:PORT", "Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
]


def at_port(daemon, headers):
    return {name: text.replace("PORT", str(http_port(daemon))) for name, text in headers.items()}


@pytest.mark.parametrize("headers", FOREIGN)
def test_another_site_gets_nothing(open_daemon, guarded, headers):
    for daemon, secret in (open_daemon, None), (guarded, guarded.secrets["admin"]):
        with Web(daemon, secret) as web:
            claims = at_port(daemon, headers)
            assert web.post("drop", claims, model="pump").verdict() == FORBIDDEN
            for path in "/metrics", "/healthz", "/":
                assert web.get(path, claims).verdict() == FORBIDDEN
    assert open_daemon.call("status", model="pump")


def test_a_link_from_another_site_opens_only_the_page(open_daemon):
    visit = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    with Web(open_daemon) as web:
        assert [web.get(path, visit).status for path in ("/", "/metrics")] == [200, 403]
        assert web.post("ping", visit).verdict() == FORBIDDEN


@pytest.mark.parametrize("host", ["localhost:PORT", "LOCALHOST", "127.0.0.1:PORT", "[::1]:8080"])
def test_its_own_page_is_served(open_daemon, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    with Web(open_daemon) as web:
        assert web.post("ping", at_port(open_daemon, headers)).status == 200


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", "127.0.0.1:PORT"]
)
def test_a_name_needs_tokens_since_any_site_can_point_its_own_here(open_daemon, guarded, host):
    """The last is a proxy that has changed Host."""
    origin = "https://" + ("other.test" if "PORT" in host else host)
    headers = {"Host": host, "Origin": origin, "Sec-Fetch-Site": "same-origin"}
    for daemon, status in (open_daemon, 403), (guarded, 200):
        with Web(daemon, guarded.secrets["admin"]) as web:
            assert web.post("ping", at_port(daemon, headers)).status == status
            assert web.get("/metrics", at_port(daemon, headers)).status == status
            assert web.get("/healthz", {"Host": host}).status == 200


def test_every_reply_restrains_the_browser(open_daemon):
    preflight = {"Origin": "http://other.test", "Access-Control-Request-Method": "POST"}
    with Web(open_daemon) as web:
        replies = [web.get(path) for path in ("/", "/healthz", "/metrics", "/nothing")]
        replies += [web.post("ping"), web.ask("OPTIONS", "/v1/ping", None, preflight)]
    for headers in (reply.headers for reply in replies):
        assert not [name for name in headers if name.lower().startswith("access-control")]
        assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == (
            "nosniff",
            "no-store",
        )
        policy = headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy)


def test_a_call_in_an_http_body_does_nothing_on_the_messagepack_port(open_daemon):
    with open_daemon.connect() as client:
        replies = client.finish(post("drop", request(1, "drop", model="pump")))
    assert [reply[2]["code"] for reply in replies] == ["bad_message"]
    assert open_daemon.call("status", model="pump")


def test_allow_holds(tmp_path):
    with http_daemon(tmp_path, "--allow", "127.0.0.2") as daemon:
        for source, answered in ("127.0.0.1", False), ("127.0.0.2", True):
            with raw(daemon, source) as link:
                link.sendall(post("ping", {}, "Connection: close"))
                assert bool(rest_of(link)) == answered


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    authority = Certificate(folder, "authority")
    flags = [*Certificate(folder, "server", authority).flags, "--tls-client-ca", authority.path]
    with http_daemon(folder, *flags) as daemon:
        daemon.authority = authority
        daemon.context = authority.trusted(Certificate(folder, "client", authority))
        yield daemon


def test_tls_carries_long_messages_and_leaves_nothing_behind(secure):
    rows, labels = numeric_samples("regress", 20000)
    with Web(secure, tls=secure.context) as web:
        web.call("create", model="m", task="regress", kernel="linear")
        before = secure.descriptors()
        with Web(secure, tls=secure.context) as other:
            assert other.call("learn", model="m", rows=rows, labels=labels)["learned"] == 20000
            assert len(other.call("predict", model="m", rows=rows)["y"]) == 20000
        until(lambda: secure.descriptors() <= before)


def test_tls_answers_after_a_half_close_and_ends_properly(secure):
    with raw(secure) as link:
        tls = TlsSocket(link, secure.context)
        tls.sendall(post("list", {}))
        link.shutdown(socket.SHUT_WR)
        assert rest_of(tls).startswith(b"HTTP/1.1 200")


def test_tls_refuses_a_plain_client_and_one_without_a_certificate(secure):
    with Web(secure) as web:
        assert web.post("ping").verdict() == (400, "tls_failed")
    with pytest.raises((ssl.SSLError, ConnectionError)):
        with Web(secure, tls=secure.authority.trusted()) as web:
            web.post("ping")
