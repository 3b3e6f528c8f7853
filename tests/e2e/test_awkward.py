"""Data as real sensors send it. Every rule meets every case, with default options."""

import math

import numpy as np
import pytest
from harness import query
from simulation import NOISE, Pupil, named, rmse, sensors

COUNT = 4000


@pytest.fixture
def error_after(client, rule):
    """The RMSE of a new model, against `truth`, over `span` rows from `start` on."""

    def measure(rows, labels, start, span=1000, truth=None):
        truth = labels if truth is None else truth
        predictions = Pupil(client, **rule).learn(rows, labels)
        return rmse(predictions[start : start + span], truth[start : start + span])

    return measure


@pytest.mark.parametrize(
    "sample, code",
    [
        (dict(x={"a": math.inf}, y=1), "bad_feature"),
        (dict(x={"a": 1}, y=-math.inf), "bad_label"),
        (dict(x={"a": 1}, y=math.nan), "bad_label"),
        (dict(x={"a": 1}, y=1, weight=math.inf), "bad_weight"),
        (dict(x={"a": 1}, y=1, weight=-1), "bad_weight"),
    ],
)
def test_what_cannot_be_learnt_is_refused_by_name(client, rule, sample, code):
    x, y = sensors(100)
    pupil = Pupil(client, **rule)
    pupil.learn(named(x), y)
    before = client.fingerprint(pupil.name, named(x))
    assert [refusal["code"] for refusal in pupil.call("learn", **sample)["refused"]] == [code]
    assert client.fingerprint(pupil.name, named(x)) == before


@pytest.mark.parametrize("at", [0, 2000])
@pytest.mark.parametrize("value", [1e20, -1e200])
@pytest.mark.parametrize("where", ["feature", "label"])
def test_one_absurd_reading_costs_little_at_once(error_after, where, value, at):
    clean, spoilt = [], []
    for seed in range(5):  # a single cold start is mostly luck
        x, y = sensors(at + 1002, seed)
        clean.append(error_after(x, y, at + 2))
        truth = y.copy()
        (x[:, 0] if where == "feature" else y)[at] = value
        spoilt.append(error_after(x, y, at + 2, truth=truth))
    assert np.mean(spoilt) < 1.1 * np.mean(clean)


def glitch(x, y, column, value, start, length=1):
    (y if column is None else x[:, column])[start : start + length] = value
    return start + length


def dead_at_first(x, y, level=0.0):
    x[:, 0] += 50
    x[:500, 0] = level
    return 500


def dead_then_glitch(x, y):
    x[:500, 0] = 0
    x[500, 0] = 1e12
    return 501


def everything_dead(x, y):
    x[:500], y[:500] = 0, 0
    return 500


def offset(x, y):
    x += [1.7e9, 1e6, -1e4, 0, 1e12]
    y += 1e7
    return 0


def scattered_glitches(x, y):
    x[7:1000:100, 0] = -9999
    return 1000


MISHAPS = {
    "feature glitch first": lambda x, y: glitch(x, y, 0, 1e9, 0),
    "feature glitch second": lambda x, y: glitch(x, y, 0, 1e9, 1),
    "feature glitch": lambda x, y: glitch(x, y, 0, 1e9, 700),
    "small feature glitch": lambda x, y: glitch(x, y, 0, 300, 2),
    "feature burst": lambda x, y: glitch(x, y, 0, 65535, 700, 60),
    "label glitch first": lambda x, y: glitch(x, y, None, 1e9, 0),
    "label glitch second": lambda x, y: glitch(x, y, None, 1e15, 1),
    "label glitch": lambda x, y: glitch(x, y, None, 1e9, 700),
    "small label glitch": lambda x, y: glitch(x, y, None, 300, 2),
    "label burst": lambda x, y: glitch(x, y, None, 65535, 700, 60),
    "dead label": lambda x, y: glitch(x, y, None, 0, 0, 500),
    "dead feature": dead_at_first,
    "dead with a hum": lambda x, y: dead_at_first(x, y, 1e-3 * np.sin(np.arange(500))),
    "dead then glitch": dead_then_glitch,
    "everything dead": everything_dead,
    "tiny first values": lambda x, y: glitch(x, y, 0, 1e-30, 0) + glitch(x, y, 0, 0, 1),
    "offset": offset,
    "scattered glitches": scattered_glitches,
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_costs_under_a_fifth_1500_samples_later(error_after, mishap):
    x, y = sensors(COUNT)
    spoilt = x.copy(), y.copy()
    start = MISHAPS[mishap](*spoilt) + 1500
    assert error_after(*spoilt, start) < 1.2 * error_after(x, y, start)


CLUTTER = {
    "copies": lambda i, row: {f"copy {n}": row["a"] * (n + 1) for n in range(10)},
    "a counter": lambda i, row: {"id": i},
    "a timestamp": lambda i, row: {"time": 1.7e18 + 1e9 * i},
    "a random id": lambda i, row: {"id": i * 2654435761 % 2**32},
    "a text id": lambda i, row: {"id": f"request {i}"},
    "a recurring text id": lambda i, row: {"id": f"user {i * 7919 % 500}"},
    "constants": lambda i, row: {"one": 1, "zero": 0, "site": "north", "version": 3.1},
}


@pytest.mark.parametrize("clutter", CLUTTER)
def test_useless_columns_cost_under_a_fifth_1500_samples_later(error_after, clutter):
    x, y = sensors(COUNT)
    rows = [row | CLUTTER[clutter](i, row) for i, row in enumerate(named(x))]
    assert error_after(rows, y, 1500) < 1.2 * error_after(x, y, 1500)


def test_tiny_values_and_empty_rows_cause_no_leap(client, rule):
    x, y = sensors(300)
    x[0], x[1], x[100] = 1e-30, 0, 0
    assert np.abs(Pupil(client, **rule).learn(x, y)[1:] - 10).max() < 20


def test_weight_zero_changes_nothing_and_a_huge_one_does_not_overshoot(client, rule):
    x, y = sensors(1000)
    pupil, row = Pupil(client, **rule), [0.5, 0.5, -1, 0, 0]
    pupil.learn(x, y)
    before = pupil.call("predict", x=row)["y"]
    pupil.call("learn", x=row, y=before + 2, weight=0)
    assert pupil.call("predict", x=row)["y"] == before
    pupil.call("learn", x=row, y=before + 2, weight=1e12)
    assert before + 0.2 < pupil.call("predict", x=row)["y"] <= before + 2 + 1e-9


def test_raw_units_are_as_good_as_scaled_ones(error_after):
    x, y = sensors(COUNT)
    y = 10.5 + (y - 10) / 8
    raw = x * [1e-3, 1, 1e3, 1e6, 3600] + [0, 0, 0, 0, 1.7e9]
    running_mean = np.cumsum(y)[49:149] / np.arange(50, 150)
    assert error_after(raw, y, 50, 100) < rmse(running_mean, y[50:150])
    assert error_after(raw, y, 1000) == pytest.approx(error_after(x, y, 1000), rel=0.02)


def test_a_tiny_useful_column_scores_the_same(error_after):
    x, y = sensors(COUNT)
    tiny = x * [1e-12, 1, 1, 1, 1]
    assert error_after(tiny, y, 0, COUNT) == pytest.approx(error_after(x, y, 0, COUNT), rel=0.01)


def test_a_setting_that_changes_at_last_causes_no_spike(client, rule):
    x, y = sensors(101_000)
    x[:, 4] = np.where(np.arange(len(x)) < 100_000, 100.1, 100.2)
    errors = (Pupil(client, **rule).learn(x, y) - y)[100_000:]
    assert np.abs(errors).max() < 5 * NOISE and errors.std() < 1.15 * NOISE


def test_a_cold_model_answers_and_says_how_cold_it_is(client, rule):
    number, kind = Pupil(client, **rule), Pupil(client, "classify", **rule)
    for seen, label in enumerate([None, "yes"]):
        reply = number.call("predict", x={"a": 3})
        assert reply["seen"] == seen and all(map(math.isfinite, [reply["y"], *reply["interval"]]))
        assert reply["interval"][0] < reply["y"] < reply["interval"][1]
        assert kind.call("predict", x={"a": 3})["y"] == label
        number.call("learn", x={"a": 1}, y=5)
        kind.call("learn", x={"a": 1}, y="yes")


def test_the_order_of_keys_does_not_matter(error_after):
    x, y = sensors(COUNT)
    random, rows = np.random.default_rng(1), named(x)
    shuffled = [{key: row[key] for key in random.permutation(list(row)).tolist()} for row in rows]
    in_order = error_after(rows, y, 0, COUNT)
    assert error_after(shuffled, y, 0, COUNT) == pytest.approx(in_order, rel=0.01)


def test_rows_with_gaps_are_learnt_from(client, rule):
    x, y = sensors(COUNT)
    gaps = np.random.default_rng(1).random(x.shape)
    rows = [
        {key: None if gap < 0.3 else value for (key, value), gap in zip(row.items(), row_gaps)}
        for row, row_gaps in zip(named(x), gaps)
    ]
    rows[::2] = [{k: v for k, v in row.items() if v is not None} for row in rows[::2]]
    assert {} in rows
    pupil = Pupil(client, **rule)
    best = 10 + np.where(gaps < 0.3, 0, x) @ [2, -1, 1, 0.5, 0]
    assert rmse(pupil.learn(rows, y)[2000:], y[2000:]) < 1.1 * rmse(best[2000:], y[2000:])
    assert client.seen(pupil.name) == COUNT


def test_a_key_that_comes_late_gets_used(error_after):
    x, y = sensors(8000)
    rows = named(x)
    for row in rows[:5000]:
        del row["a"]
    assert error_after(rows, y, 6500) < 1.2 * error_after(x, y, 6500)


@pytest.mark.parametrize("present", [1, True])
def test_flags_that_are_otherwise_absent_are_learnt(error_after, present):
    random = np.random.default_rng(0)
    flags = random.random((COUNT, 20)) < 0.15
    y = flags @ random.choice([-2.0, 2.0], 20) + NOISE * random.normal(size=COUNT)
    rows = [{f"word {i}": present for i in np.flatnonzero(row)} for row in flags]
    assert error_after(rows, y, 3000) < 1.5 * NOISE


def test_a_late_third_class_is_soon_predicted_and_survives_a_restart(daemon, rule):
    x, _ = sensors(1300)
    labels = np.where(x[:, 0] > 0, "up", "down").astype(object)
    labels[1000::3], x[1000::3, 1] = "fault", 5
    with daemon.connect() as client:
        pupil = Pupil(client, "classify", **rule)
        assert np.mean(pupil.learn(x, labels)[1150::3] == "fault") > 0.9
    daemon.crash_and_restart()
    assert daemon.call("predict", model=pupil.name, x=[0, 5, 0, 0, 0])["y"] == "fault"


def test_the_spelling_of_labels_does_not_matter(client, rule):
    x, y = sensors(1000)
    scores = []
    for no, yes in (0, 1), (-1, 1), (False, True), ("no", "yes"):
        pupil = Pupil(client, "classify", **rule)
        pupil.learn(x, [yes if value > 10 else no for value in y])
        answer = pupil.call("predict", x=[2, 0, 0, 0, 0])["y"]
        assert answer == yes and type(answer) is type(yes)
        scores.append(pupil.call("status")["score"])
    assert scores[0]["error_rate"] < 0.15 and all(score == scores[0] for score in scores)


@pytest.mark.parametrize("novelty, most", [("category", 16_384), ("name", 65_536)])
def test_ever_new_values_level_off_and_are_counted(daemon, rule, novelty, most):
    def stored_after(start, stop):
        rows = [
            {"id": str(i)} if novelty == "category" else {str(i): 2} for i in range(start, stop)
        ]
        with daemon.connect() as client:
            client.call("create", model="m", task="regress", **rule)
            client.call("learn", model="m", rows=rows, labels=[i % 7 for i in range(len(rows))])
            status = client.call("status", model="m")
        daemon.stop()
        size = query(daemon, "SELECT max(length(data)) FROM records")[0][0]
        daemon.start()
        return status["features"], status["overflow"], size

    features, overflow, size = stored_after(0, most + 100)
    assert features <= most + 1 and overflow == 100
    assert stored_after(most + 100, most + 10_100) == (features, 10_100, pytest.approx(size, 0.01))


def test_wild_predictions_leave_no_trace(daemon, rule):
    x, y = sensors(500)
    with daemon.connect() as client:
        twins = Pupil(client, **rule), Pupil(client, **rule)
        wild = [{"a": 10.0 ** (i % 99), f"new {i}": i, "kind": str(i)} for i in range(10_000)]
        for part in slice(250), slice(250, None):
            for pupil in twins:
                pupil.learn(named(x[part]), y[part])
            twins[0].predict(wild)
    daemon.stop()
    latest = "SELECT data FROM records WHERE model = ? ORDER BY serial DESC LIMIT 1"
    assert query(daemon, latest, twins[0].name) == query(daemon, latest, twins[1].name)


def test_a_rare_event_with_a_large_effect_is_learnt(error_after):
    x, y = sensors(20_000)
    x[:, 4] = np.random.default_rng(9).random(len(y)) < 0.01
    y += 500 * x[:, 4]
    assert error_after(x, y, 15_000, 5000) < 0.1 * y.std()


def test_thousands_of_categories_are_told_apart(client):
    x, y = sensors(40_000)
    random = np.random.default_rng(2)
    shops = random.integers(2000, size=len(y))
    y += random.normal(0, 2, 2000)[shops]
    rows = [row | {"shop": str(shop)} for row, shop in zip(named(x), shops)]
    assert rmse(Pupil(client).learn(rows, y)[30_000:], y[30_000:]) < 3 * NOISE


@pytest.mark.parametrize("mishap", [name for name in MISHAPS if "label" in name])
def test_a_forecaster_recovers_from_bad_labels(client, mishap):
    x, y = sensors(COUNT)
    y += 0.1 * np.cumsum(np.random.default_rng(7).normal(size=COUNT))
    spoilt = y.copy()
    start = MISHAPS[mishap](x, spoilt) + 1500
    clean_error, spoilt_error = (
        rmse(Pupil(client, history=4).learn(x, labels)[start:], y[start:]) for labels in (y, spoilt)
    )
    assert spoilt_error < 1.2 * clean_error
