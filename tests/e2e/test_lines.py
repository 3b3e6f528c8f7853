"""Line protocol: what holds for a socket and for HTTP alike."""

import gzip
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest
from faults import FaultyDaemon
from harness import PATIENCE, Daemon, sized
from lines import BOTH, EPOCH, PUMP, lines_daemon, metric, over_http, over_socket, points
from lines import samples_and_lines, seen

SECOND = 10**9


@pytest.fixture
def daemon(tmp_path):
    with lines_daemon(tmp_path) as running:
        running.call("create", model="pump", **PUMP)
        yield running


@pytest.fixture(params=[over_socket, over_http])
def send(request, daemon):
    return lambda text: request.param(daemon, text)


def test_lines_teach_the_same_as_their_rows(daemon, client, send):
    rows, labels, text = samples_and_lines(3000)
    client.call("create", model="twin", **PUMP)
    client.call("learn", model="twin", rows=rows, labels=labels)
    send(text)
    assert seen(daemon) == 3000
    for method, params in ("weights", {}), ("predict", dict(rows=rows[:50])):
        ours, twins = (client.call(method, model=model, **params) for model in ("pump", "twin"))
        assert ours == twins


def test_a_resent_point_is_learnt_once_and_backfill_and_other_series_are_learnt(daemon, send):
    send(points(500, "pump,site=a", start=1000))
    send(points(600, "pump,site=a", start=1000))
    assert seen(daemon) == 600
    send(f"pump,site=a power=28,rpm=14 {EPOCH + 1000}\n")  # its fields in another order
    assert seen(daemon) == 600
    send(points(100, "pump,site=a") + points(100, "pump,site=b", start=1000))
    assert seen(daemon) == 800
    send("pump rpm=1,power=2\n" * 2)
    assert seen(daemon) == 802
    assert (metric(daemon, "rows_duplicate_total"), metric(daemon, "bad_lines_total")) == (501, 0)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_point_is_known_again_after_a_restart(daemon, send, ending):
    send(points(500))
    daemon.call("create", model="other", **PUMP)  # its reply shows that all before it is on disk
    getattr(daemon, ending)()
    daemon.start()
    send(points(700))
    assert seen(daemon) == 700


def test_a_template_with_a_key_gives_each_device_a_model(daemon, send):
    daemon.call("create", model="fan/*", key="device", **PUMP)
    send(points(3, "fan,device=7") + points(5, r"fan,device=hall\ 2") + points(1, "fan"))
    assert (seen(daemon, "fan/7"), seen(daemon, "fan/hall 2")) == (3, 5)
    assert "line 9: the record has no 'device'" in daemon.log()


def test_a_line_without_the_target_is_only_predicted(daemon, client, send):
    send(points(20))
    before = client.call("export", model="pump")
    send("pump rpm=3\n" * 4)
    assert client.call("export", model="pump") == before
    assert (metric(daemon, "rows_predicted_total"), metric(daemon, "bad_lines_total")) == (4, 0)


def test_timestamps_are_features_if_the_model_asks(daemon, send):
    daemon.call("create", model="room", calendar=True, **PUMP)
    daemon.call("create", model="blind", **PUMP)
    for model in "room", "blind":
        hours = random.Random(0).sample(range(24 * 60), 24 * 60)
        lines = (f"{model} rpm=1,power={int(h % 24 < 12)} {h * 3600 * SECOND}\n" for h in hours)
        send("".join(lines))
    room, blind = (daemon.call("status", model=m)["recent"]["rmse"] for m in ("room", "blind"))
    assert room < 0.75 * blind


def test_every_type_of_field_can_be_a_class(daemon, client, send):
    client.call("create", model="state", task="classify", target="y")
    send("".join(f"state x=1,y={y}\n" for y in ["1", "-2i", "3u", "T", "false", '"a \\\\b"']))
    classes = client.call("predict", model="state", x={"x": 1})["probabilities"]
    assert seen(daemon, "state") == 6 and {-2, 3, False, "a \\b"} < set(classes)


BAD_LINES = {
    "pump rpm=fast,power=1": "field 'rpm' is 'fast'",
    'pump note="never closed,power=1': "field 'note' lacks its closing quote",
    "pump rpm=1,power=2 yesterday": "'yesterday' follows the fields",
    "valve rpm=1,power=2": "there is no model 'valve'",
    'pump rpm=1,power="high"': "'high'",
    "pump rpm=1,power=1," + "x" * 600_000 + "=1": "a line may be 256 KiB",
    "\x1b[2J rpm=1": "there is no model '\\u001b[2J'",
}


def test_a_bad_line_is_counted_logged_and_skipped(daemon, send):
    good = 'pump note="fine",rpm=1,power=2\n'
    for count, (line, cause) in enumerate(BAD_LINES.items(), 1):
        send(f"{good}{line}\n{good}{good}")
        assert (seen(daemon), metric(daemon, "bad_lines_total")) == (3 * count, count)
        latest = daemon.log().splitlines()[-1]
        assert "line 2: " in latest and cause in latest


def test_a_file_as_an_editor_saves_it(daemon, send):
    send("\ufeff# pumps\r\n\r\n  pump  rpm=1,power=2\r\npump rpm=2,power=4 5 \r\n\r\n")
    assert (seen(daemon), metric(daemon, "bad_lines_total")) == (2, 0)


def teach_through_a_fault(daemon, text):
    """A socket's sender would notice a lost connection, and an HTTP client any status but 204."""
    with suppress(OSError, HTTPException):
        over_socket(daemon, text)
    with suppress(OSError, HTTPException):
        reply = over_http(
            daemon, gzip.compress(text.encode()), headers={"Content-Encoding": "gzip"}
        )
        assert reply.status in (204, 503)


def test_a_failed_allocation_skips_no_line_and_leaks_nothing(tmp_path):
    text = points(2, "pump,site=a\\ b")

    def attempt(at):
        """Returns how many allocations there were."""
        folder = tmp_path / str(at)
        shutil.copytree(tmp_path / "state", folder / "state")
        with FaultyDaemon(folder, *BOTH, FAULT="allocation", FAULT_AT=at) as daemon:
            if daemon.start() and not daemon.struck():
                teach_through_a_fault(daemon, text)
            daemon.process.terminate()
            assert daemon.process.wait(PATIENCE) in (0, 1), daemon.log()
            assert "skipped" not in daemon.log() and daemon.tally()[1] == 0, daemon.log()
            return daemon.tally()[0]

    with Daemon(tmp_path) as daemon:
        daemon.call("create", model="pump", **PUMP)
    chances = attempt(10**9)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(attempt, range(1, chances, sized(11, 1))))
