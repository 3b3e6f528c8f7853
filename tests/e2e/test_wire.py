"""Methods, replies and framing, as a stock MessagePack library sees them."""

import ast
import re
import subprocess
import sys

import msgpack
import pytest
from harness import PATIENCE, ROOT, Daemon, notification, request, until


@pytest.fixture(params=["tcp", "unix"])
def daemon(request, tmp_path):
    listen = "127.0.0.1:0" if request.param == "tcp" else tmp_path / "socket"
    with Daemon(tmp_path, listen=listen) as running:
        yield running


def test_ping_gives_version_and_vector_target(client):
    reply = client.call("ping")
    assert set(reply) == {"version", "vector", "bytes_written"}
    assert re.fullmatch(r"\d+\.\d+\.\d+", reply["version"])
    assert reply["vector"] in ("avx512", "avx2", "neon", "portable")


def test_create_returns_the_defaults(client):
    options = client.call("create", model="m", task="regress")
    expected = dict(task="regress", rule="sgd", kernel="learnt", loss="squared", budget=512)
    assert options.items() >= dict(expected, scale=True, bias=True, sparse=False).items()


def test_replies_of_a_regression(client):
    options = client.call("create", model="m", task="regress", rule="kaczmarz")
    learnt = client.call("learn", model="m", x={"a": 1}, y=2)
    assert learnt == {"learned": 1, "duplicates": 0, "refused": [], "seen": 1}
    learnt = client.call("learn", model="m", rows=[{"a": 2}, {}], labels=[4, 3], predictions=True)
    assert (learnt["learned"], learnt["seen"], len(learnt["predictions"])) == (2, 3, 2)

    one = client.call("predict", model="m", x={"a": 2})
    assert set(one) == {"y", "interval", "novelty", "seen"}
    assert one["interval"][0] <= one["y"] <= one["interval"][1]
    many = client.call("predict", model="m", rows=[{"a": 2}] * 2)
    assert many == {key: [value] * 2 for key, value in one.items()} | {"seen": 3}

    status = client.call("status", model="m")
    assert status.items() >= dict(seen=3, options=options, features=1, overflow=0).items()
    assert set(status["score"]) == set(status["recent"]) == {"rmse", "mae"}
    assert set(status["baselines"]) == set(status["recent_baselines"]) == {"mean", "last_value"}
    weights = client.call("weights", model="m")
    assert set(weights) == {"weights", "bias"} and set(weights["weights"]) == {"a"}


def test_replies_of_a_classification(client):
    client.call("create", model="m", task="classify", rule="bregman")
    client.call("learn", model="m", rows=[[1], [2]], labels=["yes", "no"])
    one = client.call("predict", model="m", x=[1])
    assert set(one) == {"y", "probabilities", "novelty", "seen"}
    assert set(one["probabilities"]) == {"yes", "no"}
    assert sum(one["probabilities"].values()) == pytest.approx(1)
    assert one["probabilities"][one["y"]] >= 0.5

    status = client.call("status", model="m")
    assert status["classes"] == ["yes", "no"]
    assert set(status["score"]) >= {"error_rate", "log_loss", "auc"}
    assert set(status["baselines"]) == {"majority", "last_value"}
    assert client.call("weights", model="m")["class"] == "yes"


def test_list_is_sorted_and_forgets_a_dropped_model(client):
    assert client.call("list") == {"models": [], "more": False, "total": 0}
    for name in ("pump/7", "étuve", "gone", "boiler"):
        client.call("create", model=name, task="classify", rule="bregman")
    client.call("learn", model="boiler", x=[1], y=1)
    assert client.call("drop", model="gone") == {"dropped": True}
    keys = ["name", "task", "rule", "seen"]
    assert [[model[key] for key in keys] for model in client.call("list")["models"]] == [
        [name, "classify", "bregman", seen]
        for name, seen in [("boiler", 1), ("pump/7", 0), ("étuve", 0)]
    ]


@pytest.mark.parametrize("daemon", ["tcp"], indirect=True)
def test_the_documented_example_runs(daemon):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.S)[1]
    assert example.count("7733") == 1
    example = example.replace("7733", daemon.address.split(":")[1])
    printed = subprocess.check_output([sys.executable, "-c", example], text=True, timeout=PATIENCE)
    assert ast.literal_eval(printed)["seen"] == 1


def test_ids_come_back_as_sent(client):
    ids = [0, 127, 128, 65536, 2**32 - 1, 2**64 - 1, 0]
    assert [reply[1] for reply in client.finish(b"".join(request(i, "ping") for i in ids))] == ids


def test_empty_params_and_nil_keys_count_as_absent(client):
    client.call("create", model="m", task="regress", step=None)
    learnt = client.call("learn", model="m", x=[1], y=1, rows=None, weight=None, predictions=None)
    assert learnt["learned"] == 1 and "predictions" not in learnt
    assert client.finish(msgpack.packb([0, 9, "ping", []]))[0][:3] == [1, 9, None]


def test_notifications_take_effect_and_get_no_reply(daemon, client):
    messages = [
        notification("create", model="m", task="regress"),
        notification("learn", model="m", x=[1], y=1),
        notification("learn", model="typo", x=[1], y=1),
        notification("nonsense"),
        notification("predict", model="m", x=[1]),
        request(7, "status", model="m"),
    ]
    [(_, number, _, status)] = client.finish(b"".join(messages))
    assert (number, status["seen"]) == (7, 1)
    until(lambda: re.search("notification failed.*'typo'", daemon.log()))


def test_pipelined_requests_take_effect_in_order(client):
    cycle = [
        ("create", dict(task="regress")),
        ("learn", dict(x=[1], y=1)),
        ("predict", dict(x=[1])),
        ("learn", dict(rows=[[i] for i in range(300)], labels=list(range(300)))),
        ("status", {}),
        ("drop", {}),
        ("status", {}),
    ]
    messages = [request(i, name, model="m", **keys) for i, (name, keys) in enumerate(cycle * 20)]
    replies = sorted(client.finish(b"".join(messages)))
    outcomes = [error["code"] if error else result.get("seen") for _, _, error, result in replies]
    assert outcomes == [None, 1, 1, 301, 301, None, "no_such_model"] * 20


def test_a_message_may_be_split_at_any_byte(daemon, client):
    client.call("create", model="m", task="regress", rule="kaczmarz")
    row = {"a": 1.5, "b": -70000, "c": 2**40, "d": None, "e": True, "f" * 40: "g" * 260}
    client.call("learn", model="m", rows=[row, {"a": 3}], labels=[1, 2])
    rows = [row, list(range(17)), {}, []]
    message, expected = request(1, "predict", model="m", rows=rows), client.fingerprint("m", rows)
    with daemon.connect() as other:
        for cut in range(1, len(message)):
            client.socket.sendall(message[:cut])
            other.call("ping")  # by which time the first part has been read
            client.socket.sendall(message[cut:])
            assert client.receive() == [1, 1, None, expected[1]]
        for byte in message:
            client.socket.sendall(bytes([byte]))
            other.call("ping")
    assert client.receive() == [1, 1, None, expected[1]]
