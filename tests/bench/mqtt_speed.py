"""How fast a backlog of QoS 1 messages at a real broker is learnt and acknowledged."""

import tempfile
import time
from pathlib import Path

import numpy as np
from broker import Broker, await_subscription
from configured import Configured
from harness import cpu_seconds

ROUNDS, COUNT, PUMPS = 5, 20000, 400
MODEL = "[model pump/*]\ntask = regress\nrule = kaczmarz\ntarget = power\n"


def messages(start):
    rows = np.random.default_rng(start).normal(size=(COUNT, 8)).round(4).tolist()
    return [
        (f"pump/{i % PUMPS}", dict(zip("abcdefgh", row), power=round(sum(row), 4), time=start + i))
        for i, row in enumerate(rows)
    ]


def one_round(daemon, broker, start):
    with daemon.paused():
        broker.publish_all([*messages(start), ("pump/last", dict(a=1, power=1))])
        began, cpu = time.monotonic(), cpu_seconds(daemon)
    with daemon.connect() as client:
        while client.seen("pump/last") <= start // COUNT:
            time.sleep(0.01)
    return COUNT / (time.monotonic() - began), COUNT / (cpu_seconds(daemon) - cpu)


def measure(name, settings):
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        settings = f"mqtt = {broker.url}\nmqtt_topic = pump/+\n{settings}\n{MODEL}"
        with Configured(Path(folder), settings) as daemon:
            daemon.call("create", model="pump/last")
            await_subscription(daemon)
            rounds = [one_round(daemon, broker, i * COUNT) for i in range(ROUNDS)]
    rate, per_cpu = np.median(rounds, axis=0)
    print(f"{name:24}{rate:10,.0f} messages/s{per_cpu:10,.0f} a CPU second of the daemon's")


if __name__ == "__main__":
    measure("learning", "")
    measure("learning and publishing", "mqtt_publish = out")
