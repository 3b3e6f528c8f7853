"""Levels, the journal's prefixes, and floods."""

import os
import re
import subprocess
import time

import pytest
from configured import Configured
from harness import BUILD, notification, until


@pytest.mark.parametrize("elsewhere, start", [(0, "<3>error: "), (1, "learnd: error: ")])
def test_a_line_has_a_priority_only_if_it_goes_to_the_journal(tmp_path, elsewhere, start):
    with open(tmp_path / "log", "w") as log:
        file = os.fstat(log.fileno())
        environment = os.environ | {"JOURNAL_STREAM": f"{file.st_dev}:{file.st_ino + elsewhere}"}
        subprocess.run([BUILD / "learnd", "--nonsense"], stderr=log, env=environment)
    assert (tmp_path / "log").read_text().startswith(start + "there is no flag")


def fail_quietly(daemon, count):
    with daemon.connect() as client:
        client.socket.sendall(notification("learn", model="absent") * count)
        client.call("ping")


def test_log_level_leaves_out_the_lesser_lines(tmp_path):
    with Configured(tmp_path, "") as daemon:
        for level, lines in ("error", 0), ("warning", 1), ("info", 2):
            before = daemon.log().count("\n")
            daemon.reload(f"log_level = {level}")
            fail_quietly(daemon, 1)
            assert daemon.log().count("\n") == before + lines


def test_a_flood_is_counted_and_hides_no_other_kind(tmp_path):
    start = time.monotonic()
    with Configured(tmp_path, "") as daemon:
        fail_quietly(daemon, 10000)
        daemon.try_reload("nonsense")
        assert "cannot reload" in daemon.log()
    shown = daemon.log().count("warning: a notification failed")
    left_out = re.findall(r"(\d+) line\(s\) were left out, .*: a notification", daemon.log())
    assert 40 <= shown <= 41 + (time.monotonic() - start) / 2
    assert shown + sum(map(int, left_out)) == 10000


def test_a_kind_is_heard_again_after_a_pause(tmp_path):
    with Configured(tmp_path, "") as daemon:
        fail_quietly(daemon, 100)
        until(lambda: fail_quietly(daemon, 1) or "left out" in daemon.log() or time.sleep(0.1))
        assert "warning: a notification failed" in daemon.log().splitlines()[-1]
