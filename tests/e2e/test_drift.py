"""Drift events, recovery after them, and the scores for unusual rows and labels."""

import numpy as np
import pytest
from harness import SANITIZED, floats
from simulation import NOISE, Pupil, named, rmse, sensors

CHANGE = 5000

CHANGES = {
    "level": lambda x, y: y + 3,
    "far level": lambda x, y: y + 5000,
    "reversal": lambda x, y: 20 - y,
    "one slope": lambda x, y: y - 1.5 * x[:, 1],
    "new cause": lambda x, y: y + 2 * x[:, 4] - 2 * x[:, 0],
    "noise": lambda x, y: y + np.random.default_rng(9).normal(0, 3 * NOISE, len(y)),
}


def changed(change, count=2 * CHANGE, seed=0):
    x, y = sensors(count, seed)
    y[CHANGE:] = CHANGES[change](x, y)[CHANGE:]
    return x, y


@pytest.mark.parametrize("change", CHANGES)
def test_one_change_gives_one_event(daemon, client, rule, change):
    pupil = Pupil(client, **rule)
    pupil.learn(*changed(change))
    drift = pupil.call("status")["drift"]
    assert drift["count"] == 1
    (event,) = drift["events"]
    assert CHANGE < event["seen"] < CHANGE + 100
    assert event["error_after"] > 2 * event["error_before"]
    assert daemon.log().count(f"'{pupil.name}': drift at sample {event['seen']}") == 1


@pytest.mark.parametrize("change", [change for change in CHANGES if change != "noise"])
def test_recovery_is_about_as_quick_as_starting_afresh(client, rule, change):
    x, y = changed(change, CHANGE + 1500)
    veteran = Pupil(client, **rule).learn(x, y)[-1000:]
    novice = Pupil(client, **rule).learn(x[CHANGE:], y[CHANGE:])[-1000:]
    assert rmse(veteran, y[-1000:]) < 1.25 * rmse(novice, y[-1000:])


def test_a_classifier_notices_and_recovers(client, rule):
    x, y = changed("reversal")
    pupil = Pupil(client, "classify", **rule)
    wrong = pupil.learn(x, y > 10) != (y > 10)
    assert [e["seen"] - CHANGE < 200 for e in pupil.call("status")["drift"]["events"]] == [True]
    assert wrong[CHANGE + 500 : CHANGE + 1500].mean() < wrong[500:1500].mean() + 0.03


def test_separate_changes_are_separate_events_and_survive_a_crash(daemon, rule):
    x, y = sensors(9000)
    y[3000:6000] = 20 - y[3000:6000]
    with daemon.connect() as client:
        pupil = Pupil(client, **rule)
        pupil.learn(x, y)
        drift = pupil.call("status")["drift"]
    assert [event["seen"] // 1000 for event in drift["events"]] == [3, 6]
    daemon.crash_and_restart()
    assert daemon.call("status", model=pupil.name)["drift"] == drift
    assert "drift" not in daemon.log()


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_a_million_steady_samples_give_at_most_one_event(client, rule, task):
    pupil = Pupil(client, task, **rule)
    for seed in range(1 if SANITIZED else 10):
        x, y = sensors(100_000, seed)
        pupil.call(
            "learn", rows=floats(x), columns=5, labels=floats(y if task == "regress" else y > 10)
        )
    assert pupil.call("status")["drift"]["count"] <= 1


@pytest.mark.parametrize("noise", [0, NOISE])
def test_falling_error_and_a_lone_glitch_are_not_drift(client, rule, noise):
    x, y = sensors(20_000, noise=noise)
    y += np.sin(3 * x[:, 2]) * (not rule)
    y[10_000] = 1e9
    pupil = Pupil(client, **rule)
    pupil.learn(x, y)
    assert pupil.call("status")["drift"] == {"count": 0, "events": []}


def test_novelty_marks_rows_unlike_those_seen(client, rule):
    x, y = sensors(6000)
    x[:, 1] = x[:, 0] + 0.1 * x[:, 1]
    rows = [row | {"site": "north"} for row in named(x)]
    pupil = Pupil(client, **rule)
    pupil.learn(rows[:4000], y[:4000])
    assert 0.001 < np.mean(np.array(pupil.predict(rows[4000:])["novelty"]) > 1) < 0.03
    usual = dict(a=0, b=0, c=0, d=0, e=0, site="north")
    oddities = [{"c": 8}, {"e": -8}, {"a": 2.2, "b": -2.2}, {"site": "south"}]
    assert pupil.call("predict", x=usual)["novelty"] < 0.7
    assert min(pupil.predict([usual | oddity for oddity in oddities])["novelty"]) > 1


def test_surprise_marks_labels_far_from_their_prediction(client, rule):
    x, y = sensors(3000)
    y[2500] += 10 * NOISE
    reply = Pupil(client, **rule).call("learn", rows=x.tolist(), labels=y.tolist(), anomalies=True)
    surprise = np.array(reply["surprise"][1000:])
    assert np.mean(surprise > 1) == pytest.approx(0.1, abs=0.02)
    assert surprise.argmax() == 1500 and surprise.max() > 3 and len(reply["novelty"]) == 3000


def test_a_class_that_was_thought_unlikely_is_a_surprise(client, rule):
    x, y = sensors(2000)
    pupil = Pupil(client, "classify", **rule)
    pupil.learn(x, y > 10)
    lesson = dict(rows=[[2, 0, 0, 0, 0]] * 3, labels=[True, 0.5, False], anomalies=True)
    expected, refused, unexpected = pupil.call("learn", **lesson)["surprise"]
    assert expected < 0.1 and refused is None and unexpected > 1


def test_asking_for_anomalies_changes_no_prediction(client, rule):
    x, y = sensors(70_000)
    plain, asked = Pupil(client, **rule), Pupil(client, **rule)
    assert np.array_equal(plain.learn(x, y), asked.learn(x, y, anomalies=True))
    assert plain.predict(x[:10]) == asked.predict(x[:10])


def test_a_rare_outcome_is_seldom_mistaken_for_drift(client, rule):
    events = 0
    for seed in range(3):
        x, _ = sensors(20_000, seed)
        rare = np.random.default_rng(seed + 5).random(len(x)) < 0.03
        for task, labels in ("regress", rare.astype(float)), ("classify", rare):
            pupil = Pupil(client, task, **rule)
            pupil.learn(x, labels)
            events += pupil.call("status")["drift"]["count"]
    assert events <= 4


def test_a_forecaster_notices_a_changed_relation(client, rule):
    pupil = Pupil(client, history=4, **rule)
    pupil.learn(*changed("reversal"))
    (event,) = pupil.call("status")["drift"]["events"]
    assert CHANGE < event["seen"] < CHANGE + 100
