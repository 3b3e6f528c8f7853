"""Tokens and certificates for tests, and clients that use them."""

import socket
import ssl
import subprocess
from contextlib import suppress

import msgpack
from harness import PATIENCE, Client, run_daemon


def new_token(path, name, rights="admin", prefix=None):
    """Returns its secret."""
    flags = ["--new-token", name, "--rights", rights, *(["--prefix", prefix] if prefix else [])]
    return run_daemon("--tokens", path, *flags, check=True).stdout.rstrip("\n")


def signed_in(daemon, secret):
    client = daemon.connect()
    client.call("auth", token=secret)
    return client


def openssl(*arguments):
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


class Certificate:
    """For 127.0.0.1. Without an issuer, it is an authority."""

    def __init__(self, folder, name, issuer=None):
        self.path, self.key = folder / f"{name}.pem", folder / f"{name}.key"
        signing = ["-CA", issuer.path, "-CAkey", issuer.key] if issuer else []
        openssl(
            *"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2".split(),
            *["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", *signing],
            *["-out", self.path, "-keyout", self.key],
        )
        self.flags = ["--tls-certificate", self.path, "--tls-key", self.key]

    def trusted(self, identity=None, version=ssl.TLSVersion.TLSv1_3):
        """A client's context that trusts this authority."""
        context = ssl.create_default_context(cafile=self.path)
        context.maximum_version = version
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        if identity:
            context.load_cert_chain(identity.path, identity.key)
        return context


class LoopbackClient(Client):
    """Reaches a daemon's port at 127.0.0.1, from the loopback address `source`."""

    def __init__(self, daemon, source="127.0.0.1"):
        port = int(daemon.address.rsplit(":", 1)[1])
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=1 << 30)
        self.sent = 0


class TlsSocket:
    """Unlike Python's own, it can half-close. An end without close_notify is an error."""

    def __init__(self, raw, context):
        self.raw, self.incoming, self.outgoing = raw, ssl.MemoryBIO(), ssl.MemoryBIO()
        self.close = raw.close
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname="127.0.0.1")
        self.complete(self.tls.do_handshake)

    def flush(self):
        if self.outgoing.pending:
            self.raw.sendall(self.outgoing.read())

    def complete(self, step):
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                self.flush()
                data = self.raw.recv(1 << 20)
                self.incoming.write(data) if data else self.incoming.write_eof()

    def sealed(self, data):
        self.tls.write(data)
        return self.outgoing.read()

    def sendall(self, data):
        self.raw.sendall(self.sealed(data))

    def recv(self, size):
        with suppress(ssl.SSLZeroReturnError):
            return self.complete(lambda: self.tls.read(size))
        return b""

    def close_notify(self):
        with suppress(ssl.SSLWantReadError):
            self.tls.unwrap()
        self.flush()


class TlsClient(LoopbackClient):
    def __init__(self, daemon, context):
        super().__init__(daemon)
        self.socket = TlsSocket(self.socket, context)
        self.socket.flush()
