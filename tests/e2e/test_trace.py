"""`trace`: a model's errors over time, its latest predictions, and its features."""

import numpy as np
import pytest
from harness import floats, mixed_samples
from simulation import named, rmse, sensors

LINEAR = dict(task="regress", rule="kaczmarz")


def teach(client, model, x, y, **more):
    return client.call("learn", model=model, rows=floats(x), columns=5, labels=floats(y), **more)


def trained(client, model, count, seed=0):
    client.call("create", model=model, **LINEAR)
    teach(client, model, *sensors(count, seed))


def scored(client, model):
    return sum(stretch["samples"] for stretch in client.call("trace", model=model)["errors"])


@pytest.mark.parametrize("count, batch", [(300, 1), (5000, 777), (200_000, 200_000)])
def test_the_stretches_cover_the_whole_stream_with_its_true_errors(client, count, batch):
    x, y = sensors(count)
    y = y.astype("f4").astype(float)
    client.call("create", model="m", **LINEAR)
    said = []
    for i in range(0, count, batch):
        lesson = x[i : i + batch], y[i : i + batch]
        said += teach(client, "m", *lesson, predictions=True)["predictions"]
    trace = client.call("trace", model="m")
    ends = [trace["start"]] + [stretch["seen"] for stretch in trace["errors"]]
    assert (ends[0], ends[-1]) == (1, count) and 30 <= len(trace["errors"]) <= 96
    assert max(np.diff(ends)) <= count / 25
    means = np.cumsum(y) / np.arange(1, count + 1)
    for start, end, stretch in zip(ends, ends[1:], trace["errors"]):
        assert stretch["samples"] == end - start
        assert stretch["model"] == pytest.approx(rmse(said[start:end], y[start:end]))
        assert stretch["usual"] == pytest.approx(rmse(means[start - 1 : end - 1], y[start:end]))
        assert stretch["last_value"] == pytest.approx(rmse(y[start - 1 : end - 1], y[start:end]))
    assert len(trace["predictions"]) == 120
    for outcome in trace["predictions"]:
        assert (outcome["y"], outcome["label"]) == (
            said[outcome["seen"] - 1],
            y[outcome["seen"] - 1],
        )
        assert outcome["interval"][0] < outcome["y"] < outcome["interval"][1]


def test_the_predictions_are_those_that_were_served(client, options):
    rows, labels = mixed_samples(options["task"], 60)
    client.call("create", model="m", **options)
    client.call("learn", model="m", rows=rows[:50], labels=labels[:50])
    served = [client.call("predict", model="m", x=rows[i], id=i) for i in range(50, 60)]
    for i in range(50, 60):
        client.call("label", model="m", id=i, y=labels[i])
    latest = client.call("trace", model="m")["predictions"][-10:]
    assert [(o["y"], o.get("interval"), o["label"]) for o in latest] == [
        (reply["y"], reply.get("interval"), label) for reply, label in zip(served, labels[50:])
    ]


def test_rows_that_teach_nothing_are_left_out(client):
    client.call("create", model="m", **LINEAR)
    client.call(
        "learn", model="m", rows=[[1]] * 5, labels=[1, 2, "x", 4, 5], weights=[1, 1, 1, 0, 1]
    )
    trace = client.call("trace", model="m")
    assert [outcome["label"] for outcome in trace["predictions"]] == [2, 5]
    assert [stretch["samples"] for stretch in trace["errors"]] == [2]


def test_a_wild_label_does_not_drown_later_errors(client):
    x, y = sensors(9000)
    y[500] = 1e18
    client.call("create", model="m", **LINEAR)
    teach(client, "m", x, y)
    assert 0.2 < client.call("trace", model="m")["errors"][-2]["model"] < 0.5


def test_a_traced_model_learns_the_same_bits_as_one_that_is_replayed(daemon, options):
    rows, labels = mixed_samples(options["task"], 200)
    daemon.call("create", model="m", **options)
    for i in (0, 100):
        daemon.call("learn", model="m", rows=rows[i : i + 100], labels=labels[i : i + 100])
        assert daemon.call("trace", model="m")["errors"]
    before = daemon.call("export", model="m")
    daemon.crash_and_restart()
    assert daemon.call("export", model="m") == before


@pytest.mark.parametrize("how", ["drop", "restore", "import", "promote"])
def test_it_starts_again_for_another_model_under_the_name(client, how):
    trained(client, "other", 1000, seed=1)
    trained(client, "m", 500)
    client.call("snapshot", model="m", snapshot="half")
    client.call("challenge", model="m", kernel="linear")
    teach(client, "m", *sensors(500, seed=2))
    assert scored(client, "m") == 999
    exported = client.call("export", model="other")
    client.call(
        how, model="m", **{"restore": dict(snapshot="half"), "import": exported}.get(how, {})
    )
    if how == "drop":
        client.call("create", model="m", task="classify")
    trace = client.call("trace", model="m")
    assert trace["errors"] == trace["predictions"] == trace["earlier"] == []
    assert trace["start"] == client.seen("m")


def test_after_a_restart_snapshots_give_the_earlier_part(daemon):
    with daemon.connect() as client:
        trained(client, "m", 500)
        stood = client.call("snapshot", model="m", snapshot="private name")
    daemon.crash_and_restart()
    with daemon.connect() as client:
        teach(client, "m", *sensors(200, seed=1))
        client.call("snapshot", model="m", snapshot="later")
        trace = client.call("trace", model="m")
        assert (trace["start"], scored(client, "m")) == (500, 200)
    del stood["name"], stood["automatic"]
    assert trace["earlier"][-1] == stood


@pytest.mark.parametrize("rows, kept", [(1, 199), (100, 0)])
def test_a_fleet_displaces_only_by_batches_and_never_what_is_looked_at(client, rows, kept):
    trained(client, "viewed", 200)
    trained(client, "taught", 200)
    client.call("trace", model="viewed")
    client.call("create", model="pump/*", **LINEAR)
    lesson = dict(rows=[[1]] * rows, labels=[1] * rows)
    client.pipeline([("learn", dict(model=f"pump/{i}", **lesson)) for i in range(300)])
    assert (scored(client, "viewed"), scored(client, "taught")) == (199, kept)
    trained(client, "file", 200)
    assert scored(client, "file") == 199


def test_looking_at_every_model_leaves_room_for_the_next(client):
    names = [f"pump/{i}" for i in range(300)]
    client.pipeline([("create", dict(model=name, **LINEAR)) for name in names])
    client.pipeline([("trace", dict(model=name)) for name in names])
    client.call("learn", model=names[-1], rows=[[1]] * 3, labels=[1, 2, 3])
    trained(client, "file", 200)
    assert (scored(client, names[-1]), scored(client, "file")) == (2, 199)


def test_features_are_those_that_a_user_gives(client):
    rows = [{"rpm": 900 + i % 3, "valve": ["open", "a=b"][i % 2], "none": None} for i in range(99)]
    client.call("create", model="m", task="regress", history=2)
    client.call("learn", model="m", rows=rows, labels=list(range(99)))
    trace = client.call("trace", model="m")
    assert not trace["more_features"]
    assert trace["features"] == [
        {"name": "rpm", "mean": pytest.approx(901, abs=0.1)},
        {"name": "valve", "categories": ["open", "a=b"]},
        {"name": "none"},
    ]


def test_features_and_categories_are_bounded(client):
    client.call("create", model="m", **LINEAR)
    rows = [{"id": str(i), **row} for i, row in enumerate(named(sensors(60)[0]))]
    client.call("learn", model="m", rows=rows + [[1] * 5000], labels=[1] * 61)
    trace = client.call("trace", model="m")
    assert trace["more_features"] and len(trace["features"]) == 100
    assert trace["features"][0]["categories"] == [str(i) for i in range(50)]
