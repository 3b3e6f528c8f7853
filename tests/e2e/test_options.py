"""What `create` accepts, and what it says of the rest."""

import math

from harness import MODELS

BAD = [
    (dict(task=None), "task is required"),
    (dict(task="guess"), "regress, classify"),
    (dict(rule="newton"), "kaczmarz"),
    (dict(rule=1), "rule"),
    (dict(kernel="rbf"), "gaussian"),
    (dict(kernel=[]), "kernel"),
    (dict(kernel=["linear"] * 100), "kernel"),
    (dict(kernel=["learnt", "linear"]), "learnt"),
    (dict(kernel="gaussian", rule="bregman"), "bregman"),
    (dict(loss="hinge"), "hinge"),
    (dict(loss="huber", task="classify"), "huber"),
    (dict(loss="huber", rule="kaczmarz"), "kaczmarz"),
    (dict(budget=1), "budget"),
    (dict(budget=16385), "budget"),
    (dict(budget=2.5), "whole"),
    (dict(budget="9"), "budget"),
    (dict(replay=10001, rule="kaczmarz"), "replay"),
    (dict(step=0), "step"),
    (dict(step=-1), "step"),
    (dict(step=math.nan), "step"),
    (dict(step=math.inf), "step"),
    (dict(step=True), "step"),
    (dict(step=1, step_decay=-1), "step_decay"),
    (dict(penalty=-1), "penalty"),
    (dict(threshold=-1, rule="bregman"), "threshold"),
    (dict(width=0, kernel="gaussian"), "width"),
    (dict(degree=0, kernel="polynomial"), "degree"),
    (dict(quantiles=1, loss="quantile"), "quantiles"),
    (dict(quantiles=[0.9, 0.1], loss="quantile"), "rising"),
    (dict(coverage=1), "coverage"),
    (dict(history=-1), "history"),
    (dict(max_pending=0), "max_pending"),
    (dict(scale=1), "true or false"),
    (dict(budget=9, rule="bregman"), "budget has no effect"),
    (dict(step_decay=0.5), "step_decay has no effect"),
    (dict(penalty=1, rule="kaczmarz"), "penalty has no effect"),
    (dict(replay=1), "replay has no effect"),
    (dict(threshold=1), "threshold has no effect"),
    (dict(width=2), "width has no effect"),
    (dict(degree=3, kernel="gaussian"), "degree has no effect"),
    (dict(delta=2), "delta has no effect"),
    (dict(epsilon=2), "epsilon has no effect"),
    (dict(quantiles=0.9), "quantiles has no effect"),
]

GOOD = [
    *MODELS.values(),
    dict(budget=2),
    dict(budget=16384),
    dict(rule="kaczmarz", replay=10000),
    dict(rule="bregman", step=0.1),
    dict(rule="bregman", threshold=0.25),
    dict(kernel="gaussian", scale=False),
    dict(kernel=["spline", "polynomial"], width=2, degree=3, offset=0),
    dict(kernel="additive", step=0.5, step_decay=0.5, penalty=0.01, penalty_decay=0.25),
    dict(loss="huber", delta=2),
    dict(loss="epsilon", epsilon=0),
    dict(loss="quantile", quantiles=[0.1, 0.9]),
    dict(task="classify", loss="exponential"),
]


def test_a_bad_option_is_named_and_creates_nothing(client):
    for options, cause in BAD:
        error = client.refusal("create", model="m", **{"task": "regress", **options})
        assert error.code == "bad_option" and cause in error.message, (options, error)
    assert client.call("list")["models"] == []


def test_options_in_force_can_be_given_back_even_after_a_restart(daemon):
    asked = [{"task": "regress", **options} for options in GOOD]
    in_force = [daemon.call("create", model=str(i), **given) for i, given in enumerate(asked)]
    daemon.crash_and_restart()
    for i, (given, options) in enumerate(zip(asked, in_force)):
        assert options.items() >= given.items()
        assert daemon.call("create", model=str(i), **options) == options
        assert daemon.call("create", model=f"copy of {i}", **options) == options


def test_creating_a_model_again_keeps_what_it_learnt(client):
    client.call("create", model="m", task="regress")
    client.call("learn", model="m", x=[1], y=1)
    client.call("create", model="m", task="regress", rule="sgd")
    assert client.seen("m") == 1
