"""What can go wrong."""

from __future__ import annotations

from typing import NamedTuple, Sequence

CONNECTION_FAILED = "connection_failed"


class Refusal(NamedTuple):
    """A row that taught nothing, counted from 0, and why."""

    row: int
    code: str
    message: str


class Error(Exception):
    """`code` is one of the protocol's, or bad_address, tls_failed or connection_failed.

    If it stopped rows from being learnt, `row` is the first of those. All before it were learnt,
    except those in `refused`."""

    def __init__(
        self, code: str, message: str, row: int | None = None, refused: Sequence[Refusal] = ()
    ) -> None:
        super().__init__(code, message)
        self.code, self.message, self.row, self.refused = code, message, row, list(refused)

    def __str__(self) -> str:
        notes = [f"{self.code}: {self.message}"]
        if self.row:
            notes.append(f"stopped at row {self.row}")
        if self.refused:
            notes.append(f"rows refused: {len(self.refused)}, first row {self.refused[0].row}")
        return "; ".join(notes)


class Refused(Error):
    """The rows in `refused` were bad, and the others were learnt. The code is the first one's."""


class Lost(Error):
    """A connection ended, or could not be made, for a reason that may pass."""

    def __init__(self, message: str, code: str = CONNECTION_FAILED) -> None:
        super().__init__(code, message)

    def for_good(self, preface: str = "") -> Error:
        return Error(self.code, preface + self.message)
