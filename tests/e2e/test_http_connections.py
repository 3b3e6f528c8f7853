"""HTTP's limits, and clients, disks and allocations that fail."""

import json
import resource
import select
import socket
import struct
import time
from contextlib import ExitStack, suppress
from http.client import HTTPException

import numpy as np
import pytest
from credentials import Certificate
from faults import FaultyDaemon
from harness import PATIENCE, SANITIZED, cpu_seconds, floats, sized, until
from web import HTTP, Reply, Web, encoded, head, http_daemon, post, raw, rest_of

TOO_LARGE = (413, "limit_exceeded")
SAMPLE = dict(model="m", x=[1], y=1)


@pytest.fixture
def daemon(tmp_path):
    with http_daemon(tmp_path) as running:
        yield running


def start_long_batch(daemon, link, rows=300 if SANITIZED else 2000):
    x = np.random.default_rng(0).normal(size=(rows, 8))
    daemon.call("create", model="slow", task="regress", rule="kaczmarz", replay=1000)
    batch = dict(model="slow", rows=encoded(floats(x)), columns=8, labels=x.sum(axis=1).tolist())
    link.sendall(post("learn", batch))
    assert until(lambda: daemon.call("status", model="slow")["seen"]) < rows
    return rows


def reset(link):
    link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    link.close()


def test_a_stop_finishes_the_call_under_way(daemon):
    with raw(daemon) as link, Web(daemon) as idle:
        idle.call("ping")
        rows = start_long_batch(daemon, link)
        daemon.stop()
        assert Reply.read(link).json()["learned"] == rows


def test_a_call_goes_on_when_its_client_vanishes(daemon):
    with Web(daemon) as web:
        link = raw(daemon)
        rows = start_long_batch(daemon, link)
        reset(link)
        assert web.call("learn", model="slow", x=[0] * 8, y=0)["seen"] == rows + 1
        until(lambda: web.metrics()["http_connections"] == 1)


def test_short_connections_leave_nothing_behind(daemon):
    whole = post("learn", SAMPLE)
    with Web(daemon) as web:
        web.call("create", model="m", task="regress")
        before = daemon.descriptors()
        with daemon.paused():  # so that it finds each one's bytes and end together
            for size in range(len(whole)):
                with raw(daemon) as link:
                    link.sendall(whole[:size])
        for _ in range(30):
            with raw(daemon) as link:
                link.sendall(whole + post("ping", {}))
                link.shutdown(socket.SHUT_WR)
                assert rest_of(link).count(b"HTTP/1.1 200") == 2
        assert web.call("status", model="m")["seen"] == 30
        # This is over long before any of them could time out.
        assert any(time.sleep(0.02) or daemon.descriptors() <= before for _ in range(250))
        assert web.metrics()["http_connections"] == 1


def test_a_body_past_the_limit_is_refused(daemon):
    with Web(daemon) as web:
        assert web.ask("POST", "/v1/ping", bytes((64 << 20) + 1)).verdict() == TOO_LARGE
        assert web.call("ping")
    with raw(daemon) as link:
        link.sendall(head("ping", f"Content-Length: {2**60}"))
        assert Reply.read(link).verdict() == TOO_LARGE
    assert SANITIZED or daemon.memory("VmHWM") < 20e6


def test_json_is_held_to_max_memory(tmp_path):
    objects, spaces = b'{"x": [%s{}]}' % (b"{}," * 500000), [b" " * (1 << 20)] * 20
    with http_daemon(tmp_path, "--max-memory", "16M") as daemon, Web(daemon) as web:
        before = web.metrics()["memory_bytes"]
        for body in objects, iter(spaces), b'{"x": "%s"}' % (b"a" * (6 << 20)):
            reply = web.ask("POST", "/v1/predict", body)
            assert reply.verdict() == TOO_LARGE and "max_memory" in reply.json()["message"]
        assert web.metrics()["memory_bytes"] < before + 100000
        assert SANITIZED or daemon.memory("VmHWM") < 45e6


def test_a_crowd_leaves_descriptors_for_the_rest(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160))

    with http_daemon(tmp_path, preexec_fn=limit_files) as daemon, ExitStack() as stack:
        regular = stack.enter_context(Web(daemon))
        regular.call("ping")
        with daemon.paused():
            for _ in range(300):
                stack.enter_context(raw(daemon))
        assert stack.enter_context(Web(daemon)).metrics()["http_connections"] == 48
        assert regular.call("ping") == daemon.call("ping")


def test_only_an_idle_client_gives_up_its_place(tmp_path):
    with http_daemon(tmp_path, "--max-connections", "2") as daemon, Web(daemon) as idle:
        idle.call("ping")
        with raw(daemon) as busy:
            busy.sendall(head("ping", "Content-Length: 2", "Expect: 100-continue"))
            assert b"100" in busy.recv(100) and rest_of(idle.link.sock) == b""
            with raw(daemon) as late:
                assert Reply.read(late).verdict() == (503, "limit_exceeded")
            busy.sendall(b"{}")
            assert Reply.read(busy).status == 200


def test_an_idle_daemon_never_wakes(daemon):
    with Web(daemon) as web:
        web.metrics()

        def rests():
            before = cpu_seconds(daemon)
            web.link.sock.settimeout(0.4)
            with pytest.raises(TimeoutError):
                web.link.sock.recv(1)
            return cpu_seconds(daemon) == before

        assert any(rests() for _ in range(4))
        assert SANITIZED or daemon.memory() < 20e6


def chances(folder, fault, act, *flags):
    """How many a fault has in a run of `act`, from start to stop."""
    with FaultyDaemon(
        folder, *HTTP, *flags, FAULT=fault, FAULT_AT=0, ASAN_OPTIONS="detect_leaks=0"
    ) as daemon:
        assert daemon.start()
        act(daemon)
        daemon.stop()
        return daemon.tally()[0]


@pytest.fixture
def stuck(tmp_path):
    """A daemon whose disk has begun to fail, and a client whose change waits for it."""
    at = chances(tmp_path / "trial", "io_error", lambda daemon: None)
    with FaultyDaemon(tmp_path, *HTTP, FAULT="io_error", FAULT_AT=at + 1, FAULT_LASTS=1) as daemon:
        assert daemon.start()
        with Web(daemon) as web, raw(daemon) as link:
            assert web.get("/healthz").status == 200
            while not daemon.struck():
                link.sendall(post("create", dict(model=f"m{(at := at + 1)}", task="regress")))
                until(lambda: has_reply(link) or daemon.struck())
                if has_reply(link):
                    assert Reply.read(link).status == 200
            until(lambda: web.get("/healthz").status == 503)
            yield daemon, web, link


def has_reply(link):
    return bool(select.select([link], [], [], 0)[0])


def test_a_reply_waits_for_the_disk(stuck):
    daemon, web, link = stuck
    assert web.get("/healthz").body == b"failing\n" and web.metrics()["storage_failing"] == 1
    assert web.post("create", model="n", task="regress").verdict() == (503, "storage_failed")
    assert not has_reply(link)
    daemon.release()
    assert Reply.read(link).status == 200 and web.get("/healthz").status == 200


def test_a_stop_does_not_wait_for_ever_for_the_disk(stuck):
    daemon, _, link = stuck
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 1 and rest_of(link) == b""


@pytest.mark.parametrize("encrypted", [False, True])
def test_any_allocation_may_fail(tmp_path, encrypted):
    certificate = Certificate(tmp_path, "server")
    flags, context = (certificate.flags, certificate.trusted()) if encrypted else ([], None)
    rows = [{"a" * 40: i / 7} for i in range(300)]

    def converse(daemon):
        with suppress(OSError, HTTPException), Web(daemon, tls=context) as web:
            web.post("create", model="m", task="classify", kernel="linear")
            replies = [web.post("predict", model="m", rows=rows), web.post("export", model="m")]
            for reply in replies:
                assert ("code" in json.loads(reply.body)) == (reply.status != 200)
            web.get("/metrics")

    first = chances(tmp_path / "quiet", "allocation", lambda daemon: None, *flags)
    last = chances(tmp_path / "trial", "allocation", converse, *flags)
    for at in range(first - 30, last, 1 + (last - first) // sized(6, 150)):
        plan = dict(FAULT="allocation", FAULT_AT=at, ASAN_OPTIONS="detect_leaks=0")
        with FaultyDaemon(tmp_path / str(at), *HTTP, *flags, **plan) as daemon:
            if daemon.start():
                converse(daemon)
                daemon.process.terminate()
            assert daemon.process.wait(PATIENCE) in (0, 1, 2), daemon.log()
            assert encrypted or daemon.tally()[1] == 0, daemon.log()
