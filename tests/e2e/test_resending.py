"""The clients reconnect and resend by themselves, and an interrupted file can be resumed."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import threading

import msgpack
import pytest
from harness import PATIENCE, Daemon, until
from test_learnctl import Learnctl, table
from test_library import build_user, obeying, output_of

HANG_UP, SILENCE = object(), object()
FULL = {"code": "storage_failed", "message": "the disk is full"}
PROBES = [{"a": 1, "b": 2, "colour": "red"}, {"a": -3}]


@pytest.fixture
def daemon(tmp_path):
    """Keeps its address when it restarts."""
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as running:
        yield running


@pytest.fixture
def ctl(daemon, tmp_path):
    return Learnctl(daemon.address, tmp_path)


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return build_user(tmp_path_factory)


def relay(peer, daemon, fate, refusal):
    with peer, daemon.connect() as client, contextlib.suppress(ConnectionError):
        for message in msgpack.Unpacker(peer.makefile("rb", buffering=0)):
            if error := refusal(message[2], message[1]):
                peer.sendall(msgpack.packb([1, message[1], error, None]))
                continue
            client.socket.sendall(msgpack.packb(message))
            reply = client.receive()
            verdict = fate(message[2], message[1])
            if verdict is HANG_UP:
                return
            if verdict is not SILENCE:
                peer.sendall(msgpack.packb([1, message[1], verdict, None] if verdict else reply))


@contextlib.contextmanager
def proxy(daemon, fate=lambda *_: None, refusal=lambda *_: None):
    """A request takes effect, unless `refusal(method, id)` gives an error. Then `fate(method, id)`
    says what becomes of its reply: HANG_UP, SILENCE, an error to stand in its place, or None to
    pass it on."""

    def serve():
        with contextlib.suppress(OSError):
            while True:
                relay(server.accept()[0], daemon, fate, refusal)

    address = daemon.address + "2"
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield address
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()
            os.unlink(address)


def first_replies_lost():
    met = set()

    def fate(_, number):
        first = number not in met
        met.add(number)
        return HANG_UP if first else None

    return fate


def learning_meets(*fates):
    left = iter(fates)
    return lambda method, _: next(left, None) if method == "learn" else None


def fingerprint(daemon, model):
    with daemon.connect() as client:
        return client.fingerprint(model, PROBES)


def assert_as_if_unbroken(ctl, daemon, data):
    totals = ctl.json("learn", "unbroken", ctl.file(data), "--target", "y")
    assert fingerprint(daemon, "m") == fingerprint(daemon, "unbroken")
    return totals


def start_on_a_pipe(ctl, daemon, data, *flags):
    """Returns once some of `data` has been learnt."""
    daemon.call("create", model="m", task="regress")
    learner = ctl.start("learn", "m", "-", "--target", "y", "--json", *flags)
    feed(learner, data)
    until(lambda: daemon.call("status", model="m")["seen"] > 0)
    return learner


def feed(learner, data):
    learner.stdin.write(data.encode())
    learner.stdin.flush()


def advised_flag(errors):
    return re.search(r"to resume, run the same command with (--source \w+)\n", errors)[1].split()


def test_safe_calls_take_effect_once_though_every_reply_is_lost_once(user, daemon):
    with proxy(daemon, first_replies_lost()) as address:
        output_of(user, "steady", address, "30000")
    assert [model["seen"] for model in daemon.call("list")["models"]] == [10, 30]


def test_each_link_is_a_source_of_its_own(user, daemon):
    for seen in 10, 20:
        output_of(user, "steady", daemon.address, "30000")
        assert daemon.call("status", model="m")["seen"] == seen


def test_other_calls_fail_and_the_link_goes_on(user, daemon):
    lost = "label", "drop", "dance"
    with proxy(daemon, lambda method, _: HANG_UP if method in lost else None) as address:
        output_of(user, "unsafe", address, "30000")


@pytest.mark.parametrize(
    "fates, timeout, code",
    [
        ([SILENCE], "1000", "connection_failed"),
        ([HANG_UP, FULL], "30000", "connection_failed"),
        ([{"code": "out_of_memory", "message": "no room for the reply"}], "30000", "out_of_memory"),
    ],
)
def test_numbers_that_may_have_been_taken_are_not_used_again(user, daemon, fates, timeout, code):
    with proxy(daemon, learning_meets(*fates)) as address:
        assert output_of(user, "doubt", address, timeout) == code + "\n"


@pytest.mark.parametrize("code", ["storage_failed", "limit_exceeded"])
def test_a_refused_row_can_simply_be_sent_again(user, daemon, code):
    daemon.call("create", model="m", task="regress")
    refusal = learning_meets(None, {"code": code, "message": "not now"})
    with proxy(daemon, refusal=refusal) as address, obeying(user, address) as learn:
        assert [learn("m") for _ in range(4)] == ["learnt", code, "learnt", "learnt"]
    assert daemon.call("status", model="m")["seen"] == 3


@pytest.mark.parametrize("heir", ["m", "other"])
def test_an_import_never_makes_fresh_rows_pass_for_duplicates(user, daemon, heir):
    daemon.call("create", model="m", task="regress")
    with obeying(user, daemon.address) as learn:
        assert [learn("m") for _ in range(5)] == ["learnt"] * 5
        data = daemon.call("export", model="m")["data"]
        daemon.call("drop", model="m")
        daemon.call("create", model=heir, task="regress")
        assert learn(heir) == "learnt"
        daemon.call("drop", model=heir)
        daemon.call("import", model=heir, data=data)
        assert [learn(heir) for _ in range(2)] == ["learnt"] * 2
    assert daemon.call("status", model=heir)["seen"] == 7


def test_a_peer_that_always_hangs_up_is_given_up_on(user, daemon):
    with proxy(daemon, lambda *_: HANG_UP) as address:
        assert "did not come back" in output_of(user, "ping", address, "500")


def test_a_restart_while_the_link_is_idle_fails_no_call(user, daemon):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([user, "idle", daemon.address, "30000"], **pipes) as program:
        assert program.stdout.readline() == b"created\n"
        daemon.crash_and_restart()
    assert program.returncode == 0


def test_learn_outlives_a_daemon_that_is_killed_again_and_again(ctl, daemon):
    lines = table(12000).splitlines(keepends=True)
    learner = start_on_a_pipe(ctl, daemon, "".join(lines[:3000]))
    until(lambda: daemon.call("status", model="m")["seen"] == 2999)
    for start in 3000, 6000, 9000:
        daemon.kill()
        feed(learner, "".join(lines[start : start + 1000]))
        assert learner.stderr.readline().endswith(b"; reconnecting\n")
        daemon.start()
        feed(learner, "".join(lines[start + 1000 : start + 3000]))
        until(lambda: daemon.call("status", model="m")["seen"] >= start + 2999)
    output, errors = learner.communicate(lines[-1].encode(), timeout=PATIENCE)
    assert learner.returncode == 0, errors
    assert json.loads(output) == assert_as_if_unbroken(ctl, daemon, "".join(lines))


def test_learn_outlives_a_daemon_that_is_killed_with_batches_in_flight(ctl, daemon):
    data = table(60000)
    daemon.call("create", model="m", task="regress")
    learner = ctl.start("learn", "m", ctl.file(data), "--target", "y", "--json")
    for mark in 1, 20000, 40000:
        until(lambda: daemon.call("status", model="m")["seen"] >= mark)
        daemon.crash_and_restart()
    output, errors = learner.communicate(timeout=PATIENCE)
    assert learner.returncode == 0, errors
    assert json.loads(output) == assert_as_if_unbroken(ctl, daemon, data)


def test_totals_are_true_when_replies_are_lost(ctl, daemon):
    data = table(20000) + "1,2,red,high\n1,2,red,\nshort\n"
    with proxy(daemon, first_replies_lost()) as address:
        totals = ctl.json("learn", "m", ctl.file(data), "--target", "y", "--connect", address)
    assert "reconnecting" in ctl.errors and "resume" not in ctl.errors
    assert totals | {"refused": []} == assert_as_if_unbroken(ctl, daemon, data) | {"refused": []}
    assert (totals["learned"], totals["refused_count"]) == (20000, 2)


def test_a_named_source_skips_what_was_sent_wherever_batches_end(ctl, daemon):
    lines = table(5000).splitlines(keepends=True)
    lines[10:10] = ["short\n", "1,2,red,\n", "1,2,red,high\n"]
    command = "learn", "m", "data.csv", "--target", "y", "--source", "monday"
    ctl.file("".join(lines[:1504]))
    ctl(*command)
    ctl.file("".join(lines))
    with proxy(daemon, first_replies_lost()) as address:
        totals = ctl.json(*command, "--connect", address)
    assert (totals["learned"], totals["duplicates"]) == (3500, 1501)
    assert re.search("Learnt 0 rows.*skipped 5,001 that source 'monday'", ctl(*command))
    assert_as_if_unbroken(ctl, daemon, "".join(lines))


def test_a_file_can_be_learnt_twice_on_purpose(ctl):
    for seen in 50, 100:
        assert ctl.json("learn", "m", ctl.file(table(50)), "--target", "y")["seen"] == seen


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_prints_the_flag_that_resumes(ctl, daemon, ending):
    # A background job inherits an ignored SIGINT, and learnctl would respect that.
    previous = signal.signal(ending, signal.default_int_handler)
    learner = start_on_a_pipe(ctl, daemon, table(1500))
    signal.signal(ending, previous)
    learner.send_signal(ending)
    assert learner.wait(PATIENCE) == -ending
    flag = advised_flag(learner.communicate()[1].decode())
    totals = ctl.json("learn", "m", ctl.file(table(4000)), "--target", "y", *flag)
    assert totals["duplicates"] > 0 and totals["learned"] + totals["duplicates"] == 4000
    assert_as_if_unbroken(ctl, daemon, table(4000))


def test_a_mended_file_is_resumed_with_the_flag_from_its_failure(ctl, daemon):
    ctl("learn", "m", ctl.file(table(2500) + '"open\n'), "--target", "y", status=1)
    flag = advised_flag(ctl.errors)
    ctl("learn", "m", "data.csv", "--target", "y", *flag, status=1)
    assert ctl.errors.endswith("to resume, run the same command again\n")
    assert ctl.json("learn", "m", ctl.file(table(3000)), "--target", "y", *flag)["learned"] == 500
    assert_as_if_unbroken(ctl, daemon, table(3000))


def test_the_first_failure_in_a_pipeline_is_the_one_told(ctl, daemon):
    fates = [FULL]
    fates += [{"code": "seq_gap", "message": "a gap"}] * 2
    with proxy(daemon, learning_meets(*fates)) as address:
        ctl("learn", "m", ctl.file(table(3000)), "--target", "y", "--connect", address, status=1)
    assert "the disk is full" in ctl.errors and advised_flag(ctl.errors)


@pytest.mark.parametrize("code", ["storage_failed", "limit_exceeded"])
def test_a_refused_batch_stops_the_file_where_it_can_be_resumed(ctl, daemon, code):
    command = "learn", "m", ctl.file(table(5000)), "--target", "y"
    with proxy(daemon, refusal=learning_meets(None, {"code": code, "message": "not now"})) as to:
        ctl(*command, "--connect", to, status=1)
    assert "stopped after learning 1,024 rows\n" in ctl.errors and "not now" in ctl.errors
    assert ("once its disk has room" in ctl.errors) == (code == "storage_failed")
    assert ctl.json(*command, *advised_flag(ctl.errors))["learned"] == 5000 - 1024
    assert_as_if_unbroken(ctl, daemon, table(5000))


def test_rows_whose_second_copy_is_refused_are_said_to_be_in_doubt(ctl, daemon):
    with proxy(daemon, learning_meets(HANG_UP, FULL)) as address:
        ctl("learn", "m", ctl.file(table(50)), "--target", "y", "--connect", address, status=1)
    assert "50 more may have been learnt" in ctl.errors


@pytest.mark.parametrize("change", [("-3.656", "-3.657"), ("a,b", "b,a")])
def test_another_file_under_a_used_name_is_learnt_whole(ctl, change):
    command = "learn", "m", "data.csv", "--target", "y", "--source", "x" * 238
    for data, learned in (table(50), 50), (table(80).replace(*change, 1), 80), (table(60), 10):
        ctl.file(data)
        assert ctl.json(*command)["learned"] == learned


def test_a_shorter_file_that_starts_alike_is_refused(ctl):
    ctl("learn", "m", ctl.file(table(50)), "--target", "y", "--source", "s")
    errors = ctl.fail("learn", "m", ctl.file(table(20)), "--target", "y", "--source", "s")
    assert "another --source" in errors and "resume" not in errors


def test_a_model_remade_midway_stops_the_file_and_resuming_teaches_it_all(ctl, daemon):
    learner = start_on_a_pipe(ctl, daemon, table(500))
    until(lambda: daemon.call("status", model="m")["seen"] == 500)
    daemon.call("drop", model="m")
    daemon.call("create", model="m", task="regress")
    errors = learner.communicate(table(900)[len(table(500)) :].encode(), PATIENCE)[1].decode()
    assert learner.returncode == 1 and "made again" in errors and "older backup" in errors
    assert daemon.call("status", model="m")["seen"] == 0
    ctl("learn", "m", ctl.file(table(900)), "--target", "y", *advised_flag(errors))
    assert_as_if_unbroken(ctl, daemon, table(900))
