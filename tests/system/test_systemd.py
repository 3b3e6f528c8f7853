"""The units as they are shipped: by systemd's own checks, and under a real systemd."""

import re
import shutil
import subprocess
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import pytest
from broker import Broker
from container import Container
from credentials import Certificate, TlsClient
from harness import BUILD, ROOT, SANITIZED, Client, numeric_samples, run_daemon, until

UNITS = [ROOT / "systemd/learnd.service", ROOT / "systemd/learnd.socket"]
ADDRESS = "127.0.0.1:7733"
CONFIG, TOKENS = "/etc/learnd/learnd.conf", "/etc/learnd/learnd.tokens"
ROWS, LABELS = numeric_samples("regress", 200)


class Machine(Container):
    def install(self):
        shutil.copy(BUILD / "learnd", self.path("/usr/bin"))
        for unit in UNITS:
            shutil.copy(unit, self.path("/usr/lib/systemd/system"))

    def start_afresh(self):
        self.sh(
            "systemctl stop 'learnd*'; systemctl reset-failed;"
            "journalctl --rotate --vacuum-time=1us;"
            "rm -rf /etc/learnd /etc/systemd/system/learnd* /var/lib/private/learnd;"
            "systemctl daemon-reload"
        )
        self.write(CONFIG, (ROOT / "systemd/learnd.conf").read_text())

    def override(self, unit, text):
        self.write(f"/etc/systemd/system/{unit}.d/override.conf", text)
        self.sh("systemctl daemon-reload")

    def connect(self):
        return self.on_its_network(Client, ADDRESS)

    def call(self, method, **params):
        with self.connect() as client:
            return client.call(method, **params)

    def state(self, name):
        return self.show("learnd", name)

    def journal(self, priority="debug"):
        return self.sh(f"journalctl --sync; journalctl -o cat -u learnd -p {priority}")

    def await_journal(self, text, priority="debug"):
        until(lambda: text in self.journal(priority))

    def new_token(self, name):
        return self.sh(f"learnd --tokens {TOKENS} --new-token {name} --rights admin")

    def takes(self, secret):
        with self.connect() as client:
            client.send("auth", token=secret)
            return client.receive()[2] is None

    def reloads(self):
        return self.attempt("systemctl reload learnd").returncode == 0


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    if SANITIZED:
        pytest.skip("the unit's hardening forbids what sanitizers do")
    with Machine(tmp_path_factory.mktemp("machine")) as running:
        running.install()
        yield running


@pytest.fixture
def machine(booted):
    booted.start_afresh()
    return booted


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def test_the_exposure_is_at_most_one_and_a_half():
    ended = analyze("security", "--offline=true", "--threshold=15", UNITS[0])
    assert ended.returncode == 0 and "Overall exposure" in ended.stdout, ended.stdout


def test_the_units_verify_without_a_word(tmp_path):
    for unit in UNITS:
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/bin", str(BUILD)))
    ended = analyze("verify", "--man=no", "--recursive-errors=no", *tmp_path.iterdir())
    assert (ended.returncode, ended.stdout + ended.stderr) == (0, "")


def test_each_line_of_the_sample_settings_works_when_its_comment_mark_goes(tmp_path):
    sample = re.sub(r"^#(?=[a-z[])", "", (ROOT / "systemd/learnd.conf").read_text(), flags=re.M)
    (tmp_path / "learnd.conf").write_text(sample)
    for name in "server", "clients", "authority", "client":
        Certificate(tmp_path, name)
    (tmp_path / "mqtt.password").write_text("word")
    (tmp_path / "mqtt.password").chmod(0o600)
    run_daemon("--tokens", tmp_path / "learnd.tokens", "--new-token", "a", "--rights", "admin")
    ended = run_daemon("--config", tmp_path / "learnd.conf", "--check")
    assert ended.returncode == 0 and "[model pump/*]" in ended.stdout, ended.stderr


def test_a_client_starts_it_unprivileged_and_a_kill_loses_nothing(machine):
    machine.sh("systemctl start learnd.socket")
    with machine.connect() as client:
        client.call("create", model="m", task="regress")
        client.call("learn", model="m", rows=ROWS, labels=LABELS)
        before = client.fingerprint("m", ROWS)
        status = machine.sh(f"cat /proc/{machine.state('MainPID')}/status")
        assert not re.search(r"Uid:\s0", status) and re.search(r"Seccomp:\s2", status)
        machine.sh(f"kill -KILL {machine.state('MainPID')}")
        assert client.receive() is None
    with machine.connect() as client:
        assert client.fingerprint("m", ROWS) == before
        assert client.call("backup")["size"] > 0
    assert machine.state("NRestarts") == "1"
    machine.sh("systemctl stop learnd; test -f /var/lib/learnd/learnd.db")
    assert machine.state("Result") == "success"


def test_a_client_waits_through_a_restart(machine):
    machine.write(CONFIG, "[model m]\ntask = regress")
    machine.sh("systemctl start learnd")
    assert re.fullmatch(r"1 model\(s\), .* of [1-9]\d+ MiB", machine.state("StatusText"))
    machine.override("learnd.service", "[Service]\nExecStartPre=flock -s /run/gate true")
    machine.sh("touch /run/gate")
    with open(machine.path("/run/gate")) as gate:
        subprocess.run(["flock", "0"], stdin=gate, check=True)
        machine.sh("systemctl restart --no-block learnd")
        until(lambda: machine.state("SubState") == "start-pre")
        client = machine.connect()
        client.send("learn", model="m", rows=ROWS, labels=LABELS)
    with client:
        assert client.receive()[2] is None and client.seen("m") == len(ROWS)


def test_a_reload_says_how_it_went(machine):
    machine.sh("systemctl start learnd")
    process = machine.state("MainPID")
    machine.write(CONFIG, "[model m]\ntask = regress")
    assert machine.reloads() and machine.call("status", model="m")["seen"] == 0
    machine.write(CONFIG, "max_modles = 1")
    assert not machine.reloads()
    machine.await_journal(f"{CONFIG}:1: there is no setting 'max_modles'", "err")
    assert "listening on" in machine.journal() and "listening on" not in machine.journal("warning")
    assert "the last reload failed" in machine.state("StatusText")
    machine.write(CONFIG, "")
    assert machine.reloads() and "failed" not in machine.state("StatusText")
    assert (machine.state("MainPID"), machine.state("ActiveState")) == (process, "active")


def test_a_mistake_in_the_settings_is_not_tried_again(machine):
    machine.write(CONFIG, "max_modles = 1")
    assert machine.attempt("systemctl start learnd").returncode != 0
    assert (machine.state("SubState"), machine.state("NRestarts")) == ("failed", "0")
    machine.write(CONFIG, "")
    machine.sh("systemctl restart learnd")
    assert machine.call("ping")


def test_clients_of_a_daemon_that_cannot_start_are_not_kept_waiting(machine):
    machine.write(CONFIG, "max_modles = 1")
    machine.sh("systemctl start learnd.socket")
    with pytest.raises(ConnectionError):
        machine.call("ping")
    machine.write(CONFIG, "")
    machine.sh("systemctl reset-failed 'learnd.*'; systemctl restart learnd")
    assert machine.call("ping")


def test_the_watchdog_spares_a_live_daemon_and_replaces_a_stopped_one(machine):
    machine.override("learnd.service", "[Service]\nWatchdogSec=3s\nLimitCORE=0")
    machine.sh("systemctl start learnd")
    beats = set()
    until(lambda: beats.add(machine.state("WatchdogTimestampMonotonic")) or len(beats) > 3)
    assert machine.state("NRestarts") == "0"
    machine.sh(f"kill -STOP {machine.state('MainPID')}")
    assert machine.call("ping") and machine.state("NRestarts") == "1"
    machine.await_journal("Watchdog timeout")


def test_a_revoked_token_never_outlives_a_reload_that_succeeds(machine):
    kept, revoked = machine.new_token("kept"), machine.new_token("revoked")
    machine.write(CONFIG, "tokens = learnd.tokens")
    machine.sh(f"chmod 600 {CONFIG}; systemctl start learnd")
    assert machine.reloads() and machine.takes(revoked) and not machine.takes("guess")
    machine.sh(f"sed -i '/token revoked/,$d' {TOKENS}")
    assert not machine.reloads()
    machine.await_journal("run `systemctl restart learnd`", "err")
    machine.sh("systemctl restart learnd")
    assert machine.takes(kept) and not machine.takes(revoked)

    added = machine.new_token("added")
    machine.sh(f"chmod 644 {TOKENS}")
    assert machine.reloads() and machine.takes(added)


def test_the_copies_are_renewed_after_a_crash_too(machine):
    machine.new_token("first")
    machine.write(CONFIG, "tokens = learnd.tokens")
    machine.sh("systemctl start learnd")
    added = machine.new_token("added")
    machine.sh(f"kill -KILL {machine.state('MainPID')}")
    until(lambda: machine.state("NRestarts") == "1")
    assert machine.takes(added)


def test_a_key_that_only_root_may_read_serves_from_anywhere(machine, tmp_path):
    server = Certificate(tmp_path, "server")
    machine.write("/etc/learnd/server.pem", server.path.read_text())
    for path in "/etc/learnd/server.key", "/etc/keys/server.key":
        machine.write(path, server.key.read_text())
    machine.sh("chmod 600 /etc/learnd/server.key; chmod 700 /etc/keys")

    def serves():
        daemon = SimpleNamespace(address=ADDRESS)
        with machine.on_its_network(TlsClient, daemon, server.trusted()) as client:
            return client.call("ping") and machine.reloads()

    machine.write(CONFIG, "tls_certificate = server.pem\ntls_key = server.key")
    machine.sh("systemctl start learnd")
    assert serves()
    machine.write(CONFIG, "tls_certificate = server.pem\ntls_key = /etc/keys/server.key")
    assert machine.attempt("systemctl restart learnd").returncode != 0
    advice = until(lambda: re.search(r"LoadCredential=\S+", machine.journal()))
    machine.override("learnd.service", f"[Service]\n{advice[0]}")
    machine.sh("systemctl restart learnd")
    assert serves()


def test_it_logs_in_to_a_broker_by_name_with_a_password_that_only_root_may_read(machine, tmp_path):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "a", "open"], check=True)
    machine.write("/etc/hosts", "127.0.0.1 localhost\n")
    machine.write("/etc/learnd/mqtt.password", "open\n")
    machine.sh("chmod 600 /etc/learnd/mqtt.password")
    guard = [f"password_file {tmp_path}/users"]
    with machine.on_its_network(lambda: Broker(tmp_path, listener=guard)) as broker:
        machine.write(
            CONFIG,
            f"mqtt = mqtt://localhost:{broker.port}\nmqtt_topic = m\nmqtt_user = a\n"
            "mqtt_password_file = mqtt.password\n[model m]\ntask = regress\ntarget = y",
        )
        machine.sh("systemctl start learnd")
        machine.await_journal("subscribed to 'm'")
        machine.on_its_network(broker.publish, "m", dict(x=1, y=2))
        until(lambda: machine.call("status", model="m")["seen"] == 1)
        assert machine.reloads()


def test_the_manual_s_http_socket_works(machine):
    unit = re.search(
        r"learnd-http.*?```ini\n(.*?)```", (ROOT / "docs/service.md").read_text(), re.S
    )
    machine.sh("systemctl start learnd")
    machine.write("/etc/systemd/system/learnd-http.socket", unit[1])
    machine.sh("systemctl stop learnd && systemctl enable --now learnd-http.socket learnd")
    direct = build_opener(ProxyHandler({}))
    with machine.on_its_network(direct.open, "http://127.0.0.1:7734/healthz") as reply:
        assert reply.status == 200
    assert machine.call("ping")


def test_the_default_memory_follows_the_unit_s_limit(machine):
    machine.override("learnd.service", "[Service]\nMemoryMax=400M")
    machine.sh("systemctl start learnd")
    groups = machine.sh(f"cat /proc/{machine.state('MainPID')}/cgroup")
    limit = machine.path("/sys/fs/cgroup/system.slice/learnd.service/memory.max")
    if not (limit.exists() or re.search(r":memory:.*learnd\.service", groups)):
        pytest.skip("this machine gives a container no memory controller")
    assert machine.state("StatusText").endswith("of 300 MiB")
