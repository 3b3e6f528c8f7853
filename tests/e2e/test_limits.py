"""The limits in docs/protocol.md, from both sides."""

import math
import re
import resource
from contextlib import ExitStack, suppress

import msgpack
import numpy as np
import pytest
from harness import SANITIZED, Daemon, RpcError, floats, notification, request, until

LINEAR = dict(task="regress", rule="kaczmarz")


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def ping_with(packed):
    """Of 7 values and 3 levels, around one packed value under an unknown key."""
    return request(5, "ping", padding=None)[:-1] + packed


def of_bytes(size):
    return ping_with(msgpack.packb(bytes(size - len(ping_with(b"")) - 5)))


def of_values(count):
    return ping_with(b"\xdd" + (count - 7).to_bytes(4, "big") + bytes(count - 7))


def of_depth(depth):
    return ping_with(msgpack.packb(nested(depth - 3)))


def refusals(client, **samples):
    return [row["code"] for row in client.call("learn", model="m", **samples)["refused"]]


@pytest.mark.parametrize(
    "message, limit, cause",
    [(of_bytes, 64 << 20, "64 MiB"), (of_values, 8 << 20, "8388608"), (of_depth, 16, "16 deep")],
)
def test_size_of_a_message(client, message, limit, cause):
    client.socket.sendall(message(limit))
    assert client.receive()[2]["code"] == "unknown_key"
    [(_, number, error, _)] = client.finish(message(limit + 1) + request(6, "ping"))
    assert (number, error["code"]) == (5, "limit_exceeded") and cause in error["message"]


def test_rows_in_a_request(client):
    client.call("create", model="m", **LINEAR)
    column = floats(np.arange(2**20 + 1) % 7)
    error = client.refusal("learn", model="m", rows=column, columns=1, labels=column)
    assert error.code == "limit_exceeded" and "1048576" in error.message
    assert refusals(client, rows=column[4:], columns=1, labels=column[4:]) == []
    assert client.seen("m") == 2**20


def test_length_of_a_models_name(client):
    client.call("create", model="m" * 255, task="regress")
    assert client.refusal("create", model="é" * 128, task="regress").code == "limit_exceeded"


@pytest.mark.parametrize(
    "sample",
    [
        lambda text: dict(x={text: 1}, y=1),
        lambda text: dict(x={"a": text}, y=1),
        lambda text: dict(x={text: text}, y=1),
        lambda text: dict(x={"a": 1}, y=text),
    ],
    ids=["feature", "category", "both", "class"],
)
def test_length_of_a_name(client, sample):
    client.call("create", model="m", task="classify")
    assert refusals(client, **sample("n" * 1024)) == []
    assert refusals(client, **sample("n" * 1025)) == ["limit_exceeded"]


@pytest.mark.parametrize(
    "sample, limit, code",
    [
        (lambda value: dict(x=[value], y=1), 1e100, "bad_feature"),
        (lambda value: dict(x=[-value], y=1), 1e100, "bad_feature"),
        (lambda value: dict(x=[1], y=value), 1e18, "bad_label"),
        (lambda value: dict(x=[1], y=-value), 1e18, "bad_label"),
        (lambda value: dict(x=[1], y=1, weight=value), 1e18, "bad_weight"),
    ],
)
def test_magnitude_of_a_number(client, sample, limit, code):
    client.call("create", model="m", task="regress")
    assert refusals(client, **sample(limit)) == []
    assert refusals(client, **sample(math.nextafter(limit, math.inf))) == [code]
    assert math.isfinite(client.call("predict", model="m", x=[1])["y"])


@pytest.mark.parametrize(
    "options, limit",
    [
        (LINEAR, 65536),
        (dict(task="regress"), 65536),
        (dict(task="regress", kernel="laplace"), 4096),
    ],
)
def test_features_of_a_row_and_of_a_model(client, options, limit):
    client.call("create", model="m", **options)
    assert refusals(client, x=[1] * (limit + 1), y=1) == ["limit_exceeded"]
    assert refusals(client, x=[1] * limit, y=1) == []
    assert refusals(client, x={0: 2, "one too many": 1}, y=2) == []
    status = client.call("status", model="m")
    assert (status["seen"], status["features"], status["overflow"]) == (2, limit, 1)


def test_features_of_a_sparse_row(client):
    client.call("create", model="m", sparse=True, **LINEAR)
    assert refusals(client, x=[1] * (2**20 + 1), y=1) == ["limit_exceeded"]
    assert client.call("predict", model="m", x=[1] * 2**20)["seen"] == 0


def test_categories_of_a_feature(client):
    client.call("create", model="m", **LINEAR)
    rows = [{"user": str(i)} for i in range(16384 + 3)]
    assert refusals(client, rows=rows, labels=[1] * len(rows)) == []
    status = client.call("status", model="m")
    assert (status["features"], status["overflow"]) == (1 + 16384, 3)


def test_classes(client):
    client.call("create", model="m", task="classify", rule="kaczmarz")
    assert refusals(client, rows=[[1]] * 1024, labels=list(range(1024))) == []
    assert refusals(client, rows=[[1]] * 2, labels=[1024, 0]) == ["limit_exceeded"]


def test_features_times_classes(daemon, client):
    client.call("create", model="m", task="classify", rule="kaczmarz")
    assert refusals(client, rows=[[1]] * 128, labels=list(range(128))) == []
    client.socket.sendall(  # unanswered, so as not to wait for so large a model to be saved
        notification("learn", model="m", x=[1] * 65536, y=0)
        + notification("learn", model="m", x=[], y=128)
    )
    status = client.call("status", model="m")
    assert (status["features"], status["overflow"], len(status["classes"])) == (65536, 0, 128)
    daemon.kill()


def test_probabilities_in_a_reply(client):
    client.call("create", model="m", task="classify", rule="kaczmarz")
    assert refusals(client, rows=[[1]] * 64, labels=[f"{i:1024}" for i in range(64)]) == []
    assert len(client.call("predict", model="m", rows=[[1]] * 1000)["y"]) == 1000
    error = client.refusal("predict", model="m", rows=[[1]] * 1024)
    assert error.code == "limit_exceeded" and "64 MiB" in error.message


def test_models(tmp_path):
    with Daemon(tmp_path, "--max-models", "2") as daemon, daemon.connect() as client:
        for model in "abb":
            client.call("create", model=model, **LINEAR)
        data = client.call("export", model="a")["data"]
        for error in [
            client.refusal("create", model="c", **LINEAR),
            client.refusal("import", model="c", data=data),
        ]:
            assert error.code == "limit_exceeded" and "max_models" in error.message
        client.call("drop", model="a")
        client.call("import", model="c", data=data)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs an address space without bounds")
def test_every_limit_on_a_request_is_met_under_a_cap_on_memory_and_time(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    column = bytes(4 * (2**20 + 1))
    requests = [
        request(1, "learn", model="m", rows=column, columns=1, labels=column),
        request(1, "learn", model="m", rows=column, columns=2**20 + 1, labels=[1]),
        request(1, "learn", model="m", rows=b"", columns=2**40, labels=[]),
        request(1, "predict", model="m", x=[0] * 70_000),
        request(1, "predict", model="m", x={"x" * 10**7: 1}),
        request(1, "create", model="n" * 10**7, **LINEAR),
        request(1, "create", model="n", task="regress", budget=2**31),
        request(1, "create", model="n", task="regress", max_pending=2**31),
        *(ping_with(kind + b"\xff" * 4) for kind in (b"\xc6", b"\xdb", b"\xdd", b"\xdf")),
        ping_with(b"\x91" * 10**6),
    ]
    with Daemon(tmp_path, preexec_fn=cap) as daemon:
        daemon.call("create", model="m", **LINEAR)
        for message in requests:
            with daemon.connect() as client:
                [(_, _, error, _)] = client.finish(message)
            assert error["code"] in ("limit_exceeded", "bad_option"), error
            assert re.search(r"\d\d", error["message"]), "it names no figure"


@pytest.fixture
def cramped(tmp_path):
    with Daemon(tmp_path, "--max-memory", "32M") as daemon:
        yield daemon
        assert SANITIZED or daemon.memory("VmHWM") < 80 << 20


def test_memory_that_one_model_takes_in_time(cramped):
    with cramped.connect() as client:
        client.call("create", model="m", task="regress", kernel="linear")
        with pytest.raises(RpcError) as refusal:
            for i in range(1000):
                client.call("predict", model="m", x=[0.5] * 5000, id=i)
        assert refusal.value.code == "limit_exceeded" and "max_memory" in refusal.value.message
        assert i > 100 and client.call("predict", model="m", x=[1])["seen"] == 0
        client.call("drop", model="m")
        client.call("create", model="m", task="regress")


def test_memory_that_one_small_request_would_take(cramped):
    cramped.call("create", model="m", task="classify", kernel="linear")
    rows = [[1] * 8000] + [[1]] * 999
    result = cramped.call("learn", model="m", rows=rows, labels=list(range(1000)))
    assert 0 < result["learned"] < 1000 and "max_memory" in result["refused"][0]["message"]


def test_numbered_rows_that_lacked_memory_can_be_sent_again(tmp_path):
    samples = dict(rows=[[1] * 8000] + [[1]] * 299, labels=list(range(300)), source="s", seq=1)
    with Daemon(tmp_path, "--max-memory", "16M") as daemon, daemon.connect() as client:
        client.call("create", model="m", task="classify", kernel="linear")
        assert client.refusal("learn", model="m", **samples).code == "out_of_memory"
        learnt = client.seen("m")
        daemon.stop()
        daemon.command += ["--max-memory", "1G"]
        daemon.start()
        result = daemon.call("learn", model="m", **samples)
    assert 0 < learnt == result["duplicates"] < result["seen"] == 300


def test_clients_that_never_read_cannot_keep_others_from_learning(cramped):
    def learns():
        with suppress(RpcError):
            return cramped.call("learn", model="m", x=[1], y=1)

    cramped.call("create", model="m", **LINEAR)
    with ExitStack() as hoarders:
        for _ in range(60):
            client = hoarders.enter_context(cramped.connect())
            client.socket.setblocking(False)
            client.socket.send(request(1, "status", model="m") * 20_000)
        until(lambda: learns() and "it has stalled" in cramped.log())
