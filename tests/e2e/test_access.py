"""Tokens, their rights and prefixes, allowed addresses, and names that must stay text."""

import re
import time
from pathlib import Path

import msgpack
import pytest
from credentials import Certificate, LoopbackClient, new_token, signed_in
from harness import Client, Daemon, floats, notification, request, until

LINEAR = dict(task="regress", rule="kaczmarz")
LADDER = ["predict", "learn", "admin"]
NEEDS = {
    "predict": "predict status weights explain trace subscribe alarms list ping".split(),
    "learn": "learn label record create".split(),
    "admin": "drop snapshot snapshots forget restore export import backup".split()
    + "challenge promote dismiss set pause resume clear renew".split(),
}
RIGHT_OF = {method: right for right, methods in NEEDS.items() for method in methods}
WITHOUT_MODEL = {"alarms", "list", "ping", "backup"}
REQUIRED = dict.fromkeys(["snapshot", "forget", "restore"], dict(snapshot="s"))
REQUIRED["import"] = dict(data=b"")


@pytest.fixture
def secrets(tmp_path):
    made = {right: new_token(tmp_path / "tokens", right, right) for right in LADDER}
    return {**made, "pumps": new_token(tmp_path / "tokens", "pumps", "admin", "pump/")}


@pytest.fixture
def daemon(tmp_path, secrets):
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens") as running:
        yield running
    for secret in secrets.values():
        assert secret[-16:] not in running.log()


@pytest.fixture
def admin(daemon, secrets):
    with signed_in(daemon, secrets["admin"]) as client:
        for model in ("pump/1", "pump", "fan/1", "fan/pump/1"):
            client.call("create", model=model, **LINEAR)
        yield client


@pytest.fixture
def methods(admin):
    """All that the daemon has, so that a new one fails these tests until it is in NEEDS."""
    return set(admin.refusal("?").message.split("there are: ")[1].split(", ")) - {"auth"}


def attempt(daemon, secret, method, model):
    """The error, or an empty map."""
    with signed_in(daemon, secret) if secret else daemon.connect() as client:
        named = {} if method in WITHOUT_MODEL else dict(model=model)
        client.send(method, **named, **REQUIRED.get(method, {}))
        return client.receive()[2] or {}


def test_no_method_works_without_a_token(daemon, methods):
    for method in methods:
        assert attempt(daemon, None, method, "pump/1")["code"] == "unauthenticated", method


@pytest.mark.parametrize("right", LADDER)
def test_each_method_needs_just_its_right(daemon, secrets, methods, right):
    for method in methods:
        forbidden = attempt(daemon, secrets[right], method, "pump/1").get("code") == "forbidden"
        assert forbidden == (LADDER.index(right) < LADDER.index(RIGHT_OF[method])), method


def test_a_token_that_only_predicts_cannot_plant_a_row_for_a_label(daemon, secrets, admin):
    with signed_in(daemon, secrets["predict"]) as client:
        assert client.refusal("predict", model="pump", x=[1], id=7).code == "forbidden"
    assert admin.refusal("label", model="pump", id=7, y=1).code == "unknown_id"


def test_a_start_outside_the_prefix_is_refused(daemon, secrets, admin):
    with signed_in(daemon, secrets["pumps"]) as client:
        for method, model in [("create", "pump/2"), ("create", "pump/*"), ("challenge", "pump/1")]:
            assert client.refusal(method, model=model, start_from="fan/1").code == "forbidden"
        assert client.call("list", prefix="fan")["total"] == 0


def test_outside_its_prefix_a_token_cannot_even_tell_what_exists(daemon, secrets, methods):
    with signed_in(daemon, secrets["pumps"]) as client:
        assert [model["name"] for model in client.call("list")["models"]] == ["pump/1"]
    outside = ["fan/1", "fan/2", "pump", "fan/pump/1", "Pump/1", "pump\0/", ""]
    for method in methods - {"alarms", "list", "ping"}:
        errors = [attempt(daemon, secrets["pumps"], method, model) for model in outside]
        assert errors[0]["code"] == "forbidden" and errors == errors[:1] * len(outside), method
    for method in methods - WITHOUT_MODEL:
        assert attempt(daemon, secrets["pumps"], method, "pump/1").get("code") != "forbidden"


@pytest.mark.parametrize("who, seen", [(None, 0), ("predict", 0), ("pumps", 0), ("learn", 1)])
def test_notifications_are_checked_too(daemon, secrets, admin, who, seen):
    with signed_in(daemon, secrets[who]) if who else daemon.connect() as client:
        lesson = notification("learn", model="fan/1", x=[1], y=1)
        assert client.finish(lesson + notification("drop", model="fan/1")) == []
    assert admin.seen("fan/1") == seen


def test_a_unix_socket_needs_a_token_too(tmp_path, secrets):
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens", listen=tmp_path / "socket") as daemon:
        assert attempt(daemon, None, "ping", None)["code"] == "unauthenticated"


def test_near_misses_fail_and_take_away_the_rights_held(daemon, secrets, tmp_path):
    secret, stored = secrets["admin"], re.findall(
        "sha256 = (.*)", (tmp_path / "tokens").read_text()
    )
    for wrong in ["", secret[:-1], secret + "\0", secret.upper(), *stored]:
        with signed_in(daemon, secret) as client:
            assert client.refusal("auth", token=wrong).code == "unauthenticated"
            assert client.refusal("list").code == "unauthenticated"


def test_guesses_are_few_and_their_log_is_short_and_names_the_peer(daemon, secrets):
    guesses = request(1, "auth", token="sesame") * 5 + request(2, "auth", token=secrets["admin"])
    start = time.monotonic()
    for _ in range(50):
        with LoopbackClient(daemon, "127.0.0.9") as client:
            client.socket.sendall(guesses)
            assert [reply[2]["code"] for reply in client.remaining()] == ["unauthenticated"] * 5
    lines = re.findall(r"not one of this daemon's \(from 127\.0\.0\.9:\d+\)", daemon.log())
    assert 1 <= len(lines) <= 42 + time.monotonic() - start and "sesame" not in daemon.log()


@pytest.mark.parametrize(
    "message", ["own secret", [2, "own secret", []], [2, "auth", [{"own secret": 1}]]]
)
def test_nothing_that_a_stranger_sends_is_logged(daemon, message):
    with daemon.connect() as client:
        client.finish(msgpack.packb(message))
    assert "a client was refused" in daemon.log() and "own secret" not in daemon.log()


@pytest.mark.parametrize("start", [b"\xc6\x00\x00\x10\x00", b"\xdd\x00\x10\x00\x00"])
def test_a_stranger_may_not_even_announce_a_large_message(daemon, start):
    with daemon.connect() as client:
        client.socket.sendall(b"\x94\x00\x07\xa5learn" + start)
        [(_, number, error, _)] = client.remaining()
    assert (number, error["code"]) == (7, "unauthenticated") and "4096" in error["message"]


def test_large_requests_may_follow_auth_at_once(daemon, secrets, admin):
    batch = dict(model="fan/1", rows=floats([1] * 500_000), columns=5, labels=floats([1] * 100_000))
    with daemon.connect() as client:
        results = client.pipeline([("auth", dict(token=secrets["learn"]))] + [("learn", batch)] * 2)
    assert results[2]["seen"] == 200_000


def test_only_strangers_have_a_deadline(tmp_path, daemon, admin):
    (tmp_path / "tls").mkdir()
    with Daemon(tmp_path / "tls", *Certificate(tmp_path, "server").flags) as secure:
        with secure.connect() as shaking, daemon.connect() as slow:
            shaking.socket.sendall(b"\x16\x03")
            slow.socket.sendall(request(1, "auth", token="x")[:-1])
            [(_, _, error, _)] = slow.remaining()
            assert "within 10 s" in error["message"] and shaking.remaining() == []
        assert "handshake must end" in secure.log()
    admin.call("ping")


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "0.0.0.0:0", "[::ffff:127.0.0.1]:0"])
def test_allow_drops_other_peers_without_a_word(tmp_path, secrets, listen):
    path = str(tmp_path / "socket")
    flags = ["--tokens", tmp_path / "tokens", "--allow", "127.0.0.2", "--allow", "127.0.1.0/24"]
    with Daemon(tmp_path, *flags, "--listen", path, listen=listen) as daemon:
        for source in ("127.0.0.3", "127.0.0.1", "127.0.2.1"):
            with LoopbackClient(daemon, source) as client:
                assert client.remaining() == []
        for source in ("127.0.0.2", "127.0.1.200"):
            with LoopbackClient(daemon, source) as client:
                client.call("auth", token=secrets["predict"])
        with Client(path) as client:
            client.call("auth", token=secrets["predict"])
        assert re.search(r"allow does not name .*127\.0\.0\.3", daemon.log())


PRINTABLE = ["../../escaped", "%s%n%999999d", "'); DROP TABLE models; --", '"$(id)"\\']
CONTROLS = ["\x1b[2J\x1b]0;title\x07", "a\nlearnd: error: forged", "a\rb\0c", "\u202e\u009b\u2028"]


@pytest.mark.parametrize("name", PRINTABLE + CONTROLS)
@pytest.mark.parametrize("role", ["model", "feature", "class", "method"])
def test_a_name_is_one_line_of_plain_text_in_the_log(tmp_path, name, role):
    message = {
        "model": notification("drop", model=name),
        "feature": notification("predict", model="m", x={name: []}),
        "class": notification("learn", model="m", x=[1], y=name),
        "method": notification(name),
    }[role]
    with Daemon(tmp_path) as daemon, daemon.connect() as client:
        client.call("create", model="m", **LINEAR)
        before = daemon.log()
        client.finish(message)
        line = daemon.log_path.read_bytes().decode()[len(before) :]
    if line or role != "class":  # a refused row is no failed call
        assert line[:-1].isprintable() and (name in CONTROLS or name in line)
        assert line.startswith("learnd: warning: a notification failed")


def test_names_are_kept_as_they_are_and_name_no_file(tmp_path):
    folder = tmp_path / "a/b"
    folder.mkdir(parents=True)
    models, names = [*PRINTABLE, str(tmp_path / "absolute")], PRINTABLE + CONTROLS
    with Daemon(folder, cwd=folder) as daemon:
        for model in models:
            daemon.call("create", model=model, task="classify")
            daemon.call("learn", model=model, rows=[{name: name} for name in names], labels=names)
        daemon.crash_and_restart()
        assert {model["name"] for model in daemon.call("list")["models"]} == set(models)
        for model in models:
            assert set(daemon.call("predict", model=model, x={})["probabilities"]) == set(names)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(path.name.startswith("learnd.") for path in files), files


def test_a_secret_is_in_neither_the_process_nor_the_log_when_sent_as_a_name(daemon, secrets, admin):
    admin.finish(notification("drop", model=secrets["admin"]))
    until(lambda: "learnd_secret_****" in daemon.log())
    assert b"learnd_secret_" not in Path(f"/proc/{daemon.process.pid}/cmdline").read_bytes()
