"""`source` and `seq`: a row that is sent again is not learnt again."""

import contextlib
import random
import threading
import time

import pytest
from harness import SANITIZED, floats, mixed_samples, numeric_samples, request


def numbered(seq, count, source="s", **more):
    rows = [[float(number)] for number in range(seq, seq + count)]
    return dict(model="m", source=source, seq=seq, rows=rows, labels=[1.0] * count, **more)


def counts(reply):
    return reply["learned"], reply["duplicates"], reply["seen"]


@pytest.fixture
def model(client):
    client.call("create", model="m", task="regress")


def test_rows_up_to_the_highest_number_are_duplicates(client, model):
    assert counts(client.call("learn", **numbered(1, 5))) == (5, 0, 5)
    assert counts(client.call("learn", **numbered(2, 2))) == (0, 2, 5)
    overlapping = client.call("learn", **numbered(4, 5, predictions=True, anomalies=True))
    assert counts(overlapping) == (3, 2, 8)
    for key in "predictions", "novelty", "surprise":
        assert [value is None for value in overlapping[key]] == [True, True, False, False, False]
    assert counts(client.call("learn", model="m", source="s", seq=9, x=[1], y=1)) == (1, 0, 9)


def test_a_gap_names_the_number_expected_and_teaches_nothing(client, model):
    for seq, expected in (2, 1), (7, 6), (2**64 - 1, 6):
        client.send("learn", model="m", source="s", seq=seq, x=[1], y=1)
        error = client.receive()[2]
        assert (error["code"], error["expected"]) == ("seq_gap", expected)
        assert f"{expected} is next" in error["message"]
        client.call("learn", **numbered(1, 5))
    assert client.seen("m") == 5


def test_a_refused_row_uses_up_its_number_but_a_refused_request_does_not(client, model):
    reply = client.call("learn", **numbered(1, 3) | {"labels": [1, 2, "three"]})
    assert [refusal["row"] for refusal in reply["refused"]] == [2]
    assert client.refusal("learn", **numbered(4, 2) | {"labels": [1]}).code == "bad_request"
    assert counts(client.call("learn", **numbered(3, 3))) == (2, 1, 4)


def test_each_source_and_model_counts_for_itself(client, model):
    client.call("create", model="other", task="regress")
    client.call("learn", **numbered(1, 3))
    assert counts(client.call("learn", **numbered(1, 2, "t"))) == (2, 0, 5)
    assert counts(client.call("learn", **numbered(1, 2) | {"model": "other"})) == (2, 0, 2)
    assert [client.call("status", model="m", source=s)["next_seq"] for s in "stu"] == [4, 3, 1]
    client.call("drop", model="m")
    client.call("create", model="m", task="regress")
    assert counts(client.call("learn", **numbered(1, 3))) == (3, 0, 3)


@pytest.mark.parametrize(
    "numbering, code",
    [
        (dict(source="s"), "bad_request"),
        (dict(seq=1), "bad_request"),
        (dict(source="s", seq=0), "bad_request"),
        (dict(source="s", seq=-1), "bad_request"),
        (dict(source="", seq=1), "bad_request"),
        (dict(source="s" * 256, seq=1), "limit_exceeded"),
    ],
)
def test_bad_numbering_is_refused(client, model, numbering, code):
    assert client.refusal("learn", model="m", x=[1], y=1, **numbering).code == code
    assert client.seen("m") == 0


def test_the_source_heard_from_longest_ago_is_forgotten_at_the_limit(daemon):
    with daemon.connect() as client:
        client.call("create", model="m", task="regress", kernel="linear")
        names = ["busy", "idle", "busy"] + [str(i) for i in range(65_535)]
        client.pipeline([("learn", numbered(1, 1, name)) for name in names])
    daemon.crash_and_restart()
    known = [daemon.call("status", model="m", source=s)["next_seq"] for s in ("busy", "idle", "0")]
    assert known == [2, 1, 2]


def test_duplicates_in_a_long_packed_batch_are_passed_over(client):
    rows, labels = numeric_samples("regress", 3000)
    for name, parts in ("once", [(0, 3000)]), ("resent", [(0, 1700), (400, 3000)]):
        client.call("create", model=name, task="regress")
        for start, end in parts:
            part = dict(rows=floats(rows[start:end]), columns=5, labels=labels[start:end])
            client.call("learn", model=name, source="s", seq=start + 1, **part)
    assert client.fingerprint("resent", rows[:9]) == client.fingerprint("once", rows[:9])


def send_all(daemon, requests):
    """Whatever the daemon takes before it dies."""
    with contextlib.suppress(OSError), daemon.connect() as client:
        client.finish(b"".join(requests))


def test_writers_that_resend_everything_after_each_kill_teach_each_row_once(daemon):
    chance, size = random.Random(0), 25
    rows, labels = mixed_samples("classify", 2000 if SANITIZED else 10_000)

    def requests(model, source):
        parts = [
            dict(rows=rows[at : at + size], labels=labels[at : at + size], seq=at + 1)
            for at in range(0, len(rows), size)
        ]
        return [request(i, "learn", model=model, source=source, **p) for i, p in enumerate(parts)]

    for name in "unbroken", "own", "shared":
        daemon.call("create", model=name, task="classify")
    send_all(daemon, requests("unbroken", "a"))
    writers = [requests("own", "a"), requests("shared", "a"), requests("shared", "b")]
    for kills_left in reversed(range(12)):
        threads = [threading.Thread(target=send_all, args=(daemon, writer)) for writer in writers]
        for thread in threads:
            thread.start()
        if kills_left:
            time.sleep(chance.uniform(0, 0.04))
            daemon.kill()
        for thread in threads:
            thread.join()
        if kills_left:
            daemon.start()
    with daemon.connect() as client:
        assert client.fingerprint("own", rows[:20]) == client.fingerprint("unbroken", rows[:20])
        assert client.seen("shared") == 2 * len(rows)
