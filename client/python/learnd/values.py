"""Python's values as MessagePack."""

from __future__ import annotations

import datetime
import decimal
import numbers
import sys
import threading
from typing import Any, Mapping

import msgpack
import numpy as np

from .errors import Error

EXTENSION_DATE = 1


class Encoded(bytearray):
    """A value that is MessagePack already."""


def date(text: str) -> Any:
    return msgpack.ExtType(EXTENSION_DATE, text.encode())


def cells(array: Any) -> Any:
    """As `tolist`, which would turn times into counts of nanoseconds."""
    if array.ndim > 1 and array.dtype.kind in "mM":
        return [cells(row) for row in array]
    if array.dtype.kind == "m":
        return (array / np.timedelta64(1, "s")).tolist()
    if array.dtype.kind != "M":
        return array.tolist()
    whole_days = np.datetime_data(array.dtype)[0] in ("Y", "M", "W", "D")
    texts = np.datetime_as_string(array, unit="D" if whole_days else "s").tolist()
    return [None if text == "NaT" else date(text) for text in texts]


def from_numpy(value: Any) -> Any:
    kind = value.dtype.kind
    if kind in "mM":
        return cells(np.array([value]))[0]
    if kind == "V" and value.dtype.names:
        return dict(zip(value.dtype.names, value))
    return float(value) if kind == "f" else value.item()


def plain(value: Any) -> Any:
    """The nearest thing to `value` that MessagePack has a type for."""
    pandas = sys.modules.get("pandas")  # without it, no value can be one of its own
    if value is np.ma.masked or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, np.generic):
        return from_numpy(value)
    if isinstance(value, np.ndarray):
        return cells(value) if value.ndim else cells(value.ravel())[0]
    if isinstance(value, (datetime.date, datetime.time)):
        return date(value.isoformat())
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, (numbers.Real, decimal.Decimal)):
        return float(value)
    if isinstance(value, Mapping) or (pandas and isinstance(value, pandas.Series)):
        return dict(value.items())
    if pandas and isinstance(value, pandas.Period):
        return date(value.start_time.isoformat())
    if pandas and isinstance(value, pandas.Interval):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} is no number, text, boolean or date")


class PerThread(threading.local):
    """A packer is costly to make. Text that is not Unicode passes, and the daemon refuses it."""

    def __init__(self) -> None:
        self.packer = msgpack.Packer(default=plain, unicode_errors="surrogatepass")


own = PerThread()


def encode(value: Any) -> bytes:
    if isinstance(value, Encoded):
        return value
    try:
        return own.packer.pack(value)  # type: ignore[no-any-return]
    except (TypeError, ValueError, OverflowError) as cause:
        raise Error("bad_request", f"cannot be sent: {cause}") from None


def encode_entries(params: Mapping[str, Any]) -> bytes:
    """A map without its header, so that more can be put before them."""
    return b"".join([encode(part) for entry in params.items() for part in entry])


def array_header(count: int) -> bytes:
    return b"\xdd" + count.to_bytes(4, "big")


def map_header(count: int) -> bytes:
    return bytes([0x80 | count]) if count < 16 else b"\xdf" + count.to_bytes(4, "big")
