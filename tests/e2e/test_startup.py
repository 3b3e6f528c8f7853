"""The command line, the state folder and the listeners."""

import re
import stat

import pytest
from harness import Client, Daemon, run_daemon, until


def failure(folder, listen="127.0.0.1:0", status=1):
    ended = run_daemon("--state", folder, "--listen", listen)
    assert ended.returncode == status, ended.stderr
    return ended.stderr


def test_help_and_version(daemon):
    assert "--listen ADDR" in run_daemon("--help", check=True).stdout
    assert run_daemon("--version", check=True).stdout.split()[1] == daemon.call("ping")["version"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--stat3", "x"], "'--stat3'; did you mean --state?"),
        (["--listen"], "requires an argument"),
        (["--state", ""], "empty"),
        (["--state", "x" * 5000], "too long"),
        (["--vector", "mmx"], "portable"),
        (["samples.csv"], "learnctl"),
        (["--listen", "127.0.0.1:0"] * 100, "too many"),
    ],
)
def test_a_bad_flag_exits_2_and_creates_nothing(tmp_path, flags, cause):
    ended = run_daemon("--state", tmp_path / "state", "--listen", "127.0.0.1:0", *flags)
    assert ended.returncode == 2 and cause in ended.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "variable, folder",
    [("STATE_DIRECTORY", ""), ("XDG_STATE_HOME", "learnd"), ("HOME", ".local/state/learnd")],
)
def test_the_default_state_folder_follows_the_environment(tmp_path, variable, folder):
    run_daemon("--listen", tmp_path / "absent/socket", env={variable: tmp_path})
    assert (tmp_path / folder / "learnd.db").exists()


def test_the_state_is_private(daemon):
    daemon.call("create", model="m", task="regress")
    for path in [daemon.state, *daemon.state.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_state_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert re.search("file/state: Not a directory", failure(tmp_path / "file/state"))


def test_a_second_daemon_on_the_folder_is_refused(daemon, bystander):
    assert "another learnd" in failure(daemon.state)


@pytest.mark.parametrize(
    "address, cause",
    [
        ("7733", "HOST:PORT"),
        ("127.0.0.1", "HOST:PORT"),
        ("localhost", "HOST:PORT"),
        ("tcp://127.0.0.1:0", "HOST:PORT"),
        ("127.0.0.1:", "HOST:PORT"),
        ("127.0.0.1:65536", "65535"),
        ("{}/" + "s" * 200, "bytes long"),
    ],
)
def test_a_bad_address_is_named(tmp_path, address, cause):
    address = address.format(tmp_path)
    assert re.search(f"{re.escape(address[:70])}.*: .*{cause}", failure(tmp_path, address, 2))


def test_a_socket_in_a_missing_folder_is_named(tmp_path):
    path = tmp_path / "absent/socket"
    assert f"{path}: no such file or directory" in failure(tmp_path, path)


@pytest.mark.parametrize("umask", [0, 0o077])
def test_a_socket_is_for_its_owner_and_group_whatever_the_umask(tmp_path, umask):
    with Daemon(tmp_path, listen=tmp_path / "socket", umask=umask):
        assert stat.S_IMODE((tmp_path / "socket").stat().st_mode) == 0o660


@pytest.mark.parametrize("listen", ["127.0.0.1:0", "{}/socket"])
def test_an_address_in_use_is_left_to_its_owner(tmp_path, listen):
    with Daemon(tmp_path, listen=listen.format(tmp_path)) as owner:
        assert "already in use" in failure(tmp_path / "second", owner.address)
        owner.call("ping")


def test_the_port_can_be_taken_again_right_after_a_kill(daemon, client):
    client.call("ping")
    daemon.command[-1] = daemon.address
    daemon.crash_and_restart()
    daemon.call("ping")


def test_a_stale_socket_is_replaced_and_a_clean_stop_removes_it(tmp_path):
    path = tmp_path / "socket"
    with Daemon(tmp_path, listen=path) as daemon:
        daemon.kill()
        assert path.is_socket()
        daemon.start()
        daemon.call("ping")
    assert not path.exists()


def test_a_file_at_the_sockets_path_is_left_alone(tmp_path):
    path = tmp_path / "notes"
    path.write_text("precious")
    assert str(path) in failure(tmp_path / "state", path)
    assert path.read_text() == "precious"


def test_several_listeners_reach_the_same_models(tmp_path):
    path = str(tmp_path / "socket")
    with Daemon(tmp_path, "--listen", path) as daemon:
        daemon.call("create", model="m", task="regress")
        until(lambda: f"listening on {path}" in daemon.log())
        with Client(path) as client:
            assert client.seen("m") == 0
