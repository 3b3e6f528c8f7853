"""A gateway whose pumps each send a reading a second, on a clock that skips the idle time."""

import itertools
import mmap
import os
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
from broker import Broker, await_subscription
from configured import Configured
from harness import ROOT, cpu_seconds
from lines import BOTH, metric, sender

MODELS = """
[model monitor/*]
task = regress
stream = pump
key = device
target = power
alarm = 0.05

[model soft]
task = regress
stream = pump, lab
key = device
target = viscosity
window = 5
lookback = 86400
"""
START = 1_800_000_000 * 10**9

# Usual value, spread and decimals. A tenth of the spread is noise.
FIELDS = dict(
    rpm=(1450, 120, 2),
    flow=(62, 8, 3),
    suction=(1.8, 0.2, 3),
    discharge=(7.5, 0.9, 3),
    temperature=(58, 6, 2),
    vibration=(2.4, 0.5, 3),
    current=(31, 4, 2),
    power=(18, 2.5, 3),
)
USUAL, SPREAD, DECIMALS = np.array(list(FIELDS.values())).T
LINE = "pump,device=%d " + ",".join(f"{k}=%.{v[2]}f" for k, v in FIELDS.items()) + " %d\n"
JSON = '{"device":%d,' + ",".join(f'"{k}":%.{v[2]}f' for k, v in FIELDS.items()) + ',"time":%d}'


def readings(pumps, quick):
    """Rounds of each pump's (device, *values, time), a second apart and ragged to the nanosecond.
    The `quick` first rounds are three minutes apart, so that 480 of them fill a day's history."""
    chance = np.random.default_rng(0)
    state, now = chance.normal(size=(pumps, len(FIELDS))), START
    for round in itertools.count():
        state = 0.995 * state + 0.1 * chance.normal(size=state.shape)
        state[:, -1] = 0.7 * state[:, 0] + 0.5 * np.tanh(state[:, 1])
        values = USUAL + SPREAD * (state + 0.1 * chance.normal(size=state.shape))
        now += 10**9 * (180 if round < quick else 1)
        times = now + chance.integers(10**8, size=pumps)
        yield list(zip(range(pumps), *values.T.tolist(), times.tolist()))


class SkippingClock:
    def __init__(self, folder):
        library, path = folder / "clock.so", folder / "skipped"
        source = ROOT / "tests/e2e/skipping_clock.c"
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True
        )
        path.write_bytes(bytes(8))
        with open(path, "r+b") as file:
            self.skipped = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.env = os.environ | dict(LD_PRELOAD=str(library), SKIPPED_SECONDS=str(path))
        self.env["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.began, self.seconds = time.monotonic(), 0

    def tick(self):
        """To the next second, less the time that has really passed."""
        self.seconds += 1
        self.skipped[0] = max(self.skipped[0], self.seconds - int(time.monotonic() - self.began))


class Gateway(ExitStack):
    """`by` is lines or mqtt."""

    def __init__(self, folder, by, pumps, interval, quick=0):
        super().__init__()
        self.by, self.pumps, self.readings = by, pumps, readings(pumps, quick)
        self.clock, self.sent = SkippingClock(folder), Counter()
        settings = f"commit_interval = {interval}s\n"
        if by == "mqtt":
            broker = self.enter_context(Broker(folder))
            settings += f"mqtt = {broker.url}\nmqtt_topic = pump\n"
        self.daemon = Configured(folder, settings + MODELS, *BOTH, env=self.clock.env)
        self.enter_context(self.daemon)
        self.client = self.enter_context(self.daemon.connect())
        if by == "mqtt":
            await_subscription(self.daemon)
        self.link = self.enter_context(broker.connect() if by == "mqtt" else sender(self.daemon))

    def send(self, rows):
        if self.by == "mqtt":
            messages = [("pump", (JSON % row).encode()) for row in rows]
            self.link.publish_all(messages)
        else:
            self.link.sendall("".join(LINE % row for row in rows).encode())
        sample = rows[self.clock.seconds % self.pumps]  # spelling all both ways takes too long
        sizes = dict(lines=len(LINE % sample), json=len(JSON % sample), values=8 * len(FIELDS))
        self.sent.update({form: size * self.pumps for form, size in sizes.items()})

    def catch_up(self):
        """A list waits for any commit under way, so no skip makes one seem slow."""
        last = f"monitor/{self.pumps - 1}"
        while True:
            models = self.client.call("list", prefix=last)["models"]
            if models and models[0]["seen"] > self.clock.seconds:
                return

    def totals(self):
        written, cpu = self.client.call("ping")["bytes_written"], cpu_seconds(self.daemon)
        commits = metric(self.daemon, "commits_total")
        return dict(self.sent, written=written, cpu=cpu, commits=commits)

    def run(self, seconds):
        """Gives how far the totals have risen."""
        before = self.totals()
        for _ in range(seconds):
            self.send(next(self.readings))
            self.catch_up()
            self.clock.tick()
        return {name: total - before.get(name, 0) for name, total in self.totals().items()}
