"""Samples a second through loopback TCP with durable replies, as ratios to the peers."""

import socket
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgpack
import numpy as np
import peers
from harness import BUILD, SHARED, Daemon, request
from public import load, peers_scores

RUNS = 5
BATCH = 2000
LINEAR_RULES = {
    "linear sgd": {"kernel": "linear"},
    "kaczmarz": {"rule": "kaczmarz"},
    "bregman": {"rule": "bregman"},
}


def simulate(count, width, curved=False):
    random = np.random.default_rng(width)
    rows = random.normal(size=(count, width)).astype("<f4")
    labels = rows @ random.normal(size=width) + 0.1 * random.normal(size=count)
    if curved:
        labels += 3 * np.sin(2 * rows[:, 0]) + 2 * rows[:, 1] * rows[:, 2]
    return rows, labels.astype("<f4")


def packed(rows, labels):
    return b"".join(
        request(
            start,
            "learn",
            model="m",
            rows=rows[start : start + BATCH].tobytes(),
            columns=rows.shape[1],
            labels=labels[start : start + BATCH].tobytes(),
        )
        for start in range(0, len(rows), BATCH)
    )


def named(rows, labels):
    names = [f"sensor_{i}" for i in range(rows.shape[1])]
    return b"".join(
        request(i, "learn", model="m", x=dict(zip(names, row)), y=label, predictions=True)
        for i, (row, label) in enumerate(zip(rows.tolist(), labels.tolist()))
    )


def tabulated(rows, labels):
    """As the prototype has them: classes are numbered, and each category is a column."""
    flat = [{(k, v) if isinstance(v, str) else k: v for k, v in row.items()} for row in rows]
    columns = list(dict.fromkeys(key for row in flat for key in row))
    table = [[1 if isinstance(row.get(c), str) else row.get(c) for c in columns] for row in flat]
    numbers = np.unique(labels, return_inverse=True)[1] if labels.dtype == object else labels
    return np.array(table, float).astype("<f4"), numbers.astype("<f4")


def stream(link, requests, copies):
    """Pipelines the requests; the time runs until the last reply. Replies are decoded later."""

    def send():
        for _ in range(copies):
            link.sendall(requests)
        link.shutdown(socket.SHUT_WR)

    replies, start = [], time.perf_counter()
    threading.Thread(target=send, daemon=True).start()
    while data := link.recv(1 << 20):
        replies.append(data)
    return time.perf_counter() - start, b"".join(replies)


def learning_rate(daemon, options, requests, samples, copies):
    with daemon.connect() as control, daemon.connect() as client:
        control.call("create", model="m", **{"task": "regress", **options})
        seconds, replies = stream(client.socket, requests, copies)
        control.call("drop", model="m")
    unpacker = msgpack.Unpacker(max_buffer_size=len(replies))
    unpacker.feed(replies)
    assert sum(reply[3]["learned"] for reply in unpacker) == samples * copies
    return samples * copies / seconds


def median_rate(*job):
    return statistics.median(learning_rate(*job) for _ in range(RUNS))


def comparisons(daemon, scratch):
    """Yields the work, our rate, the peer, its rate and the target."""
    wabbit = {width: peers.vowpal_wabbit(width) for width in (16, 256)}
    for width, copies, target in (16, 300, 5), (256, 40, 2):
        requests = packed(*simulate(20_000, width))
        for rule, options in LINEAR_RULES.items():
            rate = median_rate(daemon, options, requests, 20_000, copies)
            work = f"{rule}, {width} features, packed"
            yield work, rate, "VW, cache file", wabbit[width]["file"], target

    requests = named(*simulate(20_000, 16))
    for rule, options in {**LINEAR_RULES, "default kernel": {}}.items():
        rate = median_rate(daemon, options, requests, 20_000, 20)
        work = f"{rule}, one named sample a request"
        yield work, rate, "VW, daemon", wabbit[16]["daemon"], 8 if options else None

    prototype = peers.Prototype(scratch)
    rows, labels = simulate(100_000, 16, curved=True)
    path = prototype.save(rows, labels)
    theirs = statistics.median(prototype.rate("regress", path) for _ in range(RUNS))
    rate = median_rate(daemon, {}, packed(rows, labels), len(rows), 1)
    yield "default kernel, 16 features, packed", rate, "prototype", theirs, 1

    folder, rates = SHARED / "streams", []
    for peer in (peer for peer in peers_scores(folder) if not peer["delay"]):
        rows, labels = tabulated(*load(folder, peer))
        path, task = folder / f"{peer['stream']}.csv", peer["task"]
        theirs = statistics.median(prototype.rate(task, path) for _ in range(RUNS))
        rates.append(
            (median_rate(daemon, {"task": task}, packed(rows, labels), len(rows), 1), theirs)
        )
        yield f"default kernel, {peer['stream']}", rates[-1][0], "prototype", theirs, None
    ours, theirs = map(statistics.geometric_mean, zip(*rates))
    yield "default kernel, streams' geometric mean", ours, "prototype", theirs, 1


def main():
    peers.require()
    # Beside the build, since the temporary folder may be in memory, where syncing is free.
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch, Daemon(
        scratch, *sys.argv[1:]
    ) as daemon:
        with daemon.connect() as client:
            print(f"vector target {client.call('ping')['vector']}; medians of {RUNS} runs\n")
        print(f"{'work':44}{'samples/s':>12}  {'peer':16}{'samples/s':>10}{'ratio':>8}  target")
        for work, ours, peer, theirs, target in comparisons(daemon, Path(scratch)):
            verdict = "  MISSED" if target and ours / theirs < target else ""
            print(
                f"{work:44}{ours:12,.0f}  {peer:16}{theirs:10,.0f}{ours / theirs:8.2f}"
                f"{target or '-':>8}{verdict}",
                flush=True,
            )


if __name__ == "__main__":
    main()
