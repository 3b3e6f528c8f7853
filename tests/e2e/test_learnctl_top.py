"""learnctl top, seen through a terminal emulator."""

import fcntl
import os
import pty
import re
import select
import signal
import termios
import time

import numpy as np
import pyte
import pytest
from harness import PATIENCE, Daemon
from test_learnctl import Learnctl
from test_learnctl_fleet import LINEAR, teach
from test_learnctl_versions import impostor


class Terminal:
    """Runs `learnctl top` as the foreground job of a terminal."""

    def __init__(self, ctl, *words, size=(24, 100), **variables):
        self.outside, self.inside = pty.openpty()
        self.modes, self.output = termios.tcgetattr(self.inside), b""
        self.screen = pyte.Screen(1, 1)
        self.stream = pyte.ByteStream(self.screen)
        self.resize(*size)
        usual = dict(TERM="linux", LC_ALL="C.UTF-8", NO_COLOR="", LINES="", COLUMNS="")
        ctl.variables = usual | variables
        self.process = ctl.start(
            "top",
            *words,
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.inside),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        elif self.process.poll() is None:
            assert self.end(b"q") == 0, self.output
        os.close(self.outside)
        os.close(self.inside)

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        termios.tcsetwinsize(self.outside, (lines, columns))

    def read(self):
        while select.select([self.outside], [], [], 0.02)[0]:
            data = os.read(self.outside, 1 << 16)
            self.output += data
            self.stream.feed(data)
        return "\n".join(line.rstrip() for line in self.screen.display)

    def shows(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, shown := self.read(), re.M)):
            assert time.monotonic() < deadline and self.process.poll() is None, shown
        return found

    def end(self, keys):
        os.write(self.outside, keys)
        self.process.wait(PATIENCE)
        self.read()
        return self.process.returncode

    def colours(self):
        return {cell.fg for line in self.screen.buffer.values() for cell in line.values()}


@pytest.fixture
def daemon(tmp_path):
    """At an address that outlasts a restart."""
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as running:
        yield running


@pytest.fixture
def ctl(daemon, client, tmp_path):
    client.call("create", model="pump/*", **LINEAR)
    teach(client, "pump/good", 300)
    teach(client, "pump/sick", 200, lambda x: np.arange(len(x)))
    client.call("create", model="fan", task="classify")
    return Learnctl(daemon.address, tmp_path)


def test_a_pipe_gets_one_plain_frame(ctl, client):
    lines = ctl("top").splitlines()
    drifts = sum(model["drifts"] for model in client.call("list")["models"])
    assert lines[0].startswith(f"500 samples, {drifts} drift event")
    assert lines[1] == "4 models: 1 worse, 1 better, 1 early, 1 template"
    assert [line.split()[0] for line in lines[3:6]] == ["model", "pump/sick", "pump/good"]
    assert "fan" not in ctl("top", "pump/") and "No model has" in ctl("top", "--contains", "x")
    assert ctl.json("top", "pump/")["verdicts"]["worse"] == 1


def test_it_follows_the_models_through_a_restart(ctl, daemon):
    with Terminal(ctl, "pump/") as top:
        top.shows(r"^pump/sick +200 .* worse .*\npump/good +300 .* better ")
        assert {"red", "green"} <= top.colours()
        daemon.kill()
        top.shows(r"Out of date: cannot reach learnd.*\n.*\npump/sick")
        daemon.start()
        teach(daemon, "pump/good", 700, lambda x: 3 * x + 50 * np.sin(99 * x))
        top.shows(r"^pump/good +1,000 +[1-9][\d,]* .* ▁+█")
        top.shows(r"^1,200 samples, [\d,]+ a second.*\n3 models.*\nWorst first")


def test_it_can_be_quit_while_the_daemon_is_gone(ctl, daemon):
    with Terminal(ctl, "--timeout", "600") as top:
        top.shows("pump/sick")
        daemon.stop()
        top.shows("Out of date")
        assert top.end(b"q") == 0


@pytest.mark.parametrize("keys, status", [(b"q", 0), (b"\x03", -signal.SIGINT)])
def test_the_terminal_is_left_as_it_was(ctl, keys, status):
    with Terminal(ctl, TERM="xterm") as top:
        top.shows("pump/sick")
        assert termios.tcgetattr(top.inside) != top.modes and top.screen.cursor.hidden
        assert top.end(keys) == status
        assert termios.tcgetattr(top.inside) == top.modes and not top.screen.cursor.hidden
        assert re.findall(rb"\x1b\[\?1049(.)", top.output) == [b"h", b"l"]  # the other screen


def test_it_fits_any_window(ctl, client):
    name = "pump/" + "far-away/" * 8 + "42"
    teach(client, name, 150, lambda x: np.arange(len(x)) ** 2)
    with Terminal(ctl, size=(24, 170)) as top:
        top.shows(f"^{name} +150 ")
        top.resize(6, 60)
        top.shows(r"^….*away/42 +150 .* worse")
        assert len(top.read().split("\n")) == 6 and top.read().startswith("650 samples")
        top.resize(1, 1)
        top.shows(r"\A6\Z")
        top.resize(24, 170)
        top.shows(f"^{name} +150 (.|\n)*^fan ")


@pytest.mark.parametrize(
    "locale, shown", [("C.UTF-8", "泵é%s"), ("C", r"\u6cf5\u00e9%s")], ids=["unicode", "ascii"]
)
def test_names_stay_text_and_columns_stay_straight(ctl, locale, shown):
    names = "泵é%s", "\x1b[2J\u202e\n"
    models = [dict(name=name, seen=500, recent=2, baseline=1, **LINEAR) for name in names]
    with impostor(ctl, lambda *_: {"models": models, "more": False, "total": 2}):
        with Terminal(ctl, size=(24, 120), LC_ALL=locale, NO_COLOR="1") as top:
            top.shows("^" + re.escape(shown) + r" +500 .*\n\\u001b\[2J\\u202e\\u000a +500 ")
            first, second = ([top.screen.buffer[y][x].data for x in range(120)] for y in (4, 5))
            assert first.index("w") == second.index("w")
            assert top.colours() == {"default"} and top.output.isascii() == (locale == "C")


@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_draw_gets_the_plain_frame(ctl, kind):
    with Terminal(ctl, TERM=kind) as top:
        assert top.end(b"") == 0, top.output.decode()
        assert b"pump/sick" in top.output and b"\x1b" not in top.output
