"""A model in the daemon, with the methods of River and of scikit-learn."""

from __future__ import annotations

import threading
import warnings
from collections import deque
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Iterable, Iterator

import numpy as np

from .delivery import Delivery
from .errors import Error, Refusal, Refused
from .link import Request, Result
from .packing import Array
from .tables import chunks, read_list, read_table

if TYPE_CHECKING:
    from .client import Client

LEARNT_ROWS = 16384
PREDICTED_ROWS = 4096  # few enough for a reply to hold the probabilities of the most classes
PREDICTIONS_AHEAD = 2


def one_row(model: str, x: Any, y: Any, w: float) -> dict[str, Any]:
    """As a list of one, in which a missing label is a refused row and not a bad request."""
    return {"model": model, "rows": [x], "labels": [y], "weight": w}


def in_order(classes: Iterable[Any]) -> list[Any]:
    return sorted(classes, key=lambda label: (isinstance(label, str), label))


def label_array(labels: list[Any]) -> Array:
    """Labels of several types keep them."""
    return np.array(labels, object if len(set(map(type, labels))) > 1 else None)


class Model:
    """Made by `Client.model`. It holds only a name: all that is learnt is in the daemon."""

    def __init__(self, client: Client, name: str) -> None:
        self.client, self.name = client, name

    def __repr__(self) -> str:
        return f"<learnd.Model {self.name!r}>"

    def call(self, method: str, /, **params: Any) -> Result:
        """Any method of the protocol, on this model."""
        return self.client.call(method, model=self.name, **params)

    def status(self) -> Result:
        return self.call("status")

    def learn_one(self, x: Any, y: Any, w: float = 1) -> None:
        """Returns once the row is on disk. `pipelined` does not wait for each."""
        delivery = Delivery(self.client._link())
        delivery.send(one_row(self.name, x, y, w), 1)
        delivery.finish()

    @contextmanager
    def pipelined(self) -> Iterator[Pipeline]:
        """However the block ends, it waits until every row is on disk, or raises why not."""
        pipeline = Pipeline(self)
        try:
            yield pipeline
        finally:
            pipeline._ended = True
            pipeline.flush()

    def predict_details(self, x: Any, id: str | bytes | int | None = None) -> Result:
        """The whole reply: `y`, its `interval` or `probabilities`, `novelty`, and so on."""
        return self.call("predict", x=x, id=id)

    def predict_one(self, x: Any, id: str | bytes | int | None = None) -> Any:
        """With an `id`, the daemon keeps the row for `label`."""
        return self.predict_details(x, id)["y"]

    def predict_proba_one(self, x: Any, id: str | bytes | int | None = None) -> dict[Any, float]:
        return dict(self._of_classifier(self.predict_details(x, id), "probabilities"))

    def label(self, id: str | bytes | int, y: Any, w: float = 1) -> None:
        """Learns the row that was predicted under `id`."""
        for each in self.call("label", id=id, y=y, weight=w)["refused"]:
            raise Refused(each["code"], each["message"], refused=[Refusal(**each)])

    def partial_fit(
        self, X: Any, y: Any, *, classes: Any = None, sample_weight: Any = None
    ) -> Model:
        """Learns the rows in order, and returns once they are on disk. Bad ones raise `Refused`
        after all the others are learnt. `classes` is not needed, since they may come at any time.
        """
        table = read_table(X)
        lists = {"labels": read_list(y, "labels", table.count)}
        if sample_weight is not None:
            lists["weights"] = read_list(sample_weight, "weights", table.count)
        delivery = Delivery(self.client._link())
        try:
            for params, count in chunks(table, lists, LEARNT_ROWS):
                delivery.send({"model": self.name, **params}, count)
        except Error as error:
            raise (error if error.row is not None else delivery.stop(error)) from None
        delivery.finish()
        return self

    def predict(self, X: Any) -> Array:
        return label_array([y for reply in self._predictions(X) for y in reply["y"]])

    def predict_proba(self, X: Any) -> Array:
        """A row for each of X, and a column for each of `classes_`."""
        replies = self._predictions(X)
        rows = [row for reply in replies for row in self._of_classifier(reply, "probabilities")]
        classes = in_order(set().union(*rows) if rows else self.classes_.tolist())
        shares = [row.get(label, 0.0) for row in rows for label in classes]
        return np.array(shares, float).reshape(len(rows), len(classes))

    @property
    def classes_(self) -> Array:
        """The labels that the model has met, sorted."""
        if (classes := self.status().get("classes")) is None:
            raise AttributeError(f"model {self.name!r} predicts numbers, so it has no classes_")
        return label_array(in_order(classes))

    def _of_classifier(self, reply: Result, key: str) -> Any:
        if key not in reply:
            raise Error("bad_request", f"model {self.name!r} predicts numbers, not classes")
        return reply[key]

    def _predictions(self, X: Any) -> Iterator[Result]:
        """The daemon works on the next chunk while this one's reply is read."""
        link, start = self.client._link(), 0
        asked: deque[tuple[int, Request]] = deque()
        for params, count in chunks(read_table(X), {}, PREDICTED_ROWS):
            asked.append((start, Request("predict", {"model": self.name, **params})))
            link.send(asked[-1][1])
            start += count
            if len(asked) > PREDICTIONS_AHEAD:
                yield self._answer(*asked.popleft())
        for first, request in asked:
            yield self._answer(first, request)

    def _answer(self, first: int, request: Request) -> Result:
        try:
            reply = self.client._link().result(request)
        except Error as error:
            where = f"counting from row {first}: " if first else ""
            raise Error(error.code, where + error.message) from None
        if first == 0 and reply["seen"] and reply.get("unknown"):
            unknown = f"model {self.name!r} has never seen the features {reply['unknown']}"
            warnings.warn(f"{unknown}, so they have no effect", stacklevel=5)
        return reply


class Pipeline:
    """Made by `Model.pipelined`. Its errors count rows from 0, in the order of the calls."""

    def __init__(self, model: Model) -> None:
        self._model, self._ended = model, False
        self._turn = threading.RLock(), Delivery(model.client._link())

    def learn_one(self, x: Any, y: Any, w: float = 1) -> None:
        """Sends the row at once, so later predictions know it, but does not wait for the disk.
        Then it raises what has gone wrong with earlier rows."""
        lock, delivery = self._own_turn()
        with lock:
            delivery.send(one_row(self._model.name, x, y, w), 1)
            if self._ended:
                delivery.finish()
            else:
                delivery.check()

    def flush(self) -> None:
        """Waits until every row so far is on disk."""
        lock, delivery = self._turn
        if delivery.link.is_ours():
            with lock:
                delivery.finish()

    def _own_turn(self) -> tuple[threading.RLock, Delivery]:
        """A forked child leaves the rows in flight to its parent."""
        link = self._model.client._link()
        if self._turn[1].link is not link:
            self._turn = threading.RLock(), Delivery(link)
        return self._turn
