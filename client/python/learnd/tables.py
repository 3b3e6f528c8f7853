"""Arrays, data frames and lists of rows, cut into the parts of requests."""

from __future__ import annotations

import sys
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from .errors import Error
from .packing import Array, pack_list, pack_table
from .values import Encoded, cells, encode

CHUNK_VALUES, CHUNK_BYTES = 1 << 17, 8 << 20
NUMERIC = "biuf"


def is_pandas(data: Any, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, getattr(pandas, kind))


def misshapen(message: str) -> Error:
    return Error("bad_request", message)


def as_array(data: Any) -> Array:
    """What is masked is missing."""
    if not isinstance(data, np.ma.MaskedArray):
        return np.asarray(data)
    gap = np.array(np.nan if data.dtype.kind in "iuf" else None)
    return np.where(data.mask, gap, data.data)


def category_name(value: Any) -> str:
    """The same whether or not a gap has turned whole numbers into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def frame_column(series: Any) -> Array:
    if series.dtype.name == "category":
        names = [category_name(value) for value in series.cat.categories]
        return np.array([*names, None], object).take(np.asarray(series.cat.codes))  # a gap is -1
    if isinstance(series.dtype, np.dtype):
        return np.asarray(series)
    if series.dtype.kind in NUMERIC:
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    return np.asarray(series.to_numpy(object))


class Table:
    """A list of maps or sequences. It goes as it is, which is quicker than making an array."""

    def __init__(self, rows: Any) -> None:
        self._rows, self.count = rows, len(rows)

    def fitting(self, start: int, most: int) -> int:
        """How many rows from `start` on make a chunk."""
        values = 0
        for count, row in enumerate(self._rows[start : start + most], 1):
            values += len(row) if hasattr(row, "__len__") else 1
            if values >= CHUNK_VALUES:
                break
        return count

    def params(self, part: slice) -> dict[str, Any]:
        return {"rows": self._rows[part]}


class Matrix(Table):
    def __init__(self, array: Array, names: Sequence[str] | None = None) -> None:
        super().__init__(array)
        self._names = names
        self._width: int = array.shape[1]

    def fitting(self, start: int, most: int) -> int:
        return min(most, CHUNK_VALUES // max(self._width, 1) + 1)

    def params(self, part: slice) -> dict[str, Any]:
        table = self._rows[part]
        if table.size and table.dtype.kind in NUMERIC:
            return pack_table(table, self._names)
        return {"rows": cells(table)}


class Columns(Matrix):
    """Named columns, each of its own type."""

    def __init__(self, names: Sequence[str], columns: Sequence[Array]) -> None:
        self._names, self._columns = names, columns
        self._width, self.count = len(columns), len(columns[0])

    def params(self, part: slice) -> dict[str, Any]:
        columns = [column[part] for column in self._columns]
        if all(column.dtype.kind in NUMERIC for column in columns):
            return pack_table(np.stack(columns).T, self._names)
        return {"rows": [dict(zip(self._names or (), row)) for row in zip(*map(cells, columns))]}


def read_frame(frame: Any) -> Table:
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise misshapen(f"the frame has two columns named {twice!r}")
    kinds = set(frame.dtypes.tolist())
    if len(kinds) <= 1 and all(isinstance(k, np.dtype) and k.kind in NUMERIC for k in kinds):
        return Matrix(frame.to_numpy(), names)
    return Columns(names, [frame_column(series) for _, series in frame.items()])


def read_table(data: Any) -> Table:
    if isinstance(data, (list, tuple)):
        return Table(data)
    if is_pandas(data, "DataFrame"):
        return read_frame(data)
    array = as_array(data)
    if array.dtype.names and array.ndim == 1:
        return Columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim == 2 or array.shape == (0,):
        return Matrix(array) if array.ndim == 2 else Table([])
    raise misshapen(
        "X must be a data frame, a list of rows or an array of two dimensions, and this "
        f"{type(data).__name__} has {array.ndim}; X.reshape(-1, 1) makes one feature of a vector"
    )


def read_list(data: Any, name: str, count: int) -> Any:
    """One value for each row. A list stays one, since numpy would give all its items one type."""
    if is_pandas(data, "Series") and not isinstance(data.dtype, np.dtype):
        data = data.tolist()
    if not isinstance(data, (list, tuple)):
        data = as_array(data)
        data = data[:, 0] if data.shape[1:] == (1,) else data
        if data.ndim != 1:
            raise misshapen(f"{name} must have one value for each row, not the shape {data.shape}")
    if len(data) != count:
        raise misshapen(f"there are {count} rows but {len(data)} {name}")
    return data


def chunks(
    table: Table, lists: Mapping[str, Any], most_rows: int
) -> Iterator[tuple[dict[str, Any], int]]:
    """Each request's samples, and their count. Long texts make for fewer rows."""
    start = 0
    while start < table.count:
        count = min(table.fitting(start, most_rows), table.count - start)
        part = slice(start, start + count)
        params = table.params(part) | {key: pack_list(each[part]) for key, each in lists.items()}
        if isinstance(params["rows"], (list, tuple)):
            params["rows"] = Encoded(encode(params["rows"]))
        if count > 1 and len(params["rows"]) > CHUNK_BYTES:
            most_rows = count // 2
            continue
        yield params, count
        start += count
