import contextlib
import os
import re
import socket
import subprocess

import msgpack
import pytest
from credentials import new_token
from harness import BUILD, PATIENCE, ROOT, Daemon, until

FAREWELL = msgpack.packb([1, None, {"code": "limit_exceeded", "message": "too many clients"}, None])


def output_of(*command, **variables):
    env = os.environ | variables
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(source, program, *libraries):
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'client'}"]
    if sanitizers := os.environ.get("LEARND_SANITIZE"):
        flags.append(f"-fsanitize={sanitizers}")
    output_of(*os.environ.get("CC", "cc").split(), *flags, "-o", program, source, *libraries)
    return program


def static_libraries():
    renamed = subprocess.run(["pkg-config", "--exists", "msgpack-c"]).returncode == 0
    flags = output_of("pkg-config", "--libs", "msgpack-c" if renamed else "msgpack").split()
    return [BUILD / "liblearnd.a", *flags, "-lssl", "-lcrypto", "-lunistring", "-lm"]


def build_user(tmp_path_factory):
    program = tmp_path_factory.mktemp("library") / "user"
    return build(ROOT / "tests" / "e2e" / "library_user.c", program, *static_libraries())


@contextlib.contextmanager
def obeying(user, address, **variables):
    """Gives a function that learns a row on one lasting link, and returns how that went."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    command = [user, "obey", address, "30000"]

    def learn(model):
        print(model, file=program.stdin, flush=True)
        return program.stdout.readline().strip()

    with subprocess.Popen(command, env=os.environ | variables, **pipes) as program:
        yield learn
    assert program.returncode == 0


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return build_user(tmp_path_factory)


@pytest.mark.parametrize("linking", ["static", "shared"])
def test_the_documented_example_learns_the_pump(daemon, tmp_path, linking):
    source = tmp_path / "pump.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1])
    shared = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-llearnd"]
    pump = build(
        source, tmp_path / "pump", *(shared if linking == "shared" else static_libraries())
    )
    power, low, high = map(float, re.findall(r"[\d.]+", output_of(pump, daemon.address)))
    assert low < power < high and power == pytest.approx(1000 / 250, abs=0.15)


def test_the_documented_subscriber_hears_an_anomaly(daemon, client, tmp_path):
    source = tmp_path / "alarm.c"
    source.write_text(
        re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[-1]
    )
    alarm = build(source, tmp_path / "alarm", *static_libraries())
    client.call("create", model="pump/7", task="regress")
    client.call("learn", model="pump/7", rows=[[i % 9] for i in range(300)], labels=[1, 2] * 150)
    with subprocess.Popen([alarm, daemon.address], stdout=subprocess.PIPE, text=True) as program:
        until(
            lambda: client.call("predict", model="pump/7", x=[1e6]) and program.poll() is not None
        )
        assert program.returncode == 0 and "pump/7" in program.stdout.read()


@pytest.mark.parametrize("library, flag", [("liblearnd.so", "-D"), ("liblearnd.a", "-g")])
def test_exactly_the_headers_names_are_exported(library, flag):
    listing = output_of("nm", flag, "--defined-only", BUILD / library)
    declared = re.findall(r"\b(learnd_\w+)\(", (ROOT / "client/learnd.h").read_text())
    assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == set(declared)


@pytest.mark.parametrize("scenario", ["classes", "pipeline", "late", "misuse", "remade", "fleet"])
@pytest.mark.parametrize("transport", ["tcp", "unix"])
def test_scenario(user, tmp_path, scenario, transport):
    listen = "127.0.0.1:0" if transport == "tcp" else str(tmp_path / "socket")
    with Daemon(tmp_path, listen=listen) as daemon:
        output_of(user, scenario, daemon.address, "30000")


@pytest.mark.parametrize("scenario", ["events", "backlog", "stray"])
def test_events(user, tmp_path, scenario):
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as daemon:
        output_of(user, scenario, daemon.address, "30000")


@contextlib.contextmanager
def subscribed(user, address, timeout="30000", **variables):
    """Gives a function that returns the subscriber's next line."""
    command = [user, "outage", address, timeout]
    env = os.environ | variables
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as program:
        try:
            assert program.stdout.readline() == "subscribed\n"
            yield lambda: program.stdout.readline().strip()
            assert program.wait(PATIENCE) == 0
        finally:
            program.kill()


def test_a_subscription_is_made_again_until_its_token_is_refused(user, tmp_path):
    tokens = tmp_path / "tokens"
    secret = new_token(tokens, "reader", "predict")
    with Daemon(tmp_path, "--tokens", tokens, listen=str(tmp_path / "socket")) as daemon:
        with subscribed(user, daemon.address, TOKEN=secret) as line:
            daemon.crash_and_restart()
            assert line().startswith("32 ") and line() == "64"
            tokens.unlink()
            new_token(tokens, "another")
            daemon.crash_and_restart()
            assert line().startswith("32 ") and line() == "unauthenticated"


def test_a_subscription_notices_a_silent_daemon(user, daemon, client):
    client.call("create", model="m", task="regress")
    with subscribed(user, daemon.address, timeout="500") as line:
        with daemon.paused():
            assert line() == "32 learnd has not answered for 0.5 s"
        assert line() == "64"
        client.call("predict", model="m", x={})
        assert line() == "1"


def test_packed_rows_teach_the_planted_weights(user, daemon, client):
    output_of(user, "packed", daemon.address, "30000")
    for model, names in ("named", "ab"), ("numbered", "01"):
        reply = client.call("weights", model=model)
        assert reply["weights"] == pytest.approx(dict(zip(names, [2, -3])), abs=1e-3)
        assert reply["bias"] == pytest.approx(5, abs=1e-2)


@pytest.mark.parametrize(
    "scenario, answer, message",
    [
        ("ping", None, "has not answered for 0.1 s"),
        ("flood", None, "has not answered for 0.1 s"),
        ("ping", FAREWELL, "too many clients"),
        ("flood", FAREWELL, "too many clients"),
        ("flood", b"", "did not come back in 1 s"),
        ("ping", FAREWELL[:9], "did not come back in 1 s"),
        ("ping", msgpack.packb([1, 99, None, {}]), "a request that was not made"),
        ("ping", b"HTTP/1.1 400 Bad Request\r\n\r\n", "is that learnd?"),
        ("ping", b"\xdd\xff\xff\xff\xff", "cannot be read"),
    ],
)
def test_a_peer_that_misbehaves(user, tmp_path, scenario, answer, message):
    path = str(tmp_path / "socket")
    timeout = "100" if answer is None else "1000" if "come back" in message else "30000"
    with socket.create_server(path, family=socket.AF_UNIX) as server:
        server.settimeout(PATIENCE)
        program = subprocess.Popen([user, scenario, path, timeout], stdout=subprocess.PIPE)
        with server.accept()[0] as peer:
            if answer is None:
                program.wait(PATIENCE)
            else:
                peer.sendall(answer)
    output, _ = program.communicate(timeout=PATIENCE)
    assert program.returncode == 0 and message in output.decode()
