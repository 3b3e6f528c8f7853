"""`explain`: importance, and each feature's share in a prediction."""

import numpy as np
import pytest
from simulation import Pupil, named, sensors

SITES = {"north": 1.8, "south": -1.8, "west": 0}


def plant(count=6000):
    """In raw units. The effects' deviations are a 2, site 1.5, b 1, d 0.5, and nothing for e."""
    x, y = sensors(count)
    sites = np.random.default_rng(1).choice(list(SITES), count).tolist()
    y += [SITES[site] for site in sites] - x[:, 2]
    rows = named(x * [1e-3, 1e4, 0, 1, 1e6] + [5, 0, 0, 0, 1.7e9])
    return [row | {"site": site} for row, site in zip(rows, sites)], y


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_features_are_ranked_by_their_effect_under_the_users_names(client, rule, task):
    rows, y = plant()
    pupil = Pupil(client, task, **rule)
    pupil.learn(rows, y if task == "regress" else y > 10)
    importance = pupil.call("explain")["importance"]
    assert list(importance)[:4] == ["a", "site", "b", "d"]
    assert importance["a"] == pytest.approx(2 / 5, abs=0.1) and importance["e"] < 0.04
    assert importance["c"] == 0 and sum(importance.values()) == pytest.approx(1)


def test_shares_add_up_to_the_prediction(client, rule):
    pupil = Pupil(client, **rule)
    pupil.learn(*plant())
    row = {"a": 5.001, "b": 2e4, "d": None, "site": "south", "colour": 3}
    before = client.fingerprint(pupil.name, [row])
    reply = pupil.call("explain", x=row)
    assert reply["y"] == pupil.call("predict", x=row)["y"]
    assert reply["base"] == pytest.approx(pupil.call("predict", x={})["y"])
    assert reply["base"] + sum(reply["shares"].values()) == pytest.approx(reply["y"])
    assert reply["shares"] == pytest.approx({"a": 2, "b": -2, "site": -1.8}, abs=0.4)
    assert reply["unknown"] == ["colour"] and client.fingerprint(pupil.name, [row]) == before


def test_shares_of_a_class_add_up_to_its_probability(client, rule):
    rows, y = plant()
    pupil = Pupil(client, "classify", **rule)
    pupil.learn(rows, np.array(["low", "middle", "high"])[np.digitize(y, [8, 12])])
    reply = pupil.call("explain", x={"a": 5.003, "b": 0})
    assert reply["y"] == "high" and next(iter(reply["shares"])) == "a"
    assert reply["base"] + sum(reply["shares"].values()) == pytest.approx(reply["probability"])


def test_the_kernel_credits_effects_that_no_line_shows(client):
    x, _ = sensors(8000)
    pupil = Pupil(client)
    pupil.learn(named(x), x[:, 1] * x[:, 3] + np.cos(2 * x[:, 4]))
    assert set(list(pupil.call("explain")["importance"])[:3]) == {"b", "d", "e"}
    shares = pupil.call("explain", x={"b": 1, "d": -1})["shares"]
    assert shares == pytest.approx({"b": -0.5, "d": -0.5}, abs=0.15)


def test_a_very_wide_row_still_adds_up(client):
    x = np.random.default_rng(0).normal(size=(50, 3000))
    pupil = Pupil(client, kernel="linear")
    pupil.learn(x, x[:, 0])
    reply = pupil.call("explain", x=x[0].tolist())
    assert reply["base"] + sum(reply["shares"].values()) == pytest.approx(reply["y"])


def test_every_kind_of_model_can_explain_itself_from_birth(client, options):
    client.call("create", model="m", **options)
    for seen in range(3):
        reply = client.call("explain", model="m", x={"a": 1, "kind": "k"})
        assert reply["seen"] == seen and np.isfinite([*reply["importance"].values()]).all()
        client.call("learn", model="m", x={"a": seen, "kind": "k"}, y=seen)
    assert client.refusal("explain", model="m", x=7).code == "bad_feature"


def test_a_name_that_looks_like_a_category_keeps_its_own_weight(client):
    pupil = Pupil(client, kernel="linear")
    pupil.call("learn", x={"a": "b", "a=b": 2}, y=1)
    assert list(pupil.call("weights")["weights"]) == ["a=b'", "a=b"]
