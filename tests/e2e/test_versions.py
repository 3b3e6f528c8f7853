"""Snapshots, and going back to one."""

import time

import pytest
from harness import MODELS, Daemon, mixed_samples, numeric_samples, query

SAMPLE = dict(x={"a": 1}, y=1)
PAUSE = 0.006  # longer than the interval of `eager`, and than a tick of the daemon's clock


@pytest.fixture
def daemon(tmp_path, request):
    """Only the tests that ask for them get automatic snapshots."""
    flags = getattr(request, "param", ["--snapshot-interval", "0"])
    with Daemon(tmp_path, *flags) as running:
        yield running


by_default = pytest.mark.parametrize("daemon", [[]], indirect=True)


@pytest.fixture
def eager(tmp_path):
    """It takes a snapshot before every change that comes after a pause."""
    with Daemon(tmp_path, "--snapshot-interval", "1ms") as running:
        yield running


def teach(client, task, count=300, seed=0, model="m", **more):
    rows, labels = mixed_samples(task, count, seed)
    return client.call("learn", model=model, rows=rows, labels=labels, **more)


def trained(client, options=MODELS["sgd"]):
    client.call("create", model="m", **options)
    teach(client, options["task"])


def export(client):
    return client.call("export", model="m")["data"]


def names(client):
    return [each["name"] for each in client.call("snapshots", model="m")["snapshots"]]


def test_a_restored_model_is_the_one_of_the_snapshot_and_can_be_undone(daemon, client, options):
    trained(client, options)
    client.call("learn", model="m", **SAMPLE)
    good = export(client)
    assert client.call("snapshot", model="m", snapshot="good")["seen"] == 301
    teach(client, options["task"], seed=1)
    bad = export(client)
    assert client.call("restore", model="m", snapshot="good") == {"seen": 301, "undo": "undo-1"}
    daemon.crash_and_restart()
    assert export(daemon) == good
    assert daemon.call("restore", model="m", snapshot="undo-1") == {"seen": 601, "undo": "undo-2"}
    assert export(daemon) == bad


def test_a_snapshot_is_taken_at_its_place_among_pipelined_calls(client):
    client.call("create", model="m", task="regress")
    learn = ("learn", dict(model="m", **SAMPLE))
    take, restore = [(name, dict(model="m", snapshot="s")) for name in ("snapshot", "restore")]
    results = client.pipeline([learn, learn, take, learn, learn, restore, learn])
    assert [result["seen"] for result in results] == [1, 2, 2, 3, 4, 2, 3]


def test_a_snapshot_says_how_the_model_stood(client):
    client.call("create", model="m", task="regress")
    assert client.call("snapshot", model="m", snapshot="new")["recent"] is None
    teach(client, "regress")
    taken = client.call("snapshot", model="m", snapshot="é 'x'; --")
    assert taken == {
        "name": "é 'x'; --",
        "time": pytest.approx(1000 * time.time(), abs=60_000),
        "seen": 300,
        "automatic": False,
        "drifts": 0,
        "baseline": pytest.approx(3.2, abs=0.1),
        "recent": client.call("status", model="m")["recent"]["rmse"],
    }
    assert client.call("snapshots", model="m")["snapshots"][1:] == [taken]


def test_a_spell_of_bad_labels_is_undone_with_no_forethought(eager):
    rows, labels = numeric_samples("regress", 600)
    with eager.connect() as client:
        client.call("create", model="m", task="regress")
        client.call("learn", model="m", rows=rows[:590], labels=labels[:590])
        for x, y in zip(rows[590:], labels[590:]):
            client.call("learn", model="m", x=x, y=y)
        good = export(client)
        time.sleep(PAUSE)
        client.call("learn", model="m", rows=rows, labels=[0] * 600)
    eager.crash_and_restart()
    latest = eager.call("snapshots", model="m")["snapshots"][-1]
    assert (latest["seen"], latest["automatic"]) == (600, True)
    eager.call("restore", model="m", snapshot=latest["name"])
    assert export(eager) == good


def test_every_automatic_snapshot_restores_and_they_thin_out_with_age(eager):
    """Single rows are journalled and batches are not, so snapshots fall on both kinds of record."""
    exports = {}
    with eager.connect() as client:
        client.call("create", model="m", task="regress", rule="kaczmarz")
    for step in range(150):
        time.sleep(PAUSE)
        seen = teach(eager, "regress", 2000 if step % 37 == 0 else 1 + step % 5, step)["seen"]
        exports[seen] = export(eager)
        if step % 40 == 0:
            eager.crash_and_restart()
    kept = eager.call("snapshots", model="m")["snapshots"]
    numbers = [int(each["name"].removeprefix("auto-")) for each in kept]
    ages = [numbers[-1] + 1 - number for number in numbers]
    assert numbers[-1] > 140 and len(kept) < 16 and ages[0] > 100
    assert all(older - newer <= max(1, older / 2) for older, newer in zip(ages, ages[1:]))
    eager.command += ["--snapshot-interval", "0"]
    eager.crash_and_restart()
    for each in kept:
        eager.call("restore", model="m", snapshot=each["name"])
        assert export(eager) == exports[each["seen"]]


def test_automatic_snapshots_do_not_rewrite_a_slow_sensors_model(eager):
    trained(eager, dict(task="regress"))
    for _ in range(20):
        time.sleep(PAUSE)
        eager.call("learn", model="m", **SAMPLE)
    assert len(names(eager)) > 5
    eager.kill()
    assert query(eager, "SELECT count(*) FROM records WHERE length(data) > 1000") == [(2,)]


@by_default
def test_by_default_a_bad_file_right_after_a_good_one_can_be_undone(client):
    trained(client)
    good = export(client)
    for _ in range(2):
        time.sleep(1.05)
        teach(client, "regress", 50, seed=1)
    assert names(client) == ["auto-1"]
    client.call("restore", model="m", snapshot="auto-1")
    assert export(client) == good


@by_default
def test_a_snapshot_is_dated_by_its_last_change_across_a_restart_and_can_be_turned_off(daemon):
    trained(daemon)
    [model] = daemon.call("list")["models"]
    daemon.crash_and_restart()
    teach(daemon, "regress")
    assert [each["time"] for each in daemon.call("snapshots", model="m")["snapshots"]] == [
        model["time"]
    ]
    daemon.call("forget", model="m", snapshot="auto-1")
    daemon.command += ["--snapshot-interval", "0"]
    daemon.crash_and_restart()
    teach(daemon, "regress")
    assert names(daemon) == []


def test_records_go_when_the_last_snapshot_that_needs_them_does(daemon, client):
    trained(client)
    for name in ("one", "two"):
        client.call("snapshot", model="m", snapshot=name)
    good = export(client)
    teach(client, "regress", 3000)
    assert client.call("forget", model="m", snapshot="one") == {"forgotten": True}
    client.call("restore", model="m", snapshot="two")
    assert export(client) == good
    for name in names(client):
        client.call("forget", model="m", snapshot=name)
    daemon.crash_and_restart()
    assert export(daemon) == good
    daemon.stop()
    assert query(daemon, "SELECT count(*) FROM records") == [(2,)]


def test_forgetting_a_snapshot_of_the_present_leaves_the_model(daemon, client):
    trained(client)
    client.call("snapshot", model="m", snapshot="now")
    client.call("forget", model="m", snapshot="now")
    daemon.crash_and_restart()
    assert daemon.call("status", model="m")["seen"] == 300 and "damaged" not in daemon.log()


def test_a_drop_takes_the_snapshots_with_it(daemon, client):
    trained(client)
    client.call("snapshot", model="m", snapshot="s")
    calls = [("drop", {}), ("create", dict(task="classify")), ("snapshots", {})]
    results = client.pipeline([(method, dict(model="m", **keys)) for method, keys in calls])
    assert results[-1] == {"snapshots": []}
    client.call("drop", model="m")
    daemon.stop()
    assert query(daemon, "SELECT model FROM records UNION SELECT model FROM snapshots") == []


def test_a_restore_does_not_rewind_the_writers_numbers(daemon, client):
    trained(client)
    teach(client, "regress", 10, source="s", seq=1)
    client.call("snapshot", model="m", snapshot="s")
    teach(client, "regress", 10, source="s", seq=11)
    client.call("restore", model="m", snapshot="s")
    daemon.crash_and_restart()
    assert teach(daemon, "regress", 15, source="s", seq=11)["duplicates"] == 10


def test_rows_go_on_awaiting_their_labels_through_a_restore(client):
    client.call("create", model="m", task="classify")
    client.call("learn", model="m", x={"a": 0}, y="low")
    client.call("predict", model="m", x={"a": 0}, id="before")
    client.call("snapshot", model="m", snapshot="s")
    client.call("label", model="m", id="before", y="low")
    client.call("learn", model="m", rows=[{"a": 5}, {"b": 9}] * 50, labels=["mid", "high"] * 50)
    assert client.call("predict", model="m", x={"b": 9}, id="after")["y"] == "high"
    client.call("restore", model="m", snapshot="s")
    assert client.call("label", model="m", id="after", y="high")["seen"] == 2
    assert client.refusal("label", model="m", id="before", y="low").code == "unknown_id"


def test_a_damaged_model_comes_back_from_a_snapshot_and_not_from_its_journal(daemon, client):
    """The records of the snapshot come right before the damaged ones, but do not lead to them."""
    trained(client)
    client.call("snapshot", model="m", snapshot="good")
    good = export(client)
    teach(client, "regress", 3000)
    daemon.stop()
    query(daemon, "UPDATE records SET data = x'00' WHERE serial > (SELECT last FROM snapshots)")
    daemon.start()
    assert names(daemon) == ["good"] and "damaged" in daemon.call("list")["models"][0]
    assert daemon.call("restore", model="m", snapshot="good") == {"seen": 300, "undo": None}
    daemon.crash_and_restart()
    assert export(daemon) == good and daemon.call("list")["models"][0]["seen"] == 300


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE records SET data = x'00' WHERE serial <= (SELECT last FROM snapshots)",
        "UPDATE snapshots SET last = (SELECT max(serial) FROM records)",
    ],
)
def test_a_damaged_snapshot_is_refused_and_the_model_stays(daemon, client, damage):
    trained(client)
    client.call("snapshot", model="m", snapshot="s")
    teach(client, "regress", 3000)
    daemon.stop()
    query(daemon, damage)
    daemon.start()
    with daemon.connect() as client:
        assert client.refusal("restore", model="m", snapshot="s").code == "damaged_model"
        assert client.seen("m") == 3300 and names(client) == ["s"]


def test_snapshots_survive_the_rebuilding_of_a_damaged_file(daemon, client):
    trained(client)
    client.call("snapshot", model="m", snapshot="s")
    teach(client, "regress", 3000)
    daemon.stop()
    [(page, size)] = query(
        daemon, "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE type='index'"
    )
    with open(daemon.state / "learnd.db", "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    daemon.start()
    assert daemon.call("restore", model="m", snapshot="s")["seen"] == 300
    assert "is rebuilt" in daemon.log()


@pytest.mark.parametrize(
    "method, name, code",
    [
        ("snapshot", "s", "snapshot_exists"),
        ("snapshot", "auto-7", "bad_request"),
        ("snapshot", "undo-", "bad_request"),
        ("snapshot", "", "bad_request"),
        ("snapshot", "a\0b", "bad_request"),
        ("snapshot", None, "bad_request"),
        ("snapshot", "x" * 65, "limit_exceeded"),
        ("restore", "s\0", "no_such_snapshot"),
        ("forget", "x" * 999, "no_such_snapshot"),
    ],
)
def test_a_bad_name_is_refused(client, method, name, code):
    trained(client)
    client.call("snapshot", model="m", snapshot="s")
    assert client.refusal(method, model="m", snapshot=name).code == code
    assert names(client) == ["s"]


def test_named_snapshots_and_undos_are_bounded(client):
    trained(client)
    for i in range(32):
        client.call("snapshot", model="m", snapshot=f"{i:64}")
    assert "32 named" in client.refusal("snapshot", model="m", snapshot="more").message
    for _ in range(12):
        client.call("restore", model="m", snapshot=f"{0:64}")
    assert names(client)[32:] == [f"undo-{number}" for number in range(5, 13)]
