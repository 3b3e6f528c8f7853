"""Arrays of numbers on the wire: as packed float32 where that loses nothing that matters, and
otherwise as doubles."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
from numpy.typing import NDArray

from .values import Encoded, array_header, cells, encode, map_header

Array = NDArray[Any]

DOUBLE = b"\xcb"
WHOLE = 1 << 24  # beyond this, float32 skips whole numbers
TINY = 1e-30  # near this, it runs out of digits
FARTHEST = 1024  # spreads from 0, where rounding is 1/16,384 of a spread
SAMPLED_ROWS = 64
FEW_VALUES = 512  # take less time to send as doubles than to judge


def narrow(values: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.ascontiguousarray(values, "<f4")


def always_fits(dtype: np.dtype[Any]) -> bool:
    return np.can_cast(dtype, np.float32)


def is_same(values: Array, narrowed: Array) -> bool:
    return bool(((values == narrowed) | (values != values)).all())


def is_spread(ordered: Array) -> Any:
    """For each sorted column, whether its middle half is wide beside its distance from 0.
    Quartiles are used so that a stray 0 among timestamps does not pass for width."""
    quarter = len(ordered) // 4
    low, high = ordered[quarter].astype(float), ordered[-1 - quarter].astype(float)
    with np.errstate(all="ignore"):
        return high - low >= np.maximum(np.maximum(abs(low), abs(high)) / FARTHEST, TINY)


def column_fits(column: Array, narrowed: Array) -> bool:
    if is_same(column, narrowed):
        return True
    present = column[column == column]
    return bool(
        -WHOLE <= present.min() and present.max() <= WHOLE and is_spread(np.unique(present))
    )


def table_fits(table: Array, narrowed: Array) -> bool:
    """A sample of rows clears most columns at once, and the others are looked at whole."""
    if always_fits(table.dtype):
        return True
    cleared = is_spread(np.sort(table[:: len(table) // SAMPLED_ROWS + 1], axis=0))
    if np.fmax.reduce(narrowed, axis=None) >= WHOLE or np.fmin.reduce(narrowed, None) <= -WHOLE:
        cleared[np.flatnonzero(abs(narrowed) >= WHOLE) % len(cleared)] = False
    return all(column_fits(table[:, i], narrowed[:, i]) for i in np.flatnonzero(~cleared))


def doubles(table: Array, head: bytes, keys: Sequence[bytes]) -> Encoded:
    """An array with an item for each row: `head`, then each column's key and value. All items are
    laid out alike, so numpy can write them."""
    pattern, offsets = bytearray(head), []
    for key in keys:
        offsets.append(len(pattern) + len(key) + 1)
        pattern += key + DOUBLE + bytes(8)
    header = array_header(len(table))
    items = Encoded(len(header) + len(pattern) * len(table))
    items[: len(header)] = header
    np.ndarray((len(table), len(pattern)), np.uint8, items, len(header))[:] = pattern
    for offset, column in zip(offsets, table.T):
        np.ndarray(len(table), ">f8", items, len(header) + offset, (len(pattern),))[:] = column
    return items


def pack_table(table: Array, names: Sequence[str] | None) -> dict[str, Any]:
    """The `rows`, and maybe `columns`, of a request."""
    if table.size <= FEW_VALUES and not always_fits(table.dtype):
        rows = table.tolist()
        return {"rows": [dict(zip(names, row)) for row in rows] if names else rows}
    narrowed, width = narrow(table), table.shape[1]
    if table_fits(table, narrowed):
        return {"columns": names or width, "rows": narrowed.data.cast("B")}
    if names:
        return {"rows": doubles(table, map_header(width), [encode(name) for name in names])}
    return {"rows": doubles(table, array_header(width), [b""] * width)}


def pack_list(values: Any) -> Any:
    """Labels or weights, always exactly, and booleans as booleans."""
    if not isinstance(values, np.ndarray):
        return values
    if values.dtype.kind not in "iuf":
        return cells(values)
    if values.dtype.kind != "f":
        small = -WHOLE <= values.min() and values.max() <= WHOLE
        return narrow(values).tobytes() if small else values.tolist()
    if always_fits(values.dtype):
        return narrow(values).tobytes()
    if len(values) <= FEW_VALUES:
        return values.tolist()
    narrowed = narrow(values)
    return narrowed.tobytes() if is_same(values, narrowed) else doubles(values[:, None], b"", [b""])
