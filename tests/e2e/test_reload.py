"""New settings for a running daemon."""

import hashlib
import signal
import ssl
import subprocess

import pytest
from configured import Configured
from credentials import Certificate, LoopbackClient, TlsClient, signed_in
from harness import request, run_daemon, start_long_batch, until
from web import HTTP, Web, head, raw, rest_of


def token(name, rights="admin", prefix=None):
    """Its secret is its name."""
    section = f"[token {name}]\nsha256 = {hashlib.sha256(name.encode()).hexdigest()}\n"
    return section + f"rights = {rights}\n" + (f"prefix = {prefix}\n" if prefix else "")


def tls(server, authority=None):
    lines = f"tls_certificate = {server.path}\ntls_key = {server.key}\n"
    return lines + (f"tls_client_ca = {authority.path}\n" if authority else "")


def test_sighup_brings_new_limits(tmp_path):
    with Configured(tmp_path, "max_models = 1") as daemon, daemon.connect() as client:
        client.call("create", model="a", task="regress")
        assert client.refusal("create", model="b", task="regress").code == "limit_exceeded"
        daemon.config.write_text("max_connections = 1")
        daemon.process.send_signal(signal.SIGHUP)
        until(lambda: "the settings are reloaded" in daemon.log())
        client.call("create", model="b", task="regress")
        with daemon.connect() as other:
            assert other.receive()[2]["code"] == "limit_exceeded"


def test_a_higher_max_memory_lets_a_large_model_grow(tmp_path):
    lesson = dict(model="m", rows=[[1.0] * 2000] * 3, labels=[1, 2, 3])
    with Configured(tmp_path, "max_memory = 1M") as daemon:
        daemon.reload("max_memory = 1G")
        daemon.call("create", model="m", task="regress", kernel="gaussian", budget=4096)
        for step in range(100):
            rows = [[step + row / 3] * 2000 for row in range(3)]
            assert daemon.call("learn", **lesson | dict(rows=rows))["learned"] == 3
        daemon.reload("max_memory = 1M")
        with daemon.connect() as client:
            assert client.refusal("learn", **lesson).code in ("limit_exceeded", "out_of_memory")


def test_snapshots_follow_the_new_interval(tmp_path):
    def learn_and_list():
        daemon.call("learn", model="m", x={"a": 1}, y=1)
        return "auto" in str(daemon.call("snapshots", model="m"))

    with Configured(tmp_path, "snapshot_interval = 0\n[model m]\ntask = regress") as daemon:
        assert not learn_and_list()
        daemon.reload("snapshot_interval = 1ms")
        until(learn_and_list)


def test_a_bad_file_changes_nothing(tmp_path):
    with Configured(tmp_path, token("a")) as daemon, signed_in(daemon, "a") as client:
        assert daemon.try_reload("max_models = 1\n" + token("b") + "[model m]\ntask = regres") == 2
        assert "tokens stay in force" in daemon.log() and "learnd.conf:6: " in daemon.log()
        daemon.config.unlink()
        assert daemon.try_reload() == 2
        for name in "xy":
            client.call("create", model=name, task="regress")
        assert client.refusal("auth", token="b").code == "unauthenticated"


def test_open_connections_follow_their_tokens(tmp_path):
    with Configured(tmp_path, token("a") + token("b") + token("c")) as daemon:
        a, b, c = (signed_in(daemon, name) for name in "abc")
        daemon.reload(token("a", "predict") + token("b", prefix="x/") + token("d"))
        assert a.refusal("create", model="m", task="regress").code == "forbidden"
        assert b.refusal("create", model="m", task="regress").code == "forbidden"
        b.call("create", model="x/m", task="regress")
        assert c.remaining() == [] and "no token that is valid now" in daemon.log()
        signed_in(daemon, "d").socket.close()

        daemon.reload(token("a") + token("b", prefix="y/"))
        a.call("create", model="m", task="regress")
        assert b.refusal("status", model="x/m").code == "forbidden"
        daemon.reload(token("a"))
        assert b.remaining() == []
        daemon.reload("")
        a.call("drop", model="m")


def test_calls_that_a_revoked_client_has_queued_are_not_run(tmp_path):
    with Configured(tmp_path, "") as daemon, daemon.connect() as slow:
        rows = start_long_batch(daemon, slow, "m")
        slow.socket.sendall(request(9, "drop", model="m"))
        daemon.reload(token("a"))
        assert [reply[3]["learned"] for reply in slow.remaining()] == [rows]
        with signed_in(daemon, "a") as client:
            assert client.seen("m") == rows


@pytest.mark.parametrize("before", ["", token("old")], ids=["no tokens", "revoked"])
def test_an_http_request_that_has_begun_loses_its_rights_too(tmp_path, before):
    body = b'{"model": "m", "task": "regress"}'
    headers = f"Content-Length: {len(body)}", "Authorization: Bearer old", "Expect: 100-continue"
    with Configured(tmp_path, before, *HTTP) as daemon, raw(daemon) as link:
        link.sendall(head("create", *headers))
        assert b"100 Continue" in link.recv(100)
        daemon.reload(token("a"))
        link.sendall(body)
        assert rest_of(link) == b""
        with Web(daemon, "a") as web:
            assert web.post("status", model="m").status == 404


def test_allow_ends_the_connections_that_it_no_longer_names(tmp_path):
    with Configured(tmp_path, "", *HTTP) as daemon, raw(daemon, "127.0.0.2") as link:
        with LoopbackClient(daemon) as stays, LoopbackClient(daemon, "127.0.0.2") as goes:
            link.sendall(head("ping", "Content-Length: 2") + b"{}")
            assert stays.call("ping") == goes.call("ping") and b"200" in link.recv(1 << 16)
            daemon.reload("allow = 127.0.0.1")
            assert stays.call("ping") and goes.remaining() == []
            assert b"HTTP/1.1" not in rest_of(link)


def test_certificates_are_renewed_and_authorities_withdrawn(tmp_path):
    old, new, one, two = (Certificate(tmp_path, name) for name in ("old", "new", "one", "two"))
    with Configured(tmp_path, "") as daemon, daemon.connect() as plain:
        plain.call("ping")
        daemon.reload(tls(old, one))
        assert plain.remaining() == []
        with TlsClient(daemon, old.trusted(Certificate(tmp_path, "client", one))) as client:
            client.call("ping")
            daemon.reload(tls(new, one))
            client.call("ping")
            with pytest.raises(ssl.SSLCertVerificationError):
                TlsClient(daemon, old.trusted())
            daemon.reload(tls(new, two))
            assert client.remaining() == []


def test_what_needs_a_restart_is_named_each_time(tmp_path):
    with Configured(tmp_path, "") as daemon:
        vector = daemon.call("ping")["vector"]
        for times in 1, 2:
            daemon.reload("http = 127.0.0.1:0\nlines = 127.0.0.1:0\nvector = portable")
            assert daemon.log().count("lines has changed, but stays as it was") == times
            assert daemon.log().count("http has changed, but stays as it was") == times
        assert ("vector has changed" in daemon.log()) == (vector != "portable")
        assert daemon.call("ping")["vector"] == vector and "serving HTTP" not in daemon.log()


def test_tokens_cannot_be_taken_from_a_listener_that_is_still_open(tmp_path):
    with Configured(tmp_path, "http = 0.0.0.0:0\nallow = 127.0.0.1\n" + token("a")) as daemon:
        assert daemon.try_reload("") == 2 and "it needs tokens" in daemon.log()
        with daemon.connect() as client:
            assert client.refusal("ping").code == "unauthenticated"


def test_allow_cannot_be_taken_from_a_lines_listener_that_is_still_open(tmp_path):
    with Configured(tmp_path, "lines = 0.0.0.0:0\nallow = 127.0.0.1") as daemon:
        assert daemon.try_reload(token("a")) == 2 and "carries no token" in daemon.log()


def test_asking_no_process_fails(tmp_path):
    with subprocess.Popen(["true"]) as gone:
        gone.wait()
    ended = run_daemon("--reload", str(gone.pid))
    assert ended.returncode == 1 and "No such process" in ended.stderr
    for flags in ["0"], ["-1"], [str(gone.pid), "--check"]:
        assert run_daemon("--reload", *flags).returncode == 2
