"""The settings for a broker, and logging in to it."""

import json
import os
import subprocess
from glob import glob

import pytest
from broker import Broker, await_subscription
from configured import Configured
from credentials import Certificate
from harness import run_daemon, until

SECRET = "s3cret #pass"
MODEL = "[model m]\ntask = regress\ntarget = y\n"
LOCAL = "mqtt = mqtt://127.0.0.1\nmqtt_topic = m\n"
LOGIN = "mqtt_user = plant\nmqtt_password_file = password\n"


def check(folder, settings, *flags):
    """It connects to nothing, and looks no name up."""
    (folder / "password").write_text(SECRET + "\r\n")
    (folder / "learnd.conf").write_text(settings)
    ended = run_daemon("--check", "--config", folder / "learnd.conf", *flags)
    assert "s3cret" not in ended.stdout + ended.stderr
    return ended


MISTAKES = [
    ("mqtt = 127.0.0.1:1883", "mqtt://HOST:PORT"),
    ("mqtt = mqtt://127.0.0.1:0", "HOST or HOST:PORT"),
    ("mqtt = mqtt://127.0.0.1:65536", "HOST or HOST:PORT"),
    ("mqtt = mqtt://::1", "HOST or HOST:PORT"),
    ("mqtt = mqtt://127.0.0.1/pump", "topics go in mqtt_topic"),
    ("mqtt = mqtt://plant:s3cret@127.0.0.1", "set mqtt_user and mqtt_password_file"),
    ("mqtt = mqtt://127.0.0.1", "needs an mqtt_topic"),
    ("mqtt_topic = m", "there is no broker"),
    ("mqtt_topic = #", "must be in quotes"),
    ("mqtt_topic = pump+", "whole level"),
    ("mqtt_topic = pump/*", "no wildcard"),
    ("mqtt_topic = pump/+\nmqtt_topic = +/7", "overlaps 'pump/+'"),
    ("mqtt_topic = pump\nmqtt_topic = pump/#", "overlaps 'pump'"),
    ("mqtt_publish = out/#", "may not hold + or #"),
    (LOCAL + "mqtt_topic = out/+\nmqtt_publish = out", "lies under mqtt_publish"),
    (LOCAL + "mqtt_client_id = " + "a" * 256, "up to 255 bytes"),
    (LOCAL + "mqtt_password = s3cret", "did you mean mqtt_password_file?"),
    (LOCAL + "mqtt_password_file = password", "needs mqtt_user"),
    (LOCAL + "mqtt_user = a\nmqtt_password_file = s3cret", "No such file"),
    (LOCAL + "mqtt_user = a\nmqtt_password_file = learnd.conf", "the password alone"),
    (LOCAL + "mqtt_ca = password", "need a broker at mqtts://"),
    (LOCAL.replace("tt:", "tts:") + "mqtt_ca = password", "certificates of authorities"),
    (LOCAL.replace("tt:", "tts:") + "mqtt_key = password", "both mqtt_certificate and mqtt_key"),
    (LOCAL + "mqtt_plain_login = yes", "true or false"),
]


@pytest.mark.parametrize("settings, cause", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named(tmp_path, settings, cause):
    ended = check(tmp_path, settings)
    assert ended.returncode == 2 and cause in ended.stderr


def test_topics_that_do_not_overlap_are_taken(tmp_path):
    topics = ["+", "pump/+", "pump/+/lab/#", "pumps/1", "$SYS/#"]
    ended = check(tmp_path, LOCAL, *(f"--mqtt-topic={topic}" for topic in topics))
    assert "".join(f"mqtt_topic = {topic}\n" for topic in topics) in ended.stdout


def test_a_password_leaves_the_machine_in_clear_only_if_asked(tmp_path):
    def status(url, *flags):
        return check(tmp_path, LOCAL + LOGIN, "--mqtt", url, *flags).returncode

    for host in "127.0.0.9", "[::1]:1883", "localhost":
        assert status(f"mqtt://{host}") == 0
    for host in "192.0.2.1", "[2001:db8::1]", "localhost.invalid":
        assert (status(f"mqtt://{host}"), status(f"mqtts://{host}")) == (2, 0)
        assert status(f"mqtt://{host}", "--mqtt-plain-login", "true") == 0


def learns(daemon, broker):
    await_subscription(daemon)
    broker.publish_all([("m", dict(x=i, y=i)) for i in range(500)])
    return until(lambda: daemon.call("status", model="m")["seen"] == 500)


def test_a_refused_login_is_logged_and_a_reload_renews_the_password(tmp_path):
    users = tmp_path / "users"
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "plant", SECRET], check=True)
    (tmp_path / "password").write_text("s3cret, but wrong")
    with Broker(tmp_path, listener=[f"password_file {users}"]) as broker:
        with Configured(tmp_path, LOCAL + LOGIN + MODEL, "--mqtt", broker.url) as daemon:
            until(lambda: "it refused the login: Not authorized" in daemon.log())
            (tmp_path / "password").write_text(SECRET + "\n")
            daemon.reload()
            assert learns(daemon, broker) and "s3cret" not in daemon.log()
            assert "has changed" not in daemon.log()
            daemon.reload(LOCAL + "mqtt_topic = n\n" + MODEL)
            assert "an mqtt setting has changed, but stays" in daemon.log()
            broker.stop()
            broker.start()
            await_subscription(daemon, 2)


def test_a_refused_subscription_is_logged_and_the_others_work(tmp_path):
    allowed = [dict(acltype="subscribeLiteral", topic="m", allow=True)]
    rules = dict(
        defaultACLAccess=dict(subscribe=False, publishClientReceive=True),
        roles=[dict(rolename="r", acls=allowed)],
        groups=[dict(groupname="g", roles=[dict(rolename="r")])],
        anonymousGroup="g",
    )
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    [plugin] = glob("/usr/lib/*/mosquitto_dynamic_security.so")
    lines = (
        "allow_anonymous true",
        f"plugin {plugin}",
        f"plugin_opt_config_file {tmp_path}/rules.json",
    )
    with Broker(tmp_path, listener=lines) as broker:
        with Configured(
            tmp_path, "mqtt_topic = n\n" + LOCAL + MODEL, "--mqtt", broker.url
        ) as daemon:
            assert learns(daemon, broker)
            assert "refused the subscription to 'n': Not authorized" in daemon.log()


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A broker at 127.0.0.1 that demands a certificate, and the flags that satisfy both sides."""
    folder = tmp_path_factory.mktemp("tls")
    authority = Certificate(folder, "authority")
    server, client = (Certificate(folder, name, authority) for name in ("server", "client"))
    lines = [f"cafile {authority.path}", f"certfile {server.path}", f"keyfile {server.key}"]
    lines += ["require_certificate true", "use_identity_as_username true"]
    with Broker(folder, listener=lines) as broker:
        broker.trust = ["--mqtt-ca", authority.path]
        broker.identity = ["--mqtt-certificate", client.path, "--mqtt-key", client.key]
        yield broker


def over_tls(folder, port, *flags, host="127.0.0.1", **popen):
    return Configured(folder, LOCAL + MODEL, "--mqtt", f"mqtts://{host}:{port}", *flags, **popen)


def test_tls_with_a_certificate_on_each_side(tmp_path, secured):
    flags = *secured.trust, *secured.identity, "--mqtt-publish", "out"
    with over_tls(tmp_path, secured.port, *flags) as daemon, secured.connect() as ear:
        ear.subscribe("out/m")
        assert learns(daemon, secured)
        assert [ear.receive()[1]["label"] for _ in range(500)] == list(range(500))


def test_without_an_authority_the_system_s_are_trusted(tmp_path, secured):
    environment = os.environ | {"SSL_CERT_FILE": str(secured.trust[1])}
    with over_tls(tmp_path, secured.port, *secured.identity, env=environment) as daemon:
        assert learns(daemon, secured)


def refusal(daemon):
    with daemon:
        until(lambda: "cannot connect" in daemon.log())
        assert "connected to" not in daemon.log()
        return daemon.log()


def test_a_failure_of_tls_is_logged_with_its_cause(tmp_path, secured):
    port, both = secured.port, secured.trust + secured.identity
    assert "its certificate is not trusted" in refusal(over_tls(tmp_path, port, *secured.identity))
    assert "hostname mismatch" in refusal(over_tls(tmp_path, port, *both, host="localhost"))
    assert "mqtt_certificate" in refusal(over_tls(tmp_path, port, *secured.trust))
    assert "mqtt://" in refusal(over_tls(tmp_path, secured.open_port, *both))
    plain = Configured(tmp_path, LOCAL, "--mqtt", secured.url)
    assert "mqtts://" in refusal(plain)
