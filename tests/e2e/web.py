"""A daemon that serves HTTP on loopback, and clients for it."""

import base64
import http.client
import json
import re
import socket

from harness import PATIENCE, Daemon

HTTP = ("--http", "127.0.0.1:0")


def http_address(daemon):
    return re.search(r"serving HTTP on (.*)\n", daemon.log())[1]


def http_port(daemon):
    return int(http_address(daemon).rsplit(":", 1)[1])


def http_daemon(folder, *flags, **popen):
    return Daemon(folder, *HTTP, *flags, **popen)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def encoded(data):
    return base64.b64encode(data).decode()


def post(method, body, *headers):
    """The bytes of a request."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return head(method, f"Content-Length: {len(body)}", *headers) + body


def head(method, *headers):
    return "\r\n".join(
        [f"POST /v1/{method} HTTP/1.1", "Host: localhost", *headers, "\r\n"]
    ).encode()


def raw(daemon, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", http_port(daemon)), PATIENCE, (source, 0))


def rest_of(link):
    """All that comes until the daemon closes the connection."""
    pieces = []
    try:
        while piece := link.recv(1 << 20):
            pieces.append(piece)
    except ConnectionResetError:
        pass
    return b"".join(pieces)


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @classmethod
    def read(cls, link):
        response = http.client.HTTPResponse(link)
        response.begin()
        return cls(response)

    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body, parse_constant=refuse_constant)

    def verdict(self):
        return self.status, self.json()["code"]


class Web:
    """One connection, which is kept alive. With `tls`, a client's context, it speaks HTTPS."""

    def __init__(self, daemon, secret=None, tls=None):
        kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
        options = dict(context=tls) if tls else {}
        self.link = kind("127.0.0.1", http_port(daemon), timeout=PATIENCE, **options)
        self.link.connect()
        self.link.auto_open = False
        self.headers = bearer(secret) if secret else {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.link.close()

    def ask(self, verb, path, body=None, headers=None):
        self.link.request(verb, path, body, self.headers | (headers or {}))
        return Reply(self.link.getresponse())

    def get(self, path, headers=None):
        return self.ask("GET", path, None, headers)

    def post(self, method, headers=None, **params):
        return self.ask("POST", f"/v1/{method}", json.dumps(params).encode(), headers)

    def call(self, method, **params):
        reply = self.post(method, **params)
        assert reply.status == 200, reply.body
        return reply.json()

    def metrics(self):
        """By series, as it is written, less the common start of the names."""
        reply = self.get("/metrics")
        assert reply.status == 200, reply.body
        lines = [line for line in reply.body.decode().splitlines() if not line.startswith("#")]
        series = [line.removeprefix("learnd_").rsplit(" ", 1) for line in lines]
        assert len(dict(series)) == len(series)
        return {name: float(value) for name, value in series}
