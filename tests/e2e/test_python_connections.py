"""The Python client learns each row once and loses no error, whatever befalls its connection."""

import itertools
import os
import pickle
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from credentials import Certificate, new_token
from harness import PATIENCE, Daemon, numeric_samples, until
from packaged import SOURCE, learnd
from test_resending import FULL, HANG_UP, SILENCE, proxy

LINEAR = dict(task="regress", rule="kaczmarz")
ROWS, LABELS = numeric_samples("regress", 300)


@pytest.fixture(autouse=True)
def no_settings_of_the_user(monkeypatch):
    for name in "ADDRESS", "TOKEN", "TLS", "TLS_CA", "TLS_CERTIFICATE", "TLS_KEY":
        monkeypatch.delenv(f"LEARND_{name}", raising=False)


@pytest.fixture
def daemon(tmp_path):
    """Keeps its address when it restarts."""
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as running:
        yield running


@pytest.fixture
def model(daemon):
    with learnd.Client(daemon.address) as python:
        yield python.model("m", **LINEAR)


def assert_learnt_once(daemon, rows, labels):
    with daemon.connect() as client:
        client.call("create", model="plain", **LINEAR)
        client.call("learn", model="plain", rows=rows, labels=labels)
        assert client.fingerprint("m", ROWS[:5]) == client.fingerprint("plain", ROWS[:5])


def on_calls(method, outcomes):
    """For a proxy: what befalls the calls of `method`, counted from 0."""
    count = itertools.count()
    return lambda called, _: outcomes.get(next(count)) if called == method else None


def failure(action, *arguments, **options):
    with pytest.raises(learnd.Error) as raised:
        action(*arguments, **options)
    return raised.value


def test_rows_whose_replies_are_lost_are_learnt_once(daemon, caplog):
    fate = on_calls("learn", dict.fromkeys([0, 2, 9, 10, 30], HANG_UP))
    with proxy(daemon, fate) as address, learnd.Client(address) as python:
        model = python.model("m", **LINEAR)
        model.learn_one(ROWS[0], LABELS[0])
        assert "took 1 rows once, but its reply was lost" in caplog.text
        model.partial_fit(np.array(ROWS[1:260]), LABELS[1:260])
        with model.pipelined() as pipeline:
            for row, label in zip(ROWS[260:], LABELS[260:]):
                pipeline.learn_one(row, label)
    assert_learnt_once(daemon, ROWS, LABELS)


def test_a_pipeline_outlives_crashes_and_predictions_know_its_rows(daemon, model):
    with model.pipelined() as pipeline:
        for i, (row, label) in enumerate(zip(ROWS, LABELS)):
            assert model.predict_details(row)["seen"] == i
            pipeline.learn_one(row, label)
            if i % 100 == 99:
                daemon.crash_and_restart()
    daemon.crash_and_restart()
    assert_learnt_once(daemon, ROWS, LABELS)


def test_a_long_fit_outlives_a_crash(daemon, model):
    x = np.random.default_rng(0).normal(size=(100_000, 4)).astype("f4")
    slow = model.client.model("slow", **LINEAR, replay=20)
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(slow.partial_fit, x, x[:, 0])
        until(lambda: daemon.call("status", model="slow")["seen"] > 20_000)
        daemon.crash_and_restart()
        assert fit.result().status()["seen"] == len(x)


def test_a_model_that_is_made_again_gets_every_row_in_order(daemon, model):
    model.learn_one([1], 1)
    daemon.call("drop", model="m")
    daemon.call("create", model="m", **LINEAR)
    with model.pipelined() as pipeline:
        with daemon.paused():
            for row, label in zip(ROWS[:50], LABELS):
                pipeline.learn_one(row, label)
        for row, label in zip(ROWS[50:], LABELS[50:]):
            pipeline.learn_one(row, label)
    assert_learnt_once(daemon, ROWS, LABELS)


def test_nothing_after_a_failed_request_is_learnt_and_the_rest_can_be_sent_again(daemon):
    x, y = np.ones((70_000, 1), "f4"), np.ones(70_000)
    with proxy(daemon, refusal=on_calls("learn", {1: FULL})) as address:
        with learnd.Client(address) as python:
            model = python.model("m", **LINEAR)
            error = failure(model.partial_fit, x, y)
            assert (error.code, error.row) == ("storage_failed", 16384)
            assert model.status()["seen"] == error.row == pickle.loads(pickle.dumps(error)).row
            assert model.partial_fit(x[error.row :], y[error.row :]).status()["seen"] == len(x)


def test_a_failure_that_another_call_took_in_stops_the_pipeline_too(daemon):
    sent = threading.Event()
    first_fails = on_calls("learn", {0: FULL})

    def refusal(method, number):
        return (error := first_fails(method, number)) and sent.wait(PATIENCE) and error

    with proxy(daemon, refusal=refusal) as address:
        with learnd.Client(address) as python:
            model = python.model("m", **LINEAR)
            with model.pipelined() as pipeline:
                pipeline.learn_one([1], 1)
                sent.set()
                model.status()
                assert failure(pipeline.learn_one, [2], 2).row == 0
            assert model.status()["seen"] == 0


def test_a_refused_copy_leaves_doubt_and_later_rows_are_not_duplicates(daemon):
    with proxy(daemon, on_calls("learn", {0: HANG_UP, 1: FULL})) as address:
        with learnd.Client(address) as python:
            model = python.model("m", **LINEAR)
            error = failure(model.learn_one, [1], 1)
            assert error.code == "connection_failed" and "may have been learnt" in error.message
            assert model.partial_fit([[2]], [2]).status()["seen"] == 2


def test_a_pipeline_raises_soon_or_at_its_end_and_is_bounded(daemon, model, monkeypatch):
    with pytest.raises(learnd.Refused) as raised, model.pipelined() as pipeline, daemon.paused():
        for label in 1, None, 2:
            pipeline.learn_one([1], label)
    assert [each.row for each in raised.value.refused] == [1] and model.status()["seen"] == 2
    assert failure(pipeline.learn_one, [1], None).refused[0].row == 3

    with model.pipelined() as pipeline, pytest.raises(learnd.Refused):
        pipeline.learn_one([1], None)
        until(lambda: pipeline.learn_one([1], 1))

    monkeypatch.setattr(learnd.delivery, "MOST_REQUESTS", 5)
    with learnd.Client(daemon.address, timeout=0.1) as hasty, daemon.paused():
        with hasty.model("m").pipelined() as pipeline:
            for _ in range(5):
                pipeline.learn_one([1], 1)
            error = failure(pipeline.learn_one, [1], 1)
    assert error.row == 0 and "has not answered for 0.1 s" in error.message


def test_closing_under_a_pipeline_is_noticed(daemon, model):
    with pytest.raises(learnd.Error, match="closed before"), model.pipelined() as pipeline:
        with daemon.paused():
            pipeline.learn_one([1], 1)
            model.client.close()
    assert "is closed" in failure(model.status).message


def test_what_may_not_be_repeated_is_not(daemon):
    with proxy(daemon, on_calls("learn", {0: HANG_UP, 1: SILENCE})) as address:
        with learnd.Client(address, timeout=0.5) as python:
            model = python.model("m", **LINEAR)
            assert "may or may not" in failure(model.call, "learn", x=[1], y=1).message
            assert "has not answered" in failure(model.learn_one, [1], 1).message
            assert model.status()["seen"] == 2


def test_a_daemon_that_restarts_or_stays_away(daemon, model):
    daemon.crash_and_restart()
    assert model.call("drop") == {"dropped": True}
    with learnd.Client(daemon.address, timeout=0.2) as hasty:
        daemon.kill()
        assert "did not come back in 0.2 s" in failure(hasty.call, "ping").message
        assert "cannot reach" in failure(learnd.Client, daemon.address).message
        daemon.start()
        assert hasty.call("list")["total"] == 0


def test_it_reads_while_it_writes(model):
    """The refusals of one request are more than the daemon lets lie unread."""
    error = failure(model.partial_fit, np.full((100_000, 8), np.inf, "f4"), np.ones(100_000))
    assert [each.row for each in error.refused] == list(range(100_000))


def test_threads_share_a_client(model):
    def work(number):
        with model.pipelined() as pipeline:
            for row in ROWS[:50]:
                pipeline.learn_one(row, 1)
                assert model.client.call("list", limit=1, offset=number % 2)["more"] is False
        model.learn_one([1], 1)
        return failure(model.partial_fit, [[1]] * (number + 1), [1] * number + [None]).refused

    with ThreadPoolExecutor(4) as pool:
        assert [refused[0].row for refused in pool.map(work, range(8))] == list(range(8))
    assert model.status()["seen"] == 8 * 51 + sum(range(8))


def test_a_forked_child_has_its_own_connection_and_numbers(model):
    with model.pipelined() as pipeline:
        pipeline.learn_one([1], 1)
        child = os.fork()
        try:
            for row in ROWS:
                pipeline.learn_one(row, 1)
            pipeline.flush()
        finally:
            if child == 0:
                os._exit(sys.exc_info()[0] is not None)
    assert os.waitpid(child, 0)[1] == 0 and model.status()["seen"] == 1 + 2 * len(ROWS)


def interrupted(action, lines):
    """Whether `action` was still running after that many of the client's lines, and got Ctrl-C.
    Python delivers no signal just as a `with` lets go of its lock."""
    count, seen = itertools.count(), set()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(str(SOURCE)):
            return None
        place = frame.f_code, frame.f_lineno
        if event == "line" and place not in seen and next(count) == lines:
            raise KeyboardInterrupt
        seen.add(place)
        return trace

    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


def test_ctrl_c_at_any_line_spoils_no_other_row(daemon, model):
    other = model.client.model("other", **LINEAR)
    with model.pipelined() as pipeline:
        for lines in itertools.count():
            pipeline.learn_one(ROWS[lines], LABELS[lines])
            if not interrupted(lambda: other.learn_one([1], 1), lines):
                break
            assert model.predict_details([1])["seen"] == lines + 1
            before = other.status()["seen"]
            assert other.partial_fit([[1]], [1]).status()["seen"] == before + 1
    assert lines > 100
    assert_learnt_once(daemon, ROWS[: lines + 1], LABELS[: lines + 1])


def test_events_go_on_after_a_crash_which_is_reported(daemon, model):
    with learnd.Client(daemon.address, timeout=0.5) as hasty:
        with hasty.subscribe("m*", "prediction") as events:
            later = threading.Timer(0.6, model.learn_one, ([1], 5))  # outlasts the timeout
            later.start()
            assert next(events)["label"] == 5
            later.join()
            daemon.crash_and_restart()
            assert next(events) == {"event": "missed", "count": None}
            model.learn_one([1], 6)
            assert next(events)["label"] == 6
        assert list(events) == []
        assert failure(hasty.subscribe, "m", "rumour").code == "bad_request"


def test_tokens(tmp_path, monkeypatch):
    secret = new_token(tmp_path / "tokens", "t")
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens", listen=f"{tmp_path}/s") as daemon:
        monkeypatch.setenv("LEARND_TOKEN", f"\ufeff{secret}\r\n")
        with learnd.Client(daemon.address) as python:
            daemon.crash_and_restart()
            assert python.call("list")["total"] == 0 and secret not in repr(python._settings)
        assert failure(learnd.Client, daemon.address, token="wrong").code == "unauthenticated"
        error = failure(learnd.Client, daemon.address, token=f"{secret} x")
        assert error.code == "bad_option" and secret not in str(error)


def test_a_token_leaves_the_machine_only_under_tls(monkeypatch):
    """Nothing is dialled or looked up: both are stood in for."""
    dialled, far = [], (socket.AF_INET, socket.SOCK_STREAM, 0, "", ("192.0.2.1", 1))
    near = socket.AF_INET6, socket.SOCK_STREAM, 0, "", ("::ffff:127.0.0.1", 1, 0, 0)

    def reach(place, _):
        dialled.append(place)
        raise ConnectionRefusedError

    monkeypatch.setattr(learnd.channel, "reach", reach)
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: places[host])
    places = {"mixed": [near, far], "near": [near]}
    assert failure(learnd.Client, "mixed:1", token="t").code == "bad_option" and not dialled
    for address, options in ("near:1", {}), ("mixed:1", {"allow_clear_token": True}):
        assert failure(learnd.Client, address, token="t", **options).code == "connection_failed"
    for address in "7733", "localhost", "http://near:1", "near:99999":
        assert failure(learnd.Client, address).code == "bad_address"
    assert len(dialled) == 3


def test_tls(tmp_path, monkeypatch):
    authority, stranger = Certificate(tmp_path, "authority"), Certificate(tmp_path, "stranger")
    server, own = (Certificate(tmp_path, name, authority) for name in ("server", "own"))
    identity = dict(tls_certificate=own.path, tls_key=own.key)

    def ping(address, **options):
        with learnd.Client(address, **options) as python:
            return python.call("ping")

    with Daemon(tmp_path, *server.flags, "--tls-client-ca", authority.path) as daemon:
        assert "TLS" in failure(ping, daemon.address).message
        monkeypatch.setenv("LEARND_TLS_CA", str(authority.path))
        for address, options, cause in [
            (daemon.address, {}, "certificate required"),
            (daemon.address, identity | dict(tls_ca=stranger.path), "cannot trust"),
            (daemon.address.replace("127.0.0.1", "localhost"), identity, "mismatch"),
            (daemon.address, dict(tls_ca=tmp_path / "absent"), "as the CA file"),
            (daemon.address, dict(tls_key=own.key), "without its certificate"),
            (f"{tmp_path}/socket", {}, "needs a host"),
        ]:
            error = failure(ping, address, **options)
            assert error.code == "tls_failed" and cause in error.message
        with learnd.Client(daemon.address, **identity) as python:
            x = np.ones((200_000, 8), "f4")
            assert len(python.model("m", **LINEAR).partial_fit(x, x[:, 0]).predict(x)) == len(x)


@pytest.mark.parametrize("nonsense", [b"HTTP/1.1 400\r\n", b"\xc1", b"\x94\x01\x09\xc0\x80"])
def test_another_program_is_not_taken_for_learnd(tmp_path, nonsense):
    with socket.create_server(f"{tmp_path}/other", family=socket.AF_UNIX) as server:
        with learnd.Client(tmp_path / "other") as python, server.accept()[0] as peer:
            peer.sendall(nonsense)
            assert "is that learnd?" in failure(python.call, "ping").message
