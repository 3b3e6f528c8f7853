"""The Nth allocation fails, or the Nth write, for each N of a scenario that calls every method.

A client that repeats what failed must get the replies, and leave the state, of a run with no fault.
"""

import random
import re
import select
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from credentials import new_token
from faults import FaultyDaemon, cut_power
from harness import (
    MODELS,
    PATIENCE,
    SANITIZED,
    Daemon,
    figure,
    floats,
    mixed_samples,
    numeric_samples,
    query,
    sized,
)

KINDS = {
    "kernel": dict(task="classify", budget=8, history=2),
    "gaussian": dict(MODELS["quantiles"], kernel="gaussian", budget=8),
    "replay": dict(MODELS["replay"], replay=1000, budget=8),  # so slow that its batches are sliced
    "sparse": MODELS["sparse"],
}
ALREADY_DONE = dict(
    label="unknown_id",
    drop="no_such_model",
    snapshot="snapshot_exists",
    forget="no_such_snapshot",
    promote="no_challenger",
    dismiss="no_challenger",
)
CAUSES = "error: .*(memory|disk I/O|is full|Input/output|No space)"
VARYING_REPLIES = {"snapshot", "snapshots", "backup", "list", "trace"}  # they hold the time of day
VARYING_REPLIES |= {"record"}  # a repeat is a duplicate


def lessons(model, source):
    rows, labels = mixed_samples(KINDS[model]["task"], 24, seed=ord(source))
    numbered = dict(model=model, source=source)
    return [
        ("learn", dict(numbered, seq=1, rows=rows[:22], labels=labels[:22], anomalies=True)),
        ("predict", dict(model=model, x=rows[22], id=source)),
        ("learn", dict(numbered, seq=23, x=rows[23], y=labels[23], predictions=True)),
    ]


def label(model, source):
    return "label", dict(model=model, id=source, y=1)


def leave_a_crash(folder):
    """Checkpoints, journals, waiting rows and a snapshot, for a start to recover."""
    with Daemon(folder) as daemon, daemon.connect() as client:
        for model in "kernel", "replay":
            client.call("create", model=model, **KINDS[model])
            client.pipeline(lessons(model, "a") + [label(model, "a")])
        client.call("snapshot", model="kernel", snapshot="old")
        exported = client.call("export", model="kernel")["data"]
        for method, params in lessons("kernel", "b") + lessons("replay", "b"):
            client.call(method, **params)
        daemon.kill()
    return exported


def every_method(exported):
    rows, labels = numeric_samples("regress", 30)
    packed = dict(rows=floats(rows), columns=list("abcde"), labels=floats(labels))
    steps = [("ping", {}), label("kernel", "b"), label("replay", "b")]
    for model in "gaussian", "sparse":
        steps += [("create", dict(KINDS[model], model=model))]
        steps += lessons(model, "c") + [label(model, "c")]
    return steps + [
        ("snapshot", dict(model="replay", snapshot="good")),
        ("learn", dict(packed, model="replay", source="c", seq=1)),
        ("predict", dict(model="kernel", rows=[{"a": 1, "stranger": 2}] * 200)),
        ("explain", dict(model="kernel", x={"a": 1, "site": "site 1"})),
        ("weights", dict(model="sparse")),
        ("status", dict(model="kernel", source="b")),
        ("restore", dict(model="replay", snapshot="good")),
        ("forget", dict(model="kernel", snapshot="old")),
        ("snapshots", dict(model="replay")),
        ("export", dict(model="gaussian")),
        ("import", dict(model="copy", data=exported)),
        ("import", dict(model="kernel", data=exported)),
        ("backup", dict(offset=0)),
        ("set", dict(model="sparse", target="y", calendar=True)),
        ("subscribe", dict(model="sparse", events="drift")),
        ("record", dict(model="sparse", x={"a": 1, "y": 2}, time=10**18, predictions=True)),
        ("record", dict(model="sparse", x={"a": 1})),
        ("set", dict(model="sparse", window=5, lookback=60, alarm=0.05, when="a>0", stream="s")),
        ("renew", dict(model="sparse")),
        ("record", dict(model="sparse", x={"a": 1, "mode": "on"}, time=10**18, device="d")),
        ("record", dict(model="sparse", x={"y": 2}, time=10**18, device="d", predictions=True)),
        ("clear", dict(model="sparse")),
        ("alarms", {}),
        ("pause", dict(model="sparse")),
        ("resume", dict(model="sparse")),
        ("drop", dict(model="sparse")),
        ("learn", dict(model="copy", source="d", seq=1, x={"a": 1}, y="new class")),
        ("create", dict(model="pump/*", start_from="gaussian", target="y", key="device")),
        ("predict", dict(model="pump/1", x={"a": 1})),
        ("learn", dict(model="pump/1", source="e", seq=1, x={"a": 1}, y=1)),
        ("predict", dict(model="pump/1", x={"a": 2}, id="e")),
        ("challenge", dict(model="pump/1", rule="kaczmarz")),
        ("promote", dict(model="pump/1")),
        ("challenge", dict(model="pump/1", start_from="replay")),
        label("pump/1", "e"),  # a challenger may miss these, so it must be one that is dismissed
        ("predict", dict(model="pump/1", x={"b": 2}, id="f")),
        label("pump/1", "f"),
        ("learn", dict(model="pump/1", source="e", seq=2, x={"c": 1}, y=1)),
        ("dismiss", dict(model="pump/1")),
        ("set", dict(model="pump/1", default_label=0)),
        *[("predict", dict(model="pump/1", x={"a": 3}, id=name)) for name in "gh"],
        label("pump/1", "h"),  # it is held until the next
        label("pump/1", "g"),
        ("predict", dict(model="pump/1", x={"a": 4}, id="i")),  # or, short of memory, until this
        label("pump/1", "i"),
        ("trace", dict(model="pump/1")),
        ("list", {}),
    ]


def read_state(daemon):
    with daemon.connect() as client:
        return {
            name: (client.call("export", model=name), client.call("snapshots", model=name))
            for name in (model["name"] for model in client.call("list")["models"])
        }


def timeless(state):
    """Without the times of snapshots, and the automatic ones, which a repeated call adds to."""
    return {
        name: (data, [(s["name"], s["seen"]) for s in kept["snapshots"] if not s["automatic"]])
        for name, (data, kept) in state.items()
    }


class Caller:
    """Repeats each call until it succeeds, and checks every way in which it fails."""

    def __init__(self, daemon):
        self.daemon, self.client = daemon, None
        self.fault, self.lasting = daemon.plan.get("FAULT"), "FAULT_LASTS" in daemon.plan
        self.met = set()

    def hang_up(self):
        if self.client:
            self.client.socket.close()
        self.client = None

    def check_service_on_a_failed_disk(self):
        with self.daemon.connect() as client:
            for model in KINDS.keys() & {model["name"] for model in client.call("list")["models"]}:
                if model != "sparse":  # which may have been dropped since the last commit
                    client.call("predict", model=model, x={"a": 1})
            assert client.refusal("create", model="x", task="regress").code == "storage_failed"

    def end_lasting_fault(self):
        if not self.lasting or not self.daemon.struck():
            return
        if self.fault != "allocation" and "cannot commit" in self.daemon.log():
            self.check_service_on_a_failed_disk()
        if self.daemon.plan["FAULT_AT"] % 4 == 0:
            time.sleep(0.25)  # so that a retry fails too
        self.daemon.release()
        self.lasting = False

    def exchange(self, method, params):
        """The reply, or None if the daemon hung up."""
        with suppress(ConnectionError):
            self.client = self.client or self.daemon.connect()
            self.client.send(method, **params)
            while self.lasting and not select.select([self.client.socket], [], [], 0.02)[0]:
                self.end_lasting_fault()
            return self.client.receive()

    def check_failure(self, method, error):
        assert self.daemon.struck() and self.daemon.process.poll() is None, (method, error)
        self.met.add(error["code"] if error else "hang-up")
        if self.fault == "allocation":
            assert not error or "memory" in error["message"], (method, error)
            assert not error or error["code"] in ("out_of_memory", "storage_failed"), error
        else:
            assert error and error["code"] == "storage_failed", (method, error)

    def call(self, method, **params):
        """The result, or None for a change whose first reply was lost."""
        deadline, unanswered = time.monotonic() + PATIENCE, False
        while time.monotonic() < deadline:
            _, number, error, result = self.exchange(method, params) or [None] * 4
            if unanswered and error and error["code"] == ALREADY_DONE.get(method):
                return None
            if number and not error:
                return None if unanswered and "undo" in result else result
            self.check_failure(method, error)
            unanswered |= not error
            if not number:
                self.hang_up()
            self.end_lasting_fault()
            time.sleep(0.01)
        raise AssertionError(f"{method} never worked again")


def assert_same_reply(method, result, expected):
    if method == "learn" and result["duplicates"]:
        assert result["seen"] == expected["seen"], "rows that were never learnt count as duplicates"
    elif result is not None and method not in VARYING_REPLIES:
        assert result == expected, method


def assert_clean_exit(daemon):
    status, log = daemon.process.wait(PATIENCE), daemon.log()
    assert not re.search("Sanitizer|runtime error|damaged", log)
    assert status == 0 or (status == 1 and daemon.struck() and re.search(CAUSES, log))
    assert daemon.tally()[1] == 0, "a leak"


class Scenario:
    def __init__(self, folder, origin, steps):
        self.folder, self.origin, self.steps = folder, origin, steps
        self.replies = self.state = None
        self.run()

    def play(self, caller):
        """Returns the replies, which end early at a row that was refused for want of memory, or at
        one that was predicted twice, since the model counts that."""
        replies = []
        for method, params in self.steps:
            result = caller.call(method, **params)
            if method in ("learn", "label") and result and result["refused"]:
                assert {refusal["code"] for refusal in result["refused"]} == {"out_of_memory"}
                assert caller.call("status", model=params["model"])["seen"] == result["seen"]
                caller.met.add("refused row")
                break
            if method == "predict" and "id" in params and caller.met:
                if caller.call("status", model=params["model"])["pending"]["replaced"]:
                    caller.call("create", model=params["model"])  # which waits for the disk
                    break
            if self.replies:
                assert_same_reply(method, result, self.replies[len(replies)])
            replies.append(result)
        return replies

    def serve(self, daemon, cut):
        """Leaves in `cut` what a power cut after the last reply would have."""
        caller = Caller(daemon)
        try:
            replies = self.play(caller)
        finally:
            caller.hang_up()
        shutil.copytree(daemon.state, cut / "state")
        cut_power(cut / "state", "all is lost", random.Random(0))
        daemon.process.terminate()
        assert_clean_exit(daemon)
        return replies, caller.met | set(re.findall("cannot commit", daemon.log()))

    def check_stored(self, folders, whole):
        states = []
        for folder in folders:
            with Daemon(folder) as daemon:
                states.append(timeless(read_state(daemon)))
                daemon.kill()
            assert "damaged" not in daemon.log()
            assert query(daemon, "PRAGMA integrity_check") == [("ok",)]
        self.state = self.state or states[0]
        assert states[0] == states[1], "a power cut and a clean stop leave different states"
        assert not whole or states[0] == self.state

    def run(self, **plan):
        """Returns how many chances the fault had, and what the client met."""
        folder = self.folder / "-".join(map(str, ["run", *plan.values()]))
        shutil.copytree(self.origin, folder)
        with FaultyDaemon(folder, **plan) as daemon:
            if not (started := daemon.start()):
                assert_clean_exit(daemon)
                daemon.plan = {}
                assert daemon.start(), daemon.log()
            replies, met = self.serve(daemon, folder / "cut")
        self.replies = self.replies or replies
        chances = daemon.tally()[0]
        self.check_stored([folder, folder / "cut"], len(replies) == len(self.steps))
        shutil.rmtree(folder)
        return chances, met if started else {"refused start"}


@pytest.fixture(scope="module", params=["first start", "every method"])
def scenario(request, tmp_path_factory):
    folder, origin = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("origin")
    if request.param == "every method":
        return Scenario(folder, origin, every_method(leave_a_crash(origin)))
    return Scenario(folder, origin, [("create", dict(model="m", task="regress"))])


def test_the_scenario_calls_every_method(client):
    known = client.refusal("?").message.split("there are:")[1].replace(",", " ").split()
    assert {method for method, _ in every_method(b"")} == set(known) - {"auth"}  # see below


def try_each(name, chances, few, attempt):
    """Every N in `make soak`, and otherwise a few. An attempt returns what the client met."""

    def outcome(at):
        try:
            return attempt(at)
        except Exception as failure:
            failures.append(f"at {at}: {failure!r:.300}")
            return set()

    failures, points = [], range(1, chances + 1)
    points = sized(random.Random(name).sample(points, few), points)
    with ThreadPoolExecutor(4) as runs:
        met = Counter(each for outcomes in runs.map(outcome, points) for each in outcomes)
    assert not failures, "\n".join(failures)
    figure(f"{name}: {len(points)} of {chances} made to fail; met {dict(met)}")


@pytest.mark.parametrize("lasts", [{}, {"FAULT_LASTS": 1}], ids=["once", "lasting"])
@pytest.mark.parametrize("fault", ["allocation", "io_error", "disk_full"])
def test_any_one_may_fail(request, scenario, fault, lasts):
    """The folder of a run that goes wrong is kept, with the stack of the fault in its log."""
    chances, _ = scenario.run(FAULT=fault)
    few = len(scenario.steps) * (2 if fault == "allocation" else 1) // (8 if SANITIZED else 3) + 4
    name = request.node.callspec.id
    try_each(name, chances, few, lambda at: scenario.run(FAULT=fault, FAULT_AT=at, **lasts)[1])


def test_a_token_works_again_after_any_allocation_failed(tmp_path):
    def sign_in(at):
        folder, plan = tmp_path / str(at), dict(FAULT="allocation", FAULT_AT=at)
        with FaultyDaemon(folder, *flags, **plan) as daemon:
            caller = Caller(daemon)
            if daemon.start():
                assert caller.call("auth", token=secret)["rights"] == "admin"
                caller.hang_up()
                daemon.process.terminate()
            assert daemon.process.wait(PATIENCE) in (0, 1, 2)
            chances, leaked = daemon.tally()
        assert leaked == 0
        shutil.rmtree(folder)
        return chances, caller.met if daemon.address else {"refused start"}

    secret, flags = new_token(tmp_path / "tokens", "a"), ["--tokens", tmp_path / "tokens"]
    try_each("a token", sign_in(0)[0], 8, lambda at: sign_in(at)[1])
