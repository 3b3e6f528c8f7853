"""The job of docs/churn.md: outcomes that come late, sorted, or never, for more rows than fit."""

import time

import numpy as np
import pytest
from harness import request, until
from simulation import NOISE, Pupil, rmse, sensors

RATE = 0.022
NIGHT = 10_000
STATUS = [("status", {})]


def customers(count, seed=0, base=-4.6):
    """Rows, and who churned: at the usual base, 2.2% of them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 4))
    odds = np.exp(base + x @ [1, -0.8, 0.4, 0])
    return x.tolist(), (random.random(count) < odds / (1 + odds)).tolist()


def mean_probability(pupil, **kind):
    chances = pupil.predict(customers(3000, seed=99, **kind)[0])["probabilities"]
    return np.mean([chance.get(True, 0) for chance in chances])


def predictions(x, first=0):
    return [("predict", dict(x=row, id=first + i)) for i, row in enumerate(x)]


def labels(y, order, first=0):
    return [("label", dict(id=first + i, y=y[i])) for i in order]


def run(pupil, calls):
    return pupil.client.pipeline([(method, dict(keys, model=pupil.name)) for method, keys in calls])


def run_past_errors(daemon, pupil, calls):
    """Returns the codes of the errors, by the index of the call."""
    data = b"".join(request(i, m, model=pupil.name, **keys) for i, (m, keys) in enumerate(calls))
    with daemon.connect() as client:
        return {i: error["code"] for _, i, error, _ in client.finish(data) if error}


def by_class(y, positives_first, seed=0):
    """Within a class, the ids are shuffled."""
    shuffled = np.random.default_rng(seed).permutation(len(y)).tolist()
    return sorted(shuffled, key=y.__getitem__, reverse=positives_first)


def counts(pupil):
    pending = pupil.call("status")["pending"]
    return {fate: count for fate, count in pending.items() if count and fate != "share"}


def await_end_of(pupil, *fates):
    until(lambda: not any(fate in counts(pupil) for fate in fates))


def test_a_nightly_job_sorted_by_class_keeps_the_rate(client, rule):
    """It starts cold, and is warm on the later nights. The classes take turns to come first."""
    pupil = Pupil(client, "classify", **rule)
    for night in range(3):
        x, y = customers(NIGHT, seed=night)
        replies = run(pupil, predictions(x) + labels(y, by_class(y, night == 1)))
        assert [reply["seen"] - night * NIGHT for reply in replies[NIGHT:]] == [
            *range(1, NIGHT + 1)
        ]
        assert counts(pupil) == {"labelled": (night + 1) * NIGHT}
        assert mean_probability(pupil) == pytest.approx(RATE, rel=0.25)


@pytest.mark.parametrize("positives_first", [False, True])
def test_so_it_does_with_gaps_and_traffic_and_a_crash(daemon, positives_first):
    """A tenth of the rows get no label, and one is predicted for every four labels."""
    x, y = customers(NIGHT)
    order = [i for i in by_class(y, positives_first) if i % 10]
    traffic, job = predictions(customers(NIGHT // 4, seed=1)[0], first=NIGHT), []
    for i, call in enumerate(labels(y, order)):
        job += [traffic.pop(), call] if i % 4 == 0 else [call]
    with daemon.connect() as client:
        pupil = Pupil(client, "classify")
        before = run(pupil, predictions(x) + job[:5002] + STATUS)[-1]["pending"]["held"]
    daemon.crash_and_restart()
    with daemon.connect() as pupil.client:
        after = run(pupil, job[5002:5003] + STATUS + job[5003:])[1]["pending"]["held"]
        assert after == before + 1 > 3900
        await_end_of(pupil, "held")
        assert counts(pupil) == {"labelled": 9000, "waiting": 1000 + 2250}
        assert mean_probability(pupil) == pytest.approx(RATE, rel=0.25)


def test_numbers_may_come_sorted_too(client, rule):
    x, y = sensors(3000)
    pupil = Pupil(client, **rule)
    run(pupil, predictions(x.tolist()) + labels(y.tolist(), np.argsort(y).tolist()))
    x, y = sensors(500, seed=1)
    assert rmse(pupil.predict(x)["y"], y) < 1.5 * NOISE


def test_a_held_label_is_checked_and_answered_at_once(client):
    x, y = sensors(400)
    pupil, twin = Pupil(client), Pupil(client)
    for each in pupil, twin:
        each.learn(x[:300], y[:300])
        run(each, predictions(x[300:].tolist())[each is twin :])
    assert pupil.call("label", id=1, y="high")["refused"][0]["code"] == "bad_label"
    assert pupil.call("label", id=1, y=1, weight=-1)["refused"][0]["code"] == "bad_weight"
    asked = dict(id=1, y=50, predictions=True, anomalies=True)
    held, learnt = (run(each, [("label", asked)] + STATUS) for each in (pupil, twin))
    assert held[0] == learnt[0] and held[0]["surprise"][0] > 10
    assert (held[1]["pending"]["held"], learnt[1]["pending"]["labelled"]) == (1, 1)
    assert client.refusal("label", model=pupil.name, id=1, y=1).code == "unknown_id"


def test_rows_that_are_never_labelled_delay_the_rest_only_so_long(client):
    """Labels are 100 rows late, but for one straggler, and never cease."""
    x, y = sensors(6000)
    calls = []
    for i, call in enumerate(predictions(x.tolist())):
        calls += [call] + labels(y.tolist(), [i - 100] if i > 100 and i % 10 else [])
        calls += labels(y.tolist(), [10] if i == 4000 else [])
    pupil = Pupil(client, kernel="linear")
    assert run(pupil, calls + STATUS)[-1]["pending"]["held"] == 90


def test_held_labels_make_room_by_being_learnt(client):
    pupil, calls = Pupil(client, kernel="linear", max_pending=500), []
    for first in 0, 1000:
        calls += predictions([[1]] * 400, first) + labels([1] * 400, range(1, 301), first)
    pending = run(pupil, calls + STATUS)[-1]["pending"]
    assert (pending["held"] + pending["labelled"], pending["evicted"]) == (600, 0)
    assert pending["held"] <= 500


def test_silence_is_learnt_as_the_default_label_in_the_order_predicted(daemon):
    """No call sets it off, and what it did is on disk."""
    x, y = customers(NIGHT)
    with daemon.connect() as client:
        pupil = Pupil(client, "classify", default_label=False, label_timeout=2)
        client.call("challenge", model=pupil.name, kernel="linear")
        ordered = Pupil(client, "classify", kernel="linear")
        calls = []
        for i, call in enumerate(predictions(x)):
            calls += [call] + labels(y, [i] if y[i] else [])
        run(pupil, calls)
        await_end_of(pupil, "waiting", "held")
        assert counts(pupil) == {"labelled": sum(y), "defaulted": NIGHT - sum(y)}
        assert mean_probability(pupil) == pytest.approx(RATE, rel=0.25)
        assert pupil.call("status")["challenger"]["score"]["samples"] == NIGHT
        run(ordered, predictions(x) + labels(y, range(NIGHT)))
        exported = pupil.call("export")
    daemon.crash_and_restart()
    with daemon.connect() as pupil.client:
        assert pupil.call("export") == exported
        pupil.call("promote")
        assert pupil.call("weights") == daemon.call("weights", model=ordered.name)


def test_rows_expire_after_a_restart_but_not_in_a_pause(daemon):
    daemon.call("create", model="m", task="regress", default_label=7, label_timeout=0.3)
    daemon.call("predict", model="m", x=[1], id=1)
    daemon.call("pause", model="m")
    time.sleep(0.6)
    daemon.crash_and_restart()
    assert daemon.call("status", model="m")["pending"]["waiting"] == 1
    daemon.call("resume", model="m")
    until(lambda: daemon.call("status", model="m")["seen"] == 1)
    assert daemon.call("predict", model="m", x=[1])["y"] == pytest.approx(7)


def test_quick_labels_are_not_favoured_when_rows_do_not_fit(daemon, client):
    """A fifth of the rows fit. Those who churn say so at once, and the others never."""
    x, y = customers(20_000, base=-1.8)
    pupil = Pupil(
        client, "classify", kernel="linear", default_label=False, label_timeout=2, max_pending=4000
    )
    calls = predictions(x[-1:] * 10, first=-10) * 2
    for i, call in enumerate(predictions(x)):
        calls += [call] + labels(y, [i] if y[i] else [])
    assert set(run_past_errors(daemon, pupil, calls).values()) == {"unknown_id"}
    await_end_of(pupil, "waiting", "held")
    fates = counts(pupil)
    assert sum(fates.values()) == 20_020 and fates["replaced"] == 10 and fates["evicted"] > 4000
    learnt = fates["labelled"] + fates["defaulted"]
    assert fates["labelled"] / learnt == pytest.approx(np.mean(y), rel=0.1)
    assert mean_probability(pupil, base=-1.8) == pytest.approx(np.mean(y), rel=0.25)


def test_the_share_settles_where_slow_labels_fare_like_quick_ones(daemon, client):
    """Even rows are labelled at once, and odd ones later: 4,000 would wait, and then only 50."""
    pupil = Pupil(client, kernel="linear", max_pending=1000, label_timeout=3600)

    def serve(rows, delay):
        """The share of the quick and of the slow labels that find their rows."""
        calls = []
        for i in rows:
            calls += [("predict", dict(x=[1], id=i))]
            calls += [("label", dict(id=i - delay * (i % 2), y=1))]
        lost = np.array([*run_past_errors(daemon, pupil, calls)], int) // 2
        return [1 - np.sum(lost % 2 == slow) / (len(rows) / 2) for slow in (0, 1)]

    serve(range(24_000), 8000)
    assert serve(range(24_000, 48_000), 8000) == pytest.approx([0.24, 0.24], rel=0.08)
    run_past_errors(daemon, pupil, [("label", dict(id=i, y=1)) for i in range(40_001, 47_900, 2)])
    serve(range(48_000, 52_000), 100)
    assert serve(range(52_000, 54_000), 100) == [1, 1]


def test_a_restore_takes_back_held_labels_and_brings_back_its_own(client):
    pupil = Pupil(client, kernel="linear")
    snapshot = [("snapshot", dict(snapshot="then"))]
    good, bad = labels([5] * 200, range(1, 11)), labels([-900] * 200, range(11, 31))
    run(pupil, predictions([[1]] * 200) + good + snapshot + bad)
    assert pupil.call("restore", snapshot="then")["seen"] == 10
    await_end_of(pupil, "held")
    assert pupil.call("predict", x=[1])["y"] == pytest.approx(5)
    assert pupil.call("label", id=199, y=5)["seen"] == 11
    assert sum(counts(pupil).values()) == 200


def test_held_labels_go_along_with_an_export_and_a_promotion(client):
    pupil, copy = Pupil(client, default_label=0), Pupil(client)
    pupil.call("challenge", kernel="linear")
    run(pupil, predictions([[1]] * 20) + labels([5] * 20, range(1, 20)))
    copy.call("import", data=pupil.call("export")["data"])
    assert copy.call("promote")["seen"] == 19
    for each in pupil, copy:
        assert counts(each) == {"waiting": 1, "held": 19}
        assert each.call("label", id=0, y=5)["seen"] == 20
        assert each.call("predict", x=[1])["y"] == pytest.approx(5)


@pytest.mark.parametrize("base", [-3, -5.3])
def test_a_trained_model_follows_a_new_rate_overnight(client, base):
    pupil = Pupil(client, task="classify")
    past, night = customers(30_000), customers(NIGHT, seed=1, base=base)
    pupil.call("learn", rows=past[0], labels=past[1])
    run(pupil, predictions(night[0]) + labels(night[1], by_class(night[1], True)))
    assert mean_probability(pupil) == pytest.approx(np.mean(night[1]), rel=0.25)


def test_a_stale_import_does_not_default_its_rows(client):
    pupil, copy = Pupil(client, default_label=0, label_timeout=0.3), Pupil(client)
    run(pupil, predictions([[1]] * 20))
    data = pupil.call("export")["data"]
    await_end_of(pupil, "waiting")
    copy.call("import", data=data)
    client.call("import", model="new", data=data)
    assert counts(copy) == {"expired": 20} and client.call("status", model="new")["seen"] == 0


def test_labels_are_held_in_a_pause_so_that_the_default_cannot_replace_them(client):
    pupil = Pupil(client, default_label=0)
    run(pupil, predictions([[1]] * 5) + [("pause", {})] + labels([5] * 5, range(5)))
    assert counts(pupil) == {"held": 5}
    pupil.call("resume")
    await_end_of(pupil, "held")
    assert pupil.call("predict", x=[1])["y"] == pytest.approx(5)


def test_held_labels_outlast_a_restore_and_the_end_of_the_default(client):
    pupil = Pupil(client, default_label=0)
    pupil.call("snapshot", snapshot="empty")
    run(pupil, predictions([[1]] * 20) + labels([5] * 20, range(1, 20)))
    assert pupil.call("restore", snapshot="empty")["seen"] == 19
    pupil.call("set", default_label=None)
    await_end_of(pupil, "held")
    assert counts(pupil) == {"waiting": 1, "labelled": 19} and pupil.call("status")["seen"] == 19


def test_a_default_that_cannot_be_learnt_is_refused(client):
    for options in dict(default_label="no"), dict(default_label=-1, transform="log"):
        assert client.refusal("create", model="m", task="regress", **options).code == "bad_option"
