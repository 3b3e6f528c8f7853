"""Requests, kept until they are answered, and sent again if the connection is lost.

Ctrl-C may strike between any two lines here. So `_unanswered` is the only record that must be
right: after an interruption the connection is dropped, and the rest is rebuilt from it."""

from __future__ import annotations

import os
import threading
from collections import deque
from typing import Any, Callable, Mapping

from .channel import REPLY, REQUEST, Channel, Outage, dial
from .errors import CONNECTION_FAILED, Error, Lost
from .settings import Settings
from .values import encode, encode_entries, map_header

Result = dict[str, Any]

READING = "predict status ping list alarms explain weights trace snapshots export backup".split()
REPEATABLE = [*READING, "create", "set", "pause", "resume"]
PASSING = "storage_failed", "limit_exceeded", "out_of_memory"
LARGEST_BODY = (64 << 20) - 1024  # leaves room for the head


class Series:
    """A source name, under which one model's rows are numbered."""

    def __init__(self) -> None:
        self.source, self.next = os.urandom(16).hex(), 1
        self.failure: Error | None = None


class Request:
    """With `rows`, it is a `learn` of that many, which the link numbers."""

    def __init__(self, method: str, params: Mapping[str, Any], rows: int = 0) -> None:
        self.method, self.rows, self.model = method, rows, params.get("model")
        self.entries, self.body = len(params), encode_entries(params)
        if len(self.body) > LARGEST_BODY:
            raise Error("limit_exceeded", "a request may be 64 MiB long")
        numbered = rows > 0 or (method == "learn" and params.get("source") is not None)
        self.repeatable = numbered or method in REPEATABLE
        self.id = self.copies = 0
        self.place: tuple[Series, int] | None = None
        self.skipped = False  # the daemon expected an earlier number
        self.outcome: Result | Error | None = None

    def message(self) -> bytes:
        head = [REQUEST, self.id, self.method, [None]]
        numbers = {"source": self.place[0].source, "seq": self.place[1]} if self.place else {}
        entries = map_header(self.entries + len(numbers)) + encode_entries(numbers)
        return b"".join([encode(head)[:-1], entries, self.body])

    def fail(self, error: Error) -> None:
        """If its numbers were taken after all, other rows under them would pass for duplicates."""
        if self.place:
            self.place[0].failure = self.place[0].failure or error
        self.outcome = error

    def refuse(self, code: str, message: str) -> None:
        """The refusal of a second copy says nothing of the first."""
        if self.method == "learn" and self.copies > 1 and code in PASSING:
            doubt = "the rows may have been learnt: their reply was lost, and resending them failed"
            code, message = CONNECTION_FAILED, f"{doubt}: {message}"
        self.fail(Error(code, message))


class Link:
    """Threads take turns at it. Whichever has the turn takes in the replies for all."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._process = settings, os.getpid()
        self._lock = threading.RLock()
        self._channel: Channel | None = None
        self._outage: Outage | None = None
        self._series: dict[Any, Series] = {}
        self._unanswered: dict[int, Request] = {}
        self._unsent: deque[Request] = deque()
        self._last_id = 0
        self._busy = self._has_gap = False

    def open(self) -> None:
        """Unlike a reconnection, it fails at once if nobody listens."""
        try:
            self._channel = dial(self._settings, self._settings.timeout)
        except Lost as cause:
            raise cause.for_good() from None

    def close(self) -> None:
        with self._lock:
            self._give_up(Error(CONNECTION_FAILED, "the client was closed before learnd answered"))

    def is_ours(self) -> bool:
        return self._process == os.getpid()

    def disown(self) -> None:
        """For a forked child, in which the lock may be held for ever."""
        if self._channel:
            self._channel.close()

    def send(self, request: Request, after: Request | None = None) -> None:
        """Does not wait for the reply. If the rows `after` have failed, these fail too."""
        with self._lock:
            if self._has_gap or not request.repeatable:
                self._work_until(lambda: not self._unanswered)
                self._work_until(None)  # its one chance is not spent on a dead connection
            if after and after.place and after.place[0].failure:
                request.place, request.outcome = after.place, after.place[0].failure
            else:
                self._work_until(lambda: True, request)
            if not request.repeatable:
                self.wait(request)

    def wait(self, request: Request) -> Result | Error:
        while request.outcome is None:
            with self._lock:
                self._work_until(lambda: request.outcome is not None)
        return request.outcome

    def result(self, request: Request) -> Result:
        outcome = self.wait(request)
        if isinstance(outcome, Error):
            raise Error(outcome.code, outcome.message)
        return outcome

    def poll(self) -> None:
        """Takes in the replies that have come."""
        with self._lock:
            self._work_until(None)

    def _work_until(self, finished: Callable[[], bool] | None, new: Request | None = None) -> None:
        if self._busy:
            self._outage = None
            self._hang_up("the call was interrupted")
        self._busy = True
        if new:
            self._admit(new)
        while not self._try_step(finished):
            pass
        self._busy = False

    def _try_step(self, finished: Callable[[], bool] | None) -> bool:
        try:
            return self._step(finished)
        except Lost as cause:
            self._hang_up(cause.message)
            if self._unanswered:
                self._outage = self._outage or Outage(self._settings, cause)
        except Error as error:
            self._give_up(error)
        return False

    def _step(self, finished: Callable[[], bool] | None) -> bool:
        """Whether the work is over. Without `finished`, it is after one look for replies."""
        if self._has_gap and all(request.skipped for request in self._unanswered.values()):
            self._close_gap()
        while self._unsent:
            channel, request = self._connected(), self._unsent.popleft()
            request.copies += 1
            channel.send(request.message())
        if not self._channel or (finished and finished()):
            return True
        for message in self._channel.receive(wait=finished is not None):
            if message[0] == REPLY:
                self._settle(*message[1:])
        return finished is None

    def _connected(self) -> Channel:
        if not self._channel:
            self._outage = self._outage or Outage(self._settings, Lost("it is not connected"))
            self._channel = self._outage.redial()
        return self._channel

    def _admit(self, request: Request) -> None:
        if request.rows:
            self._number(request)
        request.id = self._last_id = self._last_id % 0xFFFFFFFF + 1
        self._unanswered[request.id] = request
        self._unsent.append(request)

    def _number(self, request: Request) -> None:
        series = self._series.get(request.model)
        if not series or series.failure:
            series = self._series[request.model] = Series()
        series.next += request.rows
        request.place = series, series.next - request.rows

    def _settle(self, number: int, error: Result | None, result: Result) -> None:
        request = self._unanswered.get(number) if isinstance(number, int) else None
        if not request or not isinstance(error or result, dict):
            raise Error(CONNECTION_FAILED, "the reply fits no request; is that learnd?")
        self._outage = None
        if not error:
            request.outcome = result
        elif error["code"] == "seq_gap" and request.place:
            self._has_gap = request.skipped = True
            return
        else:
            request.refuse(error["code"], error["message"])
        del self._unanswered[number]

    def _close_gap(self) -> None:
        """Either an earlier request failed, and these share its fate; or the model was made again,
        or came from an older backup, and they start a new series."""
        for request in list(self._unanswered.values()):
            assert request.place
            series = request.place[0]
            if series.failure:
                request.fail(series.failure)
                del self._unanswered[request.id]
                continue
            if self._series.get(request.model) is series:
                del self._series[request.model]
            self._number(request)
            request.skipped, request.copies = False, 0
            self._unsent.append(request)
        self._has_gap = False

    def _hang_up(self, cause: str) -> None:
        channel, self._channel = self._channel, None
        if channel:
            channel.close()
        for request in self._unanswered.values():
            if request.outcome is None and not request.repeatable:
                doubt = f"the request may or may not have taken effect: {cause}"
                request.fail(Error(CONNECTION_FAILED, doubt))
        self._unanswered = {n: r for n, r in self._unanswered.items() if r.outcome is None}
        self._unsent = deque(r for r in self._unanswered.values() if not r.skipped)
        self._has_gap = len(self._unsent) < len(self._unanswered)

    def _give_up(self, error: Error) -> None:
        for request in self._unanswered.values():
            if request.outcome is None:
                request.fail(error)
        self._outage = None
        self._hang_up(error.message)
