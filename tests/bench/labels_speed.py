"""Predict, then label, on one connection, with 16 named features and the table of rows full.

Each case runs at 50,000 events a second, and then flat out for the highest rate."""

import multiprocessing
import re
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
import numpy as np
from harness import Client, Daemon, cpu_seconds, request

RATE, PIECE, DISTINCT = 50_000, 250, 50_000
FILL, FLAT_OUT, PACED = 300_000, 200_000, 400_000
MODELS = {"default": {}, "linear": dict(kernel="linear")}

# The options, how many events late a label is, and whether those who stay get one.
JOBS = {
    "all are labelled, and fit": ({}, 90_000, True),
    "2% are labelled, 40% fit": (dict(default_label=False, label_timeout=5), 1000, False),
}


def pieces(delay, labels_all):
    """The requests of each PIECE events."""
    random = np.random.default_rng(0)
    x = random.normal(size=(DISTINCT, 16))
    churned = (x[:, :4].sum(axis=1) + random.logistic(size=DISTINCT) > 5.4).tolist()
    rows = [{f"f{i}": value for i, value in enumerate(row)} for row in x.tolist()]
    heads = [request(0, "predict", model="m", x=row, id=None)[:-1] for row in rows]

    def event(i):
        y = churned[(i - delay) % DISTINCT]
        labelled = i >= delay and (y or labels_all)
        label = request(0, "label", model="m", id=i - delay, y=y) if labelled else b""
        return heads[i % DISTINCT] + msgpack.packb(i) + label

    starts = range(0, FILL + FLAT_OUT + PACED, PIECE)
    return [b"".join(map(event, range(start, start + PIECE))) for start in starts]


def drain(connection):
    while connection.recv(1 << 20):
        pass


def send(daemon, part, rate=float("inf")):
    """Returns the seconds until the last reply."""
    with daemon.connect() as client, ThreadPoolExecutor(1) as reader:
        drained, start = reader.submit(drain, client.socket), time.monotonic()
        for i, piece in enumerate(part):
            time.sleep(max(0, start + i * PIECE / rate - time.monotonic()))
            client.socket.sendall(piece)
        client.socket.shutdown(socket.SHUT_WR)
        drained.result()
        return time.monotonic() - start


def watch(address, stop, longest):
    with Client(address) as client:
        while not stop.wait(0.001):
            start = time.monotonic()
            client.call("ping")
            longest.value = max(longest.value, time.monotonic() - start)


def written(daemon):
    counts = Path(f"/proc/{daemon.process.pid}/io").read_text()
    return int(re.search(r"\bwrite_bytes: (\d+)", counts)[1])


def paced(daemon, part):
    stop, longest = multiprocessing.Event(), multiprocessing.Value("d")
    watcher = multiprocessing.Process(target=watch, args=(daemon.address, stop, longest))
    watcher.start()
    cpu, disk = cpu_seconds(daemon), written(daemon)
    seconds = send(daemon, part, RATE)
    cpu, disk = cpu_seconds(daemon) - cpu, written(daemon) - disk
    stop.set()
    watcher.join()
    sent = sum(map(len, part))
    return (
        f"at {PACED / seconds:,.0f}: {cpu / seconds:.0%} of a core, "
        f"{disk / seconds / 1e6:.0f} MB/s written for {sent / seconds / 1e6:.0f} sent, "
        f"stall {1000 * longest.value:.0f} ms, peak {daemon.memory('VmHWM') / 1e6:.0f} MB"
    )


def measure(options, stream):
    filled, timed = FILL // PIECE, (FILL + PACED) // PIECE
    with tempfile.TemporaryDirectory() as folder, Daemon(folder) as daemon:
        daemon.call("create", model="m", task="classify", **options)
        send(daemon, stream[:filled], RATE)
        steady = paced(daemon, stream[filled:timed])
        highest = FLAT_OUT / send(daemon, stream[timed:])
        assert daemon.call("status", model="m")["seen"] > FILL / 2
    return f"{highest:,.0f} events a second; {steady}"


def main():
    for job, (options, *labelling) in JOBS.items():
        stream = pieces(*labelling)
        for model, rule in MODELS.items():
            print(f"{job:26} {model:8} {measure(options | rule, stream)}", flush=True)


if __name__ == "__main__":
    main()
