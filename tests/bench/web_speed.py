"""What a call costs over HTTP beside MessagePack: medians of alternating rounds, in one run.

Requests are encoded beforehand and replies are not decoded, to keep the client's part small."""

import re
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgpack
import numpy as np
from harness import cpu_seconds, floats, request
from web import encoded, http_daemon, post, raw

ROUNDS = 15


def cases():
    """Each one's name, method, count of calls in a round, and params."""
    x = np.random.default_rng(0).normal(size=(1000, 8)).round(4)
    rows, labels = x.tolist(), x.sum(axis=1).round(4).tolist()
    one, packed = dict(zip("01234567", rows[0])), dict(rows=floats(x), columns=8)
    yield "predict, 1 row", "predict", 500, dict(x=one)
    yield "learn, 1 row", "learn", 100, dict(x=one, y=labels[0])
    yield "predict, 1,000 rows", "predict", 10, dict(rows=rows)
    yield "predict, 1,000 packed", "predict", 10, packed
    yield "learn, 1,000 rows", "learn", 10, dict(rows=rows, labels=labels)
    yield "learn, 1,000 packed", "learn", 10, dict(labels=floats(labels), **packed)


def over_http(link, method, params):
    data = post(method, {k: encoded(v) if isinstance(v, bytes) else v for k, v in params.items()})

    def call():
        link.sendall(data)
        head, _, body = link.recv(1 << 16).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200")
        missing = int(re.search(rb"Content-Length: (\d+)", head)[1]) - len(body)
        while missing > 0:
            missing -= len(link.recv(missing))

    return call


def over_messagepack(client, method, params):
    data = request(1, method, **params)

    def call():
        client.socket.sendall(data)
        while True:
            client.unpacker.feed(client.socket.recv(1 << 16))
            with suppress(msgpack.OutOfData):
                return client.unpacker.skip()

    client.call(method, **params)
    return call


def clocks(daemon):
    """The time of day, and the processor time of the daemon and of its event loop alone."""
    loop = int(Path(f"/proc/{daemon.process.pid}/schedstat").read_text().split()[0]) / 1e9
    return np.array([time.perf_counter(), cpu_seconds(daemon), loop])


def measure(daemon, call, count):
    start = clocks(daemon)
    for _ in range(count):
        call()
    return (clocks(daemon) - start) / count


def compare(daemon, client, link, model):
    for name, method, count, params in cases():
        params = params | dict(model=model)
        calls = over_messagepack(client, method, params), over_http(link, method, params)
        rounds = np.array([[measure(daemon, c, count) for c in calls] for _ in range(ROUNDS)])
        ratios = np.median(rounds[:, 1] / rounds[:, 0], axis=0)
        print(f"{model:9} {name:22}", "clock x%.1f  processor x%.1f  loop x%.1f" % tuple(ratios))


def main():
    with tempfile.TemporaryDirectory() as folder, http_daemon(folder) as daemon:
        with daemon.connect() as client, raw(daemon) as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for rule in "kaczmarz", "sgd":
                client.call("create", model=rule, task="regress", rule=rule)
                client.call("learn", model=rule, **list(cases())[-1][-1])
                compare(daemon, client, link, rule)


if __name__ == "__main__":
    main()
