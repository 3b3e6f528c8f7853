"""A daemon that takes line protocol, on a socket and over HTTP, and lines to send it."""

import re
import socket

from harness import Client, numeric_samples
from web import HTTP, Web, http_daemon

LINES = ("--lines", "127.0.0.1:0")
BOTH = (*LINES, *HTTP)
PUMP = dict(task="regress", rule="kaczmarz", target="power")
EPOCH = 1_700_000_000_000_000_001  # a double cannot tell it from its neighbours


def lines_daemon(folder, *flags, **popen):
    return http_daemon(folder, *LINES, *flags, **popen)


def lines_address(daemon):
    return re.search(r"taking lines on (.*)\n", daemon.log())[1]


def sender(daemon):
    return Client(lines_address(daemon)).socket


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def finish(link, text=""):
    """Returns once the daemon has taken it all, which it must do without a word."""
    with link:
        link.sendall(as_bytes(text))
        link.shutdown(socket.SHUT_WR)
        assert link.recv(1) == b""


def over_socket(daemon, text):
    finish(sender(daemon), text)


def over_http(daemon, text, path="/write", headers=None):
    with Web(daemon) as web:
        return web.ask("POST", path, as_bytes(text), headers)


def points(count, series="pump", start=0):
    """Lines a nanosecond apart."""
    times = range(start, start + count)
    return "".join(f"{series} rpm={i % 17},power={i % 17 * 2} {EPOCH + i}\n" for i in times)


def samples_and_lines(count):
    """Rows and labels, and the same as lines."""
    numbers, labels = numeric_samples("regress", count)
    rows = [
        dict(site=f"hall {i % 3}", a=a, b=round(b, 3), c=int(c), on=d > 3, note=f'"{i % 2}"\n')
        for i, (a, b, c, d, _) in enumerate(numbers)
    ]
    text = "".join(
        f"pump,site=hall\\ {i % 3} a={row['a']!r},b={row['b']},c={row['c']}i,on={row['on']},"
        f'note="\\"{i % 2}\\"\n",power={label!r} {EPOCH + i}\n'
        for i, (row, label) in enumerate(zip(rows, labels))
    )
    return rows, labels, text


def seen(daemon, model="pump"):
    return daemon.call("status", model=model)["seen"]


def metric(daemon, name):
    with Web(daemon) as web:
        return web.metrics()[name]
