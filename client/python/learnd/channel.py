"""One connection: made, secured and signed in, it carries messages both ways."""

from __future__ import annotations

import selectors
import socket
import ssl
import time
from contextlib import suppress
from typing import Any, Iterator

import msgpack

from .errors import CONNECTION_FAILED, Error, Lost
from .settings import Place, Settings, split_address

REQUEST, REPLY, NOTIFICATION = range(3)
READ_BYTES = 256 << 10  # more than a TLS record, so that none is left half read
FIRST_PAUSE, LONGEST_PAUSE = 0.005, 0.5
NOT_READY = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError


def explain(cause: OSError) -> Error:
    hung_up = ssl.SSLEOFError, ssl.SSLZeroReturnError, ssl.SSLSyscallError
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Error("tls_failed", f"cannot trust learnd's certificate: {cause.verify_message}")
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, hung_up):
        return Error("tls_failed", f"TLS failed: {cause}")
    return Lost(f"the connection to learnd was lost: {cause}")


def reach(place: Place, wait: float) -> socket.socket:
    family, address = place
    link = socket.socket(family)
    try:
        link.settimeout(wait)
        if family in (socket.AF_INET, socket.AF_INET6):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.connect(address)
    except BaseException:
        link.close()
        raise
    return link


def reach_any(settings: Settings, wait: float) -> socket.socket:
    *others, last = settings.places()
    for place in others:
        with suppress(OSError):
            return reach(place, wait)
    try:
        return reach(last, wait)
    except OSError as cause:
        raise Lost(f"cannot reach learnd at {settings.address!r}: {cause}") from None


def secure(link: socket.socket, settings: Settings) -> socket.socket:
    if not settings.tls:
        return link
    try:
        return settings.tls.wrap_socket(link, server_hostname=split_address(settings.address)[0])
    except OSError as cause:
        link.close()
        raise explain(cause) from None


def check_form(message: Any) -> list[Any]:
    """An error that answers no request is the daemon's reason for hanging up."""
    form = (message[0], len(message)) if isinstance(message, list) and message else None
    if form not in ((REPLY, 4), (NOTIFICATION, 3)):
        raise ValueError
    if message[1] is None:
        raise Error(CONNECTION_FAILED, f"learnd closed the connection: {message[2]['message']}")
    return message  # type: ignore[no-any-return]


class Channel:
    """It reads while it writes. What came before the connection ended is handed out first."""

    def __init__(self, link: socket.socket, timeout: float) -> None:
        link.setblocking(False)
        self._socket, self._timeout = link, timeout
        self._selector = selectors.DefaultSelector()
        self._selector.register(link, selectors.EVENT_READ)
        self._room = memoryview(bytearray(READ_BYTES))
        self._unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=(1 << 31) - 1)
        self._unread = False
        self._end: Error | None = None

    def close(self) -> None:
        """Says nothing to the daemon, so a forked child may close its copy."""
        self._selector.close()
        self._socket.close()

    def send(self, data: bytes) -> None:
        """If the connection has ended, `receive` says so."""
        rest = memoryview(data)
        while rest and not self._end:
            try:
                rest = rest[self._socket.send(rest) :]
            except NOT_READY:
                self._await_room()
            except OSError as cause:
                while self._take_in():  # the daemon may have said why
                    pass
                self._end = self._end or explain(cause)

    def receive(self, wait: bool = True) -> Iterator[list[Any]]:
        """The messages that have come. With `wait`, it first waits for some bytes."""
        if not (self._unread or self._end):
            if wait and not self.is_readable(self._timeout):
                raise self._silence()
            self._take_in()
        try:
            for message in self._unpacker:
                yield check_form(message)
        except (ValueError, TypeError, KeyError, msgpack.UnpackException):
            advice = "the reply is not MessagePack-RPC; is that learnd? If so, it may want TLS"
            raise Error(CONNECTION_FAILED, advice) from None
        self._unread = False
        if self._end:
            raise self._end

    def is_readable(self, wait: float) -> bool:
        return bool(self._unread or self._end or self._selector.select(wait))

    def ask(self, method: str, params: bytes) -> None:
        """Sends a request with the id 0, and waits for its success. Nothing else may be due."""
        self.send(msgpack.packb([REQUEST, 0, method, [None]])[:-1] + params)
        while not (reply := next((m for m in self.receive() if m[0] == REPLY), None)):
            pass
        if error := reply[2]:
            raise Error(error["code"], error["message"])

    def _silence(self) -> Error:
        return Error(CONNECTION_FAILED, f"learnd has not answered for {self._timeout:g} s")

    def _take_in(self) -> bool:
        try:
            size = self._socket.recv_into(self._room)
        except NOT_READY:
            return False
        except OSError as cause:
            self._end = explain(cause)
            return False
        if size == 0:
            self._end = Lost("learnd closed the connection")
        self._unpacker.feed(self._room[:size])
        self._unread = True
        return size > 0

    def _await_room(self) -> None:
        self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
        ready = self._selector.select(self._timeout)
        self._selector.modify(self._socket, selectors.EVENT_READ)
        if ready:
            self._take_in()
        else:
            self._end = self._silence()


def dial(settings: Settings, wait: float) -> Channel:
    """Nothing follows the token until it is accepted, so no request fails for want of it."""
    channel = Channel(secure(reach_any(settings, wait), settings), settings.timeout)
    try:
        if settings.token:
            channel.ask("auth", msgpack.packb({"token": settings.token}))
    except BaseException:
        channel.close()
        raise
    return channel


class Outage:
    """Lasts from the loss of a connection until the daemon answers again."""

    def __init__(self, settings: Settings, cause: Lost) -> None:
        self._settings, self._cause = settings, cause
        self._deadline = time.monotonic() + settings.timeout
        self._pause = 0.0

    def redial(self) -> Channel:
        while (left := self._deadline - time.monotonic() - self._pause) > 0:
            time.sleep(self._pause)
            self._pause = min(max(2 * self._pause, FIRST_PAUSE), LONGEST_PAUSE)
            try:
                return dial(self._settings, left)
            except Lost as cause:
                self._cause = cause
        preface = f"learnd did not come back in {self._settings.timeout:g} s"
        raise Error(CONNECTION_FAILED, f"{preface}: {self._cause.message}")
