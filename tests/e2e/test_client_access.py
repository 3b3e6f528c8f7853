"""The clients' side of tokens and TLS."""

import contextlib
import json
import select
import socket
import ssl
import threading

import pytest
from harness import PATIENCE, Daemon, run_daemon, until
from test_learnctl import Learnctl, table
from test_library import build_user, obeying, output_of


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return build_user(tmp_path_factory)


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """Gives the path of a certificate, `NAME.crt`, or of its key, `NAME.key`."""
    folder = tmp_path_factory.mktemp("pem")

    def path(name):
        return str(folder / name)

    def make(name, issuer=None, hosts=None):
        flags = [
            "-subj",
            f"/CN={name}",
            "-keyout",
            path(f"{name}.key"),
            "-out",
            path(f"{name}.crt"),
        ]
        if issuer:
            flags += ["-CA", path(f"{issuer}.crt"), "-CAkey", path(f"{issuer}.key")]
            flags += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={hosts}"]
        output_of(*"openssl req -x509 -noenc -newkey ec -pkeyopt group:P-256".split(), *flags)

    make("ca")
    make("stranger")
    make("both", "ca", "DNS:localhost,IP:127.0.0.1")
    make("named", "ca", "DNS:localhost")
    make("numbered", "ca", "IP:127.0.0.1")
    make("client", "ca", "DNS:client")
    make("forged", "stranger", "DNS:localhost,IP:127.0.0.1")
    lock = "-aes128", "-passout", "pass:word"
    output_of("openssl", "pkey", "-in", path("client.key"), "-out", path("locked.key"), *lock)
    return path


def new_token(folder, name, rights):
    made = run_daemon("--tokens", folder / "tokens", "--new-token", name, "--rights", rights)
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


@pytest.fixture
def token(tmp_path):
    return new_token(tmp_path, "ops", "admin")


@pytest.fixture
def guarded(tmp_path, token):
    """A daemon that wants a token, and keeps its address when it restarts."""
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens") as daemon:
        keep_address(daemon)
        yield daemon


def keep_address(daemon):
    daemon.command[daemon.command.index("--listen") + 1] = daemon.address


@pytest.fixture
def ctl(guarded, tmp_path):
    return Learnctl(guarded.address, tmp_path)


class Front:
    """Another implementation's TLS before a daemon. It notes what its clients tell it."""

    def __init__(self, daemon, pem, name="both"):
        self.daemon, self.pem = daemon, pem
        self.connections, self.names, self.heard = 0, [], b""
        self.show(name)
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = self.server.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def show(self, name):
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.pem(f"{name}.crt"), self.pem(f"{name}.key"))
        self.context.sni_callback = lambda _, host, __: self.names.append(host)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.server.close()

    def serve(self):
        with contextlib.suppress(OSError):
            while plain := self.server.accept()[0]:
                self.connections += 1
                with contextlib.suppress(OSError), self.context.wrap_socket(plain, True) as peer:
                    with self.daemon.connect() as client:
                        self.relay(peer, client.socket)

    def relay(self, peer, daemon):
        while True:
            source = select.select([daemon, peer], [], [])[0][0]
            if not (data := source.recv(1 << 20)):
                return
            if source is peer:
                self.heard = (self.heard + data)[:4096]
            (daemon if source is peer else peer).sendall(data)


@pytest.mark.parametrize("form", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n"])
def test_a_token_comes_from_a_file_before_the_environment(ctl, token, form):
    ctl.variables = {"LEARND_TOKEN": "stale"}
    assert ctl.json("list", "--token-file", ctl.file(form.format(token)))["total"] == 0


def test_without_a_good_token_learnctl_says_how_to_give_one(ctl, token):
    for given in "", token[:-1]:
        ctl.variables = {"LEARND_TOKEN": given}
        errors = ctl.fail("list")
        assert "$LEARND_TOKEN" in errors and "--token-file" in errors and token[:-1] not in errors
    ctl.variables = {"LEARND_TOKEN": token}
    ctl("list")


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("--token {}", 2, "$LEARND_TOKEN"),
        ("--token={}", 2, "$LEARND_TOKEN"),
        ("--tok={}", 2, "not an option"),
        ("--token-file {}", 1, "No such file"),
        ("--token-file .", 1, "Is a directory"),
        ("--token-file empty", 1, "one token"),
        ("--token-file two", 1, "one token"),
        ("--token-file long", 1, "one token"),
    ],
)
def test_a_misplaced_token_is_refused_and_not_shown(ctl, token, line, status, cause):
    for name, content in ("empty", "\n"), ("two", f"{token}\n{token}\n"), ("long", token * 100):
        ctl.file(content, name)
    errors = ctl.fail("list", *line.format(token).split(), status=status)
    assert cause in errors and token[:20] not in errors


def test_a_learn_token_learns_a_file_and_no_more(tmp_path):
    token = new_token(tmp_path, "sensor", "learn")
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens") as daemon:
        ctl = Learnctl(daemon.address, tmp_path)
        ctl.variables = {"LEARND_TOKEN": token}
        assert "Learnt 3,000 rows" in ctl("learn", "m", ctl.file(table(3000)), "--target", "y")
        assert "admin" in ctl.fail("export", "m", "m.model")


def test_each_connection_is_authenticated_until_the_token_is_revoked(
    user, ctl, guarded, token, tmp_path
):
    ctl("create", "m", "task=regress", "--token-file", ctl.file(token))
    with obeying(user, guarded.address, TOKEN=token) as learn:
        assert learn("m") == "learnt"
        guarded.crash_and_restart()
        assert learn("m") == "learnt"
        (tmp_path / "tokens").unlink()
        new_token(tmp_path, "ops", "admin")
        guarded.crash_and_restart()
        assert learn("m") == "unauthenticated"


def test_a_token_goes_beyond_loopback_in_the_clear_only_when_allowed(ctl, token):
    # This reaches the daemon on loopback, under an address that is not a loopback one.
    ctl.address = ctl.address.replace("127.0.0.1", "0.0.0.0")
    ctl.variables = {"LEARND_TOKEN": token}
    errors = ctl.fail("list")
    assert "in the clear" in errors and "--allow-clear-token" in errors
    ctl("list", "--allow-clear-token")


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("host, name", [("localhost", "named"), ("127.0.0.1", "numbered")])
def test_a_verified_daemon_gets_the_token(ctl, guarded, token, pem, version, host, name):
    ctl.variables = {"LEARND_TOKEN": token, "LEARND_TLS_CA": pem("ca.crt")}
    with Front(guarded, pem, name) as front:
        front.context.maximum_version = version
        ctl("list", "--connect", f"{host}:{front.port}")
    assert token.encode() in front.heard and front.names == [host if name == "named" else None]


@pytest.mark.parametrize(
    "host, name, cause",
    [
        ("localhost", "numbered", "hostname mismatch"),
        ("127.0.0.1", "named", "IP address mismatch"),
        ("127.0.0.1", "forged", "unable to get local issuer"),
        ("127.0.0.1", "stranger", "self-signed"),
    ],
)
def test_an_unverified_daemon_gets_nothing(ctl, guarded, token, pem, host, name, cause):
    ctl.variables = {"LEARND_TOKEN": token}
    with Front(guarded, pem, name) as front:
        errors = ctl.fail("list", "--connect", f"{host}:{front.port}", "--tls-ca", pem("ca.crt"))
    assert cause in errors and (front.heard, front.connections) == (b"", 1)
    assert ("that its certificate lists" in errors) == ("mismatch" in cause)


@pytest.mark.parametrize("variables", [{}, {"LEARND_TOKEN": "any"}])
def test_a_plain_client_of_a_tls_port_is_told_the_flags(tmp_path, pem, variables):
    flags = "--tls-certificate", pem("numbered.crt"), "--tls-key", pem("numbered.key")
    with Daemon(tmp_path, *flags) as daemon:
        ctl = Learnctl(daemon.address, tmp_path)
        ctl.variables = variables
        assert "give --tls, or --tls-ca" in ctl.fail("ping")


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_old_tls_is_refused_even_where_the_system_allows_it(daemon, tmp_path, pem):
    lax = "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nMinProtocol=TLSv1\n"
    with Front(daemon, pem) as front:
        front.context.set_ciphers("ALL:@SECLEVEL=0")
        front.context.minimum_version = front.context.maximum_version = ssl.TLSVersion.TLSv1_1
        ctl = Learnctl(front.address, tmp_path)
        ctl.variables = {"OPENSSL_CONF": ctl.file(lax + "CipherString=ALL:@SECLEVEL=0\n")}
        assert "protocol" in ctl.fail("ping", "--tls-ca", pem("ca.crt"))


def test_the_systems_authorities_count_unless_others_are_named(daemon, tmp_path, pem):
    with Front(daemon, pem) as front:
        ctl = Learnctl(front.address, tmp_path)
        assert "--tls-ca" in ctl.fail("ping", "--tls")
        ctl.variables = {"SSL_CERT_FILE": pem("ca.crt"), "LEARND_TLS": "1"}
        ctl("ping")
        assert "cannot be trusted" in ctl.fail("ping", "--tls-ca", pem("stranger.crt"))


def test_a_certificate_that_fails_on_reconnecting_is_not_tried_again(user, daemon, pem):
    daemon.call("create", model="m", task="regress")
    with Front(daemon, pem) as front, obeying(user, front.address, CA=pem("ca.crt")) as learn:
        assert learn("m") == "learnt"
        front.show("forged")
        daemon.crash_and_restart()
        assert (learn("m"), front.connections) == ("tls_failed", 2)
        front.show("both")
        assert learn("m") == "learnt"
    assert daemon.call("status", model="m")["seen"] == 2


@pytest.mark.parametrize(
    "line, cause",
    [
        ("--tls-ca absent", "No such file"),
        ("--tls-ca ca.key", "as the CA file"),
        ("--tls-key client.key", "without its certificate"),
        ("--tls-certificate client.crt", "the certificate's key"),
        ("--tls-certificate client.crt --tls-key both.key", "mismatch"),
        ("--tls-certificate client.crt --tls-key locked.key", "no passphrase"),
        ("--tls --connect ./socket", "not HOST:PORT"),
        ("--tls", "does learnd use TLS"),
    ],
)
def test_a_mistake_in_tls_is_named(daemon, pem, line, cause):
    assert cause in Learnctl(daemon.address, pem(".")).fail("ping", *line.split())


@pytest.mark.parametrize("variable", ["LEARND_TLS", "LEARND_TOKEN"])
def test_the_timeout_holds_while_connecting(tmp_path, variable):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ctl = Learnctl("127.0.0.1:%d" % silent.getsockname()[1], tmp_path)
        ctl.variables = {variable: "1"}
        assert "has not answered for 0.1 s" in ctl.fail("ping", "--timeout", "0.1")


def encrypted(folder, pem, *flags):
    return Daemon(
        folder, "--tls-certificate", pem("both.crt"), "--tls-key", pem("both.key"), *flags
    )


@pytest.mark.parametrize("scenario", ["pipeline", "packed"])
def test_megabytes_pass_both_ways_through_the_daemons_tls(user, tmp_path, token, pem, scenario):
    with encrypted(tmp_path, pem, "--tokens", tmp_path / "tokens") as daemon:
        output_of(user, scenario, daemon.address, "30000", TOKEN=token, CA=pem("ca.crt"))


def test_the_daemons_tls_can_demand_a_client_certificate(tmp_path, pem):
    with encrypted(tmp_path, pem, "--tls-client-ca", pem("ca.crt")) as daemon:
        ctl = Learnctl(daemon.address, pem("."))
        assert "TLS" in ctl.fail("ping")
        ctl.variables = {"LEARND_TLS_CA": "ca.crt"}
        assert "wants a client certificate" in ctl.fail("ping")
        ctl.variables |= {"LEARND_TLS_CERTIFICATE": "forged.crt", "LEARND_TLS_KEY": "forged.key"}
        assert "client's certificate" in ctl.fail("ping")
        ctl("ping", "--tls-certificate", "client.crt", "--tls-key", "client.key")


def test_a_file_is_learnt_once_through_the_daemons_tls_and_its_crashes(tmp_path, token, pem):
    with encrypted(tmp_path, pem, "--tokens", tmp_path / "tokens") as daemon:
        keep_address(daemon)
        ctl = Learnctl(daemon.address, tmp_path)
        ctl.variables = {"LEARND_TOKEN": token, "LEARND_TLS_CA": pem("ca.crt")}
        ctl("create", "m", "task=regress")
        learner = ctl.start("learn", "m", ctl.file(table(60000)), "--target", "y", "--json")
        for mark in 1, 20000:
            until(lambda: ctl.json("status", "m")["seen"] >= mark)
            daemon.crash_and_restart()
        output, errors = learner.communicate(timeout=PATIENCE)
    assert learner.returncode == 0 and b"reconnecting" in errors
    assert json.loads(output)["learned"] == json.loads(output)["seen"] == 60000
