"""Many models: listing them, and more of them than memory holds."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import (
    SANITIZED,
    Daemon,
    cpu_seconds,
    figure,
    floats,
    mixed_samples,
    numeric_samples,
    sized,
)

MIB = 1 << 20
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
        cramped.crash_and_restart()
        questions = [("predict", dict(model=f"m/{i}", rows=rows[:5])) for i in range(60)]
        with cramped.connect() as one, daemon.connect() as other:
            assert one.pipeline(questions) == other.pipeline(questions)


def teach_fleet(daemon, numbers, samples):
    """Returns how many requests a second it took."""
    rows, labels = numeric_samples("regress", samples, columns=8)
    lesson = dict(rows=floats(rows), columns=list("abcdefgh"), labels=floats(labels))
    began = time.monotonic()
    with daemon.connect() as client:
        for at in range(0, len(numbers), 5000):
            names = [f"pump/{number}" for number in numbers[at : at + 5000]]
            client.pipeline([("learn", dict(model=name, **lesson)) for name in names])
    return len(numbers) / (time.monotonic() - began)


def test_a_fleet_several_times_the_limit_on_memory_stays_under_it(tmp_path):
    count, limit = sized((400 if SANITIZED else 3000, 48), (100_000, 1000))
    with Daemon(tmp_path, "--max-memory", f"{limit}M") as daemon:
        at_rest = daemon.memory()
        daemon.call("create", model="pump/*", task="regress")
        made = teach_fleet(daemon, range(count), 50)
        visited = teach_fleet(daemon, random.Random(0).sample(range(count), count // 4), 1)
        peak = daemon.memory("VmHWM")
        daemon.crash_and_restart()
        seen = Counter(each["seen"] for each in daemon.call("list", limit=count)["models"][1:])
    assert seen.keys() == {50, 51} and abs(seen[51] - count // 4) <= 1
    assert SANITIZED or peak - at_rest < limit * MIB + sized(8, 0) * MIB
    figure(
        f"{count} kernel models under {limit} MiB: peak {peak / MIB:.0f} MiB; "
        f"{made:.0f} made a second, {visited:.0f} visited a second"
    )


def test_a_start_loads_no_model_and_an_idle_daemon_does_nothing(daemon):
    count = sized(2000, 100_000)
    daemon.call("create", model="pump/*", task="regress", kernel="linear")
    teach_fleet(daemon, range(count), 100)
    visited = teach_fleet(daemon, random.Random(0).choices(range(count), k=count), 1)
    resident = daemon.memory()
    daemon.kill()
    began = time.monotonic()
    daemon.start()
    assert daemon.call("predict", model="pump/7", x={"a": 1})["seen"] >= 100
    start = time.monotonic() - began
    time.sleep(0.1)
    cpu = cpu_seconds(daemon)
    time.sleep(sized(0.3, 10))
    idle = cpu_seconds(daemon) - cpu
    assert SANITIZED or (daemon.memory() < 20e6 and idle < 0.002)
    figure(
        f"{count} linear models: {resident / 1e6:.0f} MB resident, {visited:.0f} visited a second; "
        f"after a kill the first answer took {start:.3f} s; then {daemon.memory() / 1e6:.1f} MB, "
        f"and {idle:.4f} s of CPU while idle"
    )
