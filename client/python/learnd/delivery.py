"""Rows on their way to be learnt, and the account of what became of them."""

from __future__ import annotations

import logging
from collections import deque
from typing import Any, Mapping

from .errors import Error, Refusal, Refused
from .link import Link, Request

MOST_REQUESTS, MOST_BYTES = 1024, 4 << 20
UNHEARD = "learnd took %d rows once, but its reply was lost, so any refusal among them is unknown"


class Delivery:
    """Keeps a bounded number of requests in flight. Rows count from 0 over all of them."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self._flying: deque[tuple[int, Request]] = deque()  # each with its first row
        self._rows = self._bytes = self._unheard = 0
        self._refused: list[Refusal] = []

    def send(self, params: Mapping[str, Any], rows: int) -> None:
        try:
            request = Request("learn", params, rows)
        except Error as error:
            raise self.stop(error, rows) from None
        self.link.send(request, after=self._flying[-1][1] if self._flying else None)
        self._flying.append((self._rows, request))
        self._rows += rows
        self._bytes += len(request.body)
        while len(self._flying) > (1 if self._bytes > MOST_BYTES else MOST_REQUESTS):
            self._collect()

    def check(self) -> None:
        """Raises what is known to have gone wrong so far."""
        self.link.poll()
        while self._flying and self._flying[0][1].outcome is not None:
            self._collect()
        self._report()

    def finish(self) -> None:
        self._collect_all()
        self._report()

    def stop(self, error: Error, rows: int = 0) -> Error:
        """The error to raise when the next `rows` cannot be sent."""
        first, self._rows = self._rows, self._rows + rows
        self._collect_all()
        return self._stopped(error, first)

    def _collect_all(self) -> None:
        while self._flying:
            self._collect()

    def _collect(self) -> None:
        first, request = self._flying[0]
        outcome = self.link.wait(request)
        if isinstance(outcome, Error):
            for _, later in self._flying:
                self.link.wait(later)
            raise self._stopped(outcome, first)
        self._refused += [
            Refusal(first + each["row"], each["code"], each["message"])
            for each in outcome["refused"]
        ]
        self._unheard += outcome["duplicates"]
        self._bytes -= len(request.body)
        self._flying.popleft()

    def _stopped(self, error: Error, row: int) -> Error:
        self._flying.clear()
        self._bytes = 0
        return Error(error.code, error.message, row, self._take_refused())

    def _report(self) -> None:
        if refused := self._take_refused():
            raise Refused(refused[0].code, refused[0].message, refused=refused)

    def _take_refused(self) -> list[Refusal]:
        if self._unheard:
            logging.getLogger("learnd").warning(UNHEARD, self._unheard)
        refused, self._refused, self._unheard = self._refused, [], 0
        return refused
