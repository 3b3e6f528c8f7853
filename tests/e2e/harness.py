"""A daemon on loopback, and a client for it that shares no code with ours."""

import os
import random
import re
import resource
import signal
import socket
import sqlite3
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import msgpack
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LEARND_BUILD", "build")
SHARED = Path(os.environ.get("LEARND_SHARED", ROOT.parent / "shared"))
SANITIZED = bool(os.environ.get("LEARND_SANITIZE"))
PATIENCE = 60


class RpcError(Exception):
    def __init__(self, code, message, expected=None):
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.expected = code, message, expected


def request(number, method, **params):
    return msgpack.packb([0, number, method, [params]])


def notification(method, **params):
    return msgpack.packb([2, method, [params]])


def floats(values):
    """The packed form of rows, labels or weights."""
    return np.asarray(values, "<f4").tobytes()


def until(condition):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.002)
    return outcome


class Client:
    def __init__(self, address):
        if "/" in address:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(address)
        else:
            host, port = address.rsplit(":", 1)
            self.socket = socket.create_connection((host.strip("[]"), int(port)))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(PATIENCE)
        self.unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=1 << 30)
        self.sent = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, method, **params):
        self.sent += 1
        self.socket.sendall(request(self.sent, method, **params))
        return self.sent

    def receive(self):
        """The next reply, whole, or None once the daemon has closed its side."""
        while (reply := next(self.unpacker, None)) is None:
            data = self.socket.recv(1 << 20)
            if not data:
                return None
            self.unpacker.feed(data)
        return reply

    def call(self, method, **params):
        number = self.send(method, **params)
        kind, answered, error, result = self.receive()
        assert (kind, answered) == (1, number)
        if error:
            raise RpcError(**error)
        return result

    def refusal(self, method, **params):
        """The error of a call that must fail."""
        try:
            result = self.call(method, **params)
        except RpcError as error:
            return error
        raise AssertionError(f"{method} succeeded: {result}")

    def remaining(self):
        """Every reply up to the end of the connection."""
        return list(iter(self.receive, None))

    def finish(self, data=b""):
        """Sends `data` and half-closes, reading meanwhile. Returns every reply."""
        with ThreadPoolExecutor(1) as reader:
            replies = reader.submit(self.remaining)
            self.socket.sendall(data)
            self.socket.shutdown(socket.SHUT_WR)
            return replies.result()

    def pipeline(self, calls):
        """Sends (method, params) pairs without waiting. Returns their results, in that order."""
        data = b"".join(request(i, method, **params) for i, (method, params) in enumerate(calls))
        with ThreadPoolExecutor(1) as sender:
            sender.submit(self.socket.sendall, data)
            replies = sorted((self.receive() for _ in calls), key=lambda reply: reply[1])
        for _, _, error, _ in replies:
            if error:
                raise RpcError(**error)
        return [reply[3] for reply in replies]

    def seen(self, model):
        return self.call("status", model=model)["seen"]

    def fingerprint(self, model, rows):
        """What a caller can tell of a model: its status, and its answers for `rows`."""
        return self.call("status", model=model), self.call("predict", model=model, rows=rows)


class Daemon:
    """Keeps its state and log in `folder`. Each start takes a new free port."""

    def __init__(self, folder, *flags, listen="127.0.0.1:0", **popen):
        self.state, self.log_path = Path(folder) / "state", Path(folder) / "learnd.log"
        self.command = [BUILD / "learnd", "--state", self.state, "--listen", listen, *flags]
        self.popen = popen
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()
        assert self.process.returncode in (0, -signal.SIGKILL), self.log()

    def start(self):
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(self.command, stderr=log, **self.popen)
        deadline = time.monotonic() + PATIENCE
        while not (listening := re.search(r"listening on (.*)\n", self.log())):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.002)
        self.address = listening[1]

    def log(self):
        """Since the latest start."""
        return self.log_path.read_text()

    def connect(self):
        return Client(self.address)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        assert self.process.wait(PATIENCE) == -signal.SIGKILL, self.log()

    def crash_and_restart(self):
        self.kill()
        self.start()

    @contextmanager
    def paused(self):
        """Whatever is sent meanwhile, it finds all at once."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def call(self, method, **params):
        """One call, on a connection of its own."""
        with self.connect() as client:
            return client.call(method, **params)

    def memory(self, measure="VmRSS"):
        """In bytes. VmHWM is the peak of VmRSS, and VmPeak that of the address space."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"{measure}:\s*(\d+)", status)[1])

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


def run_daemon(*arguments, **popen):
    """For a daemon that ends by itself."""
    command = [BUILD / "learnd", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **popen)


def query(daemon, sql, *parameters):
    """Reads or edits the database of a daemon that is not running."""
    with closing(sqlite3.connect(daemon.state / "learnd.db", isolation_level=None)) as database:
        return database.execute(sql, parameters).fetchall()


# Every rule for both tasks, and each option that gives a model state of another kind.
MODELS = {
    "sgd": dict(task="regress", budget=48),
    "sgd-classes": dict(task="classify", budget=48),
    "gaussian": dict(task="regress", kernel="gaussian", budget=48),
    "textbook": dict(task="classify", kernel="laplace", step=0.3, scale=False, bias=False),
    "linear": dict(task="regress", kernel="linear"),
    "kaczmarz": dict(task="regress", rule="kaczmarz"),
    "kaczmarz-classes": dict(task="classify", rule="kaczmarz"),
    "replay": dict(task="regress", rule="kaczmarz", replay=3, budget=32),
    "bregman": dict(task="regress", rule="bregman"),
    "bregman-classes": dict(task="classify", rule="bregman"),
    "history": dict(task="regress", history=3, budget=48),
    "history-classes": dict(task="classify", kernel="linear", history=2),
    "quantiles": dict(task="regress", loss="quantile", quantiles=[0.1, 0.5, 0.9], budget=48),
    "sparse": dict(task="regress", rule="bregman", sparse=True),
    "sparse-sgd": dict(task="classify", sparse=True, budget=48),
}


def numeric_samples(task, count, columns=5, seed=0):
    """Rows and labels as lists, which float32 holds exactly. A third class comes halfway."""
    generator = np.random.default_rng(seed)
    z = generator.normal(size=(count, columns))
    labels = 3 * z[:, 0] - z[:, 1] + np.sin(2 * z[:, 2]) + generator.normal(0, 0.1, count)
    rows = (z * np.geomspace(0.1, 30, columns) + np.arange(columns)).astype("f4").tolist()
    if task == "regress":
        return rows, (labels + 10).astype("f4").tolist()
    return rows, np.where((labels > 3) & (np.arange(count) > count / 2), 2, labels > 0).tolist()


def mixed_samples(task, count, seed=0):
    """Named rows with gaps, flags, and categories and features that keep arriving."""
    chance = random.Random(seed)
    numbers, labels = numeric_samples(task, count, seed=seed)
    rows = [dict(zip("abcde", row)) for row in numbers]
    for i, row in enumerate(rows):
        row["site"] = f"site {chance.randrange(2 + 8 * i // count)}"
        row["open"] = chance.choice([True, False, None])
        row[f"word {chance.randrange(1 + 20 * i // count)}"] = 1
        row.pop(chance.choice("cdexyz"), None)
    return rows, labels


def start_long_batch(daemon, client, model, rows=500 if SANITIZED else 5000):
    """Creates a model that learns slowly and sets it to work. Returns the count of rows."""
    x = np.random.default_rng(0).normal(size=(rows, 8))
    client.call("create", model=model, task="regress", rule="kaczmarz", replay=1000)
    client.send("learn", model=model, rows=floats(x), columns=8, labels=floats(x.sum(axis=1)))
    until(lambda: daemon.call("status", model=model)["seen"] > 0)
    return rows


SOAK = bool(os.environ.get("LEARND_SOAK"))


def sized(quick, full):
    """A test's size in `make test` and in `make soak`."""
    return full if SOAK else quick


def figure(text):
    """A measurement, which `make soak` shows."""
    print(f"\nfigure: {text}", flush=True)


def cpu_seconds(daemon):
    """Of all its threads so far. Unlike the time of day, it does not depend on other programs."""
    threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def reset(client):
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.socket.close()


def allow_many_files():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return most
