"""A real mosquitto on loopback, a client that shares no code with ours, and a tap between them."""

import json
import os
import re
import shutil
import socket
import struct
import subprocess
import threading
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from harness import PATIENCE, until

CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK, DISCONNECT = 1, 2, 3, 4, 8, 9, 14
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")

Packet = namedtuple("Packet", "kind flags body")


def framed(kind, flags, body):
    head, size = bytearray([kind << 4 | flags]), len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes(head) + bytes([size]) + body


def read_packet(stream):
    """None at the end."""
    first, size = stream.read(1), 0
    for shift in 0, 7, 14, 21:
        if not (byte := stream.read(1)):
            return None
        size |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return Packet(first[0] >> 4, first[0] & 15, stream.read(size))


def counted(text):
    return struct.pack(">H", len(text.encode())) + text.encode()


class MqttClient:
    """Speaks MQTT 3.1.1."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(framed(CONNECT, 0, counted("MQTT") + b"\x04\x02\0\0" + counted("")))
        assert read_packet(self.stream) == (CONNACK, 0, b"\0\0")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()

    def publish_all(self, messages, qos=1, retain=False):
        """Takes (topic, payload) pairs, and makes JSON of a payload that is not bytes. At QoS 1 it
        returns once the broker has them all."""

        def packed(number, topic, payload):
            head = counted(topic) + struct.pack(">H", 1 + number % 65535) * qos
            data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            return framed(PUBLISH, qos << 1 | retain, head + data)

        packets = [packed(number, *message) for number, message in enumerate(messages)]
        with ThreadPoolExecutor(1) as sender:
            sender.submit(self.socket.sendall, b"".join(packets))
            assert all(read_packet(self.stream).kind == PUBACK for _ in packets * qos)

    def subscribe(self, topic):
        self.socket.sendall(framed(SUBSCRIBE, 2, b"\0\1" + counted(topic) + b"\0"))
        assert read_packet(self.stream) == (SUBACK, 0, b"\0\1\0")
        return self

    def receive(self):
        """The next (topic, JSON value)."""
        kind, _, body = read_packet(self.stream)
        end = 2 + int.from_bytes(body[:2], "big")
        assert kind == PUBLISH
        return body[2:end].decode(), json.loads(body[end:])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Broker:
    """It keeps its ports and its sessions across a restart.

    `port` has the `listener` lines. Beside it, `open_port` lets the tests' own clients in."""

    def __init__(self, folder, *settings, listener=("allow_anonymous true",)):
        self.folder = folder / "broker"
        self.folder.mkdir()
        self.settings, self.listener = settings, listener
        while not self.try_start(free_port(), free_port()):
            assert "Address already in use" in self.log(), self.log()
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait(PATIENCE)

    def try_start(self, port, open_port):
        self.port, self.open_port = port, open_port
        lines = ["per_listener_settings true", "user root", "set_tcp_nodelay true"]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        lines += ["max_queued_messages 0", *self.settings]
        lines += [f"listener {port} 127.0.0.1", *self.listener]
        lines += [f"listener {open_port} 127.0.0.1", "allow_anonymous true"]
        (self.folder / "conf").write_text("\n".join(lines) + "\n")
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "conf"], stderr=log)
        until(lambda: " running" in self.log() or self.process.poll() is not None)
        return self.process.poll() is None

    def start(self):
        until(lambda: self.try_start(self.port, self.open_port))

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def log(self):
        return (self.folder / "log").read_text()

    def connect(self):
        return MqttClient(self.open_port)

    def publish_all(self, messages, **options):
        with self.connect() as client:
            client.publish_all(messages, **options)

    def publish(self, topic, payload, **options):
        self.publish_all([(topic, payload)], **options)


def await_subscription(daemon, times=1):
    until(lambda: len(re.findall(": subscribed to", daemon.log())) >= times)


class Tap:
    """Relays to a broker, and counts what its clients send, by kind.

    With `reply_to_5`, it stands for an old broker: it answers MQTT 5 so, and hangs up. It passes
    on at most `window` unacknowledged messages, whatever the client says that it can take."""

    def __init__(self, broker, reply_to_5=None, window=1 << 16):
        self.window = window
        self.broker, self.reply_to_5, self.sent = broker, reply_to_5, Counter()
        self.server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self.server.getsockname()[1]}"
        self.spawn(self.accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown(socket.SHUT_RDWR)
        self.server.close()

    def spawn(self, function, *arguments):
        def run():
            with suppress(OSError):
                function(*arguments)

        threading.Thread(target=run, daemon=True).start()

    def accept(self):
        while True:
            self.spawn(self.serve, self.server.accept()[0])

    def serve(self, near):
        with near, near.makefile("rb") as stream:
            packet = read_packet(stream)
            if packet and packet.body[6] == 5 and self.reply_to_5 is not None:
                return near.sendall(self.reply_to_5)
            with socket.create_connection(
                ("127.0.0.1", self.broker.port)
            ) as far, ExitStack() as end:
                end.callback(far.shutdown, socket.SHUT_WR)
                for side in near, far:
                    side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                room = threading.Semaphore(self.window)
                self.spawn(self.relay_back, far, near, room)
                while packet:
                    self.sent[packet.kind] += 1
                    if packet.kind == PUBACK:
                        room.release()
                    far.sendall(framed(*packet))
                    packet = read_packet(stream)

    def relay_back(self, far, near, room):
        with far.makefile("rb") as stream:
            while packet := read_packet(stream):
                if packet.kind == PUBLISH and packet.flags & 6:
                    room.acquire(timeout=PATIENCE)
                near.sendall(framed(*packet))
        near.shutdown(socket.SHUT_WR)
