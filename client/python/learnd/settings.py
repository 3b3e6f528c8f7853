"""Where the daemon is, and how to be sure of it and known to it."""

from __future__ import annotations

import ipaddress
import os
import re
import socket
import ssl
from dataclasses import dataclass, field
from typing import Any, Union

from .errors import Error, Lost

Path = Union[str, "os.PathLike[str]"]
Place = tuple[socket.AddressFamily, Any]

DEFAULT_ADDRESS = "127.0.0.1:7733"


def setting(given: Path | None, variable: str) -> str | None:
    """An argument overrides its variable, and an empty one means none."""
    return (os.environ.get(variable) if given is None else os.fspath(given)) or None


def read_token(given: str | None) -> str | None:
    token = setting(given, "LEARND_TOKEN")
    if token is None:
        return None
    if match := re.fullmatch(r"\ufeff?\s*([!-~]+)\s*", token):
        return match[1]
    raise Error("bad_option", "a token is one word, as `learnd --new-token` printed it")


def tls_context(ca: str | None, certificate: str | None, key: str | None) -> ssl.SSLContext:
    if key and not certificate:
        raise Error("tls_failed", "the client's key was given without its certificate")
    role = f"{ca!r} as the CA file"
    try:
        context = ssl.create_default_context(cafile=ca)
        if certificate:
            role = f"{certificate!r} and its key, which must be in PEM with no passphrase"
            # With no passphrase at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(certificate, key, password="")
    except OSError as cause:
        raise Error("tls_failed", f"cannot use {role}: {cause}") from None
    context.minimum_version = max(context.minimum_version, ssl.TLSVersion.TLSv1_2)
    context.options |= ssl.OP_NO_RENEGOTIATION
    return context


def is_path(address: str) -> bool:
    """Neither a bare port, nor a bare host, nor a URL is taken for a file's name."""
    if re.fullmatch(r"[0-9.]*|localhost|.*://.*", address):
        return False
    return ":" not in address or "/" in address


def split_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([^/]+)\]|([^/]+)):([0-9]{1,5})", address)
    if not match or int(match[3]) > 65535:
        rule = "an address is HOST:PORT, with a port up to 65535, or a socket's path"
        raise Error("bad_address", f"{rule}, not {address!r}")
    return match[1] or match[2], int(match[3])


def is_loopback(host: str) -> bool:
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@dataclass(frozen=True)
class Settings:
    address: str
    timeout: float
    token: str | None = field(repr=False)
    tls: ssl.SSLContext | None
    allow_clear_token: bool

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 1e6:
            raise Error("bad_option", "timeout is in seconds, above 0 and up to a million")
        if self.tls and is_path(self.address):
            raise Error("tls_failed", f"TLS needs a host to verify, not the path {self.address!r}")

    def places(self) -> list[Place]:
        """What to dial. The token's safety goes by these very addresses, as a name's may change."""
        if is_path(self.address):
            return [(socket.AF_UNIX, self.address)]
        host, port = split_address(self.address)
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as cause:
            raise Lost(f"host {host!r}: {cause}", "bad_address") from None
        exposed = self.token and not self.tls and not self.allow_clear_token
        if exposed and not all(is_loopback(place[0]) for *_, place in found):
            raise Error(
                "bad_option",
                f"the token would travel to {self.address!r} in the clear; use TLS, or on a "
                "network that you trust set allow_clear_token",
            )
        return [(family, place) for family, *_, place in found]
