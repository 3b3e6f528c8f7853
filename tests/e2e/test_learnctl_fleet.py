"""learnctl's templates, list, verdicts and challengers."""

import json
import shlex

import numpy as np
import pytest
from credentials import new_token
from harness import Daemon, floats
from test_learnctl import Learnctl, labelled, rows_of, table
from test_learnctl_versions import impostor, in_turn

LINEAR = dict(task="regress", rule="kaczmarz")


@pytest.fixture
def ctl(daemon, tmp_path):
    return Learnctl(daemon.address, tmp_path)


def teach(client, model, count, shape=lambda x: 3 * x, seed=0):
    x = np.random.default_rng(seed).normal(size=count)
    client.call("learn", model=model, rows=floats(x), columns=1, labels=floats(shape(x)))


def names(output):
    return [line.split()[0] for line in output.splitlines()[1:]]


def advice(output):
    """The last command that `output` suggests."""
    return shlex.split(output.rsplit(": learnctl ", 1)[1])


def test_learn_takes_the_template_over_its_own_guess(ctl, client):
    wanted = client.call("create", model="pump/*", **LINEAR)
    output = ctl("learn", "pump/7", ctl.file(labelled([0, 1] * 20)), "--target", "y")
    assert "Created model 'pump/7' to regress, from its template." in output
    assert client.call("status", model="pump/7")["options"] == wanted
    assert "Created" not in ctl("learn", "pump/7", "x=1", "y=2", "--target", "y")
    assert "its template" not in ctl("learn", "fan/1", "x=1", "y=2.5", "--target", "y")


def test_a_template_cannot_be_taught_however_often_one_tries(ctl, client):
    client.call("create", model="pump/*", **LINEAR)
    complaint = ctl.fail("learn", "pump/*", ctl.file(labelled([0, 1] * 20)), "--target", "y")
    assert "is a template" in complaint and "resume" not in complaint


@pytest.mark.parametrize("task, other", [("regress", "classify"), ("classify", "regress")])
def test_a_task_against_the_template_makes_nothing(ctl, client, task, other):
    wanted = client.call("create", model="pump/*", task=task, rule="kaczmarz")
    words = "learn", "pump/7", "x=1", "y=1", "--target", "y", "--task"
    assert f"has task {task}, not '{other}'" in ctl.fail(*words, other)
    assert client.call("list")["total"] == 1
    ctl(*words, task)
    assert client.call("status", model="pump/7")["options"] == wanted


@pytest.mark.parametrize(
    "options, header",
    [
        (dict(task="classify"), "prediction,probability"),
        (
            dict(task="regress", loss="quantile", quantiles=[0.1, 0.9]),
            "prediction,low,high,q0.1,q0.9",
        ),
    ],
)
def test_a_file_is_predicted_for_a_device_without_a_model(ctl, client, options, header):
    client.call("create", model="*", task="regress", loss="quantile", quantiles=[0.3, 0.4])
    client.call("create", model="pump/*", **options)
    rows = rows_of(ctl("predict", "pump/é9", ctl.file("x\n1\n2\n")))
    assert rows[0] == header.split(",") and [len(row) for row in rows] == [len(rows[0])] * 3
    assert "learnt nothing yet" in ctl("predict", "pump/9", "x=1")
    assert "no model 'pump/9'" in ctl.fail("status", "pump/9")


def test_a_token_for_one_device_needs_no_sight_of_the_template(tmp_path):
    tokens = tmp_path / "tokens"
    admin = new_token(tokens, "ops", "admin")
    own = new_token(tokens, "seven", "learn", "pump/7")
    with Daemon(tmp_path, "--tokens", tokens) as daemon:
        ctl = Learnctl(daemon.address, tmp_path)
        ctl.variables = {"LEARND_TOKEN": admin}
        ctl("create", "pump/*", "task=regress", "loss=quantile", "quantiles=0.1,0.9")
        ctl.variables = {"LEARND_TOKEN": own}
        assert ",high,quantile1,quantile2\n" in ctl("predict", "pump/7", ctl.file("x\n1\n"))
        assert "its template" in ctl("learn", "pump/7", "x=1", "y=1", "--target", "y")


@pytest.mark.parametrize("origin", ["007", "a,b", "true", "NA", " padded"])
def test_a_copy_answers_before_its_first_sample(ctl, origin):
    ctl("create", origin, "task=regress", "rule=kaczmarz")
    ctl("learn", origin, ctl.file(table(300)), "--target", "y")
    for name in "copy", "pump/*":
        ctl("create", name, f"start_from={origin}")
        assert f"as a copy of model '{origin}'" in ctl("status", name)
    row = "a=1", "b=2", "colour=red"
    assert ctl("predict", "copy", *row) == ctl("predict", origin, *row)
    assert ctl("predict", "pump/9", *row) == ctl("predict", origin, *row)
    assert "colour" in ctl("explain", "copy")


def test_list_goes_through_every_page(ctl, client):
    models = [f"m/{i:04}" for i in range(2100)]
    client.pipeline([("create", dict(model=model, **LINEAR)) for model in models + ["n/10"]])
    assert names(ctl("list")) == models + ["n/10"]
    assert ctl.json("list", "m/") == client.call("list", prefix="m/", limit=3000)
    assert ctl.json("list", "--limit", "1001") == client.call("list", limit=1001)
    assert ctl.json("list", "x") == {"models": [], "more": False, "total": 0}
    assert names(ctl("list", "m/", "--contains", "/10")) == models[1000:1100]
    assert ctl("list", "--limit", "2").splitlines()[3:] == ["and 2,099 more"]
    assert ctl("list", "x") == "No model has such a name.\n"


def test_the_worst_are_paged_by_offset_and_a_failure_leaves_whole_json(ctl):
    asked = []
    pages = in_turn(
        {"models": [{"name": "b"}, {"name": "a"}], "more": True, "total": 4},
        {"models": [{"name": "c"}], "more": True, "total": 4},
        {"code": "storage_failed", "message": "no more"},
    )
    with impostor(ctl, lambda _, params: asked.append(params["offset"]) or pages()):
        listed = json.loads(ctl("list", "--worst", "--json", status=1))
    assert asked == [0, 2, 3] and listed["more"]
    assert [model["name"] for model in listed["models"]] == ["b", "a", "c"]


def test_status_list_and_top_give_one_verdict(ctl, client):
    cases = {
        "ramp": (300, lambda x: np.arange(len(x)), "worse", "does worse than repeating"),
        "still": (2100, np.zeros_like, "level", "the labels have not varied"),
        "line": (100, lambda x: 3 * x, "better", "beats both baselines"),
        "young": (99, lambda x: 3 * x, "early", "too few samples yet"),
        "unused": (0, None, "early", "too few samples yet"),
    }
    for model, (count, shape, _, sentence) in cases.items():
        client.call("create", model=model, **LINEAR)
        if count:
            teach(client, model, count, shape)
        assert sentence in ctl("status", model)
    listed = [line.split() for line in ctl("list", "--worst").splitlines()[1:]]
    watched = [line.split() for line in ctl("top").splitlines()[4:]]
    assert {row[0]: row[6] for row in listed} == {name: case[2] for name, case in cases.items()}
    assert [row[:5] for row in watched] == [[row[0], *row[3:7]] for row in listed]
    assert listed[0][0] == "ramp"


@pytest.mark.parametrize(
    "recent, baseline, verdict",
    [(1, 1, "level"), (1.01, 1, "level"), (0.99, 1, "level"), (0, 0, "level")]
    + [(1.03, 1, "worse"), (0.01, 0, "worse"), (0.97, 1, "better"), (None, None, "early")],
)
def test_the_edges_of_a_verdict(ctl, recent, baseline, verdict):
    model = dict(name="m", seen=500, recent=recent, baseline=baseline, **LINEAR)
    with impostor(ctl, in_turn({"models": [model], "more": False, "total": 1})):
        assert ctl("list").splitlines()[1].split()[6] == verdict


def test_following_the_advice_promotes_a_better_challenger_and_undoes_that(ctl, client):
    model = "-Ann's pump"
    client.call("create", model=model, **LINEAR)
    look = advice(ctl("challenge", "--", model, "kernel=gaussian", "budget=64"))
    assert "too few samples yet to compare" in ctl(*look)
    teach(client, model, 600, np.square)
    shown, recent = ctl(*look), client.call("status", model=model)["challenger"]["recent"]
    assert "The challenger is better" in shown
    figures = ["recent", "600", f"{recent['model']:.4g}", f"{recent['challenger']:.4g}"]
    assert figures in [line.split() for line in shown.splitlines()]
    undo = advice(ctl(*advice(shown)))
    assert client.call("status", model=model)["options"]["kernel"] == "gaussian"
    ctl(*undo)
    assert ctl(*look) == shown


def test_an_equal_challenger_stays_open_and_a_worse_one_is_dismissed(ctl, client):
    client.call("create", model="m", task="regress", kernel="gaussian", budget=64)
    ctl("challenge", "m", "kernel=gaussian", "budget=64")
    teach(client, "m", 300, np.square)
    assert "Neither is clearly better" in ctl("status", "m")
    ctl("challenge", "m", "rule=kaczmarz")
    teach(client, "m", 600, np.square)
    shown = ctl("status", "m")
    assert "The challenger is worse" in shown and "Dismissed" in ctl(*advice(shown))
    assert "challenger" not in ctl("status", "m")
    assert "learnctl challenge MODEL" in ctl.fail("promote", "m")
