"""What systemd gives and is told, with the test in its place."""

import os
import socket
import subprocess
from contextlib import contextmanager

import pytest
from configured import Configured
from credentials import new_token
from harness import BUILD, PATIENCE, Client, until
from web import head


class Notices:
    def __init__(self, folder):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(folder / "notify"))
        self.socket.settimeout(PATIENCE)
        self.environment = os.environ | {"NOTIFY_SOCKET": str(folder / "notify")}

    def next(self):
        return dict(line.split("=", 1) for line in self.socket.recv(4096).decode().splitlines())


def test_systemd_hears_of_each_change_of_state_and_of_nothing_else(tmp_path):
    notices = Notices(tmp_path)
    with Configured(tmp_path, "", env=notices.environment) as daemon:
        assert notices.next() == {"READY": "1", "STATUS": "Serving"}
        daemon.try_reload("nonsense")
        assert notices.next() == {"RELOADING": "1"}
        assert notices.next() == {"READY": "1", "STATUS": "Serving; the last reload failed"}
    assert notices.next()["STOPPING"] == "1"


def test_the_watchdog_is_fed_with_the_latest_figures(tmp_path):
    notices = Notices(tmp_path)
    environment = notices.environment | {"WATCHDOG_USEC": "200000"}
    with Configured(tmp_path, "[model m]\ntask = regress", env=environment) as daemon:
        ready = until(lambda: "READY" in (notice := notices.next()) and notice)
        assert ready["STATUS"].startswith("1 model(s), 0 client(s), 0 sample(s) learnt")
        with daemon.connect() as client:
            client.call("learn", model="m", x={"a": 1}, y=1)
            beat = until(lambda: "1 sample(s)" in (notice := notices.next())["STATUS"] and notice)
        assert beat["WATCHDOG"] == "1" and "1 client(s)" in beat["STATUS"]


def listening(host="127.0.0.1"):
    return socket.create_server((host, 0))


def address(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def activated(folder, sockets, *flags):
    """The shell moves the sockets, given by name, into place, and knows the process's number."""
    copies = [os.dup2(each.fileno(), 100 + i) for i, each in enumerate(sockets.values())]
    moves = " ".join(f"{3 + i}<&{copy}" for i, copy in enumerate(copies))
    environment = os.environ | {"LISTEN_FDS": str(len(copies)), "LISTEN_FDNAMES": ":".join(sockets)}
    command = ["bash", "-c", f'LISTEN_PID=$$ exec "$@" {moves}', "-", BUILD / "learnd"]
    command += ["--state", folder / "state", *flags]
    options = dict(pass_fds=copies, env=environment, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command, **options) as process:
        for copy in copies:
            os.close(copy)
        try:
            yield process
        finally:
            process.terminate()


def test_passed_sockets_serve_and_outlast_the_daemon(tmp_path):
    (tmp_path / "learnd.conf").write_text("[model m]\ntask = regress")
    local = socket.create_server(str(tmp_path / "socket"), family=socket.AF_UNIX)
    sockets = {"learnd.socket": listening(), "local": local, "http": listening()}
    for seen in 1, 2:
        with Client(address(sockets["learnd.socket"])) as early:
            early.send("learn", model="m", x={"a": 1}, y=1)
            with activated(tmp_path, sockets, "--config", tmp_path / "learnd.conf") as daemon:
                assert early.receive()[2] is None
                with Client(str(tmp_path / "socket")) as client:
                    assert client.seen("m") == seen
                with socket.create_connection(sockets["http"].getsockname(), PATIENCE) as link:
                    link.sendall(head("ping", "Content-Length: 2") + b"{}")
                    assert link.recv(100).startswith(b"HTTP/1.1 200")
            assert daemon.returncode == 0


def outcome(folder, sockets, *flags):
    with activated(folder, sockets, *flags) as daemon:
        return daemon.wait(PATIENCE), daemon.stderr.read()


@pytest.mark.parametrize("name", ["learnd.socket", "http"])
def test_a_passed_socket_beyond_loopback_needs_tokens(tmp_path, name):
    sockets = {name: listening("0.0.0.0")}
    status, log = outcome(tmp_path, sockets, "--check")
    assert status == 2 and "it needs tokens" in log
    new_token(tmp_path / "tokens", "a")
    assert outcome(tmp_path, sockets, "--check", "--tokens", tmp_path / "tokens")[0] == 0


def test_a_passed_socket_named_lines_needs_a_guard_that_is_no_token(tmp_path):
    sockets = {"lines": listening("0.0.0.0")}
    new_token(tmp_path / "tokens", "a")
    status, log = outcome(tmp_path, sockets, "--check", "--tokens", tmp_path / "tokens")
    assert status == 2 and "carries no token" in log
    assert outcome(tmp_path, sockets, "--check", "--allow", "127.0.0.1")[0] == 0


def test_listen_adds_to_the_passed_sockets_and_may_repeat_them(tmp_path):
    held = listening()
    flags = "--listen", address(held), "--listen", tmp_path / "socket"
    with activated(tmp_path, {"a": held}, *flags) as daemon, Client(address(held)) as client:
        client.call("ping")
        daemon.terminate()
        lines = [line for line in daemon.stderr if "listening on" in line]
    assert [line.split()[-1] for line in lines] == [address(held), str(tmp_path / "socket")]


def test_an_address_that_clashes_with_a_passed_socket_is_a_mistake(tmp_path):
    held = listening()
    wider = address(held).replace("127.0.0.1", "0.0.0.0")
    for flags in ("--listen", wider), ("--http", address(held)), ("--lines", wider):
        status, log = outcome(tmp_path, {"a": held}, "--check", *flags)
        assert status == 2 and f"systemd holds {address(held)}" in log


def test_a_socket_of_the_wrong_kind_is_a_mistake(tmp_path):
    status, log = outcome(tmp_path, {"a": socket.socket(type=socket.SOCK_DGRAM)}, "--check")
    assert status == 2 and "ListenStream=" in log


def test_tokens_that_are_named_by_their_copy_are_never_said_to_be_reloaded(tmp_path):
    copies = tmp_path / "credentials"
    copies.mkdir()
    new_token(copies / "tokens", "a")
    environment = os.environ | {"CREDENTIALS_DIRECTORY": str(copies)}
    with Configured(tmp_path, f"tokens = {copies}/tokens", env=environment) as daemon:
        assert daemon.try_reload() == 2 and "systemctl restart learnd" in daemon.log()
