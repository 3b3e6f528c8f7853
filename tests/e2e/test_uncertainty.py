"""Intervals, probabilities and quantiles mean what they say."""

import numpy as np
import pytest
from simulation import NOISE, Pupil, calibration_error, coverage, sensors

COUNT = 8000
LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]


def disturbed(kind):
    x, y = sensors(COUNT, noise=0)
    random, time = np.random.default_rng(1), np.arange(COUNT)
    noise = random.normal(size=COUNT)
    return (
        x,
        y
        + {
            "steady": NOISE * noise,
            "heavy tails": random.standard_t(2, COUNT),
            "skewed": np.exp(noise),
            "growing": noise * np.exp(time / 2000),
            "jumps": NOISE * noise + 5 * (time // 1000 % 2),
            "wandering": NOISE * noise + 0.05 * np.cumsum(random.normal(size=COUNT)),
        }[kind],
    )


@pytest.mark.parametrize("delay", [0, 48])
@pytest.mark.parametrize(
    "kind", ["steady", "heavy tails", "skewed", "growing", "jumps", "wandering"]
)
def test_the_interval_holds_nine_labels_in_ten(client, rule, kind, delay):
    x, y = disturbed(kind)
    assert 0.88 <= coverage(Pupil(client, **rule).serve(x, y, delay)[100:], y[100:]) <= 0.92


@pytest.mark.parametrize("asked", [0.5, 0.8, 0.99])
def test_coverage_can_be_chosen(client, rule, asked):
    x, y = disturbed("steady")
    held = coverage(Pupil(client, coverage=asked, **rule).serve(x, y)[100:], y[100:])
    assert held == pytest.approx(asked, abs=0.1 * (1 - asked) + 0.002)


def test_coverage_holds_for_a_long_lived_model_that_is_no_longer_taught(client, rule):
    pupil = Pupil(client, **rule)
    pupil.learn(*sensors(100_000))
    x, y = sensors(5000, seed=1)
    low, high = np.transpose(pupil.predict(x)["interval"])
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.07)


def test_the_interval_is_narrow_where_the_noise_is_small(client, rule):
    x, y = sensors(2 * COUNT, noise=0)
    calm = x[:, 4] < 0
    y += np.where(calm, 0.2, 2) * np.random.default_rng(1).normal(size=len(y))
    replies = Pupil(client, **rule).serve(x, y)[COUNT:]
    widths = np.array([reply["interval"][1] - reply["interval"][0] for reply in replies])
    calm = calm[COUNT:]
    assert np.median(widths[calm]) < 0.35 * np.median(widths[~calm])
    for part in calm, ~calm:
        assert coverage(np.array(replies)[part], y[COUNT:][part]) > 0.82


@pytest.mark.parametrize("delay", [0, 48])
@pytest.mark.parametrize("edges", [[10], [14], [8, 10, 12]])
def test_probabilities_come_true_as_often_as_they_say(client, rule, edges, delay):
    x, y = sensors(COUNT, noise=2)
    labels = np.digitize(y, edges).tolist()
    replies = Pupil(client, "classify", **rule).serve(x, labels, delay)
    assert calibration_error(replies[1000:], labels[1000:]) < 0.04


@pytest.mark.parametrize("options", [{}, {"kernel": "linear"}, {"rule": "bregman"}])
def test_quantiles_hold_their_shares_and_never_cross(client, options):
    x, y = sensors(2 * COUNT, noise=0)
    y += np.exp(0.3 * x[:, 0]) * np.random.default_rng(1).exponential(size=len(y))
    pupil = Pupil(client, loss="quantile", quantiles=LEVELS, **options)
    replies = pupil.serve(x, y)
    quantiles = np.array([reply["quantiles"] for reply in replies])
    assert np.mean(y[COUNT:, None] <= quantiles[COUNT:], 0) == pytest.approx(LEVELS, abs=0.04)
    assert [reply["y"] for reply in replies] == quantiles[:, 2].tolist()
    far = pupil.predict(x[:1000] * np.geomspace(1, 1e50, 1000)[:, None])
    for ordered in quantiles, [r["interval"] for r in replies], far["quantiles"], far["interval"]:
        assert np.isfinite(ordered).all() and (np.diff(ordered) >= 0).all()


def test_an_interval_surrounds_its_prediction_from_the_first_sample_and_far_out(client, rule):
    x, y = sensors(200)
    x[100::2] *= 1e30
    for reply in Pupil(client, **rule).serve(x, y):
        assert -np.inf < reply["interval"][0] <= reply["y"] <= reply["interval"][1] < np.inf


def test_the_interval_holds_when_labels_are_very_late(client):
    x, y = sensors(20_000)
    y += 0.05 * np.cumsum(np.random.default_rng(1).normal(size=len(y)))
    assert 0.87 <= coverage(Pupil(client).serve(x, y, 500)[1000:], y[1000:]) <= 0.93


def test_the_interval_holds_when_labels_come_in_bulk(client):
    pupil, shares = Pupil(client), []
    for day in range(8):
        x, y = sensors(1000, day)
        asks = [dict(model=pupil.name, id=i, x=row) for i, row in enumerate(x.tolist())]
        answers = [dict(model=pupil.name, id=i, y=label) for i, label in enumerate(y.tolist())]
        shares.append(coverage(client.pipeline([("predict", ask) for ask in asks]), y))
        client.pipeline([("label", answer) for answer in answers])
    assert min(shares[1:]) >= 0.85 and 0.88 <= np.mean(shares[1:]) <= 0.93
