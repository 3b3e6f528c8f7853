"""A crowd of clients, and a long mixed load under which nothing may pile up."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import (
    MODELS,
    SANITIZED,
    Daemon,
    allow_many_files,
    cpu_seconds,
    figure,
    mixed_samples,
    request,
    reset,
    sized,
    until,
)

CROWD = 10_000
MIB = 1 << 20


def test_ten_thousand_clients_at_once_are_each_served(daemon):
    if allow_many_files() < CROWD + 100:
        pytest.skip(f"the limit on open files is too low for {CROWD} connections")
    daemon.call("create", model="m", task="regress", rule="kaczmarz")
    memory, descriptors = daemon.memory(), daemon.descriptors()
    with ExitStack() as stack:
        crowd = [stack.enter_context(daemon.connect()) for _ in range(CROWD)]
        until(lambda: daemon.descriptors() >= CROWD)
        with daemon.paused():
            for client in crowd:
                client.send("learn", model="m", x=[1], y=1)
        assert sorted(client.receive()[3]["seen"] for client in crowd) == [*range(1, CROWD + 1)]
        assert all(client.call("predict", model="m", x=[1])["seen"] == CROWD for client in crowd)
        peak = daemon.memory("VmHWM")
    until(lambda: daemon.descriptors() <= descriptors)
    assert SANITIZED or peak - memory < CROWD * 8192
    each = (peak - memory) / CROWD
    figure(f"{CROWD} connections: peak memory {peak / MIB:.1f} MiB, {each:.0f} bytes for each")


class Load:
    """Each `chore_` is a kind of client; in a round, all of them run at once."""

    TAUGHT = {
        "sgd": MODELS["sgd"],
        "history-classes": MODELS["history-classes"],
        "replay": MODELS["replay"],
    }

    def __init__(self, daemon):
        self.daemon, self.round = daemon, 0
        self.samples = {task: mixed_samples(task, 100) for task in ("regress", "classify")}
        for model, options in self.TAUGHT.items():
            daemon.call("create", model=model, **options)
        daemon.call("create", model="late", max_pending=100, **MODELS["sgd"])
        daemon.call("create", model="categories", **MODELS["linear"])

    def chore_learn_and_predict(self, client):
        for model, options in self.TAUGHT.items():
            rows, labels = self.samples[options["task"]]
            numbered = dict(model=model, source="s", seq=1 + 100 * self.round)
            assert client.call("learn", rows=rows, labels=labels, **numbered)["learned"] == 100
            client.pipeline([("predict", dict(model=model, x=row)) for row in rows[:20]])
            client.call("explain", model=model, x=rows[0])

    def chore_label_late(self, client):
        """Half of the labels never come, so in time only a sample of the rows is kept."""
        rows, labels = self.samples["regress"]
        ids = [f"{self.round} {i}" for i in range(40)]
        client.pipeline([("predict", dict(model="late", x=x, id=i)) for x, i in zip(rows, ids)])
        for y, i in zip(labels, ids[20:]):
            client.send("label", model="late", y=y, id=i)
        errors = [client.receive()[2] for _ in ids[20:]]
        assert {error["code"] for error in errors if error} <= {"unknown_id"}

    def chore_bring_new_categories(self, client):
        """More than a model keeps, and so many that its journal is replaced again and again."""
        rows = [{"visitor": f"{self.round} {i}"} for i in range(1000 if self.round else 20_000)]
        client.call("learn", model="categories", rows=rows, labels=[1] * len(rows))

    def chore_come_and_go(self, client):
        name = f"brief {self.round}"
        client.call("import", model=name, **client.call("export", model="sgd"))
        client.call("snapshot", model=name, snapshot="dropped with it")
        client.call("drop", model=name)
        client.call("create", model=name, task="classify")
        client.call("learn", model=name, x={name: 1}, y=name)
        client.call("drop", model=name)

    def chore_go_back(self, client):
        version = dict(model="replay", snapshot=f"round {self.round}")
        for method in "snapshot", "restore", "forget":
            client.call(method, **version)
        client.call("snapshots", model="replay")

    def chore_back_up(self, client):
        """Every other backup is abandoned."""
        if self.round % 5:
            return
        part = client.call("backup", offset=0)
        offset = len(part["data"])
        while self.round % 2 and offset < part["size"]:
            offset += len(client.call("backup", offset=offset)["data"])

    def chore_break_off(self, _):
        chance = random.Random(self.round)
        message = request(2, "predict", model="sgd", rows=self.samples["regress"][0])
        for i in range(10):
            with self.daemon.connect() as visitor:
                visitor.socket.sendall(message + message[: chance.randrange(len(message))])
                if i % 2:
                    reset(visitor)

    def play_round(self):
        def run(name):
            with self.daemon.connect() as client:
                getattr(self, name)(client)

        chores = [name for name in dir(self) if name.startswith("chore_")]
        with ThreadPoolExecutor(len(chores)) as threads:
            list(threads.map(run, chores))
        self.round += 1


def test_a_mixed_load_leaves_memory_descriptors_and_database_flat(tmp_path):
    rounds, pace = sized((30 if SANITIZED else 90, 0), (4500, 0.2))
    with Daemon(tmp_path, "--snapshot-interval", "10ms") as daemon:
        descriptors = daemon.descriptors()
        load, memory, disk, began = Load(daemon), [], [], time.monotonic()
        while load.round < rounds:
            load.play_round()
            until(lambda: daemon.descriptors() <= descriptors)
            memory.append(daemon.memory() / MIB)
            disk.append((daemon.state / "learnd.db").stat().st_size / MIB)
            time.sleep(max(0, began + pace * load.round - time.monotonic()))
        minutes, cpu = (time.monotonic() - began) / 60, cpu_seconds(daemon)
        folder = sum(file.stat().st_size for file in daemon.state.iterdir()) / MIB
        assert daemon.call("status", model="categories")["overflow"] > 1000 * (rounds - 1)
        late = daemon.call("status", model="late")
    fates = [late["pending"][fate] for fate in ("waiting", "evicted")]
    assert late["seen"] > 100 and late["seen"] + sum(fates) == 40 * rounds

    memory, disk = (
        [round(max(sizes[rounds * i // 3 : rounds * (i + 1) // 3]), 1) for i in range(3)]
        for sizes in (memory, disk)
    )
    figure(
        f"{rounds} rounds in {minutes:.1f} minutes, {cpu:.0f} s of CPU; most in each third: memory "
        f"{memory} MiB, database {disk} MiB; folder at the end {folder:.1f} MiB; "
        f"{descriptors} descriptors after every round"
    )
    assert SANITIZED or memory[2] < 1.1 * memory[1] + sized(8, 2)
    assert disk[2] < 1.1 * disk[1] + sized(4, 1)
    assert folder < disk[2] + 20
