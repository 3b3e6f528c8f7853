"""learnctl try: the daemon's own scores without a daemon, and the advice that follows from them."""

import json
import os
import shlex
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, SANITIZED
from test_learnctl import Learnctl

ROWS = 1500
LINES = ["default", "kernel=linear", "rule=kaczmarz", "rule=bregman", "history=4"]


@pytest.fixture
def alone(tmp_path):
    return Learnctl(str(tmp_path / "no-daemon"), tmp_path)


def table(**columns):
    rows = [columns, *zip(*columns.values())]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def noise(seed, count=ROWS):
    return np.random.default_rng(seed).normal(size=count).round(4)


def curved(count=ROWS):
    a, b = noise(1, count), noise(2, count)
    return dict(a=a, b=b, y=a * b + np.sin(2 * a) + noise(3, count) / 4)


def wandering():
    return dict(a=noise(1), y=np.sin(np.arange(ROWS) / 2) + noise(2) / 20)


def run_advice(ctl, shown):
    for command in shown.split("run:\n")[1].splitlines():
        ctl(*shlex.split(command)[1:])


def verdict(ctl, columns):
    words = ["try", ctl.file(table(**columns)), "--target", "y"]
    return ctl.json(*words), ctl(*words)


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_the_scores_are_the_daemons(daemon, client, alone, tmp_path, task):
    columns = curved(2100) | dict(site=[["north", "", "south"][i % 3] for i in range(2100)])
    if task == "classify":
        columns["y"] = np.where(columns["y"] > 0, "up", "down")
    words = [alone.file(table(**columns) + "1,2,,north\n1e300,2,1,north\n"), "--target", "y"]
    tried = alone.json("try", *words)
    assert list(tried["rules"]) == LINES and tried["task"] == task
    ctl = Learnctl(daemon.address, tmp_path)
    for line, scores in tried["rules"].items():
        if line != "default":
            ctl("create", line, f"task={task}", line)
        learnt = ctl.json("learn", line, *words)
        status = client.call("status", model=line)
        assert len(scores) >= 7 and scores == {key: status[key] for key in scores}
        for key in "learned", "skipped", "refused", "refused_count":
            assert tried[key] == learnt[key]
    assert (tried["learned"], tried["skipped"], tried["refused_count"]) == (2100, 1, 1)
    best = tried["best"] if tried["best"] != "history=4" else "default"
    importance = list(client.call("explain", model=best)["importance"].items())
    assert [(each["feature"], each["share"]) for each in tried["relies_on"]] == importance[:3]


@pytest.mark.parametrize("columns, best", [(curved, "default"), (wandering, "history=4")])
def test_the_commands_it_prints_make_the_model_it_advises(daemon, client, tmp_path, columns, best):
    ctl = Learnctl(daemon.address, tmp_path)
    name = ctl.file(table(**columns(), **{"it's": range(ROWS)}), "pump a=1.csv")
    words = ["try", name, "--target", "y", "--ignore", "it's", "--missing", "-0.2"]
    tried, shown = ctl.json(*words), ctl(*words)
    assert (tried["best"], tried["verdict"]) == (best, "better")
    assert not tried["giveaway"] and not tried["sorted"]
    assert all(f"\n  {line} " in shown for line in [*LINES, "mean", "last value"])
    assert "beats both baselines" in shown and ("time order" in shown) == (best != "default")
    assert client.call("list")["models"] == []
    run_advice(ctl, shown)
    assert client.call("status", model="pump")["score"] == tried["rules"][best]["score"]


def test_noise_is_called_noise(alone):
    tried, shown = verdict(alone, dict(a=noise(1), y=noise(2)))
    assert tried["verdict"] in ("level", "worse") and "say little" in shown


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_a_column_that_gives_the_answer_away_is_named(alone, task):
    columns = curved()
    if task == "classify":
        columns["y"] = (columns["y"] > 0).astype(int)
    tried, shown = verdict(alone, columns | {"co\x1bpy": columns["y"] * 1.8 + 32})
    assert tried["giveaway"] and tried["relies_on"][0]["feature"] == "co\x1bpy"
    assert "give the answer away" in shown and "\x1b" not in shown


@pytest.mark.parametrize("labels", [np.sort(noise(2))[::-1], np.repeat(list("cab"), ROWS // 3)])
def test_a_sorted_file_is_noticed(alone, labels):
    tried, shown = verdict(alone, dict(a=noise(1), y=labels))
    assert tried["sorted"] and tried["best"] != "history=4" and "shuffle" in shown


def test_a_few_rows_get_no_verdict(alone):
    tried, shown = verdict(alone, curved(20))
    assert (tried["best"], tried["verdict"]) == ("default", "early") and "too few" in shown


@pytest.mark.parametrize(
    "content, flags, message",
    [
        ("a,y\n", [], "no rows"),
        ("a,y\n1,\n2,\n", [], "no row has a label"),
        ("a,y\n1,up\n", ["--task", "regress"], "every row with a label was refused"),
        ("a,y\n1,2\n", ["--task", "dance"], "'dance'"),
        ("a,b\n1,2\n", [], "'y'"),
    ],
)
def test_input_that_cannot_be_tried(alone, content, flags, message):
    assert message in alone.fail("try", alone.file(content), "--target", "y", *flags)


def test_ctrl_c_on_an_endless_pipe_prints_the_scores_so_far(alone):
    head, rows = table(**curved(5000)).encode().split(b"\n", 1)
    peaks = []
    with alone.start("try", "-", "--target", "y", "--json") as process:
        own = Path(f"/proc/{process.pid}")
        process.stdin.write(head + b"\n" + rows)
        process.stdin.flush()
        deadline = time.monotonic() + PATIENCE
        while "SigBlk:\t" + "0" * 16 in (own / "status").read_text():  # until learning begins
            assert time.monotonic() < deadline
            time.sleep(0.005)
        for rounds in [1, 0] if SANITIZED else [4, 8]:
            process.stdin.write(rows * rounds)
            process.stdin.flush()
            peaks.append(int((own / "status").read_text().split("VmHWM:")[1].split()[0]))
        assert not any("socket" in os.readlink(each) for each in (own / "fd").iterdir())
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
        tried = json.loads(process.stdout.read())
    assert tried["learned"] > 2000 and tried["verdict"] == "better"
    assert SANITIZED or peaks[1] - peaks[0] < 512


def sparse_lines():
    pairs = enumerate(zip(noise(1), noise(2)))
    return "".join(f"{1 if a > b else -1} {i % 5 + 1}:{a} 9:{b}\n" for i, (a, b) in pairs)


def dated_lines():
    hours = ((i // 24 % 12 + 1, i // 288 + 1, i % 24) for i in range(ROWS))
    rows = (f"{d:02}/{m:02}/2024 {h:02}:00;{abs(h - 12)},{d}\n" for d, m, h in hours)
    return "when;y\n" + "".join(rows)


@pytest.mark.parametrize(
    "lines, flags", [(sparse_lines, []), (dated_lines, ["--target", "y", "--dates", "day-first"])]
)
def test_other_formats_score_as_in_the_daemon(daemon, client, tmp_path, lines, flags):
    ctl = Learnctl(daemon.address, tmp_path)
    words = ["try", ctl.file(lines(), "m.txt"), *flags]
    tried = ctl.json(*words)
    run_advice(ctl, ctl(*words))
    assert tried["learned"] == ROWS
    assert client.call("status", model="m")["score"] == tried["rules"][tried["best"]]["score"]
