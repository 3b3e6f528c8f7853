"""Line protocol on a socket, whose sender is never told anything."""

import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from configured import Configured
from credentials import Certificate, TlsSocket, new_token
from harness import PATIENCE, Client, Daemon, reset, until
from lines import (
    EPOCH,
    LINES,
    PUMP,
    finish,
    lines_address,
    lines_daemon,
    metric,
    over_socket,
    points,
    seen,
    sender,
)
from test_durability import failing_disk
from web import rest_of

LINE = b"pump rpm=1,power=2\n"


@pytest.fixture
def daemon(tmp_path):
    with lines_daemon(tmp_path) as running:
        running.call("create", model="pump", **PUMP)
        yield running


def test_a_unix_socket(tmp_path):
    with Daemon(tmp_path, "--lines", tmp_path / "lines") as daemon:
        daemon.call("create", model="pump", **PUMP)
        over_socket(daemon, points(5))
        assert seen(daemon) == 5


def test_lines_may_arrive_a_byte_at_a_time(daemon, client):
    with sender(daemon) as link:
        for byte in b'pump note="a\nb\\"",rpm=1,power=2\r\n' * 2:
            link.sendall(bytes([byte]))
            client.call("ping")
        until(lambda: seen(daemon) == 2)
    assert metric(daemon, "bad_lines_total") == 0


def test_an_open_quote_does_not_hold_up_a_sender_that_stays(daemon):
    with sender(daemon) as link:
        link.sendall(b'pump note="oops\n' + LINE * 3)
        until(lambda: seen(daemon) == 3)
    assert metric(daemon, "bad_lines_total") == 1


def test_an_endless_line_is_refused_before_it_ends_and_is_not_kept(daemon):
    before = metric(daemon, "memory_bytes")
    link = sender(daemon)
    link.sendall(b"x" * (20 << 20))
    assert metric(daemon, "bad_lines_total") == 1
    assert metric(daemon, "memory_bytes") < before + (1 << 20)
    finish(link, b" rpm=1,power=2\n" + LINE)
    assert (seen(daemon), metric(daemon, "bad_lines_total")) == (1, 1)


def test_a_last_line_with_no_newline_is_learnt_only_if_it_is_plainly_whole(daemon):
    over_socket(daemon, "pump rpm=1,power=2")
    over_socket(daemon, LINE.decode() + f"pump rpm=1,power=2 {EPOCH}")
    assert (seen(daemon), metric(daemon, "bad_lines_total")) == (3, 0)
    over_socket(daemon, LINE + b"pump rpm=1,power=2")
    over_socket(daemon, LINE + b"pump rpm=1,power=2 17000")
    with Client(lines_address(daemon)) as dying:
        assert seen(daemon) == 5  # by now it has been accepted
        with daemon.paused():
            dying.socket.sendall(b"pump rpm=1,power=2")
            reset(dying)
    until(lambda: metric(daemon, "bad_lines_total") == 3)
    assert seen(daemon) == 5 and "line 2: 'pump rpm=1,power=2' has no newline" in daemon.log()


def test_what_a_browser_posts_is_not_learnt(daemon):
    with sender(daemon) as link:
        link.sendall(b"POST /write HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n" + LINE)
        assert rest_of(link) == b""
    assert seen(daemon) == 0 and "belongs on --http" in daemon.log()


def test_lines_do_not_hasten_commits_yet_reach_the_disk(daemon):
    before = metric(daemon, "commits_total")
    with sender(daemon) as link:
        for count in range(1, 31):
            link.sendall(LINE)
            until(lambda: seen(daemon) == count)
    assert metric(daemon, "commits_total") - before < 15
    daemon.kill()
    daemon.start()
    before = seen(daemon)
    over_socket(daemon, LINE)
    commits = metric(daemon, "commits_total")
    until(lambda: metric(daemon, "commits_total") > commits)
    daemon.crash_and_restart()
    assert seen(daemon) == before + 1


def test_a_stop_learns_every_whole_line_that_has_arrived(daemon):
    with sender(daemon) as link, sender(daemon) as idle:
        link.sendall(LINE)
        until(lambda: seen(daemon) == 1)
        link.sendall(points(30_000).encode() + b"pump rpm=1,power=2")
        daemon.stop()
        assert idle.recv(1) == b""
    daemon.start()
    assert seen(daemon) == 30_001


def test_a_stop_does_not_wait_for_ever_for_a_sender_that_never_pauses(daemon):
    def flood(link):
        with suppress(OSError):
            while daemon.process.returncode is None:
                link.sendall(LINE * 10_000)

    with sender(daemon) as link, ThreadPoolExecutor(1) as pool:
        pool.submit(flood, link)
        until(lambda: seen(daemon) > 0)
        daemon.stop()


def hold_lines(daemon, client, link):
    client.send("learn", model="pump", x={"rpm": 1}, y=2)
    until(lambda: "cannot commit" in daemon.log())
    link.sendall(points(1000).encode())
    until(lambda: "lines are held back" in daemon.log())
    assert seen(daemon) == 1


def test_lines_wait_for_a_full_disk_and_none_is_lost(daemon, client):
    link = sender(daemon)
    with failing_disk(daemon):
        hold_lines(daemon, client, link)
    finish(link)
    assert (seen(daemon), metric(daemon, "bad_lines_total")) == (1001, 0)


def test_a_stop_on_a_full_disk_ends_and_says_that_lines_were_lost(tmp_path):
    daemon = lines_daemon(tmp_path)
    daemon.call("create", model="pump", **PUMP)
    with daemon.connect() as client, sender(daemon) as link, failing_disk(daemon):
        hold_lines(daemon, client, link)
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 1
    assert "a sender of lines was cut off: changes cannot be saved" in daemon.log()


def test_a_reload_keeps_a_sender_that_has_no_token_but_not_one_that_allow_drops(tmp_path):
    with Configured(tmp_path, "", *LINES) as daemon:
        daemon.call("create", model="pump", **PUMP)
        secret = new_token(tmp_path / "tokens", "admin")
        with sender(daemon) as link:
            daemon.reload(f"tokens = {tmp_path / 'tokens'}\n")
            link.sendall(LINE)
            with daemon.connect() as client:
                client.call("auth", token=secret)
                until(lambda: client.seen("pump") == 1)
            daemon.reload("allow = 127.0.0.2\n")
            assert rest_of(link) == b""
        with sender(daemon) as link:
            assert rest_of(link) == b""
        assert "allow does not name its address" in daemon.log()


def test_tls_with_a_client_certificate(tmp_path):
    authority = Certificate(tmp_path, "authority")
    server, sensor = (Certificate(tmp_path, name, authority) for name in ("server", "sensor"))
    flags = *LINES, *server.flags, "--tls-client-ca", authority.path
    with Daemon(tmp_path, *flags, listen=str(tmp_path / "socket")) as daemon:
        daemon.call("create", model="pump", **PUMP)
        with sender(daemon) as plain:
            plain.sendall(LINE)
            assert rest_of(plain) == b""
        with sender(daemon) as raw, pytest.raises(ssl.SSLError):
            nameless = TlsSocket(raw, authority.trusted())
            nameless.sendall(LINE)
            nameless.recv(1)
        assert seen(daemon) == 0
        with sender(daemon) as raw:
            secure = TlsSocket(raw, authority.trusted(sensor))
            secure.sendall(points(5000).encode())
        until(lambda: seen(daemon) == 5000)
