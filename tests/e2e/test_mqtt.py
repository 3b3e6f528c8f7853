"""Records from a real broker, and predictions back to it."""

import random
import re
import socket
import subprocess

import pytest
from broker import CONNACK, PUBACK, PUBLISH, Broker, Tap, await_subscription, framed
from configured import Configured
from faults import FaultyDaemon
from harness import PATIENCE, SANITIZED, sized, until
from web import HTTP, Web

PUMPS = "[model pump/*]\ntask = regress\nrule = kaczmarz\ntarget = power\n"
NOON = 1801396800  # 2027-01-31T12:00:00Z


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


def subscriber(folder, broker, *flags, topic="pump/+", models=PUMPS):
    daemon = Configured(folder, f"mqtt = {broker.url}\nmqtt_topic = {topic}\n{models}", *flags)
    await_subscription(daemon)
    return daemon


def readings(count, start=0, timed=True):
    def reading(i):
        rpm = random.Random(i).uniform(800, 1200)
        return dict(rpm=rpm, power=rpm / 300) | (dict(time=NOON + i) if timed else {})

    return [("pump/1", reading(i)) for i in range(start, start + count)]


def seen(daemon, model="pump/1"):
    return {each["name"]: each["seen"] for each in daemon.call("list")["models"]}.get(model, 0)


def drain(daemon, broker):
    """Messages are taken in order, so this waits for all that have been published."""
    before = seen(daemon, "pump/last")
    broker.publish("pump/last", dict(rpm=1, power=1))
    until(lambda: seen(daemon, "pump/last") > before)


def metric(daemon, name):
    with Web(daemon) as web:
        return web.metrics()[name]


SHAPES = {
    "nested": (
        dict(power=2, motor=dict(rpm=9, axis=[1, 2.5], time=3), on=True, gap=None, none={}),
        [{"power": 2, "motor.rpm": 9, "motor.axis.0": 1, "motor.axis.1": 2.5, "motor.time": 3}],
        dict(on=True, gap=None),
    ),
    "array": (
        [dict(a=1, power=2), dict(a=3, power=5)],
        [dict(a=1, power=2), dict(a=3, power=5)],
        {},
    ),
    "telegraf": (
        dict(name="pump", tags=dict(site="1"), fields=dict(a=1, power=2), timestamp=NOON),
        [dict(site="1", a=1, power=2)],
        {},
    ),
    "telegraf's batch": (
        dict(metrics=[dict(name="p", tags={}, fields=dict(a=i, power=i)) for i in (1, 2)]),
        [dict(a=1, power=1), dict(a=2, power=2)],
        {},
    ),
    "quoted": (
        dict(a="900.37", b="-4", code="007", version="1e5", power="2", ts=str(NOON)),
        [dict(a=900.37, b=-4, code="007", version="1e5", power=2)],
        {},
    ),
    "byte order mark": ('\ufeff{"a": 1, "power": 2}'.encode(), [dict(a=1, power=2)], {}),
    "counter": (dict(a=2**64 - 1, power=2), [dict(a=2.0**64, power=2)], {}),
}


def test_each_shape_teaches_what_its_flat_records_would(tmp_path, broker):
    with subscriber(tmp_path, broker) as daemon:
        broker.publish_all([(f"pump/{name}", SHAPES[name][0]) for name in SHAPES])
        drain(daemon, broker)
        for name, (_, records, rest) in SHAPES.items():
            for record in records:
                daemon.call("record", model=f"pump/{name} twin", x=record | rest)
            got, wanted = (daemon.call("weights", model=f"pump/{name}{s}") for s in ("", " twin"))
            assert got == wanted and seen(daemon, f"pump/{name}") == len(records), name


def test_a_bare_value_is_named_after_the_last_level_of_its_topic(tmp_path, broker):
    with subscriber(tmp_path, broker, topic="pump/#") as daemon:
        broker.publish_all([("pump/1/power", b" 3.5\n"), ("pump/1/rpm", 900)])
        drain(daemon, broker)
        assert (seen(daemon, "pump/1/power"), seen(daemon, "pump/1/rpm")) == (1, 0)
        assert "skipped" not in daemon.log()


TIMES = [
    (dict(time=NOON), NOON * 10**9),
    (dict(ts=NOON * 1000 + 7), NOON * 10**9 + 7 * 10**6),
    (dict(timestamp=NOON * 10**6 + 7), NOON * 10**9 + 7000),
    (dict(time=NOON * 10**9 + 7), NOON * 10**9 + 7),
    (dict(time=NOON + 0.123), NOON * 10**9 + 123 * 10**6),
    (dict(time=NOON * 1000 + 0.5), NOON * 10**9 + 500000),
    (dict(time=-1), -(10**9)),
    (dict(time="2027-01-31T13:00:00.000000009+01:00"), NOON * 10**9 + 9),
    (dict(time=None, ts="2027-01-31 12:00:01"), (NOON + 1) * 10**9),
    (dict(time=None), None),
]


def test_a_time_is_read_exactly_and_is_no_feature(tmp_path, broker):
    with subscriber(tmp_path, broker, "--mqtt-publish", "out") as daemon, broker.connect() as ear:
        ear.subscribe("out/#")
        broker.publish_all([("pump/1", dict(rpm=9, power=3) | given) for given, _ in TIMES])
        assert [ear.receive()[1].get("time") for _ in TIMES] == [time for _, time in TIMES]
        assert daemon.call("weights", model="pump/1")["weights"].keys() == {"rpm"}


BAD = [
    (b"rpm=9", "it is not JSON"),
    (b'{"rpm": "\xff"}', "it is not JSON"),
    (b"[" * 5000, "it is not JSON"),
    ("on", "it must be an object"),
    ([1, 2], "only objects"),
    ({}, "no values"),
    (dict(rpm=1, power=1, time="noon"), "time must be like"),
    (dict(rpm=1, power=1, ts=10**10), "ts must be like"),
    (dict(rpm=1, power="\x1b[2J"), "'\\u001b[2J'"),
    ({"a" * 600: {"b" * 600: 1}}, "longer than 1024 bytes"),
    ({"a" * 1000: [0] * 9000}, "flattened, it takes more"),
    (b" " * (1 << 20) + b"1", "larger than 1 MiB"),
    ([dict(rpm=1, power=1, time=[]), dict(rpm=1, power=1)], "time must be like"),
]


def test_a_bad_message_is_counted_logged_acknowledged_and_skipped(tmp_path, broker):
    with Tap(broker) as tap, subscriber(tmp_path, tap, *HTTP, topic="'#'") as daemon:
        broker.publish_all([("pump/1", payload) for payload, _ in BAD] + [("valve", dict(a=1))])
        drain(daemon, broker)
        complaints = re.findall("skipped a record on the topic (.*)", daemon.log())
        assert len(complaints) == len(BAD) + 1 == metric(daemon, "bad_messages_total")
        assert all(cause in line for (_, cause), line in zip(BAD, complaints)), complaints
        assert complaints[-1].startswith("'valve': ") and seen(daemon) == 1
        until(lambda: tap.sent[PUBACK] == len(BAD) + 2)


def test_predictions_are_published_and_never_learnt(tmp_path, broker):
    models = "[model *]\ntask = regress\ntarget = y\nkey = id\n"
    flags = "--mqtt-publish", "plant/learnd"
    with subscriber(tmp_path, broker, *flags, topic="'#'", models=models) as daemon:
        with broker.connect() as ear:
            ear.subscribe("plant/learnd/#")
            taught = dict(id="a+#", x=1, y=5, time=NOON)
            broker.publish_all([("m", taught), ("m", taught), ("m", dict(id="a+#", x=1))])
            (topic, before), (_, after) = ear.receive(), ear.receive()
            assert re.fullmatch("plant/learnd/m(/a__)?", topic) and before["label"] == 5
            assert "label" not in after and (after["learned"], after["seen"]) == (0, 1)
            asked = daemon.call("predict", model=after["model"], x=dict(id="a+#", x=1))
            assert after["y"] == asked["y"]
            broker.publish("last", dict(x=1, y=1))
            assert ear.receive()[1]["model"] == "last"
        assert not [m for m in daemon.call("list")["models"] if m["name"].startswith("plant")]


def test_drift_is_published_whoever_taught_the_model(tmp_path, broker):
    rows = [[random.Random(i).gauss(0, 1)] for i in range(3000)]
    labels = [
        x * (1 if i < 2000 else -9) + random.Random(-i).gauss(0, 0.1) for i, [x] in enumerate(rows)
    ]
    with Configured(tmp_path, f"mqtt = {broker.url}\nmqtt_publish = out\n{PUMPS}") as daemon:
        with broker.connect() as ear:
            ear.subscribe("out/#")
            daemon.call("learn", model="pump/1", rows=rows, labels=labels)
            topic, event = ear.receive()
    assert (topic, event["event"]) == ("out/pump/1/drift", "drift") and event["seen"] > 2000


def test_the_broker_s_own_clients_work(tmp_path, broker):
    with subscriber(tmp_path, broker) as daemon:
        for qos in "012":
            flags = "-h", "127.0.0.1", "-p", str(broker.port), "-q", qos, "-t", "pump/1"
            subprocess.run(["mosquitto_pub", *flags, "-m", '{"rpm":9,"power":3}'], check=True)
        until(lambda: seen(daemon) == 3)


OLD_BROKERS = {"5": None, "3.1.1": framed(CONNACK, 0, b"\0\1"), "3.1.1, mute": b""}


@pytest.mark.parametrize("version", OLD_BROKERS)
def test_a_kill_loses_nothing_and_timed_records_are_learnt_once(tmp_path, broker, version):
    count, rounds = 1000, 3
    with Tap(broker, OLD_BROKERS[version], 300) as tap, subscriber(tmp_path, tap) as daemon:
        assert f"with MQTT {version.split(',')[0]}\n" in daemon.log()
        for at in range(0, count * rounds, count):
            with daemon.paused():
                broker.publish_all(readings(count, at))
            until(lambda: seen(daemon) > at)
            daemon.crash_and_restart()
        drain(daemon, broker)
        calls = [dict(time=x.pop("time") * 10**9, x=x) for _, x in readings(count * rounds)]
        with daemon.connect() as client:
            client.pipeline([("record", dict(model="pump/twin", **call)) for call in calls])
        assert seen(daemon) == count * rounds
        assert daemon.call("weights", model="pump/1") == daemon.call("weights", model="pump/twin")


def test_what_is_acknowledged_is_on_disk(tmp_path, broker):
    with Tap(broker) as tap, subscriber(tmp_path, tap) as daemon:
        broker.publish_all(readings(50, timed=False))
        until(lambda: tap.sent[PUBACK] == 50)
        daemon.kill()
        broker.stop()
        daemon.start()
        assert seen(daemon) == 50


def failing_at_first_message(folder, broker):
    """Counts the disk operations of a start, so that the next is the one to fail."""
    (folder / "conf").write_text(f"mqtt = {broker.url}\nmqtt_topic = pump/+\n")
    flags = "--config", folder / "conf", "--mqtt-publish", "out"
    with FaultyDaemon(folder, *flags, FAULT="disk_full") as daemon:
        daemon.start()
        daemon.call("create", model="pump/*", task="regress", target="power")
        await_subscription(daemon)
        daemon.stop()
        daemon.start()
        daemon.stop()
    for at in range(1, daemon.tally()[0] + 2):
        daemon.plan |= dict(FAULT_AT=at, FAULT_LASTS=1)
        if daemon.start() and not daemon.struck():
            await_subscription(daemon)
            return daemon
        daemon.__exit__()


@pytest.mark.parametrize("ending", ["the disk recovers", "a stop", "the broker hangs up"])
def test_nothing_is_acknowledged_while_the_disk_fails(tmp_path, broker, ending):
    with Tap(broker) as tap, failing_at_first_message(tmp_path, tap) as daemon:
        broker.publish_all(readings(10))
        until(lambda: "cannot commit" in daemon.log() and tap.sent[PUBLISH] > 0)
        broker.publish_all(readings(10, 10))
        if ending == "a stop":
            daemon.process.terminate()
            assert daemon.process.wait(PATIENCE) == 1
        if ending == "the broker hangs up":
            broker.stop()
            broker.start()
        assert tap.sent[PUBACK] == 0
        if ending == "a stop":
            daemon.plan = {}
            daemon.start()
        else:
            daemon.release()
        drain(daemon, broker)
        assert seen(daemon) == 20


def test_a_record_that_a_failing_disk_refuses_is_held(tmp_path, broker):
    with Tap(broker) as tap, failing_at_first_message(tmp_path, tap) as daemon:
        with daemon.connect() as client:
            client.send("create", model="other", task="regress")
            until(lambda: "cannot commit" in daemon.log())
            broker.publish_all(readings(20, timed=False))
            until(lambda: "MQTT messages wait" in daemon.log())
            assert tap.sent[PUBACK] == 0
            daemon.release()
        drain(daemon, broker)
        assert seen(daemon) == 20 and "skipped" not in daemon.log()


def test_any_allocation_may_fail(tmp_path, broker):
    def run(at):
        folder, topic = tmp_path / str(at), f"pump/{at}"
        flags = "--mqtt", broker.url, "--mqtt-topic", topic, "--mqtt-publish", "out"
        with FaultyDaemon(folder, *flags) as daemon:
            daemon.start()
            daemon.call("create", model=topic, task="regress", rule="kaczmarz", target="power")
            await_subscription(daemon)
            daemon.stop()
            broker.publish_all([(topic, x) for _, x in readings(3)] + [(topic, b"last")])
            daemon.plan = dict(FAULT="allocation", FAULT_AT=at)
            if daemon.start():
                until(lambda: "is not JSON" in daemon.log() or daemon.process.poll())
                daemon.process.terminate()
            status = daemon.process.wait(PATIENCE)
            chances, leaked = daemon.tally()
            assert status in (0, 1, 2) and leaked == 0, daemon.log()
            daemon.plan = {}
            broker.publish(topic, None)
            daemon.start()
            until(lambda: "must be an object" in daemon.log())
            assert seen(daemon, topic) == 3
        return chances

    chances = run(1 << 30)
    for at in random.Random(0).sample(range(1, chances), sized(8, chances - 1)):
        run(at)


def test_a_stop_in_mid_stream_repeats_and_loses_nothing(tmp_path, broker):
    with subscriber(tmp_path, broker) as daemon:
        with daemon.paused():
            broker.publish_all(readings(5000, timed=False))
        until(lambda: seen(daemon) > 0)
        daemon.stop()
        broker.publish_all(readings(10, timed=False))
        daemon.start()
        drain(daemon, broker)
        assert seen(daemon) == 5010 and "the session goes on" in daemon.log()


@pytest.mark.parametrize("version, window", [("5", 65535), ("5", 20), ("3.1.1", 20)])
def test_messages_share_commits_and_a_small_window_does_not_stall(
    tmp_path, broker, version, window
):
    with Tap(broker, OLD_BROKERS[version], window) as tap, subscriber(
        tmp_path, tap, *HTTP
    ) as daemon:
        with daemon.paused():
            broker.publish_all(readings(2000))
        until(lambda: tap.sent[PUBACK] == 2000)
        assert metric(daemon, "commits_total") < (400 if window == 20 else 50)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_retained_message_is_learnt_only_when_it_is_new(tmp_path, broker, version):
    with Tap(broker, OLD_BROKERS[version]) as tap, subscriber(tmp_path, tap) as daemon:
        broker.publish("pump/1", dict(rpm=9, power=3), retain=True)
        drain(daemon, broker)
        daemon.stop()
        daemon.start()
        await_subscription(daemon)
        drain(daemon, broker)
        assert seen(daemon) == 1


def test_it_serves_while_the_broker_is_away_and_finds_it_again(tmp_path, broker):
    broker.stop()
    with Configured(tmp_path, f"mqtt = {broker.url}\nmqtt_topic = pump/+\n{PUMPS}") as daemon:
        until(lambda: "will keep trying: Connection refused" in daemon.log())
        assert seen(daemon) == 0
        broker.start()
        await_subscription(daemon)
        with daemon.paused():
            broker.stop()
            broker.start()
            broker.publish_all(readings(5, timed=False))
        until(lambda: seen(daemon) == 5)
        assert "lost the connection" in daemon.log()


def test_a_broker_that_never_answers_holds_up_neither_calls_nor_a_stop(tmp_path):
    """With its backlog full, a listener leaves the next connect hanging."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as mute:
        url = f"mqtt://127.0.0.1:{mute.getsockname()[1]}"
        with Configured(tmp_path, f"mqtt = {url}\nmqtt_topic = a\nmqtt_publish = b") as daemon:
            assert daemon.call("list")["models"] == []


def test_a_topic_that_is_taken_out_of_the_settings_is_left(tmp_path, broker):
    subscriber(tmp_path, broker, topic="pump/#").stop()
    with subscriber(tmp_path, broker) as daemon:
        drain(daemon, broker)
        broker.publish_all([("pump/1", dict(rpm=9, power=3)), ("pump/1/b", dict(rpm=9, power=3))])
        drain(daemon, broker)
        assert (seen(daemon), seen(daemon, "pump/1/b")) == (1, 0)


def test_two_daemons_have_two_sessions_unless_told_otherwise(tmp_path, broker):
    for name in "abcd":
        (tmp_path / name).mkdir()
    with subscriber(tmp_path / "a", broker) as a, subscriber(tmp_path / "b", broker) as b:
        broker.publish_all(readings(3))
        until(lambda: seen(a) == seen(b) == 3)
        assert "lost" not in a.log() + b.log()
    flags = "--mqtt-client-id", "gateway"
    with subscriber(tmp_path / "c", broker, *flags) as c, subscriber(
        tmp_path / "d", broker, *flags
    ):
        until(lambda: "lost the connection" in c.log())
        assert "as 'gateway'" in c.log()


@pytest.mark.skipif(SANITIZED, reason="sanitizers hold on to freed memory")
def test_memory_stays_bounded_behind_a_fast_broker(tmp_path, broker):
    padded = b'{"rpm": 9, "power": 3}' + b" " * 40000
    with subscriber(tmp_path, broker) as daemon:
        drain(daemon, broker)
        before = daemon.memory("VmHWM")
        with daemon.paused():
            broker.publish_all([("pump/1", padded)] * 400)
        until(lambda: seen(daemon) == 400)
        assert daemon.memory("VmHWM") - before < 4 << 20


def test_the_metrics_count_messages_and_show_an_outage(tmp_path, broker):
    with subscriber(tmp_path, broker, *HTTP) as daemon:
        broker.publish_all(readings(5))
        until(lambda: seen(daemon) == 5)
        assert metric(daemon, "mqtt_received_total") == 5
        assert metric(daemon, "mqtt_connected") == 1
        broker.stop()
        until(lambda: metric(daemon, "mqtt_connected") == 0)
