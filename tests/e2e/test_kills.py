"""Kills and power cuts at random moments, under writers that resend what was not answered."""

import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from faults import POWER_CUTS, FaultyDaemon, cut_power
from harness import MODELS, PATIENCE, SANITIZED, Daemon, figure, mixed_samples, sized

OWN = ["sgd-classes", "replay", "history", "sparse"]
SHARED = "quantiles"
WINDOW = 3


class Loss(AssertionError):
    """Something that was acknowledged is not there."""


class Writer:
    """An endless stream of numbered requests for the model that is named after its kind."""

    def __init__(self, model, source):
        self.model, self.source = model, source
        self.chance = random.Random(model + source)
        self.samples = itertools.cycle(zip(*mixed_samples(MODELS[model]["task"], 2000)))
        self.requests, self.next_seq, self.answered, self.duplicates = [], 1, 0, 0

    def request(self, number):
        while number >= len(self.requests):
            size = self.chance.choice([1] * 10 + [5, 5, 30, 150])
            rows, labels = zip(*itertools.islice(self.samples, size))
            numbering = dict(model=self.model, source=self.source, seq=self.next_seq)
            self.requests.append(dict(numbering, rows=rows, labels=labels))
            self.next_seq += size
        return self.requests[number]

    def take(self, reply):
        _, _, error, result = reply
        assert not error, error
        assert result["learned"] + result["duplicates"] == len(self.request(self.answered)["rows"])
        self.duplicates += result["duplicates"]
        self.answered += 1

    def write(self, client):
        """Until the daemon dies."""
        for number in itertools.count(self.answered):
            client.send("learn", **self.request(number))
            if number - self.answered >= WINDOW:
                if not (reply := client.receive()):
                    return
                self.take(reply)

    def finish(self, client):
        for request in self.requests[self.answered :]:
            client.send("learn", **request)
            self.take(client.receive())

    def stored(self, client):
        """How many of its rows the model has taken."""
        seq = client.call("status", model=self.model, source=self.source)["next_seq"]
        if seq < self.request(self.answered)["seq"]:
            raise Loss(f"{self.model} has only {seq - 1} rows of {self.source}")
        assert seq in [each["seq"] for each in self.requests[self.answered :]] + [self.next_seq]
        return seq - 1


class Keeper:
    """Makes and drops models, one step at a time."""

    def __init__(self):
        self.answered = 0

    @staticmethod
    def step(number):
        """A call, and the models that exist once it is done."""
        old, new = f"brief {number // 2 - 1}", f"brief {number // 2}"
        if number % 2:
            return "drop", dict(model=old), {new}
        return "create", dict(model=new, task="regress"), {old, new}

    def write(self, client):
        while True:
            method, params, _ = self.step(self.answered)
            client.send(method, **params)
            if not (reply := client.receive()):
                return
            assert not reply[2] or (method, reply[2]["code"]) == ("drop", "no_such_model"), reply
            self.answered += 1

    def check(self, models):
        brief = {name for name in models if name.startswith("brief")}
        if brief not in [self.step(self.answered - back)[2] for back in (0, 1)]:
            raise Loss(f"after {self.answered} steps there are {brief}")


class Trial:
    def __init__(self, daemon, cuts):
        self.daemon, self.cuts, self.chance = daemon, cuts, random.Random(0)
        self.writers = [Writer(model, "only") for model in OWN]
        self.writers += [Writer(SHARED, source) for source in "abc"]
        self.keeper, self.counts, self.start_up = Keeper(), Counter(), 0.01

    def start(self):
        began = time.monotonic()
        assert self.daemon.start(), self.daemon.log()
        self.start_up = time.monotonic() - began

    def kill(self):
        self.daemon.process.kill()
        assert self.daemon.process.wait(PATIENCE) in (0, -signal.SIGKILL), self.daemon.log()
        self.counts["kills"] += 1
        if cut := self.chance.choice(self.cuts):
            self.counts["cuts"] += 1
            self.counts["unsynced"] += cut_power(self.daemon.state, cut, self.chance)

    def kill_while_starting(self):
        self.daemon.launch()
        time.sleep(self.chance.uniform(0, self.start_up))
        self.kill()
        self.counts["early"] += "listening" not in self.daemon.log()

    def kill_while_writing(self):
        def write(writer):
            with suppress(ConnectionError), self.daemon.connect() as client:
                writer.write(client)

        everyone = [*self.writers, self.keeper]
        with ThreadPoolExecutor(len(everyone)) as threads:
            writing = threads.map(write, everyone)
            time.sleep(self.chance.uniform(0, 0.15 if SANITIZED else 0.04))
            if self.chance.random() < 0.1:  # so that the kill falls into a clean stop
                self.daemon.process.terminate()
                time.sleep(self.chance.uniform(0, 0.005))
            self.daemon.process.kill()
            list(writing)
        self.kill()

    def check(self):
        with self.daemon.connect() as client:
            seen = {model["name"]: model["seen"] for model in client.call("list")["models"]}
            self.keeper.check(seen)
            for model in *OWN, SHARED:
                assert seen[model] == sum(
                    w.stored(client) for w in self.writers if w.model == model
                )
        assert "damaged" not in self.daemon.log()

    def run(self, kills):
        for _ in range(3):  # the making of the database
            self.kill_while_starting()
        self.start()
        create_models(self.daemon)
        self.daemon.call("create", model="brief -1", task="regress")
        while self.counts["cuts" if any(self.cuts) else "kills"] < kills:
            self.kill_while_writing()
            while self.chance.random() < 0.2:
                self.kill_while_starting()
            self.start()
            self.check()


def create_models(daemon):
    for model in *OWN, SHARED:
        daemon.call("create", model=model, **MODELS[model])


def assert_as_if_unbroken(trial, unbroken):
    with trial.daemon.connect() as client, unbroken.connect() as other:
        for writer in trial.writers:
            writer.finish(client)
            other.pipeline([("learn", request) for request in writer.requests])
        for model in OWN:
            assert client.call("export", model=model) == other.call("export", model=model)
        assert client.seen(SHARED) == sum(w.next_seq - 1 for w in trial.writers[len(OWN) :])


@pytest.mark.parametrize(
    "program, cuts",
    [("learnd", [None]), ("learnd-faulty", [None, *POWER_CUTS])],
    ids=["kills", "power cuts"],
)
def test_nothing_acknowledged_is_lost_and_nothing_is_learnt_twice(tmp_path, program, cuts):
    flags = "--snapshot-interval", "50ms"
    with FaultyDaemon(tmp_path / "broken", *flags, program=program) as daemon:
        trial = Trial(daemon, cuts)
        trial.run(sized(12 if SANITIZED else 25, 1000))
        with Daemon(tmp_path) as unbroken:
            create_models(unbroken)
            assert_as_if_unbroken(trial, unbroken)
        daemon.stop()
    counts, writers = trial.counts, trial.writers
    assert all(writer.answered for writer in writers)
    figure(
        f"{counts['kills']} kills, {counts['early']} of them in start-up and {counts['cuts']} with "
        f"a power cut ({counts['unsynced']} amid unsynced writes); {len(writers)} writers sent "
        f"{sum(w.next_seq - 1 for w in writers)} rows, and "
        f"{sum(w.duplicates for w in writers)} resent ones were known as duplicates"
    )


def test_a_disk_that_ignores_syncs_is_found_out(tmp_path):
    with FaultyDaemon(tmp_path) as daemon:
        daemon.start()
        create_models(daemon)
        daemon.call("create", model="brief -1", task="regress")
        daemon.stop()
        daemon.plan = dict(FAULT_NO_SYNC=1)
        with pytest.raises(Loss):
            Trial(daemon, ["all is lost"]).run(100)


def test_what_a_killed_daemon_left_unsynced_is_synced_before_it_is_acknowledged(tmp_path):
    """The second `create` finds its work done, but only in the kernel's memory."""
    for at in itertools.count(1):
        with FaultyDaemon(tmp_path / str(at), FAULT="crash", FAULT_AT=at) as daemon:
            if daemon.start():
                with suppress(ConnectionError), daemon.connect() as client:
                    client.send("create", model="m", task="regress")
                    if client.receive():
                        break
            assert daemon.process.wait(PATIENCE) == -signal.SIGKILL
            daemon.plan = {}
            assert daemon.start(), daemon.log()
            daemon.call("create", model="m", task="regress")
            daemon.kill()
            cut_power(daemon.state, "all is lost", random.Random(0))
            assert daemon.start(), daemon.log()
            assert [model["name"] for model in daemon.call("list")["models"]] == ["m"], at
    assert at > 10
