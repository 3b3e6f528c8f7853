"""Whatever a client gets wrong is named in an error, and harms nothing."""

import copy
import math
import random
import socket

import msgpack
import pytest
from harness import SANITIZED, floats, request

pytestmark = pytest.mark.usefixtures("bystander")

ONE = dict(x=[1], y=1)
TWO = dict(rows=[[1], [2]], labels=[1, 2])
PACKED = dict(rows=floats([1, 2, 3, 4]), columns=2, labels=[1, 2])

BAD_CALLS = [
    ("teach", {}, "unknown_method", "learn"),
    ("ping", {}, "unknown_key", "model"),
    ("learn", dict(ONE, wieght=2), "unknown_key", "wieght"),
    ("predict", ONE, "unknown_key", "'y'"),
    ("create", dict(task="regress", bugdet=9), "unknown_key", "bugdet"),
    ("learn", dict(ONE, model="pmup"), "no_such_model", "pmup"),
    ("predict", dict(x=[1], model="pmup"), "no_such_model", "pmup"),
    ("status", dict(model="pump\0"), "no_such_model", "pump"),
    ("drop", dict(model=""), "no_such_model", "''"),
    ("create", dict(task="classify"), "model_exists", "task"),
    ("create", dict(task="regress", budget=9), "model_exists", "budget"),
    ("weights", {}, "not_linear", "pump"),
    ("status", dict(model=None), "bad_request", "model"),
    ("status", dict(model=7), "bad_request", "string"),
    ("create", dict(model="", task="regress"), "bad_request", "name"),
    ("create", dict(model="a\nb", task="regress"), "bad_request", "control"),
    ("create", dict(model="a\0b", task="regress"), "bad_request", "control"),
    ("predict", dict(model="pump/*", x=[1]), "bad_request", "is a template"),
    ("learn", {}, "bad_request", "rows"),
    ("learn", dict(x=[1]), "bad_request", "label"),
    ("learn", dict(ONE, **TWO), "bad_request", "either"),
    ("learn", dict(ONE, weights=[1]), "bad_request", "weights"),
    ("learn", dict(ONE, weight="heavy"), "bad_request", "heavy"),
    ("learn", dict(ONE, predictions=1), "bad_request", "predictions"),
    ("learn", dict(TWO, labels=None), "bad_request", "labels"),
    ("learn", dict(TWO, labels=[1]), "bad_request", "1 labels"),
    ("learn", dict(TWO, labels=floats([1, 2, 3])), "bad_request", "12 bytes"),
    ("learn", dict(TWO, weights=[1, 2, 3]), "bad_request", "3 weights"),
    ("learn", dict(TWO, weight=1, weights=[1, 2]), "bad_request", "either"),
    ("learn", dict(TWO, rows={"a": 1}), "bad_request", "a map"),
    ("learn", dict(TWO, columns=1), "bad_request", "columns"),
    ("learn", dict(PACKED, columns=None), "bad_request", "columns"),
    ("learn", dict(PACKED, columns=3), "bad_request", "16 bytes"),
    ("learn", dict(PACKED, columns=0), "bad_request", "columns"),
    ("learn", dict(PACKED, columns=-2), "bad_request", "columns"),
    ("learn", dict(PACKED, columns=2**32 + 2), "limit_exceeded", "4294967298"),
    ("learn", dict(PACKED, columns=["a", "a"]), "bad_feature", "twice"),
    ("learn", dict(PACKED, columns=["a", 1.5]), "bad_feature", "1.5"),
    ("predict", dict(x={"rpm": math.inf}), "bad_feature", "rpm"),
    ("predict", dict(rows=[[1], [2], "three"]), "bad_feature", "row 2"),
]


def test_a_bad_call_is_named_and_the_connection_goes_on(client):
    for method, params, code, cause in BAD_CALLS:
        error = client.refusal(method, **{"model": "pump", **params})
        assert error.code == code and cause in error.message, (method, params, error)
    assert [model["name"] for model in client.call("list")["models"]] == ["pump"]


@pytest.mark.parametrize(
    "message, cause",
    [
        (msgpack.packb([0, 5, 7, [{}]]), "method"),
        (msgpack.packb([0, 5, "ping", {}]), "params"),
        (msgpack.packb([0, 5, "ping", [{}, {}]]), "params"),
        (msgpack.packb([0, 5, "status", ["pump"]]), "params"),
        (b"\x94\x00\x05\xa4drop\x91\x82" + b"\xa5model\xa4pump" * 2, "twice"),
        (request(5, "create", model="?", task="regress").replace(b"?", b"\xff"), "UTF-8"),
    ],
)
def test_a_malformed_request_is_answered_under_its_id(client, message, cause):
    (_, number, error, _), pong = client.finish(message + request(6, "ping"))
    assert (number, error["code"]) == (5, "bad_request") and cause in error["message"]
    assert pong[:3] == [1, 6, None]


@pytest.mark.parametrize(
    "junk, number",
    [
        (b"\xc1", None),
        (b"GET / HTTP/1.1\r\n\r\n", None),
        (b'{"method": "ping"}\n', None),
        (msgpack.packb([]), None),
        (msgpack.packb([1, 5, None, {}]), None),
        (msgpack.packb([0, -5, "ping", []]), None),
        (msgpack.packb([0, 5, "ping"]), None),
        (b"\x94\x00\x05\xa4ping\x91\xc1", 5),
    ],
)
def test_bad_bytes_get_one_error_and_end_the_connection(client, junk, number):
    before, after = request(1, "create", model="m", task="regress"), request(2, "drop", model="m")
    client.socket.sendall(before + junk + after)
    errors = {number: error and error["code"] for _, number, error, _ in client.remaining()}
    assert errors == {1: None, number: "bad_message"}


def test_a_message_cut_short_is_answered_under_its_id(client):
    [(_, number, error, _)] = client.finish(request(5, "drop", model="pump")[:-1])
    assert (number, error["code"]) == (5, "bad_message") and "middle" in error["message"]


def test_an_error_is_not_lost_behind_megabytes_of_unread_input(client):
    client.socket.sendall(b"\xc1" * (8 << 20))
    assert [error["code"] for _, _, error, _ in client.finish()] == ["bad_message"]


def test_a_header_that_announces_gigabytes_is_refused_unread(daemon):
    before = daemon.memory("VmPeak")
    for kind in b"\xc6\xc9\xdb\xdd\xdf":  # bin, ext, str, array, map
        for envelope, number in [(b"", None), (b"\x94\x00\x05\xa4ping", 5)]:
            with daemon.connect() as client:
                client.socket.sendall(envelope + bytes([kind]) + b"\xff" * 4)
                [(_, answered, error, _)] = client.remaining()
            assert (answered, error["code"]) == (number, "limit_exceeded")
    assert SANITIZED or daemon.memory("VmPeak") - before < 16 << 20


VALID = [
    [0, 1, method, [dict(model=model, **params)]]
    for model, options in [
        ("k", dict(task="regress", budget=8, loss="huber")),
        ("g", dict(task="classify", kernel=["gaussian", "polynomial"], step=0.5, scale=False)),
        ("r", dict(task="regress", rule="kaczmarz", replay=2, budget=4)),
        ("s", dict(task="classify", rule="bregman", sparse=True)),
    ]
    for method, params in [
        ("create", options),
        ("learn", dict(x={"a": 1.5, "b": "red", 7: True}, y=1, weight=2)),
        ("learn", dict(rows=[[1, 2], {"a": None}], labels=[0, 2], weights=[1, 3])),
        ("learn", dict(PACKED, columns=["a", "c"], labels=floats([1, 0]), predictions=True)),
        ("predict", dict(x={"a": 2, "b": "blue"})),
        ("predict", dict(rows=floats([1, 2]), columns=2)),
        ("status", {}),
        ("weights", {}),
    ]
]
ODD_VALUES = [None, True, 0, -1, 3, 2**64 - 1, -(2**63), 1e-300, 1e17, 1e99, math.inf, math.nan]
ODD_VALUES += ["", "a", "\0", "é" * 600, b"", b"\xff" * 8, [], [[]], {}, msgpack.ExtType(1, b"x")]


def with_odd_bytes(message, chance):
    data = bytearray(msgpack.packb(message))
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(3)] = chance.randbytes(chance.randrange(3))
    return data


def with_odd_value(message, chance):
    message = copy.deepcopy(message)
    place = message[3][0]
    while True:
        key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not isinstance(place[key], (dict, list)) or chance.random() < 0.2:
            place[key] = chance.choice(ODD_VALUES)
            return msgpack.packb(message)
        place = place[key]


def assert_models_survive_a_crash(daemon):
    def statuses():
        names = [model["name"] for model in daemon.call("list")["models"]]
        return {name: daemon.call("status", model=name) for name in names}

    daemon.call("create", model="pump", task="regress")  # waits for all earlier changes too
    before = statuses()
    assert all(before[name]["seen"] > 0 for name in "kgrs")
    daemon.crash_and_restart()
    assert statuses() == before


def test_requests_with_mutated_values_each_get_one_reply(daemon, client):
    chance = random.Random(1)
    messages = [msgpack.packb(message) for message in VALID]
    messages += [with_odd_value(chance.choice(VALID), chance) for _ in range(5000)]
    assert len(client.finish(b"".join(messages))) == len(messages)
    assert_models_survive_a_crash(daemon)


def test_requests_with_mutated_bytes_harm_nothing(daemon, client):
    chance = random.Random(2)
    client.finish(b"".join(map(msgpack.packb, VALID)))
    codes = set()
    for _ in range(3000):
        with daemon.connect() as mutant:
            mutant.socket.sendall(with_odd_bytes(chance.choice(VALID), chance))
            mutant.socket.shutdown(socket.SHUT_WR)
            codes.update(error and error["code"] for _, _, error, _ in mutant.remaining())
    assert codes >= {None, "bad_message", "bad_request", "unknown_key", "unknown_method"}
    assert_models_survive_a_crash(daemon)
