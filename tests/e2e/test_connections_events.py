"""How events travel on a subscriber's connection."""

import hashlib
import socket

import numpy as np
import pytest
from configured import Configured
from credentials import signed_in
from harness import floats, reset
from web import Web, http_daemon

LINEAR = dict(task="regress", rule="kaczmarz")


@pytest.fixture
def daemon(tmp_path):
    with http_daemon(tmp_path) as running:
        running.call("create", model="m", **LINEAR)
        yield running


@pytest.fixture
def follower(daemon):
    with daemon.connect() as client:
        client.call("subscribe", model="m", events="prediction")
        yield client


def teach(client, count):
    x = np.random.default_rng(0).normal(size=count)
    client.call("learn", model="m", rows=floats(x), columns=1, labels=floats(2 * x))


def test_events_arrive_in_order_as_notifications(client, follower):
    teach(client, 500)
    messages = [follower.receive() for _ in range(500)]
    assert {(kind, method) for kind, method, _ in messages} == {(2, "event")}
    assert np.all(np.diff([event["seen"] for _, _, [event] in messages]) == 1)


def test_one_that_does_not_read_costs_little_is_still_served_and_hears_what_it_missed(
    daemon, client, follower
):
    count = 200_000
    teach(client, count)
    with Web(daemon) as web:
        assert web.metrics()["memory_bytes"] < 8 << 20
    follower.send("create", model="own", **LINEAR)
    follower.send("ping")
    heard = missed = replies = 0
    while heard + missed < count or replies < 2:
        message = follower.receive()
        if message[0] == 1:
            replies += 1
        elif message[2][0]["event"] == "missed":
            missed += message[2][0]["count"]
        else:
            heard += 1
    assert heard + missed == count and missed > 0


def test_a_half_close_ends_it(client, follower):
    teach(client, 10)
    follower.socket.shutdown(socket.SHUT_WR)
    assert len(follower.remaining()) == 10
    teach(client, 10)


def test_a_reset_or_a_stop_ends_it(daemon, client, follower):
    with daemon.connect() as other:
        other.call("subscribe", model="*")
        reset(other)
    teach(client, 10)
    daemon.stop()
    assert len(follower.remaining()) == 10


def test_a_token_that_no_longer_reaches_the_model_ends_it(tmp_path):
    secret = "a secret"
    token = f"[token a]\nsha256 = {hashlib.sha256(secret.encode()).hexdigest()}\nrights = predict\n"
    with Configured(tmp_path, token) as daemon:
        with signed_in(daemon, secret) as inside, signed_in(daemon, secret) as outside:
            inside.call("subscribe", model="pump/*")
            outside.call("subscribe", model="*")
            daemon.reload(token + "prefix = pump/\n")
            assert outside.remaining() == []
            inside.call("ping")
