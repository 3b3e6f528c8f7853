"""subscribe: what a subscriber hears, who may hear it, and that learning never depends on it."""

import time

import numpy as np
import pytest
from credentials import new_token, signed_in
from harness import SANITIZED, Daemon, RpcError, floats, mixed_samples, reset, until
from test_drift import changed

LINEAR = dict(task="regress", kernel="linear")


class Subscriber:
    def __init__(self, client, model, **interest):
        self.client, self.events = client, []
        self.granted = self.call("subscribe", model=model, **interest)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.socket.close()

    def keep(self, message):
        kind, method, (event,) = message
        assert (kind, method) == (2, "event")
        self.events.append(event)

    def call(self, method, **params):
        self.client.send(method, **params)
        while (message := self.client.receive())[0] != 1:
            self.keep(message)
        if message[2]:
            raise RpcError(**message[2])
        return message[3]

    def heard(self):
        """Since it was last asked. A reply comes behind every event that was made before it."""
        self.call("ping")
        events, self.events = self.events, []
        return events

    def account_for(self, samples):
        """Reads, and sends nothing, until that many were heard or missed. Gives the latter."""
        heard = missed = 0
        while heard + missed < samples:
            (event,) = self.client.receive()[2]
            heard += event["event"] == "prediction"
            missed += event.get("count", 0)
        assert heard + missed == samples and self.heard() == []
        return missed


@pytest.fixture
def follow(daemon):
    made = []

    def subscribe(model, **interest):
        made.append(Subscriber(daemon.connect(), model, **interest))
        return made[-1]

    yield subscribe
    for subscriber in made:
        subscriber.client.socket.close()


def packed(count, columns=4):
    x = np.random.default_rng(0).normal(size=(count, columns))
    return dict(rows=floats(x), columns=columns, labels=floats(x.sum(axis=1) + x[::-1, 0] / 9))


def values(events, key):
    return [event[key] for event in events]


@pytest.mark.parametrize("task, detail", [("regress", "interval"), ("classify", "probabilities")])
def test_a_prediction_event_is_what_the_caller_was_told(client, follow, task, detail):
    rows, labels = mixed_samples(task, 200)
    client.call("create", model="m", task=task)
    client.call("learn", model="m", rows=rows[1:], labels=labels[1:])
    subscriber = follow("m", events="prediction")
    told = client.call("predict", model="m", x=rows[0])
    learnt = client.call("learn", model="m", x=rows[0], y=labels[0], anomalies=True)
    asked, taught = subscriber.heard()
    for event in asked, taught:
        assert (event["event"], event["model"]) == ("prediction", "m")
        assert abs(event["time"] / 1000 - time.time()) < 600
        assert all(event[key] == told[key] for key in ["y", detail, "novelty"])
    assert asked["seen"] == 199 and not {"label", "surprise"} & set(asked)
    assert (taught["label"], [taught["surprise"]]) == (labels[0], learnt["surprise"])


def test_each_row_of_a_packed_batch_is_heard_in_order(client, follow):
    client.call("create", model="m", **LINEAR)
    subscriber, batch = follow("m", events="prediction"), packed(200)
    learnt = client.call("learn", model="m", predictions=True, **batch)
    events = subscriber.heard()
    assert values(events, "y") == learnt["predictions"]
    assert floats(values(events, "label")) == batch.pop("labels")
    assert set(np.diff(values(events, "seen"))) == {1}
    told = client.call("predict", model="m", **batch)
    assert values(subscriber.heard(), "y") == told["y"]


def test_refused_and_duplicate_rows_make_no_event(client, follow):
    client.call("create", model="m", **LINEAR)
    subscriber = follow("m", events="prediction")
    for _ in range(2):
        client.call("learn", model="m", rows=[[1]] * 3, labels=[1, "two", 3], source="s", seq=1)
    client.refusal("predict", model="m", x=[float("inf")])
    assert values(subscriber.heard(), "label") == [1, 3]


def test_a_late_label_is_no_second_prediction_but_may_be_an_anomaly(client, follow):
    client.call("create", model="m", **LINEAR)
    client.call("learn", model="m", **packed(500))
    subscriber = follow("m")
    served = [client.call("predict", model="m", x=[1, 0, 1, 0], id=id)["y"] for id in ("a", 7)]
    assert values(subscriber.heard(), "id") == ["a", 7]
    client.call("label", model="m", id="a", y=served[0] + 0.01)
    client.call("label", model="m", id=7, y=99)
    (event,) = subscriber.heard()
    assert [event[key] for key in ("event", "id", "y", "label")] == ["anomaly", 7, served[1], 99]


def test_a_record_is_heard_with_or_without_its_target(client, follow):
    client.call("create", model="m", target="power", **LINEAR)
    subscriber = follow("m", events="prediction")
    client.call("record", model="m", x=dict(rpm=900, power=3.5))
    client.call("record", model="m", x=dict(rpm=900))
    assert [event.get("label") for event in subscriber.heard()] == [3.5, None]


def test_anomalies_are_the_samples_above_each_subscribers_threshold(client, follow):
    client.call("create", model="m", **LINEAR)
    client.call("learn", model="m", **packed(2000))
    subscribers = {3: follow("m", events="anomaly"), 1: follow("m", events="anomaly", threshold=1)}
    rows = np.random.default_rng(1).normal(size=(100, 4))
    rows[40] *= 30
    labels = rows.sum(axis=1) + 50 * (np.arange(100) == 70)
    learnt = client.call("learn", model="m", rows=rows.tolist(), labels=[*labels], anomalies=True)
    scores = np.maximum(learnt["novelty"], learnt["surprise"])
    assert min(scores[[40, 70]]) > 3 and sum(scores > 1) > sum(scores > 3)
    for threshold, subscriber in subscribers.items():
        events = subscriber.heard()
        assert set(values(events, "event")) == {"anomaly"}
        assert values(events, "label") == [*labels[scores > threshold]]
    client.call("predict", model="m", rows=[[0, 0, 0, 0], [99, 0, -99, 0]])
    assert [event["novelty"] > 3 for event in subscribers[3].heard()] == [True]


def test_a_drift_event_is_the_one_in_status(client, follow):
    x, y = changed("level", 5500)
    client.call("create", model="m", **LINEAR)
    subscriber = follow("m", events=["drift"])
    client.call("learn", model="m", rows=floats(x), columns=x.shape[1], labels=floats(y))
    (drift,), (event,) = client.call("status", model="m")["drift"]["events"], subscriber.heard()
    assert event == drift | dict(event="drift", model="m", time=event["time"])


def test_names_and_prefixes_cover_models_that_come_later(client, follow):
    names = ["pump", "pump/1", "pump/12", "fan/pump/1"]
    covers = {"pump": names[:1], "pump/1": names[1:2], "pump/*": names[1:3], "*": names}
    subscribers = {model: follow(model, events="prediction") for model in covers}
    assert client.call("list")["models"] == []
    for name in names:
        client.call("create", model=name, **LINEAR)
        client.call("learn", model=name, x=[1], y=1)
    assert {model: values(each.heard(), "model") for model, each in subscribers.items()} == covers


def test_a_second_subscription_replaces_the_first_unless_it_is_refused(client, follow):
    def heard():
        for model in "ab":
            client.call("create", model=model, **LINEAR)
            client.call("predict", model=model, x=[1])
        return values(subscriber.heard(), "model")

    subscriber = follow("a")
    assert sorted(subscriber.granted["events"]) == ["alarm", "anomaly", "drift", "prediction"]
    assert heard() == ["a"]
    subscriber.call("subscribe", model="b")
    assert heard() == ["b"]
    mistakes = [dict(events="dance"), dict(events=[1]), dict(threshold="high"), dict(model="")]
    for mistake in [*mistakes, dict(threshold=float("nan")), dict(model="a" * 300)]:
        with pytest.raises(RpcError):
            subscriber.call("subscribe", **dict(model="a") | mistake)
    assert heard() == ["b"]
    assert subscriber.call("subscribe", model="b", events=[]) == dict(events=[])
    assert heard() == []


def test_a_token_hears_only_under_its_prefix(tmp_path):
    tokens = tmp_path / "tokens"
    admin, pumps = new_token(tokens, "admin"), new_token(tokens, "pumps", "predict", "pump/")
    with Daemon(tmp_path, "--tokens", tokens) as daemon, signed_in(daemon, admin) as client:
        with daemon.connect() as stranger:
            assert stranger.refusal("subscribe", model="*").code == "unauthenticated"
        with signed_in(daemon, pumps) as limited:
            for model in "*", "pump*", "pump", "fan/1":
                assert limited.refusal("subscribe", model=model).code == "forbidden"
            subscriber = Subscriber(limited, "pump/*", events="prediction")
            for model in "fan/1", "pump/1":
                client.call("create", model=model, **LINEAR)
                client.call("learn", model=model, x=[1], y=1)
            assert values(subscriber.heard(), "model") == ["pump/1"]


def test_subscribers_leave_the_model_as_it_would_be(client, follow, options):
    rows, labels = mixed_samples(options["task"], 700)
    subscriber = follow("heard", threshold=0.5)
    for model in "heard", "alone":
        client.call("create", model=model, **options)
        client.call("learn", model=model, rows=rows, labels=labels)
        client.call("predict", model=model, rows=rows[:9])
    assert len(subscriber.heard()) > 100
    assert client.call("export", model="heard") == client.call("export", model="alone")


def test_a_subscriber_that_never_reads_holds_nothing_up_and_is_told_what_it_missed(tmp_path):
    rows, rounds = 50000, 2 if SANITIZED else 20
    batch = packed(rows)
    with Daemon(tmp_path, listen=str(tmp_path / "socket")) as daemon, daemon.connect() as client:
        client.call("create", model="m", **LINEAR)
        for _ in range(rounds):
            client.call("learn", model="m", **batch)
        before = daemon.memory()
        with Subscriber(daemon.connect(), "m", events="prediction") as subscriber:
            for _ in range(rounds):
                assert client.call("learn", model="m", **batch)["learned"] == rows
            assert SANITIZED or daemon.memory() - before < 24 << 20
            assert subscriber.account_for(rounds * rows) > rows
            client.call("learn", model="m", **packed(10))
            assert subscriber.account_for(10) == 0


def test_subscribers_may_vanish_at_any_moment(daemon, client, follow):
    client.call("create", model="m", **LINEAR)
    faithful, descriptors = follow("m", events="prediction"), daemon.descriptors()
    for turn in range(20):
        with Subscriber(daemon.connect(), "m") as fickle:
            client.send("learn", model="m", **packed(1000))
            if turn % 2:
                reset(fickle.client)
        assert client.receive()[3]["learned"] == 1000
        faithful.account_for(1000)
    until(lambda: daemon.descriptors() <= descriptors)


def test_the_daemon_stops_with_subscribers_attached(daemon, client, follow):
    client.call("create", model="m", **LINEAR)
    follow("m")
    quiet = follow("other")
    client.call("learn", model="m", **packed(100000))
    daemon.stop()
    assert [message for message in quiet.client.remaining() if message[0] == 2] == []
    daemon.start()
    assert daemon.call("status", model="m")["seen"] == 100000


def test_recovery_tells_no_old_news(daemon, client):
    client.call("create", model="m", **LINEAR)
    client.call("learn", model="m", **packed(100))
    daemon.crash_and_restart()
    with Subscriber(daemon.connect(), "m") as subscriber:
        assert subscriber.call("status", model="m")["seen"] == 100
        assert subscriber.heard() == []
