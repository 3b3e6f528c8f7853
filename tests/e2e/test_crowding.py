"""Crowds of clients and large messages, against max_connections and max_memory."""

import resource
import select
import struct
from contextlib import ExitStack

import pytest
from credentials import new_token, signed_in
from harness import SANITIZED, Daemon, floats, request, start_long_batch

LINEAR = dict(task="regress", rule="kaczmarz")
MIB = 1 << 20


@pytest.fixture
def keep():
    """Keeps a client open until the end of the test."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as clients:
        yield clients.enter_context


def announcement(kind, length):
    """A request as far as the header of its rows."""
    return request(7, "learn", model="m", rows=None)[:-1] + struct.pack(">BI", kind, length)


def assert_refused_for_memory(client):
    _, number, error, _ = client.receive()
    assert (number, error["code"]) == (7, "limit_exceeded") and "max_memory" in error["message"]


@pytest.mark.parametrize(
    "start",
    [announcement(0xC6, 40 * MIB), announcement(0xDD, 2 * MIB) + bytes(70_000)],
    ids=["its bytes", "its decoded values"],
)
def test_a_message_that_cannot_fit_is_refused_before_it_has_come(tmp_path, start):
    with Daemon(tmp_path, "--max-memory", "32M") as daemon, daemon.connect() as client:
        client.socket.sendall(start)
        assert_refused_for_memory(client)


def test_a_message_that_fits_is_read_again_and_again(tmp_path):
    with Daemon(tmp_path, "--max-memory", "32M") as daemon, daemon.connect() as client:
        for rows in [bytes(24 * MIB), [0] * MIB] * 3:
            assert client.refusal("learn", model="m", rows=rows).code == "no_such_model"


def test_many_unfinished_messages_stay_near_the_limit(tmp_path, keep):
    with Daemon(tmp_path, "--max-memory", "96M") as daemon:
        daemon.call("create", model="m", **LINEAR)
        before, clients = daemon.memory(), [keep(daemon.connect()) for _ in range(30)]
        for part in [announcement(0xC6, 63 * MIB)] + [bytes(2 * MIB)] * 30:
            for client in list(clients):
                if select.select([client.socket], [], [], 0)[0]:
                    assert_refused_for_memory(client)
                    clients.remove(client)
                else:
                    client.socket.sendall(part)
        assert len(clients) == 1 and daemon.call("predict", model="m", x=[1])["seen"] == 0
        assert SANITIZED or daemon.memory("VmHWM") - before < 110 * MIB
        daemon.kill()


def test_decoded_messages_that_wait_for_their_model_count(tmp_path, keep):
    with Daemon(tmp_path, "--max-memory", "64M") as daemon:
        start_long_batch(daemon, keep(daemon.connect()), "m", rows=200_000)
        clients = [keep(daemon.connect()) for _ in range(3)]
        for client in clients:
            client.socket.sendall(request(7, "predict", model="m", rows=[[0] * 1000] * 1000))
        refused = select.select([client.socket for client in clients], [], [], 30)[0]
        assert_refused_for_memory(next(each for each in clients if each.socket in refused))
        daemon.kill()


def test_small_messages_get_through_when_memory_is_full(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.call("create", model="m", **LINEAR)
    with Daemon(tmp_path, "--max-memory", "1K") as daemon, daemon.connect() as client:
        assert (
            len(client.call("predict", model="m", rows=floats([1] * 15_000), columns=5)["y"])
            == 3000
        )
        client.call("drop", model="m")
        client.socket.sendall(announcement(0xC6, 70_000))
        assert_refused_for_memory(client)


def test_ten_thousand_idle_clients_take_a_few_kilobytes_each(daemon, keep):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 10_200:
        pytest.skip("the limit on open files is too low")
    before = daemon.memory()
    for _ in range(10_000):
        keep(daemon.connect()).call("ping")
    assert SANITIZED or daemon.memory() - before < 10_000 * 8000


def test_strangers_give_way_and_known_clients_do_not(tmp_path, keep):
    secret = new_token(tmp_path / "tokens", "a")
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens", "--max-connections", "3") as daemon:
        known = [keep(signed_in(daemon, secret))]
        strangers = [keep(daemon.connect()) for _ in range(100)]
        known += [keep(signed_in(daemon, secret)) for _ in range(2)]
        for client in [*strangers, keep(daemon.connect())]:
            [(_, _, error, _)] = client.remaining()
            assert error["code"] == "limit_exceeded" and "max_connections" in error["message"]
        for client in known:
            client.call("ping")


def test_strangers_cannot_fill_the_memory(tmp_path, keep):
    secret = new_token(tmp_path / "tokens", "a")
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens", "--max-memory", "16M") as daemon:
        descriptors = daemon.descriptors()
        for _ in range(3000):
            keep(daemon.connect()).socket.sendall(request(1, "auth", token="x" * 4000)[:-1])
        with signed_in(daemon, secret) as client:
            assert client.refusal("learn", model="m", rows=bytes(8 * MIB)).code == "no_such_model"
        assert daemon.descriptors() < descriptors + 400
        daemon.kill()
