"""learnctl's snapshots, restore, export, import and backup."""

import contextlib
import os
import pty
import random
import re
import resource
import shlex
import signal
import socket
import threading
import time

import msgpack
import pytest
from harness import PATIENCE, Daemon, query, until
from test_learnctl import Learnctl, table
from test_resending import HANG_UP, feed, fingerprint

MINUTE_MS = 60000


@pytest.fixture
def ctl(daemon, tmp_path):
    """With a model `m` that has seen 100 rows, and a folder that holds nothing."""
    (tmp_path / "home").mkdir()
    learnctl = Learnctl(daemon.address, tmp_path / "home")
    teach(learnctl, 100)
    return learnctl


def teach(ctl, rows, model="m"):
    ctl("learn", model, "-", "--target", "y", feed=table(rows).encode())


def follow(ctl, output):
    """Runs the command that `output` ends with."""
    return ctl(*shlex.split(re.search(r": learnctl (.*)\n$", output)[1]))


def predictions(daemon, model):
    return fingerprint(daemon, model)[1]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextlib.contextmanager
def impostor(ctl, answer):
    """Stands in for the daemon. `answer(method, params)` gives a result, an error or HANG_UP."""

    def converse(peer):
        for _, number, method, (params,) in msgpack.Unpacker(peer.makefile("rb", buffering=0)):
            if (reply := answer(method, params)) is HANG_UP:
                return
            slots = [reply, None] if "code" in reply else [None, reply]
            peer.sendall(msgpack.packb([1, number, *slots]))

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as peer:
                    converse(peer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        ctl.address = "127.0.0.1:%d" % server.getsockname()[1]
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


def in_turn(*replies):
    left = iter(replies)
    return lambda *_: next(left)


@pytest.mark.parametrize("name", ["good", "Ann's $best one", "-1"])
def test_the_printed_commands_go_back_and_undo_that(ctl, daemon, name):
    good = predictions(daemon, "m")
    saved = ctl("snapshot", "--", "m", name)
    teach(ctl, 50)
    later = predictions(daemon, "m")
    restored = follow(ctl, saved)
    assert "seen 100 samples" in restored and predictions(daemon, "m") == good != later
    follow(ctl, restored)
    assert predictions(daemon, "m") == later


def test_snapshots_are_listed_and_forgotten(ctl):
    ctl("snapshot", "m", "good")
    assert "good" in ctl.fail("snapshot", "m", "good")
    assert re.search(r"\ngood +[\d-]{10} [\d:]{8} +0m\d\ds +100 +[\d.]+\n", ctl("snapshots", "m"))
    assert ctl("forget", "m", "good") == "Forgot snapshot 'good' of model 'm'.\n"
    assert "good" not in [each["name"] for each in ctl.json("snapshots", "m")["snapshots"]]
    for command in "forget", "restore":
        assert "learnctl snapshots" in ctl.fail(command, "m", "good")


@pytest.fixture
def history(ctl):
    """Snapshots that are 3,000, 100, 80 and 5 minutes old."""
    now = int(time.time() * 1000) - 1000
    listed = [
        dict(name=f"auto-{age}", time=now - age * MINUTE_MS, seen=7, automatic=True, recent=None)
        for age in (3000, 100, 80, 5)
    ]
    results = {"snapshots": {"snapshots": listed}, "restore": {"seen": 7, "undo": None}}
    with impostor(ctl, lambda method, _: results[method]):
        yield


@pytest.mark.parametrize(
    "ago, age", [("90m", 100), ("1.5h", 100), ("1h19m", 80), ("0s", 5), ("2d", 3000)]
)
def test_ago_picks_the_latest_snapshot_that_is_old_enough(ctl, history, ago, age):
    assert ctl.json("restore", "m", "--ago", ago)["snapshot"] == f"auto-{age}"


def test_ages_are_told_and_one_beyond_them_all_is_refused(ctl, history):
    assert re.findall(r":\d\d +(\w+)", ctl("snapshots", "m"))[:3] == ["2d02h", "1h40m", "1h20m"]
    output = ctl("restore", "m", "--ago", "90m")
    assert "(1h40m ago)" in output and "undo" not in output
    assert "has no snapshot from" in ctl.fail("restore", "m", "--ago", "3d")


def test_a_model_moves_through_a_private_file_or_a_pipe(ctl, daemon):
    ctl("export", "m", "m.model")
    assert (ctl.folder / "m.model").stat().st_mode & 0o777 == 0o600
    assert "undo" not in ctl("import", "filed", "m.model")
    piped = ctl.start("export", "m", "-").communicate(timeout=PATIENCE)[0]
    assert contents(ctl.folder) == {"m.model": piped}
    teach(ctl, 30, "piped")
    imported = ctl("import", "piped", "-", feed=piped)
    assert predictions(daemon, "filed") == predictions(daemon, "piped") == predictions(daemon, "m")
    assert "seen 30 samples" in follow(ctl, imported)


def test_an_export_is_written_through_a_link_but_never_over_a_pipe(ctl):
    ctl.file("old", "real")
    (ctl.folder / "link").symlink_to("real")
    ctl("export", "m", "link")
    assert (ctl.folder / "link").is_symlink() and (ctl.folder / "real").read_bytes() != b"old"
    os.mkfifo(ctl.folder / "pipe")
    assert "not a regular file" in ctl.fail("export", "m", "pipe")
    assert "No such file" in ctl.fail("export", "m", "nowhere/m.model")


@pytest.mark.parametrize("command, stream", [("export", "stdout"), ("import", "stdin")])
def test_binary_never_meets_a_terminal(ctl, command, stream):
    screen, terminal = pty.openpty()
    process = ctl.start(command, "m", "-", **{stream: terminal})
    assert b"not for a terminal" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n"])
def test_a_file_that_is_no_export_changes_nothing(ctl, daemon, data):
    before = fingerprint(daemon, "m")
    assert "export" in ctl.fail("import", "m", ctl.file(data))
    assert "Is a directory" in ctl.fail("import", "m", ".")
    assert fingerprint(daemon, "m") == before


@pytest.mark.parametrize("size", [8 << 20, (65 << 20) + 1])
def test_a_large_export_comes_whole_and_goes_back_in_pieces(ctl, size):
    data, pieces = random.Random(1).randbytes(size), []

    def answer(method, params):
        if method == "export":
            return {"data": data}
        pieces.append(params)
        return {"received": 0} if params.get("more") else {"seen": 1, "undo": None}

    with impostor(ctl, answer):
        ctl("export", "m", "big")
        ctl("import", "m", "big")
    assert b"".join(piece["data"] for piece in pieces) == data and pieces[-1]["data"]
    assert [piece.get("more") for piece in pieces] == [True] * (len(pieces) - 1) + [None]


@pytest.mark.parametrize(
    "replies, verdict",
    [([HANG_UP], "nothing was imported"), ([{"received": 0}, HANG_UP], "may or may not")],
)
def test_an_import_is_not_repeated_when_its_connection_is_lost(ctl, replies, verdict):
    with impostor(ctl, in_turn(*replies)):
        assert verdict in ctl.fail("import", "m", ctl.file(bytes(5 << 20)))


@pytest.mark.parametrize("rest", [1 << 20, 5 << 20])
def test_an_import_notices_a_restart_between_its_pieces(ctl, daemon, rest):
    daemon.command[daemon.command.index("--listen") + 1] = daemon.address
    importer = ctl.start("import", "m", "-")
    feed(importer, "x" * (5 << 20))
    daemon.crash_and_restart()
    errors = importer.communicate(bytes(rest), PATIENCE)[1]
    assert importer.returncode == 1 and b"nothing was imported" in errors


def test_a_damaged_model_is_listed_with_its_cures_and_an_import_is_one(ctl, daemon):
    ctl("export", "m", "m.model")
    before = predictions(daemon, "m")
    daemon.stop()
    query(daemon, "UPDATE records SET data = x'00'")
    daemon.start()
    ctl.address = daemon.address
    ctl("snapshots", "m")  # damage is found when a model is first used
    assert "damaged: restore a snapshot, import" in ctl("list")
    ctl("import", "m", "m.model")
    assert predictions(daemon, "m") == before


def test_a_daemon_runs_from_a_backup_that_replaced_an_earlier_one(ctl, daemon):
    for _ in range(2):
        teach(ctl, 50)
        assert ctl("backup", "state", "--replace").endswith("learnd --state state\n")
        files = [(path.name, path.stat().st_mode & 0o777) for path in ctl.folder.rglob("*")]
        assert files == [("state", 0o700), ("learnd.db", 0o600)]
        with Daemon(ctl.folder) as copy:
            assert fingerprint(copy, "m") == fingerprint(daemon, "m")
        copy.log_path.unlink()


def test_a_backup_leaves_alone_the_folder_of_a_live_or_crashed_daemon(ctl):
    with Daemon(ctl.folder) as other:
        other.call("create", model="precious", task="regress")
        assert "is using it" in ctl.fail("backup", "state")
        other.kill()
        before = contents(other.state)
        assert "did not stop cleanly" in ctl.fail("backup", "state", "--replace")
        assert contents(other.state) == before
    (other.state / "learnd.db").unlink()
    ctl("backup", "state")
    assert not (other.state / "learnd.db-wal").exists()


def test_a_backup_leaves_alone_the_state_of_a_stopped_daemon(ctl):
    with Daemon(ctl.folder) as other:
        other.call("create", model="precious", task="regress")
    before = contents(other.state)
    assert "give --replace" in ctl.fail("backup", "state")
    assert contents(other.state) == before


def test_a_refused_backup_removes_only_a_folder_that_it_made(ctl):
    (ctl.folder / "old").mkdir()
    for folder in "old", "new":
        with impostor(ctl, in_turn({"code": "forbidden", "message": "not for you"})):
            assert "not for you" in ctl.fail("backup", folder)
    assert [path.name for path in ctl.folder.iterdir()] == ["old"]


def test_a_backup_starts_again_after_a_lost_connection(ctl):
    lost = {"code": "bad_request", "message": "no backup is under way"}
    first = {"size": 90, "data": b"an older and longer copy"}
    second = {"size": 6, "data": b"abc"}, {"size": 6, "data": b"def"}
    with impostor(ctl, in_turn(first, HANG_UP, lost, *second)):
        assert ctl.json("backup", ".") == {"size": 6}
    assert contents(ctl.folder) == {"learnd.db": b"abcdef"}


@pytest.mark.parametrize(
    "ending",
    [
        {"code": "storage_failed", "message": "full"},
        {"size": 6, "data": b""},
        {"size": 7, "data": b"d"},
    ],
)
def test_a_backup_that_fails_midway_keeps_the_earlier_one(ctl, ending):
    ctl.file("earlier", "learnd.db")
    with impostor(ctl, in_turn({"size": 6, "data": b"abc"}, ending)):
        assert "--replace" not in ctl.fail("backup", ".", "--replace")
    assert contents(ctl.folder) == {"learnd.db": b"earlier"}


@pytest.mark.parametrize("command", ["export m learnd.db", "backup . --replace"])
def test_a_full_disk_or_a_signal_keeps_the_earlier_file_and_leaves_no_other(ctl, daemon, command):
    def cramp():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    ctl.file("earlier", "learnd.db")
    cramped = ctl.start(*command.split(), preexec_fn=cramp)
    assert b"File too large" in cramped.communicate(timeout=PATIENCE)[1]
    with daemon.paused():
        stopped = ctl.start(*command.split())
        until(lambda: len(contents(ctl.folder)) == 2)
        stopped.terminate()
        stopped.communicate(timeout=PATIENCE)
    assert (cramped.returncode, stopped.returncode) == (1, -signal.SIGTERM)
    assert contents(ctl.folder) == {"learnd.db": b"earlier"}
