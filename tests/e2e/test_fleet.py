"""Many models: listing them, and more of them than memory holds."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import SANITIZED, Daemon, floats, mixed_samples, notification, numeric_samples

NAMES = sorted(["fan", "pump", "pump/10", "pump/2", "pump0", "pümp/1", "%_", "[p]"], key=str.encode)


def listed(client, **keys):
    return [model["name"] for model in client.call("list", **keys)["models"]]


@pytest.fixture
def several(client):
    client.pipeline([("create", dict(model=name, task="regress")) for name in reversed(NAMES)])


def test_list_filters_by_plain_text(client, several):
    assert listed(client, prefix="pump/") == ["pump/10", "pump/2"]
    assert listed(client, prefix="p", contains="/1") == ["pump/10", "pümp/1"]
    assert listed(client, contains="%") == ["%_"] and listed(client, prefix="[") == ["[p]"]
    assert client.call("list", prefix="pump", limit=0) == dict(models=[], more=True, total=4)


@pytest.mark.parametrize("size", [1, 3, 8])
def test_list_pages(client, several, size):
    page = client.call("list", limit=size)
    names = [model["name"] for model in page["models"]]
    while page["more"]:
        page = client.call("list", limit=size, after=names[-1])
        assert page["models"]
        names += [model["name"] for model in page["models"]]
    assert names == NAMES and listed(client, offset=2, limit=size) == NAMES[2 : 2 + size]


def test_list_puts_the_worst_first_without_loading_them(daemon, client):
    chance = np.random.default_rng(0)
    for name, noise, count in [("good", 0.1, 500), ("new", 9, 20), ("bad", 9, 500), ("ok", 1, 500)]:
        x = chance.normal(size=count)
        client.call("create", model=name, task="regress", rule="kaczmarz")
        labels = floats(x + chance.normal(0, noise, count))
        client.call("learn", model=name, rows=floats(x), columns=1, labels=labels)
    status = client.call("status", model="good")
    daemon.crash_and_restart()
    assert listed(daemon, order="worst") == ["bad", "ok", "good", "new"]
    [good] = daemon.call("list", prefix="good")["models"]
    assert (good["seen"], good["recent"]) == (500, status["recent"]["rmse"])
    assert good["baseline"] == status["recent_baselines"]["mean"]["rmse"]


@pytest.mark.parametrize(
    "keys",
    [dict(order="best"), dict(order="worst", after="a"), dict(limit=10**6), dict(limit=-1)],
)
def test_a_list_that_cannot_be_given_is_refused(client, keys):
    assert client.refusal("list", **keys).code in ("bad_request", "limit_exceeded")


def test_names_come_and_go(daemon, client):
    chance, names = random.Random(0), set()
    calls = []
    for _ in range(6000):
        name = str(chance.randrange(700))
        keys = {} if name in names else dict(task="regress", kernel="linear")
        calls.append(("drop" if name in names else "create", dict(model=name, **keys)))
        names ^= {name}
    client.pipeline(calls)
    daemon.crash_and_restart()
    assert listed(daemon) == sorted(names)


def test_models_that_leave_memory_and_come_back_learn_as_those_that_stay(tmp_path, daemon, options):
    def teach(running, first):
        chance = random.Random(first)
        calls = []
        for turn in range(150):
            model, at = f"m/{first + 4 * chance.randrange(15)}", chance.randrange(len(rows) - 20)
            samples = dict(rows=rows[at : at + 20], labels=labels[at : at + 20], predictions=True)
            calls.append(("learn", dict(model=model, **samples)))
            calls.append(("predict", dict(model=model, x=rows[turn], id=turn % 5 or None)))
        with running.connect() as client:
            return client.pipeline(calls)

    def outcome(running):
        running.call("create", model="m/*", **options)
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(teach, [running] * 4, range(4)))

    rows, labels = mixed_samples(options["task"], 500)
    (tmp_path / "cramped").mkdir()
    with Daemon(tmp_path / "cramped", "--max-memory", "2M") as cramped:
        assert outcome(cramped) == outcome(daemon)


def test_a_fleet_many_times_the_limit_on_memory_stays_under_it(tmp_path):
    rows, labels = numeric_samples("regress", 100, columns=50)
    samples = dict(rows=floats(rows), columns=50, labels=floats(labels))
    count = 200 if SANITIZED else 1500
    with Daemon(tmp_path, "--max-memory", "64M") as daemon, daemon.connect() as client:
        at_rest = daemon.memory()
        client.call("create", model="*", task="regress")
        for i in range(count):
            client.socket.sendall(notification("learn", model=str(i), **samples))
        replies = client.pipeline([("status", dict(model=str(i))) for i in range(count)])
        assert {reply["seen"] for reply in replies} == {100}
        assert SANITIZED or daemon.memory("VmHWM") - at_rest < 72 << 20
