"""Lines of 16 fields and a target, learnt by a linear model, for each second of the daemon's
processor time: medians of alternating rounds, which include the commits."""

import gzip
import itertools
import tempfile

import numpy as np
from harness import cpu_seconds
from lines import EPOCH, lines_daemon, over_socket, seen
from web import Web

ROUNDS, BATCH, BATCHES = 5, 5000, 40
times = itertools.count(EPOCH)


def fields(spelling):
    x = np.random.default_rng(0).normal(size=(BATCH, 16))
    names = [*(f"f{i}" for i in range(16)), "y"]
    rows = np.column_stack([x, x.sum(axis=1)]).tolist()
    return [",".join(f"{n}={v:{spelling}}" for n, v in zip(names, row)) for row in rows]


def bodies(rows, timed):
    def line(row):
        return f"m {row} {next(times)}\n" if timed else f"m {row}\n"

    return ["".join(map(line, rows)).encode() for _ in range(BATCHES)]


def by_socket(daemon, batches):
    over_socket(daemon, b"".join(batches))
    daemon.call("learn", model="m", x={}, y=0, weight=0)  # waits for the commit


def by_http(daemon, batches, headers=None):
    with Web(daemon) as web:
        for body in batches:
            assert web.ask("POST", "/write", body, headers).status == 204


def by_gzip(daemon, batches):
    packed = (gzip.compress(body, 1) for body in batches)
    by_http(daemon, packed, {"Content-Encoding": "gzip"})


def rate(daemon, send, rows, timed):
    batches = bodies(rows, timed)
    count, start = seen(daemon, "m"), cpu_seconds(daemon)
    send(daemon, batches)
    seconds = cpu_seconds(daemon) - start
    assert seen(daemon, "m") - count >= BATCH * BATCHES
    return BATCH * BATCHES / seconds


def main():
    short, long = fields(".4f"), fields("")
    cases = {
        "socket, no timestamps": (by_socket, short, False),
        "socket": (by_socket, short, True),
        "socket, 17 digits": (by_socket, long, True),
        "HTTP": (by_http, short, True),
        "HTTP, gzip": (by_gzip, short, True),
    }
    with tempfile.TemporaryDirectory() as folder, lines_daemon(folder) as daemon:
        daemon.call("create", model="m", task="regress", kernel="linear", target="y")
        rates = [[rate(daemon, *case) for case in cases.values()] for _ in range(ROUNDS)]
    for name, median in zip(cases, np.median(rates, axis=0)):
        print(f"{name:22} {median / 1e6:.2f} million lines a second")


if __name__ == "__main__":
    main()
