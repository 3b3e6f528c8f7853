"""What was acknowledged survives, and a restarted model goes on as if nothing had happened."""

import random
import resource
import signal
import time
from contextlib import contextmanager, suppress

import pytest
from harness import (
    MODELS,
    PATIENCE,
    RpcError,
    floats,
    mixed_samples,
    notification,
    numeric_samples,
    query,
    request,
    run_daemon,
    start_long_batch,
    until,
)

JOURNAL = 1
SAMPLE = dict(x={"a": 1}, y=1)


def varied_requests(task, chance):
    """Singles, batches up to a length that is sliced, packed rows and refused ones."""
    sizes = [chance.choice([1] * 12 + [5, 5, 30, 30, 400]) for _ in range(200)]
    rows, labels = mixed_samples(task, sum(sizes))
    requests = []
    for size in sizes:
        x, y, rows, labels = rows[:size], labels[:size], rows[size:], labels[size:]
        if size == 1:
            requests.append(dict(x=x[0], y=y[0], weight=chance.choice([None, None, 0, 2])))
        elif chance.random() < 0.3:
            x = floats([[row["a"], row["b"]] for row in x])
            requests.append(dict(rows=x, columns=["a", "b"], labels=floats(y)))
        else:
            requests.append(dict(rows=x + [{"a": []}], labels=y + [1]))
    return [dict(each, predictions=True) for each in requests]


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_model_goes_on_bit_for_bit_after_restarts_at_random_moments(daemon, options, ending):
    def messages(model, start, end):
        numbered = list(enumerate(requests))[start:end]
        return b"".join(request(i, "learn", model=model, **each) for i, each in numbered)

    chance = random.Random(f"{options} {ending}")
    requests = varied_requests(options["task"], chance)
    for model in ("unbroken", "m"):
        daemon.call("create", model=model, **options)
    with daemon.connect() as client:
        unbroken = sorted(client.finish(messages("unbroken", 0, None)))
    boundaries = [0] + [result["seen"] for _, _, _, result in unbroken]

    done = 0
    while done < len(requests):
        with daemon.connect() as client:
            replies = []
            for _ in range(chance.randint(1, 6)):  # keeps a few requests ahead of the replies
                end = min(done + chance.randint(1, 12), len(requests))
                client.socket.sendall(messages("m", done, end))
                if done < end:
                    replies.append(client.receive())
                done = end
            client.socket.sendall(messages("m", done, done + 5))
            time.sleep(chance.choice([0, 0.0003, 0.001]))
            daemon.process.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGTERM)
            with suppress(ConnectionResetError):
                while reply := client.receive():
                    replies.append(reply)
        assert daemon.process.wait(PATIENCE) == (-signal.SIGKILL if ending == "kill" else 0)
        assert replies == [unbroken[number] for _, number, _, _ in replies]
        daemon.start()
        done = boundaries.index(daemon.call("status", model="m")["seen"])
        acknowledged = 1 + max(number for _, number, _, _ in replies)
        assert done >= acknowledged if ending == "kill" else done == acknowledged

    probes, _ = mixed_samples(options["task"], 50, seed=1)
    with daemon.connect() as client:
        assert client.fingerprint("m", probes) == client.fingerprint("unbroken", probes)


def feed_slowly(daemon, model, options, count, columns=5):
    """Gives a new model one batch, and then `count` samples in a commit each."""
    rows, labels = numeric_samples(options["task"], 600 + count, columns)
    with daemon.connect() as client:
        client.call("create", model=model, **options)
        client.call("learn", model=model, rows=rows[:600], labels=labels[:600])
        for x, y in zip(rows[600:], labels[600:]):
            client.call("learn", model=model, x=x, y=y)


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_a_clean_stop_leaves_no_journal_to_replay(daemon, stop_signal):
    feed_slowly(daemon, "m", MODELS["sgd"], 3)
    with daemon.connect() as idle:
        idle.socket.sendall(notification("learn", model="m", **SAMPLE))
        assert idle.seen("m") == 604
        daemon.process.send_signal(stop_signal)
        assert daemon.process.wait(PATIENCE) == 0
        assert idle.remaining() == []
    assert query(daemon, "SELECT kind FROM records ORDER BY serial")[-1] != (JOURNAL,)
    daemon.start()
    assert daemon.call("status", model="m")["seen"] == 604


def test_a_stop_finishes_the_batch_under_way(daemon, client):
    rows = start_long_batch(daemon, client, "m")
    daemon.process.terminate()
    assert [result["seen"] for _, _, _, result in client.finish()] == [rows]
    assert daemon.process.wait(PATIENCE) == 0
    daemon.start()
    assert daemon.call("status", model="m")["seen"] == rows


def test_a_stop_does_not_wait_for_ever_on_a_client(daemon, client):
    client.socket.sendall(request(1, "ping") + request(2, "ping")[:-1])
    client.receive()
    daemon.stop()


def test_no_part_of_an_unfinished_batch_reaches_the_disk(daemon, client):
    daemon.call("create", model="m", task="regress", rule="kaczmarz", replay=1000)
    column = floats(range(500_000))
    client.socket.sendall(
        notification("learn", model="m", rows=[[1] * 100] * 20, labels=[1] * 20)
        + request(1, "learn", model="m", rows=column, columns=1, labels=column)
    )
    until(lambda: daemon.call("status", model="m")["seen"] > 20)
    daemon.call("create", model="other", task="regress")  # commits what is pending
    daemon.crash_and_restart()
    assert daemon.call("status", model="m")["seen"] == 20


def test_a_notification_is_committed_unasked(daemon, client):
    client.call("create", model="m", task="regress")
    log = daemon.state / "learnd.db-wal"
    size = log.stat().st_size
    client.socket.sendall(notification("learn", model="m", **SAMPLE))
    until(lambda: log.stat().st_size > size)
    client.call("create", model="m", task="regress")  # lets that commit end
    daemon.crash_and_restart()
    assert daemon.call("status", model="m")["seen"] == 1


@pytest.mark.parametrize("crash_every", [1, 3, 8])
def test_create_drop_and_create_again_survive_a_kill(daemon, crash_every):
    def summary():
        return [(model["task"], model["seen"]) for model in daemon.call("list")["models"]]

    steps = [
        ("create", dict(task="regress"), [("regress", 0)]),
        ("learn", SAMPLE, [("regress", 1)]),
        ("learn", SAMPLE, [("regress", 2)]),
        ("drop", {}, []),
        ("create", dict(task="classify"), [("classify", 0)]),
        ("learn", SAMPLE, [("classify", 1)]),
        ("drop", {}, []),
        ("create", dict(task="regress"), [("regress", 0)]),
    ]
    for start in range(0, len(steps), crash_every):
        group = steps[start : start + crash_every]
        with daemon.connect() as client:
            client.finish(b"".join(request(1, name, model="m", **keys) for name, keys, _ in group))
        daemon.crash_and_restart()
        assert summary() == group[-1][2]


def test_another_vector_target_replays_every_row(daemon, options):
    if daemon.call("ping")["vector"] == "portable":
        pytest.skip("this processor has only one target")
    feed_slowly(daemon, "m", options, 5)
    before = daemon.call("status", model="m")
    daemon.command += ["--vector", "portable"]
    daemon.crash_and_restart()
    after = daemon.call("status", model="m")
    assert (after["vector"], after["seen"]) == ("portable", 605)
    assert after["baselines"] == before["baselines"]
    assert after["score"] == pytest.approx(before["score"], rel=0.01)


def test_a_slow_sensor_is_journalled_and_its_model_not_rewritten(daemon):
    feed_slowly(daemon, "m", dict(task="regress"), 50)
    daemon.kill()
    latest = query(daemon, "SELECT kind, length(data) FROM records ORDER BY serial")[-50:]
    assert all(kind == JOURNAL and size < 100 for kind, size in latest)


def test_the_database_levels_off(daemon):
    def size_after(count):
        with daemon.connect() as client:
            for _ in range(count):
                client.call("learn", model="m", x=[0.5] * 100, y=1)
        daemon.stop()
        daemon.start()
        return (daemon.state / "learnd.db").stat().st_size

    daemon.call("create", model="m", task="regress", rule="kaczmarz")
    assert 1.5 * size_after(150) > size_after(250)


@contextmanager
def failing_disk(daemon):
    """No write of a whole page can succeed, though the log still has room."""
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    yield
    if daemon.process.poll() is None:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)


def learn_in_vain(daemon, client):
    client.send("learn", model="m", **SAMPLE)
    until(lambda: "cannot commit" in daemon.log())
    assert client.seen("m") == 1  # overtakes the reply that is withheld


def test_a_failing_disk_withholds_replies_and_refuses_changes_until_it_recovers(daemon, client):
    client.call("create", model="m", task="regress")
    with failing_disk(daemon):
        learn_in_vain(daemon, client)
        assert client.refusal("learn", model="m", **SAMPLE).code == "storage_failed"
        assert client.refusal("create", model="n", task="regress").code == "storage_failed"
        assert client.refusal("drop", model="m").code == "storage_failed"
        assert client.call("predict", model="m", x={"a": 1})["seen"] == 1
    assert client.receive()[3]["seen"] == 1
    assert client.call("learn", model="m", **SAMPLE)["seen"] == 2
    daemon.crash_and_restart()
    assert [model["seen"] for model in daemon.call("list")["models"]] == [2]


def test_a_failing_disk_is_named_as_the_system_names_it(daemon, client):
    client.call("create", model="m", task="regress")
    with failing_disk(daemon):
        learn_in_vain(daemon, client)
        assert "File too large" in client.refusal("drop", model="m").message


def test_a_stop_on_a_failing_disk_acknowledges_nothing_and_exits_1(daemon, client):
    client.call("create", model="m", task="regress")
    with failing_disk(daemon):
        learn_in_vain(daemon, client)
        daemon.process.terminate()
        assert client.remaining() == []
        assert daemon.process.wait(PATIENCE) == 1
    daemon.start()
    assert daemon.call("status", model="m")["seen"] == 0


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_it_starts_and_predicts_on_a_full_disk(daemon, ending):
    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))

    daemon.call("create", model="m", task="regress")
    daemon.call("learn", model="m", **SAMPLE)
    getattr(daemon, ending)()
    daemon.popen["preexec_fn"] = leave_no_room
    daemon.start()
    with daemon.connect() as client:
        assert client.call("predict", model="m", x={"a": 1})["seen"] == 1
        assert client.call("export", model="m")["data"]
        assert client.refusal("backup").code == "storage_failed"
    daemon.kill()


def test_a_restore_that_a_failing_disk_overtakes_is_refused_and_holds_up_nothing(daemon, client):
    client.call("create", model="m", task="regress")
    client.call("snapshot", model="m", snapshot="s")
    with failing_disk(daemon):
        client.socket.sendall(notification("learn", model="m", **SAMPLE))
        assert client.refusal("restore", model="m", snapshot="s").code == "storage_failed"
        assert client.call("predict", model="m", rows=[{"a": 1}])["seen"] == 1
        assert len(client.call("snapshots", model="m")["snapshots"]) == 1
    until(lambda: "commits succeed again" in daemon.log())


PROBES = [[1, 2, 3, 4, 5]]
SPOIL_DATA = "UPDATE records SET data = zeroblob(length(data))"
SPOIL_KIND = "UPDATE records SET kind = 1 - kind"


def fingerprint(daemon, model="m"):
    with daemon.connect() as client:
        return client.fingerprint(model, PROBES)


def spoil(daemon, damage, model, serial):
    query(daemon, f"{damage} WHERE model = ? AND serial = ?", model, serial)


def serials(daemon, model):
    rows = query(daemon, "SELECT serial FROM records WHERE model = ? ORDER BY serial", model)
    return [serial for serial, in rows]


@pytest.mark.parametrize("singles", [0, 3], ids=["stored twice", "led to by a journal"])
def test_any_one_record_may_be_damaged_after_a_clean_stop(daemon, singles):
    for i in range(2 + singles):
        feed_slowly(daemon, str(i), MODELS["sgd"], singles)
    expected = fingerprint(daemon, "0")
    daemon.stop()
    for i in range(2 + singles):
        spoil(daemon, SPOIL_DATA, str(i), serials(daemon, str(i))[i])
    daemon.start()
    for mended in (2 + singles, 0):
        assert all(fingerprint(daemon, str(i)) == expected for i in range(2 + singles))
        assert daemon.log().count("was damaged") == mended
        daemon.stop()
        daemon.start()


def test_a_journal_record_marked_as_a_checkpoint_is_not_skipped(daemon):
    feed_slowly(daemon, "m", MODELS["sgd"], 3)
    expected = fingerprint(daemon)
    daemon.kill()
    spoil(daemon, SPOIL_KIND, "m", serials(daemon, "m")[-2])
    daemon.start()
    assert fingerprint(daemon) == expected


@pytest.mark.parametrize(
    "damage, cause",
    [
        (f"{SPOIL_DATA} WHERE model = 'm' AND kind = 0", "every checkpoint"),
        (f"{SPOIL_DATA} WHERE model = 'm' AND kind = 1", "journal record"),
        ("UPDATE records SET serial = serial + 100 WHERE model = 'm' AND kind = 1", "missing"),
    ],
)
def test_a_damaged_model_is_kept_as_it_is_and_stops_no_other(daemon, damage, cause):
    for model in ("m", "sound"):
        feed_slowly(daemon, model, MODELS["sgd"], 3)
    expected = fingerprint(daemon, "sound")
    daemon.kill()
    query(daemon, damage)
    records = query(daemon, "SELECT * FROM records WHERE model = 'm'")
    daemon.start()
    assert fingerprint(daemon, "sound") == expected
    with daemon.connect() as client:
        for method, params in [("status", {}), ("learn", SAMPLE), ("create", MODELS["sgd"])]:
            assert client.refusal(method, model="m", **params).code == "damaged_model"
        assert client.call("list")["models"][0] == {"name": "m", "damaged": True}
    assert daemon.log().count(cause) == 1
    daemon.stop()
    assert query(daemon, "SELECT * FROM records WHERE model = 'm'") == records

    daemon.start()
    daemon.call("drop", model="m")
    daemon.call("create", model="m", task="classify")
    daemon.crash_and_restart()
    assert daemon.call("status", model="m")["seen"] == 0


def test_a_lost_page_of_the_file_costs_at_most_the_models_on_it(daemon):
    models = ["a", "b", "c"]
    for model in models:
        feed_slowly(daemon, model, dict(task="regress", budget=256), 3)
    expected = fingerprint(daemon, "a")
    daemon.stop()
    file, [(size,)] = daemon.state / "learnd.db", query(daemon, "PRAGMA page_size")
    whole, losses = file.read_bytes(), []
    for at in range(size, len(whole), size):
        file.write_bytes(whole[:at] + bytes(size) + whole[at + size :])
        daemon.start()
        for model in models:
            with suppress(RpcError):
                daemon.call("status", model=model)
        sound = [model["name"] for model in daemon.call("list")["models"] if "seen" in model]
        assert all(fingerprint(daemon, model) == expected for model in sound)
        losses.append(len(models) - len(sound))
        for model in models:
            daemon.call("drop", model=model)
        daemon.stop()
    assert losses.count(0) > len(losses) / 2  # most pages hold a part of only one checkpoint
    assert (daemon.state / "learnd.db.damaged").exists()


@pytest.mark.parametrize("finder", ["a load", "a commit"])
def test_models_in_memory_outlive_the_loss_of_their_pages(daemon, finder):
    models = [f"{i:03}" for i in range(300)]  # more than SQLite's cache holds
    rows, labels = numeric_samples("regress", 50, columns=100)
    lesson = dict(rows=floats(rows), columns=100, labels=floats(labels))
    with daemon.connect() as client:
        client.call("create", model="*", task="regress", rule="kaczmarz")
        for model in models:
            client.call("learn", model=model, **lesson)
    daemon.stop()
    [(size,)] = query(daemon, "PRAGMA page_size")
    pages = query(daemon, "SELECT pageno FROM dbstat WHERE name = 'records' AND pagetype = 'leaf'")
    daemon.start()
    with daemon.connect() as client:
        client.pipeline([("status", dict(model=model)) for model in models[1:]])
        with open(daemon.state / "learnd.db", "r+b") as file:
            for (page,) in pages[:12]:
                file.seek((page - 1) * size)
                file.write(bytes(size))
        if finder == "a load":
            assert client.refusal("status", model="000").code == "damaged_model"
        client.send("learn", model="001", **SAMPLE)
        if finder == "a commit":
            client.send("learn", model="002", rows=rows * 9, labels=labels * 9)
        client.finish()
    assert "is rebuilt" in daemon.log()
    daemon.crash_and_restart()
    assert [daemon.call("status", model=model)["seen"] for model in ("001", "003")] == [51, 50]


def test_a_file_that_is_cut_short_gives_up_what_is_left(daemon):
    for model in "ab":
        feed_slowly(daemon, model, MODELS["sgd"], 0)
    expected = fingerprint(daemon, "a")
    daemon.stop()
    file = daemon.state / "learnd.db"
    file.write_bytes(file.read_bytes()[:-4096])
    daemon.start()
    assert "is rebuilt" in daemon.log()
    assert fingerprint(daemon, "a") == expected


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda daemon: query(daemon, "PRAGMA user_version = 99"), "format 99"),
        (lambda daemon: query(daemon, "PRAGMA application_id = 7"), "another program"),
        (lambda daemon: (daemon.state / "learnd.db").write_text("notes\n" * 99), "not a database"),
    ],
)
def test_a_database_that_is_not_ours_to_read_is_refused_untouched(daemon, change, cause):
    def files():
        return {file.name: file.read_bytes() for file in daemon.state.iterdir()}

    daemon.call("create", model="m", task="regress")
    daemon.stop()
    change(daemon)
    before = files()
    refused = run_daemon(*daemon.command[1:])
    assert refused.returncode == 1 and cause in refused.stderr
    assert files() == before
