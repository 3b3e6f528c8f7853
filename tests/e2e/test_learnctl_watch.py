"""learnctl watch: a line for each event, for as long as somebody reads them."""

import json
import re
import select
import signal
import socket
from contextlib import contextmanager

import msgpack
import pytest
from harness import PATIENCE, Daemon, floats
from test_drift import changed
from test_learnctl import Learnctl

MOMENT = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d  "


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as running:
        yield running


@pytest.fixture
def ctl(daemon, tmp_path):
    return Learnctl(daemon.address, tmp_path)


def line(stream):
    assert select.select([stream], [], [], PATIENCE)[0]
    return stream.readline().decode().rstrip("\n")


@contextmanager
def started(ctl, *words, **options):
    with ctl.start("watch", *words, bufsize=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def watching(ctl, *words, **options):
    with started(ctl, *words, **options) as process:
        process.greeting = line(process.stderr)
        assert "watching" in process.greeting
        yield process


def test_each_event_is_a_line_at_once_and_ctrl_c_is_quiet(ctl, client):
    client.call("create", model="pump", task="regress")
    with watching(ctl, "pump", "events=prediction") as process:
        assert "no such model" not in process.greeting
        client.call("learn", model="pump", x={"rpm": 900}, y=3.25)
        assert re.match(MOMENT + r"prediction  pump: .*, was 3.25; nov", line(process.stdout))
        client.call("predict", model="pump", x={"rpm": 900}, id="r7")
        assert re.search(
            r"pump: predicted 3.25 \(.* to .*\) for r7; novelty \S+$", line(process.stdout)
        )
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE) == (b"", b"")
        assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize("name", ["pump/7", "pump/*"])
def test_a_model_that_comes_later_and_labels_that_stay_text(ctl, client, name):
    with watching(ctl, name, "events=prediction") as process:
        assert "no such model yet" in process.greeting
        client.call("create", model="pump/7", task="classify")
        client.call("learn", model="pump/7", rows=[{}, {}], labels=["a\x1b[2J\nb"] * 2)
        first, second = line(process.stdout), line(process.stdout)
        assert "predicted nothing yet" in first and "(100%)" in second
        assert second.count("[2J") == 2 and "\x1b" not in first + second
    with watching(ctl, name) as process:
        assert "no such model" not in process.greeting


def test_drift_in_words_and_as_json(ctl, client):
    x, y = changed("level", 5500)
    client.call("create", model="m", task="regress", kernel="linear")
    with watching(ctl, "m", "events=drift") as words:
        with watching(ctl, "m", "events=drift,anomaly", "threshold=1e9", "--json") as program:
            client.call("learn", model="m", rows=floats(x), columns=x.shape[1], labels=floats(y))
            (drift,) = client.call("status", model="m")["drift"]["events"]
            assert line(words.stdout).endswith(f"at sample {drift['seen']:,}")
            event = json.loads(line(program.stdout))
            assert event == drift | dict(event="drift", model="m", time=event["time"])


def test_it_survives_a_restart_and_says_so(ctl, daemon):
    daemon.call("create", model="m", task="regress")
    with watching(ctl, "m", "--json") as process:
        for end in daemon.stop, daemon.kill:
            end()
            assert "reconnecting" in line(process.stderr)
            daemon.start()
            assert "watching again" in line(process.stderr)
            daemon.call("predict", model="m", x={})
            assert json.loads(line(process.stdout))["event"] == "prediction"


def test_the_timeout_is_for_a_daemon_that_is_gone_and_not_for_a_quiet_one(ctl, daemon):
    with watching(ctl, "m", "--timeout", "0.5") as process:
        assert not select.select([process.stderr], [], [], 1.3)[0]
        daemon.stop()
        assert process.wait(PATIENCE) == 1
        assert b"did not come back in 0.5 s" in process.stderr.read()


@pytest.mark.parametrize("busy", [False, True])
def test_a_closed_pipe_ends_it_quietly(ctl, client, busy):
    client.call("create", model="m", task="regress")
    with watching(ctl, "m", restore_signals=False) as process:
        process.stdout.close()
        if busy:
            client.call("predict", model="m", x={})
        assert process.wait(PATIENCE) in (0, -signal.SIGPIPE) and process.stderr.read() == b""


def test_mistakes_are_named(ctl, daemon):
    assert "'dance'" in ctl.fail("watch", "m", "events=dance")
    assert "'colour'" in ctl.fail("watch", "m", "colour=red")
    daemon.stop()
    assert "cannot reach" in ctl.fail("watch", "m")


def test_a_kind_from_a_newer_daemon_is_shown_as_it_comes(tmp_path):
    events = [dict(event="ecl\x1bipse", model="m", time=0, depth=0.5, by="mo\non")]
    events += [dict(event="missed", time=0, count=1200)]
    path = str(tmp_path / "mock")
    with socket.create_server(path, family=socket.AF_UNIX) as server:
        server.settimeout(PATIENCE)
        with started(Learnctl(path, tmp_path), "m") as process, server.accept()[0] as peer:
            for _ in "status", "subscribe":
                peer.sendall(msgpack.packb([1, msgpack.unpackb(peer.recv(4096))[1], None, {}]))
            peer.sendall(b"".join(msgpack.packb([2, "event", [event]]) for event in events))
            assert re.fullmatch(MOMENT + r"ecl\\\S+ +m: depth=0.5 by=mo\\\S+", line(process.stdout))
            assert "1,200 samples went by" in line(process.stdout)
