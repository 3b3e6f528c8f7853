"""The daemon's CPU time and peak memory for a usual job, and for one ten times as large."""

import resource
import sys
import tempfile
from contextlib import ExitStack

import numpy as np
from harness import Daemon, allow_many_files, cpu_seconds, floats

MOST_GROWTH = 25  # a job that outgrows a cache costs more for each item; a quadratic one gives 100
LEAST_SECONDS, LEAST_BYTES = 0.005, 1 << 20  # below these, noise decides
LINEAR = dict(task="regress", kernel="linear")


def teach(client, options, requests, rows, columns, classes=0):
    client.call("create", model="m", **options)
    for seed in range(requests):
        generator = np.random.default_rng(seed)
        x = generator.normal(size=(rows, columns))
        y = generator.integers(classes, size=rows) if classes else np.sin(x).sum(axis=1)
        reply = client.call("learn", model="m", rows=floats(x), columns=columns, labels=floats(y))
        assert reply["learned"] == rows


def teach_named(client, options, rows):
    client.call("create", model="m", **options)
    for at in range(0, len(rows), 500):
        part = rows[at : at + 500]
        client.call("learn", model="m", rows=part, labels=[i % 7 for i in range(len(part))])
    assert client.call("status", model="m")["overflow"] == 0


def rows_per_request(_, client, size):
    teach(client, dict(task="regress"), 3, size, 10)


def features(_, client, size):
    teach(client, dict(task="regress"), 10, 200, size)


def sparse_features(_, client, size):
    rows = [{f"w{(i + k) % size}": 1 for k in range(20)} for i in range(0, 3 * size, 20)]
    teach_named(client, dict(LINEAR, sparse=True), rows)


def classes(_, client, size):
    teach(client, dict(task="classify"), 10, 500, 10, size)


def categories(_, client, size):
    teach_named(client, dict(task="regress"), [{"c": f"v{i % size}"} for i in range(5 * size)])


def budget(_, client, size):
    teach(client, dict(task="regress", kernel="gaussian", step=0.1, budget=size), 20, 1000, 10)


def models(_, client, size):
    client.pipeline([("create", dict(model=f"m{i}", task="regress")) for i in range(size)])
    client.pipeline([("learn", dict(model=f"m{i}", x=[1, 2], y=i)) for i in range(size)])
    assert client.call("list")["total"] == size


def connections(daemon, client, size):
    client.call("create", model="m", **LINEAR)
    with ExitStack() as stack:
        crowd = [stack.enter_context(daemon.connect()) for _ in range(size)]
        for each in crowd:
            each.send("learn", model="m", x=[1], y=1)
        assert max(each.receive()[3]["seen"] for each in crowd) == size


def pending_labels(_, client, size):
    client.call("create", model="m", max_pending=size, **LINEAR)
    client.pipeline([("predict", dict(model="m", x=[i, 1], id=i)) for i in range(size)])
    client.pipeline([("label", dict(model="m", y=i, id=i)) for i in range(size)])


def sources(_, client, size):
    client.call("create", model="m", **LINEAR)
    for seq in 1, 2:
        sample = dict(model="m", x=[1], y=1, seq=seq)
        client.pipeline([("learn", dict(sample, source=f"s{i}")) for i in range(size)])


USUAL = {
    rows_per_request: 10_000,
    features: 500,
    sparse_features: 50_000,
    classes: 50,
    categories: 1500,
    budget: 512,
    models: 2000,
    connections: 1000,
    pending_labels: 20_000,
    sources: 6000,
}


def seconds_of_ended_daemons():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(job, size):
    """Seconds and bytes, beyond those of an idle daemon. The time includes a clean stop, or else a
    small job would not pay for the checkpoint that it has put off."""
    with tempfile.TemporaryDirectory() as folder, Daemon(folder) as daemon:
        with daemon.connect() as client:
            seconds, memory = seconds_of_ended_daemons() + cpu_seconds(daemon), daemon.memory()
            job(daemon, client, size)
            peak = daemon.memory("VmHWM")
    return seconds_of_ended_daemons() - seconds, peak - memory


def compare(job, size):
    """Prints a row of the table, and returns whether the costs kept in proportion."""
    (seconds, memory), (more_seconds, more_memory) = measure(job, size), measure(job, 10 * size)
    growth = max(more_seconds / max(seconds, LEAST_SECONDS), more_memory / max(memory, LEAST_BYTES))
    print(
        f"| {job.__name__.replace('_', ' ')} | {size:,} | {seconds:.3f} | {more_seconds:.3f} "
        f"| {memory / 2**20:.1f} | {more_memory / 2**20:.1f} |"
        + (f" grew {growth:.0f} times" if growth > MOST_GROWTH else ""),
        flush=True,
    )
    return growth <= MOST_GROWTH


if __name__ == "__main__":
    allow_many_files()
    print("| | usual | CPU seconds | at ten times | peak MiB | at ten times |\n" + "|---" * 6 + "|")
    sys.exit(0 if all([compare(job, size) for job, size in USUAL.items()]) else 1)
