"""`predict` under an id, and `label` later."""

import math
import random
import time

import numpy as np
import pytest
from harness import mixed_samples, request
from simulation import NOISE, Pupil, named, rmse, sensors


def fates(status):
    """The counts of `pending` that are not zero."""
    return {fate: count for fate, count in status["pending"].items() if count and fate != "share"}


def test_a_prompt_label_teaches_as_well_as_learn_does(client, rule):
    x, y = sensors(3000)
    direct = rmse(Pupil(client, **rule).learn(x, y)[1000:], y[1000:])
    served = [reply["y"] for reply in Pupil(client, **rule).serve(x, y)]
    assert rmse(served[1000:], y[1000:]) == pytest.approx(direct, rel=0.05)


def test_labels_out_of_order_are_scored_against_what_was_served(client, rule):
    x, y = sensors(1500)
    pupil = Pupil(client, **rule)
    errors = list(pupil.learn(x[:10], y[:10]) - y[:10])
    served = [pupil.call("predict", x=x[i].tolist(), id=i)["y"] for i in range(10, 1500)]
    order = np.random.default_rng(0).permutation(np.arange(10, 1500)).tolist()
    calls = [
        ("label", dict(model=pupil.name, id=i, y=y[i].item(), predictions=True)) for i in order
    ]
    for i, reply in zip(order, client.pipeline(calls)):
        assert (reply["learned"], reply["predictions"]) == (1, [served[i - 10]])
        errors.append(served[i - 10] - y[i])
    status = pupil.call("status")
    assert status["seen"] == 1500 and status["pending"]["waiting"] == 0
    assert status["score"]["rmse"] == pytest.approx(rmse(errors, 0))
    x, y = sensors(500, seed=1)
    assert rmse(pupil.predict(x)["y"], y) < 1.5 * NOISE


def test_a_late_class_is_scored_by_the_probability_that_was_served(client, rule):
    x, y = sensors(600)
    labels = np.where(np.arange(600) % 200 == 199, "rare", np.where(y > 10, "high", "low")).tolist()
    pupil = Pupil(client, "classify", **rule)
    replies = list(zip(pupil.serve(x, labels, delay=50), labels))[:-50]
    losses = [-math.log(max(r["probabilities"].get(label, 0), 1e-6)) for r, label in replies]
    wrong = [reply["y"] != label for reply, label in replies]
    expected = {"error_rate": np.mean(wrong), "log_loss": np.mean(losses)}
    assert pupil.call("status")["score"] == pytest.approx(expected)


def test_late_labels_do_not_make_it_chase_the_last_one(client):
    """A disturbance that lasts ten rows is worth following at once, but not fifty rows later."""
    x, y = sensors(8000)
    y += np.repeat(np.random.default_rng(1).normal(size=800), 10)
    unavoidable = math.hypot(1, NOISE)
    prompt = Pupil(client).learn(x, y)
    late = [reply["y"] for reply in Pupil(client).serve(x, y, delay=50)]
    assert rmse(prompt[3000:], y[3000:]) < 0.7 * unavoidable
    assert rmse(late[3000:], y[3000:]) < 1.1 * unavoidable


def test_each_id_takes_one_label(client):
    pupil = Pupil(client)
    for name in "order-1", 1, "1", b"1", -1:
        pupil.call("predict", x={"a": 1}, id=name)
    assert pupil.call("label", id=1, y=2)["seen"] == 1
    for name in 1, "never":
        assert client.refusal("label", model=pupil.name, id=name, y=2).code == "unknown_id"
    assert [pupil.call("label", id=name, y=2)["seen"] for name in ("1", b"1", -1)] == [2, 3, 4]


def test_a_refused_label_leaves_the_row_waiting(client):
    pupil = Pupil(client)
    pupil.call("predict", x={"a": 1}, id="k")
    assert pupil.call("label", id="k", y="high")["refused"][0]["code"] == "bad_label"
    assert pupil.call("label", id="k", y=3)["learned"] == 1


def test_a_repeated_id_replaces_its_row(client):
    pupil = Pupil(client, kernel="linear")
    pupil.call("predict", x={"old": 1}, id="k")
    pupil.call("predict", x={"new": 1}, id="k")
    assert pupil.call("status")["pending"]["waiting"] == 1
    pupil.call("label", id="k", y=3)
    assert list(pupil.call("weights")["weights"]) == ["new"]


@pytest.mark.parametrize(
    "method, params, code",
    [
        ("predict", dict(rows=[[1]], id=1), "bad_request"),
        ("predict", dict(x=[1], id=1.5), "bad_request"),
        ("predict", dict(x=[1], id="i" * 1025), "limit_exceeded"),
        ("predict", dict(x=[math.inf], id=1), "bad_feature"),
        ("label", dict(id=1), "bad_request"),
        ("label", dict(y=1), "bad_request"),
        ("label", dict(id=1, y=1, x=[1]), "unknown_key"),
    ],
)
def test_a_bad_call_keeps_no_row(client, method, params, code):
    pupil = Pupil(client)
    assert client.refusal(method, model=pupil.name, **params).code == code
    assert pupil.call("status")["pending"]["waiting"] == 0


def test_waiting_rows_are_bounded_in_count(client):
    pupil = Pupil(client, max_pending=100)
    client.pipeline([("predict", dict(model=pupil.name, x=[i], id=i)) for i in range(250)])
    status = pupil.call("status")
    assert fates(status) == {"waiting": 100, "evicted": 150}
    assert status["pending"]["share"] == pytest.approx(0.4, abs=0.08)
    labels = b"".join(request(i, "label", model=pupil.name, id=i, y=1) for i in range(250))
    kept = [number for _, number, error, _ in client.finish(labels) if not error]
    assert len(kept) == 100 and np.mean(kept) == pytest.approx(125, abs=15)


def test_waiting_rows_are_bounded_in_bytes(client):
    pupil, row = Pupil(client, kernel="linear"), {f"{i:1000}": 1 for i in range(4000)}
    for i in range(40):
        pupil.call("predict", x=row, id=i)
    assert fates(pupil.call("status")) == {"waiting": 33, "evicted": 7}


def test_rows_expire_but_a_label_that_came_in_time_stays_learnt(daemon):
    with daemon.connect() as client:
        pupil = Pupil(client, label_timeout=1)
        pupil.learn(*sensors(300))
        calls = [("predict", dict(x=[1], id=i)) for i in (1, 2)] + [("label", dict(id=1, y=5))]
        client.pipeline([(method, dict(params, model=pupil.name)) for method, params in calls])
        time.sleep(1.05)
    daemon.crash_and_restart()
    with daemon.connect() as client:
        assert client.refusal("label", model=pupil.name, id=2, y=1).code == "unknown_id"
        status = client.call("status", model=pupil.name)
    assert (status["seen"], fates(status)) == (301, {"labelled": 1, "expired": 1})


def test_waiting_rows_survive_restarts_bit_for_bit(daemon, options):
    rows, labels = mixed_samples(options["task"], 600)
    chance, waiting, calls = random.Random(0), [], []
    for i, row in enumerate(rows):
        calls.append(("predict", dict(x=row, id=i)))
        waiting.append(i)
        if i >= 30:
            due = waiting.pop(chance.randrange(len(waiting)))
            calls.append(("label", dict(id=due, y=labels[due])))

    def run(model, part):
        with daemon.connect() as client:
            client.call("create", model=model, **options)
            return client.pipeline([(method, dict(p, model=model)) for method, p in part])

    unbroken, broken = run("unbroken", calls), []
    cuts = [0, 102, 108, 400, 404, 900, len(calls)]  # each after a label, which waits for a commit
    for start, end in zip(cuts, cuts[1:]):
        broken += run("broken", calls[start:end])
        daemon.stop() if end == 400 else daemon.kill()
        daemon.start()
    assert broken == unbroken


def test_history_is_that_of_the_time_of_the_prediction(client):
    """Three rows late, the label that can be known is the fourth before. That one is the cause."""
    random = np.random.default_rng(0)
    y = random.normal(size=4000)
    for i in range(4, len(y)):
        y[i] += 0.95 * y[i - 4]
    pupil = Pupil(client, kernel="linear", history=2)
    pupil.serve([{}] * len(y), y, delay=3)
    weights = pupil.call("weights")["weights"]
    assert weights == pytest.approx({"label[-1]": 0.95, "label[-2]": 0}, abs=0.1)


def test_history_forecasts_what_the_row_cannot(client, rule):
    x, y = sensors(6000)
    cycle = np.resize([0, 5, -3, -3, 4, 1, -4], 6000)
    y = y - 10 + cycle - x @ [2, -1, 1, 0.5, 0]
    blind, informed = Pupil(client, **rule), Pupil(client, history=8, **rule)
    assert rmse(informed.learn(named(x), y)[3000:], y[3000:]) < 2 * NOISE
    assert rmse(blind.learn(named(x), y)[3000:], y[3000:]) > 3 * NOISE


def test_a_classifier_has_history_too(client, rule):
    labels = ["red", "green", "amber"] * 300
    pupil = Pupil(client, "classify", history=1, **rule)
    assert list(pupil.learn([{}] * 900, labels)[600:]) == labels[600:]
    assert list(pupil.call("explain")["importance"]) == ["label[-1]"]
    if rule:
        by_class = pupil.call("weights")["weights"]["label[-1]=red"]
        assert max(by_class, key=by_class.get) == "green"
