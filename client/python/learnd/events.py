"""A model's events, as they happen."""

from __future__ import annotations

from collections import deque
from typing import Any, Mapping

from .channel import NOTIFICATION, REQUEST, Channel, Outage, dial
from .errors import Lost
from .link import Result
from .settings import Settings
from .values import encode

PING = encode([REQUEST, 1, "ping", [{}]])


class Subscription:
    """An endless iterator over events, on a connection of its own. It serves one thread.

    After a lost connection it subscribes again, and gives a `missed` event whose count is None."""

    def __init__(self, settings: Settings, params: Mapping[str, Any]) -> None:
        self._settings, self._params = settings, encode(params)
        self._events: deque[Result] = deque()
        self._closed = False
        try:
            self._channel: Channel | None = self._join(dial(settings, settings.timeout))
        except Lost as cause:
            raise cause.for_good() from None

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Subscription:
        return self

    def __next__(self) -> Result:
        while not self._closed:
            if self._events:
                return self._events.popleft()
            if self._channel:
                self._listen(self._channel)
            else:
                self._rejoin()
        raise StopIteration

    def close(self) -> None:
        self._closed = True
        self._hang_up()

    def _hang_up(self) -> None:
        channel, self._channel = self._channel, None
        if channel:
            channel.close()

    def _join(self, channel: Channel) -> Channel:
        try:
            channel.ask("subscribe", self._params)
        except BaseException:
            channel.close()
            raise
        return channel

    def _rejoin(self) -> None:
        outage = Outage(self._settings, Lost("the connection was lost"))
        while not self._channel:
            try:
                self._channel = self._join(outage.redial())
            except Lost:
                continue
        self._events.append({"event": "missed", "count": None})

    def _listen(self, channel: Channel) -> None:
        """A ping tells a quiet model from a daemon that has vanished."""
        try:
            if not channel.is_readable(self._settings.timeout):
                channel.send(PING)
            for message in channel.receive():
                if message[:2] == [NOTIFICATION, "event"]:
                    self._events.extend(message[2])
        except Lost:
            self._hang_up()
        except BaseException:  # part of a message may be gone
            self._hang_up()
            raise
