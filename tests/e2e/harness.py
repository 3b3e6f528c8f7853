"""A daemon on loopback, and a client for it that shares no code with ours."""

import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import msgpack

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LEARND_BUILD", "build")
SHARED = Path(os.environ.get("LEARND_SHARED", ROOT.parent / "shared"))
SANITIZED = bool(os.environ.get("LEARND_SANITIZE"))
PATIENCE = 60


class RpcError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


def request(number, method, **params):
    return msgpack.packb([0, number, method, [params]])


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
