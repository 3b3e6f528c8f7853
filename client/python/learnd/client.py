"""The way in."""

from __future__ import annotations

import os
from typing import Any, Sequence

from .errors import CONNECTION_FAILED, Error
from .events import Subscription
from .link import Link, Request, Result
from .model import Model
from .settings import DEFAULT_ADDRESS, Path, Settings, read_token, setting, tls_context


class Client:
    """A connection to learnd, which mends itself. Threads may share it, and so may forked children.

    `address` is HOST:PORT or a socket's path. It, the token and the TLS options default to
    $LEARND_ADDRESS, $LEARND_TOKEN, $LEARND_TLS and so on. `timeout` is how many seconds the daemon
    may be silent or gone."""

    def __init__(
        self,
        address: Path | None = None,
        *,
        timeout: float = 60,
        token: str | None = None,
        tls: bool | None = None,
        tls_ca: Path | None = None,
        tls_certificate: Path | None = None,
        tls_key: Path | None = None,
        allow_clear_token: bool = False,
    ) -> None:
        files = (
            setting(tls_ca, "LEARND_TLS_CA"),
            setting(tls_certificate, "LEARND_TLS_CERTIFICATE"),
            setting(tls_key, "LEARND_TLS_KEY"),
        )
        if tls is None:
            tls = setting(None, "LEARND_TLS") not in (None, "0")
        self._settings = Settings(
            setting(address, "LEARND_ADDRESS") or DEFAULT_ADDRESS,
            timeout,
            read_token(token),
            tls_context(*files) if tls or any(files) else None,
            allow_clear_token,
        )
        self._links: dict[int, Link] = {}  # by process
        self._closed = False
        self._link().open()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<learnd.Client of {self._settings.address!r}>"

    def close(self) -> None:
        if not self._closed:
            link, self._closed = self._link(), True
            link.close()

    def model(self, name: str, task: str | None = None, **options: Any) -> Model:
        """With a task or options, it creates the model unless that exists with the same ones."""
        model = Model(self, name)
        if task or options:
            model.call("create", **({"task": task} if task else {}), **options)
        return model

    def call(self, method: str, /, **params: Any) -> Result:
        """Any method of the protocol. It is sent again only if that is harmless."""
        link, request = self._link(), Request(method, params)
        link.send(request)
        return link.result(request)

    def subscribe(
        self, model: str, events: str | Sequence[str] | None = None, threshold: float | None = None
    ) -> Subscription:
        """Follows a model, or with a final `*` all whose names start so, from now on."""
        params = {"model": model, "events": events, "threshold": threshold}
        return Subscription(self._settings, params)

    def _link(self) -> Link:
        """A forked child gets a connection, and so source names, of its own."""
        if self._closed:
            raise Error(CONNECTION_FAILED, "the client is closed")
        process = os.getpid()
        if process not in self._links:
            self._links.setdefault(process, Link(self._settings))
            for other in self._links.keys() - {process}:
                if inherited := self._links.pop(other, None):
                    inherited.disown()
        return self._links[process]
