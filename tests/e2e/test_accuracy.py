"""The default model's accuracy, which a change must not give away."""

import statistics

import numpy as np
import pytest
from harness import SANITIZED, floats
from public import frozen_scores, load, peers_scores, progressive_score
from simulation import NOISE, RULES, Pupil, rmse, sensors


@pytest.fixture
def peers(streams):
    if SANITIZED:
        pytest.skip("the public streams are slow under sanitizers, and give the same scores")
    return [(peer, *load(streams, peer)) for peer in peers_scores(streams)]


def prompt_scores(client, peers, **options):
    for peer, rows, labels in peers:
        if peer["delay"] == 0:
            predictions = Pupil(client, peer["task"], **options).learn(rows, labels)
            yield peer, progressive_score(peer, predictions, labels)


def test_it_beats_every_online_peer_on_every_public_stream(client, peers):
    scores = list(prompt_scores(client, peers))
    ratios = [score / peer["best-online"] for peer, score in scores]
    assert statistics.geometric_mean(ratios) <= 0.6 and max(ratios) <= 1
    assert statistics.geometric_mean(s / peer["retrained-boosting"] for peer, s in scores) < 0.7


def test_it_beats_them_with_late_labels_too(client, peers):
    ratios = []
    for peer, rows, labels in (entry for entry in peers if entry[0]["delay"]):
        replies = Pupil(client, peer["task"]).serve(rows, labels, peer["delay"])
        score = progressive_score(peer, [reply["y"] for reply in replies], labels)
        ratios.append(score / peer["best-online"])
    assert statistics.geometric_mean(ratios) <= 0.8


def test_with_history_it_beats_the_last_value_on_streams_in_time_order(client, peers):
    in_order = {peer["stream"] for peer, _, _ in peers if peer["delay"]}
    for peer, score in prompt_scores(
        client, [p for p in peers if p[0]["stream"] in in_order], history=4
    ):
        assert score < peer["last-value"], peer["stream"]


def test_each_linear_rule_beats_the_linear_peers(client, peers):
    for rule in "linear", "kaczmarz", "bregman":
        scores = list(prompt_scores(client, peers, **RULES[rule]))
        best = [score / min(peer["vw"], peer["river-linear"]) for peer, score in scores]
        assert statistics.geometric_mean(best) < 1, rule


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_a_frozen_model_is_as_good_as_its_recent_score(client, task):
    x, y = sensors(20_000, noise=1)
    y += 3 * np.sin(2 * x[:, 0]) + 2 * x[:, 1] * x[:, 2]
    labels = y if task == "regress" else y > 10
    recent, frozen, learning_on = frozen_scores(client, {"task": task}, x, labels)
    assert frozen < 1.05 * max(recent, learning_on)


@pytest.mark.parametrize("wander", [0.02, 0.1, 0.3])
def test_a_wandering_level_is_followed_nearly_as_well_as_can_be(client, rule, wander):
    """The features are weak. The best filter for a random walk under unit noise is known."""
    random = np.random.default_rng(0)
    x = random.normal(size=(10_000, 8))
    level = np.cumsum(wander * random.normal(size=len(x)))
    y = level + 0.1 * x[:, 0] - 0.1 * x[:, 1] + random.normal(size=len(x))
    best = np.sqrt(1 + (wander**2 + np.sqrt(wander**4 + 4 * wander**2)) / 2)
    assert rmse(Pupil(client, **rule).learn(x, y)[100:], y[100:]) < 1.05 * best


def test_features_beyond_the_kernels_dimensions_are_learnt(client):
    random = np.random.default_rng(0)
    x = random.normal(size=(6000, 1000))
    y = x[:, -1] + x[:, -2] + NOISE * random.normal(size=len(x))
    reply = Pupil(client).call(
        "learn", rows=floats(x), columns=1000, labels=floats(y), predictions=True
    )
    assert rmse(reply["predictions"][-1000:], y[-1000:]) < 0.5 * y.std()


def test_many_copies_of_one_signal_cause_no_leap(client, rule):
    random = np.random.default_rng(0)
    y = random.normal(size=300)
    x = y[:, None] + 0.1 * random.normal(size=(300, 2000))
    assert np.abs(Pupil(client, **rule).learn(x, y)).max() < 6


def test_a_line_goes_on_beyond_the_data(client):
    x, y = sensors(4000, noise=0.01)
    pupil = Pupil(client, kernel="linear")
    pupil.learn(x, y)
    assert pupil.call("predict", x=[100, 0, 0, 0, 0])["y"] == pytest.approx(210, rel=0.01)


@pytest.mark.parametrize("columns", ["skewed", "mostly zero", "offset and sparse"])
def test_replay_solves_systems_with_awkward_columns(client, columns):
    random = np.random.default_rng(0)
    z, truth = random.normal(size=(6000, 10)), random.normal(size=10)
    x = {"skewed": np.exp(z), "mostly zero": z * (random.random(z.shape) < 0.02)}.get(
        columns, z + 2
    )
    pupil = Pupil(client, rule="kaczmarz", replay=50, sparse="sparse" in columns)
    pupil.learn(x, x @ truth)
    assert list(pupil.call("weights")["weights"].values()) == pytest.approx(truth, abs=1e-9)


def test_bregman_stays_sparse_when_one_class_is_rare(client):
    random = np.random.default_rng(0)
    rows = [dict.fromkeys(random.choice(10_000, 50).tolist(), 1) for _ in range(20_000)]
    pupil = Pupil(client, "classify", rule="bregman", sparse=True)
    pupil.learn(rows, [min(row) < 5 for row in rows])
    kept = {int(name) for name, weight in pupil.call("weights")["weights"].items() if weight}
    assert kept >= set(range(5)) and len(kept) < 10


def test_self_tuned_steps_stay_in_bounds_on_large_unscaled_features(client, rule):
    x, y = sensors(8000)
    assert rmse(Pupil(client, scale=False, **rule).learn(1e4 * x, y)[100:], y[100:]) < y.std()


@pytest.mark.parametrize("steps", ["exponential", "normal"])
def test_history_keeps_up_with_a_series_that_leaves_its_range(client, steps):
    x, _ = sensors(10_000)
    y = np.cumsum(getattr(np.random.default_rng(1), steps)(size=len(x)))
    pupil = Pupil(client, history=4)
    assert rmse(pupil.learn(x, y)[100:], y[100:]) < 1.05 * rmse(y[99:-1], y[100:])
    assert pupil.call("status")["drift"]["count"] == 0
