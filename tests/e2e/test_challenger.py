"""A challenger shadows a model, is compared on the same samples, and may take its place."""

import numpy as np
import pytest
from harness import floats, mixed_samples, numeric_samples

LINEAR = dict(rule="kaczmarz")


def export(client, model="m"):
    return client.call("export", model=model)["data"]


def comparison(client):
    return client.call("status", model="m").get("challenger")


def curved(count, seed=0):
    x = np.random.default_rng(seed).normal(size=(count, 2))
    return dict(rows=floats(x), columns=2, labels=floats(np.sin(2 * x[:, 0]) * x[:, 1]))


def live(daemon, model, task):
    """Every kind of call that teaches, with a crash on the way. Returns what was answered."""
    rows, labels = mixed_samples(task, 700)
    packed, packed_labels = numeric_samples(task, 600)
    calls = [
        ("learn", dict(rows=rows[:690] + [{"a": []}], labels=labels[:691], predictions=True)),
        ("learn", dict(rows=floats(packed), columns=list("edcba"), labels=packed_labels)),
        ("predict", dict(x=rows[691], id=1)),
        ("predict", dict(x=rows[692], id=2)),
        ("learn", dict(x=rows[693], y=labels[693], weight=2)),
        ("label", dict(id=1, y=labels[691])),
    ]
    results = [daemon.call(method, model=model, **keys) for method, keys in calls]
    daemon.crash_and_restart()
    return results + [daemon.call("label", model=model, id=2, y=labels[692])]


def test_each_of_the_two_is_what_it_would_have_been_alone(daemon, options):
    task = options["task"]
    for model, keys in [("m", LINEAR), ("champion", LINEAR), ("challenger", options)]:
        daemon.call("create", model=model, **{**keys, "task": task})
    daemon.call("challenge", model="m", **options)
    assert live(daemon, "m", task) == live(daemon, "champion", task)
    live(daemon, "challenger", task)

    measure = "rmse" if task == "regress" else "error_rate"
    alone = [daemon.call("status", model=name)["score"] for name in ("champion", "challenger")]
    assert comparison(daemon)["score"] == pytest.approx(
        dict(samples=1293, model=alone[0][measure], challenger=alone[1][measure])
    )
    undo = daemon.call("promote", model="m")["undo"]
    daemon.crash_and_restart()
    assert export(daemon) == export(daemon, "challenger")
    daemon.call("restore", model="m", snapshot=undo)
    assert daemon.call("dismiss", model="m") == {"dismissed": True}
    daemon.crash_and_restart()
    assert export(daemon) == export(daemon, "champion")


@pytest.mark.parametrize(
    "champion, challenger, verdict",
    [(LINEAR, {}, "better"), ({}, LINEAR, "worse"), (LINEAR, LINEAR, "open")],
)
def test_the_verdict_waits_for_evidence(client, champion, challenger, verdict):
    client.call("create", model="m", task="regress", **champion)
    client.call("learn", model="m", **curved(5000))
    client.call("challenge", model="m", task="regress", **challenger)
    assert comparison(client)["recent"] == dict(samples=0, model=None, challenger=None)
    client.call("learn", model="m", **curved(50, seed=1))
    assert comparison(client)["verdict"] == "open"
    client.call("learn", model="m", **curved(4050, seed=2))
    result = comparison(client)
    assert (result["score"]["samples"], result["recent"]["samples"]) == (4100, 1100)
    assert result["verdict"] == verdict


def test_promotion_loses_no_number_and_no_waiting_row(client):
    client.call("create", model="m", task="regress")
    client.call("predict", model="m", x=[1], id="before")
    assert client.call("challenge", model="m", **LINEAR)["task"] == "regress"
    client.call("predict", model="m", x=[2], id="during")
    client.call("learn", model="m", x=[1], y=1, source="s", seq=1)
    assert client.call("promote", model="m")["seen"] == 1
    assert client.call("learn", model="m", x=[1], y=1, source="s", seq=1)["duplicates"] == 1
    assert [client.call("label", model="m", id=id, y=1)["seen"] for id in ("before", "during")] == [
        2,
        3,
    ]
    assert comparison(client) is None


def test_a_challenger_may_start_from_a_named_model(client):
    for model in ("m", "candidate"):
        client.call("create", model=model, task="regress")
    client.call("learn", model="candidate", **curved(3000))
    client.call("challenge", model="m", start_from="candidate")
    client.call("learn", model="m", **curved(200, seed=1))
    assert comparison(client)["verdict"] == "better" and client.seen("candidate") == 3000


def test_a_challenger_that_diverges_does_not_trouble_the_model(client):
    client.call("create", model="m", task="regress")
    client.call("challenge", model="m", kernel="linear", step=1e6, scale=False)
    assert client.call("learn", model="m", **curved(300))["learned"] == 300
    assert comparison(client)["refused"] > 200


def test_what_cannot_be_done_is_named(client):
    for model in ("m", "pump/*"):
        client.call("create", model=model, task="regress")
    for method, keys, code in [
        ("promote", dict(model="m"), "no_challenger"),
        ("dismiss", dict(model="m"), "no_challenger"),
        ("challenge", dict(model="m", task="classify"), "bad_option"),
        ("challenge", dict(model="m", colour="red"), "unknown_key"),
        ("challenge", dict(model="m", start_from="absent"), "no_such_model"),
        ("challenge", dict(model="mistyped", start_from="m"), "no_such_model"),
        ("challenge", dict(model="pump/1", **LINEAR), "no_such_model"),
        ("challenge", dict(model="pump/*", **LINEAR), "bad_request"),
    ]:
        assert client.refusal(method, **keys).code == code
    assert comparison(client) is None
