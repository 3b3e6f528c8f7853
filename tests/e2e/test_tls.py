"""TLS on the TCP listeners."""

import select
import socket
import ssl
import subprocess
from contextlib import ExitStack

import pytest
from credentials import Certificate, TlsClient, new_token, openssl
from harness import PATIENCE, SANITIZED, Client, Daemon, floats, numeric_samples, request
from harness import run_daemon, until

LINEAR = dict(task="regress", rule="kaczmarz")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificates"), "authority")


@pytest.fixture(scope="module")
def server(authority):
    return Certificate(authority.path.parent, "server", authority)


@pytest.fixture
def daemon(tmp_path, server):
    with Daemon(tmp_path, *server.flags) as running:
        yield running


@pytest.fixture(params=["TLSv1_2", "TLSv1_3"])
def version(request):
    return ssl.TLSVersion[request.param]


@pytest.fixture
def client(daemon, authority, version):
    with TlsClient(daemon, authority.trusted(version=version)) as connected:
        yield connected


def test_a_large_batch_teaches_the_same_as_on_a_unix_socket_which_stays_plain(
    tmp_path, server, authority
):
    path = str(tmp_path / "socket")
    rows, labels = numeric_samples("regress", 100_000)
    batch = dict(rows=floats(rows), columns=5, labels=floats(labels), predictions=True)
    with Daemon(tmp_path, *server.flags, "--listen", path) as daemon:
        until(lambda: path in daemon.log())
        with TlsClient(daemon, authority.trusted()) as secure, Client(path) as plain:
            secure.call("create", model="a", **LINEAR)
            plain.call("create", model="b", **LINEAR)
            assert secure.call("learn", model="a", **batch) == plain.call(
                "learn", model="b", **batch
            )


def test_records_may_arrive_a_byte_at_a_time(client):
    for byte in client.socket.sealed(request(7, "ping")):
        client.socket.raw.sendall(bytes([byte]))
    assert client.receive()[:3] == [1, 7, None]


@pytest.mark.parametrize("ending", ["close_notify", "FIN"])
def test_every_reply_arrives_after_a_half_close_and_then_close_notify(client, ending):
    client.call("create", model="m", **LINEAR)
    client.socket.sendall(request(1, "learn", model="m", x=[1], y=1) * 2000)
    if ending == "FIN":
        client.socket.raw.shutdown(socket.SHUT_WR)
    else:
        client.socket.close_notify()
    assert [reply[3]["seen"] for reply in client.remaining()] == list(range(1, 2001))


def test_a_client_that_never_reads_is_held_back_and_loses_nothing(daemon, client):
    client.call("create", model="m", **LINEAR)
    before, raw, unsent, count = daemon.memory(), client.socket.raw, b"", 0
    while select.select([], [raw], [], 0.3)[1]:
        if not unsent:
            unsent, count = client.socket.sealed(request(1, "ping") * 1000), count + 1000
        unsent = unsent[raw.send(unsent) :]
        assert count < 20_000_000, "the daemon never stopped reading"
    assert SANITIZED or daemon.memory("VmHWM") - before < 12 << 20
    assert all(client.receive()[2] is None for _ in range(count - 1000))


def test_a_stop_ends_with_close_notify_and_does_not_wait_for_a_handshake(daemon, client):
    with daemon.connect() as silent:
        client.call("ping")
        daemon.stop()
        assert client.remaining() == silent.remaining() == []


def test_a_damaged_record_teaches_nothing(daemon, client, authority):
    client.call("create", model="m", **LINEAR)
    record = bytearray(client.socket.sealed(request(1, "learn", model="m", x=[1], y=1)))
    record[-20] ^= 1
    client.socket.raw.sendall(record)
    with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
        client.receive()
    with TlsClient(daemon, authority.trusted()) as other:
        assert other.seen("m") == 0
    assert "TLS failed" in daemon.log()


def test_a_plain_client_is_told_in_plain_and_runs_nothing(daemon, authority):
    with daemon.connect() as plain:
        [(_, _, error, _)] = plain.finish(request(1, "create", model="m", **LINEAR) * 5000)
    assert error["code"] == "tls_failed" and "only TLS" in error["message"]
    with TlsClient(daemon, authority.trusted()) as client:
        assert client.call("list")["models"] == []


def test_a_tls_client_on_a_plain_port_fails_at_once_and_the_log_says_why(tmp_path, authority):
    with Daemon(tmp_path) as plain:
        with pytest.raises(ssl.SSLError, match="WRONG_VERSION_NUMBER"):
            TlsClient(plain, authority.trusted())
        assert "the client speaks TLS, and this port does not" in plain.log()


def stock_client(daemon, *flags):
    command = ["openssl", "s_client", "-connect", daemon.address, *flags]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


def test_versions_before_1_2_are_refused(daemon):
    with stock_client(daemon, "-tls1_1", "-cipher", "DEFAULT:@SECLEVEL=0") as old:
        old.wait(PATIENCE)
        assert "alert protocol version" in old.stderr.read()


def test_renegotiation_is_refused(daemon):
    with stock_client(daemon, "-tls1_2") as client:
        print("R", file=client.stdin, flush=True)
        client.wait(PATIENCE)
        assert "no renegotiation" in client.stderr.read()


def test_only_a_certificate_from_the_authority_gets_in(tmp_path, server, authority, version):
    def ping(identity):
        with TlsClient(daemon, authority.trusted(identity, version)) as client:
            return client.call("ping")

    with Daemon(tmp_path, *server.flags, "--tls-client-ca", authority.path) as daemon:
        for identity in (Certificate(tmp_path, "outsider"), None):
            with pytest.raises(ssl.SSLError, match="ALERT"):
                ping(identity)
        assert "version" in ping(Certificate(tmp_path, "sensor", authority))
        assert "certificate is refused: self-signed" in daemon.log()


def test_a_certificate_is_no_token_and_auth_may_be_pipelined(tmp_path, server, authority):
    secret = new_token(tmp_path / "tokens", "a")
    flags = [*server.flags, "--tls-client-ca", authority.path, "--tokens", tmp_path / "tokens"]
    with Daemon(tmp_path, *flags) as daemon, TlsClient(daemon, authority.trusted(server)) as client:
        assert client.refusal("ping").code == "unauthenticated"
        client.socket.sendall(
            request(1, "auth", token=secret)
            + request(2, "create", model="m", **LINEAR)
            + request(3, "learn", model="m", rows=[[1.5]] * 50_000, labels=[1] * 50_000)
        )
        assert [client.receive()[:3] for _ in range(3)] == [[1, i, None] for i in (1, 2, 3)]


def test_unfinished_handshakes_give_way_and_leave_nothing_behind(tmp_path, server, authority):
    with Daemon(tmp_path, *server.flags, "--max-connections", "4") as daemon:
        descriptors = daemon.descriptors()
        with ExitStack() as stack:
            for size in range(40):
                stalled = stack.enter_context(daemon.connect())
                stalled.socket.sendall(b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc"[: size % 10])
            with TlsClient(daemon, authority.trusted()) as client:
                client.call("ping")
        until(lambda: daemon.descriptors() == descriptors)


def test_each_mistake_in_the_files_is_named(tmp_path, server, authority):
    locked, absent = tmp_path / "locked.key", tmp_path / "absent"
    openssl("pkey", "-in", server.key, "-aes128", "-passout", "pass:word", "-out", locked)
    openssl("genpkey", "-algorithm", "ed25519", "-out", tmp_path / "other.key")
    for flags, cause in [
        (server.flags[:2], "both tls_certificate and tls_key"),
        (["--tls-client-ca", authority.path], "both tls_certificate and tls_key"),
        ([*server.flags, "--tls-key", absent], f"tls_key {absent}: No such file"),
        ([*server.flags, "--tls-key", locked], "it is encrypted"),
        ([*server.flags, "--tls-key", authority.key], "the private key of tls_certificate"),
        ([*server.flags, "--tls-key", tmp_path / "other.key"], "private key of tls_certificate"),
        ([*server.flags, "--tls-certificate", server.key], "must hold a certificate"),
        ([*server.flags, "--tls-client-ca", server.key], "certificates of authorities"),
        ([*server.flags, "--tls-client-ca", absent], "No such file"),
    ]:
        ended = run_daemon("--check", *flags, input="word\n")
        assert ended.returncode == 2 and cause in ended.stderr, ended.stderr
        assert ended.stderr.count("\n") == 1


def test_tokens_under_tls_need_no_warning(tmp_path, server):
    new_token(tmp_path / "tokens", "a")
    flags = ["--check", "--listen", "0.0.0.0:0", "--tokens", tmp_path / "tokens", *server.flags]
    assert run_daemon(*flags, check=True).stderr == ""
