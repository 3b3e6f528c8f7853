"""Many clients, rude clients, and clients that share a model."""

import resource
import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import (
    SANITIZED,
    Daemon,
    allow_many_files,
    floats,
    numeric_samples,
    request,
    reset,
    start_long_batch,
    until,
)

LINEAR = dict(task="regress", rule="kaczmarz")


@pytest.fixture
def connect(daemon):
    """Opens connections that last until the end of the test."""
    allow_many_files()
    with ExitStack() as clients:
        yield lambda: clients.enter_context(daemon.connect())


def send_until_held_back(client, message, most=256 << 20):
    """Repeats `message` and reads nothing. Returns how many went out whole."""
    data, sent = message * 1000, 0
    while select.select([], [client.socket], [], 0.3)[1]:
        sent += client.socket.send(data[sent % len(data) :])
        assert sent < most, "the daemon never stopped reading"
    return sent // len(message)


def test_every_reply_to_a_million_samples_arrives_after_a_half_close(client):
    client.call("create", model="m", **LINEAR)
    rows, labels = numeric_samples("regress", 100)
    batch = request(1, "learn", model="m", rows=floats(rows), columns=5, labels=labels[1:] + [None])
    single = request(2, "learn", model="m", x=rows[0], y=labels[0])
    results = [result for _, _, _, result in client.finish((batch + single * 4) * 10_000)]
    assert len(results) == 50_000
    assert sum(result["learned"] for result in results) == 1_030_000
    assert sum(len(result["refused"]) for result in results) == 10_000


def test_connect_send_and_half_close_always_gets_its_reply(daemon):
    def visit(_):
        with daemon.connect() as client:
            [(_, _, _, result)] = client.finish(request(1, "learn", model="m", x=[1], y=1))
        return result["seen"]

    daemon.call("create", model="m", **LINEAR)
    with ThreadPoolExecutor(8) as visitors:
        assert sorted(visitors.map(visit, range(1000))) == list(range(1, 1001))


def test_short_connections_leave_nothing_behind(daemon, client):
    def visit(count):
        for i in range(count):
            with daemon.connect() as visitor:
                visitor.socket.sendall(request(1, "ping") + message[: i % len(message)])
                if i % 3:
                    assert visitor.receive()[:3] == [1, 1, None]
                if i % 2:
                    reset(visitor)
        daemon.call("ping")
        until(lambda: daemon.descriptors() == descriptors)

    client.call("create", model="m", **LINEAR)
    message = request(2, "learn", model="m", x={"a": 1.5}, y=1)
    descriptors = daemon.descriptors()
    visit(1000)
    memory = daemon.memory()
    visit(9000)
    assert client.seen("m") == 0
    assert SANITIZED or daemon.memory() - memory < 2 << 20


def test_idle_clients_and_one_that_never_reads_cost_little(daemon, connect):
    daemon.call("create", model="m", **LINEAR)
    before = daemon.memory()
    deaf = connect()  # first, since select takes only low descriptors
    for _ in range(1000):
        connect().call("ping")
    send_until_held_back(deaf, request(1, "status", model="m"))
    assert daemon.call("learn", model="m", x=[1], y=1)["seen"] == 1
    assert SANITIZED or daemon.memory("VmHWM") - before < 16 << 20


def test_a_client_that_was_held_back_gets_every_reply(tmp_path):
    with Daemon(tmp_path, listen=tmp_path / "socket") as daemon, daemon.connect() as client:
        client.call("create", model="m", **LINEAR)
        sent = send_until_held_back(client, request(1, "learn", model="m", x=[1], y=1))
        seen = [result["seen"] for _, _, error, result in client.finish() if not error]
    assert seen == list(range(1, sent + 1))


def test_a_client_that_outruns_its_model_is_held_back(daemon, client):
    start_long_batch(daemon, client, "m", rows=200_000)
    before = daemon.memory()
    send_until_held_back(client, request(1, "learn", model="m", x=[1], y=1))
    assert SANITIZED or daemon.memory() - before < 8 << 20
    daemon.kill()


def test_a_second_reply_does_not_wait_for_a_delayed_acknowledgement(client):
    """Nagle's algorithm would hold it for 40 ms in every round, so the best round decides."""

    def round_trip():
        start = time.monotonic()
        client.socket.sendall(messages)
        assert [client.receive()[1], client.receive()[1]] == [1, 2]
        return time.monotonic() - start

    client.call("create", model="m", replay=1000, **LINEAR)
    messages = request(1, "ping") + request(2, "predict", model="m", rows=[[1]] * 100)
    rounds = [round_trip() for _ in range(100)]
    assert min(rounds[50:]) < 0.035


def test_others_are_served_in_the_midst_of_a_long_batch(daemon, client):
    rows = start_long_batch(daemon, client, "busy", rows=200_000)
    daemon.call("create", model="other", **LINEAR)
    assert daemon.call("learn", model="other", x=[1], y=1)["seen"] == 1
    assert 0 < daemon.call("predict", model="busy", x=[1])["seen"] < rows
    daemon.kill()


def test_reads_between_the_slices_of_a_batch_do_not_disturb_it(daemon, client):
    probes = [[1] * 8]
    start_long_batch(daemon, client, "alone")
    client.receive()
    rows = start_long_batch(daemon, client, "watched")
    until(lambda: daemon.call("predict", model="watched", x={"7": 1e9, "a": "b"})["seen"] == rows)
    client.receive()
    assert client.fingerprint("watched", probes) == client.fingerprint("alone", probes)


def test_two_writers_batches_are_learnt_whole_in_the_order_of_seen(client, connect):
    def write(writer, seed):
        rows, labels = numeric_samples("regress", 1000, seed=seed)
        batch = dict(rows=floats(rows), columns=5, labels=labels)
        replies = writer.finish(request(1, "learn", model="shared", **batch) * 10)
        return [(result["seen"], batch) for _, _, _, result in replies]

    for model in ("shared", "alone"):
        client.call("create", model=model, task="regress", budget=64)
    with ThreadPoolExecutor(2) as writers:
        history = dict(sum(writers.map(write, [connect(), connect()], [1, 2]), []))
    for seen in sorted(history):
        assert client.call("learn", model="alone", **history[seen])["seen"] == seen
    assert client.fingerprint("shared", [[1] * 5]) == client.fingerprint("alone", [[1] * 5])


def test_a_drop_takes_its_turn_and_those_behind_it_find_no_model(daemon, client, connect):
    calls = [
        ("learn", dict(x=[1], y=1)),
        ("drop", {}),
        ("learn", dict(x=[1], y=1)),
        ("predict", dict(rows=[[1]])),
        ("drop", {}),
    ]
    waiters = [connect() for _ in calls]
    rows = start_long_batch(daemon, client, "m")
    for waiter, (method, params) in zip(waiters, calls):
        waiter.send(method, model="m", **params)
        daemon.call("ping")  # by which time it has joined the queue
    replies = [each.receive() for each in [client, *waiters]]
    outcomes = [error["code"] if error else result.get("seen") for _, _, error, result in replies]
    assert outcomes == [rows, rows + 1, None] + ["no_such_model"] * 3


def test_clients_that_vanish_mid_batch_or_in_the_queue_free_the_model(daemon, client, connect):
    client.call("ping")
    descriptors = daemon.descriptors()
    writer, waiter = connect(), connect()
    rows = start_long_batch(daemon, writer, "m")
    waiter.send("learn", model="m", x=[1], y=1)
    daemon.call("ping")
    reset(waiter)
    reset(writer)
    assert client.call("learn", model="m", x=[1], y=1)["seen"] == rows + 2
    until(lambda: daemon.descriptors() == descriptors)


@pytest.fixture
def full_daemon(tmp_path):
    """A daemon with as many clients as 160 descriptors allow, and those clients."""

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160))

    with Daemon(tmp_path, preexec_fn=limit_files) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(daemon.connect()) for _ in range(160 - 64)]
        for client in clients:
            client.call("ping")
        yield daemon, clients


def assert_turned_away(client):
    [(_, number, error, _)] = client.remaining()
    assert (number, error["code"]) == (None, "limit_exceeded") and "96" in error["message"]


def test_a_client_past_the_limit_is_told_so_until_another_leaves(full_daemon):
    daemon, clients = full_daemon
    descriptors = daemon.descriptors()
    with daemon.connect() as extra:
        assert_turned_away(extra)
    clients[0].call("create", model="m", **LINEAR)
    clients[0].finish()
    until(lambda: daemon.descriptors() < descriptors)
    assert daemon.call("status", model="m")["seen"] == 0


def test_a_crowd_past_the_limit_are_all_told_so(full_daemon):
    daemon, _ = full_daemon
    with ExitStack() as stack:
        with daemon.paused():
            crowd = [stack.enter_context(daemon.connect()) for _ in range(120)]
        for client in crowd:
            assert_turned_away(client)
