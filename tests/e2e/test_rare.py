"""A class that is rare, and latencies with rare timeouts."""

import numpy as np
import pytest
from harness import floats
from simulation import Pupil, coverage
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from test_learnctl import Learnctl
from test_learnctl_try import run_advice, table


def events(count, rate, width=8, seed=0, bend=0.2):
    """Correlated readings, labels of 0 and 1, and the true chances."""
    random = np.random.default_rng(seed)
    x = (random.normal(size=(count, width)) + random.normal(size=(count, 1)) / 2).astype("f4")
    risk = x @ random.normal(size=width)
    odds = np.exp(1.2 * risk / risk.std() + bend * x[:, 0] * x[:, 1]).clip(max=50)
    chances = 1 / (1 + odds.mean() / (rate * odds))
    return x, (random.random(count) < chances) * 1, chances


def latencies(count, timeouts, unit=1, cause=None):
    random = np.random.default_rng(0)
    x = random.normal(size=(count, 5)).astype("f4")
    y = 200 * np.exp(0.7 * x[:, 0] - 0.4 * x[:, 1] + 0.5 * random.normal(size=count))
    risk = random.random(count) if cause is None else x[:, cause]
    y[risk > np.quantile(risk, 1 - timeouts)] = 30_000
    return x, y * unit


def taught(client, x, y, task="classify", **options):
    pupil = Pupil(client, task, **options)
    pupil.call("learn", rows=floats(x), columns=x.shape[1], labels=floats(y))
    return pupil


def chances_in(probabilities, label=1):
    return np.array([each.get(label, 0) for each in probabilities])


def true_auc(chances, scores):
    """Over every way that the labels might have fallen."""
    count = len(scores)
    return roc_auc_score(
        np.repeat([1, 0], count), np.tile(scores, 2), sample_weight=np.r_[chances, 1 - chances]
    )


def held_out(pupil, x, y, chances, learnt):
    """Its AUC less logistic regression's, and its mean probability over the true one."""
    stated = chances_in(pupil.predict(x[learnt:])["probabilities"])
    theirs = LogisticRegression().fit(x[:learnt], y[:learnt]).decision_function(x[learnt:])
    lead = true_auc(chances[learnt:], stated) - true_auc(chances[learnt:], theirs)
    return lead, stated.mean() / chances[learnt:].mean()


@pytest.mark.parametrize("options", [{}, dict(kernel="linear")], ids=str)
@pytest.mark.parametrize("rate, rows", [(0.02, 20_000), (0.002, 60_000), (0.0005, 150_000)])
def test_a_rare_class_is_ranked_as_logistic_regression_would(client, options, rate, rows):
    x, y, chances = events(rows + 3000, rate)
    lead, excess = held_out(taught(client, x[:rows], y[:rows], **options), x, y, chances, rows)
    assert lead > (-0.02 if options else -0.01)
    assert 0.7 < excess < 1.4


def test_that_holds_when_labels_are_late(client):
    x, y, chances = events(23_000, 0.005)
    pupil = Pupil(client, "classify")
    pupil.serve(x[:20_500], y[:20_500], delay=500)
    assert held_out(pupil, x, y, chances, 20_000)[0] > -0.01


def test_that_holds_when_the_rare_class_comes_first(client):
    x, y, chances = events(43_000, 0.002)
    y[0] = 1
    assert held_out(taught(client, x[:40_000], y[:40_000]), x, y, chances, 40_000)[0] > -0.01


def test_a_rare_class_that_no_line_finds_is_still_found(client):
    x, y, chances = events(43_000, 0.005, width=4, bend=-3)
    assert held_out(taught(client, x[:40_000], y[:40_000]), x, y, chances, 40_000)[0] > 0.05


def test_a_copy_goes_on_as_its_original_does(client):
    x, y, _ = events(6000, 0.01)
    pupil = taught(client, x[:3000], y[:3000])
    client.call("import", model="copy", data=pupil.call("export")["data"])
    for model in pupil.name, "copy":
        client.call("learn", model=model, rows=x[3000:].tolist(), labels=y[3000:].tolist())
    assert client.fingerprint("copy", x[:9].tolist()) == client.fingerprint(
        pupil.name, x[:9].tolist()
    )


@pytest.mark.parametrize("names", [("no", "yes"), ("ok", "fraud")])
def test_the_figures_are_scikit_learns(client, names):
    x, y, _ = events(4000, 0.03)
    pupil, labels, positive = Pupil(client, "classify", cutoff=0.1), np.take(names, y), max(names)
    replies = pupil.serve(x, labels)
    status = pupil.call("status")
    ranked = status["score"]["ranked"]
    assert ranked == sum(len(reply["probabilities"]) == 2 for reply in replies)
    truth = labels[-ranked:] == positive
    stated = chances_in([reply["probabilities"] for reply in replies[-ranked:]], positive)
    flagged = np.array([reply["y"] == positive for reply in replies[-ranked:]])
    assert status["positive_class"] == positive and all(flagged == (stated >= 0.1))
    expected = dict(
        auc=pytest.approx(roc_auc_score(truth, stated), abs=0.004),
        average_precision=pytest.approx(average_precision_score(truth, stated), abs=0.01),
        predicted_rate=pytest.approx(stated.mean()),
        observed_rate=pytest.approx(truth.mean()),
        flagged=flagged.sum(),
        precision=pytest.approx(truth[flagged].mean()),
        recall=pytest.approx(flagged[truth].mean()),
    )
    assert {key: status["score"][key] for key in expected} == expected


def test_recent_figures_cover_enough_of_the_rare_class(client):
    x, y, _ = events(100_000, 0.005)
    recent = taught(client, x, y, kernel="linear").call("status")["recent"]
    assert 100 <= round(recent["ranked"] * recent["observed_rate"]) < 200


@pytest.mark.parametrize("rare", [1, 0])
def test_the_suggested_cutoff_flags_the_rare_class_as_often_as_it_occurs(client, rare):
    x, y, _ = events(30_000, 0.01)
    pupil = taught(client, x, y == rare)
    before = pupil.call("status")
    assert pupil.predict(x[:5000])["y"].count(rare) < 5
    [suggestion] = before["suggestions"]
    pupil.call("set", **{suggestion["option"]: suggestion["value"]})
    assert 25 < pupil.predict(x[:5000])["y"].count(rare) < 100
    assert pupil.call("status")["suggestions"] == []


def test_a_cutoff_sways_neither_the_error_rate_nor_a_third_class(client):
    x, y, _ = events(2000, 0.1)
    plain, keen = taught(client, x, y), taught(client, x, y, cutoff=0.01)
    scores = [pupil.call("status")["score"] for pupil in (plain, keen)]
    assert scores[0]["error_rate"] == scores[1]["error_rate"]
    assert scores[0]["flagged"] < scores[1]["flagged"]
    for pupil in plain, keen:
        pupil.learn(x[:1], [2])
    assert plain.predict(x) == keen.predict(x)
    assert "auc" not in keen.call("status")["score"]


def test_learnctl_says_that_nothing_is_flagged_and_what_to_do(daemon, client, tmp_path):
    x, y, _ = events(20_000, 0.003, width=2, bend=0)
    ctl = Learnctl(daemon.address, tmp_path)
    words = [ctl.file(table(a=x[:, 0], b=x[:, 1], y=y)), "--target", "y"]
    tried = ctl("try", *words)
    for shown in tried, ctl("learn", "m", *words), ctl("status", "m"):
        for phrase in "ranks the rows usefully", "AUC", "ever answers with", "Try cutoff=0.0":
            assert phrase in shown
        assert "about as well" not in shown and "say little" not in shown
    run_advice(ctl, tried)
    assert ctl.json("status", tried.split()[tried.split().index("create") + 1])["score"]["flagged"]


@pytest.mark.parametrize(
    "timeouts, unit, cause", [(0.001, 1, None), (0.02, 1e-3, None), (0.02, 1, 4)]
)
def test_timeouts_leave_a_model_better_than_the_mean(client, rule, timeouts, unit, cause):
    x, y = latencies(10_000, timeouts, unit, cause)
    predicted = Pupil(client, **rule).learn(x, y)
    assert predicted[100:].min() >= 0
    ours = abs(predicted - y)[2000:]
    means = abs(np.cumsum(y)[:-1] / np.arange(1, len(y)) - y[1:])[1999:]
    assert np.median(ours) < 0.7 * np.median(means) and ours.mean() < 0.85 * means.mean()
    assert cause or np.median(ours) < 1.1 * np.median(abs(y - np.median(y)))
    assert np.linalg.norm(ours) < 1.02 * np.linalg.norm(means)


def lowest_answer(pupil, x):
    answer = pupil.predict(x)
    return min(np.min(answer[key]) for key in ("y", "interval", "quantiles") if key in answer)


@pytest.mark.parametrize("options", [{}, dict(loss="quantile", quantiles=[0.1, 0.9])], ids=str)
def test_nothing_is_negative_until_a_label_has_been(client, options):
    x, y = latencies(1000, 0)
    pupil = taught(client, x, y, "regress", kernel="linear", **options)
    assert lowest_answer(pupil, 3 * x) == 0
    pupil.learn(x[:1], [-1.0])
    assert lowest_answer(pupil, 3 * x) < 0


def test_a_given_step_is_left_to_its_recurrence(client):
    x, y = latencies(1000, 0)
    assert min(taught(client, x, y, "regress", kernel="linear", step=0.01).predict(x)["y"]) < 0


@pytest.mark.parametrize("delay", [0, 20])
@pytest.mark.parametrize(
    "options", [{}, dict(history=2), dict(loss="quantile", quantiles=[0.1, 0.5])], ids=str
)
def test_the_transform_is_a_model_of_the_logarithm_in_the_callers_units(client, options, delay):
    x, y = latencies(600, 0.01)
    y[:200:2] /= 1000  # so that the other model knows of negative labels
    pupil = Pupil(client, transform="log", **options)
    ours = pupil.serve(x, y, delay)[delay + 1 :]
    theirs = Pupil(client, **options).serve(x, np.log(y), delay)[delay + 1 :]
    for key in {"y", "interval", "quantiles"} & set(ours[0]):
        logs = np.log([reply[key] for reply in ours])
        assert np.median(abs(logs - [reply[key] for reply in theirs])) < 0.05
    labelled = y[: len(y) - delay]
    errors = np.r_[y[: delay + 1], abs([reply["y"] for reply in ours] - y[delay + 1 :])]
    assert pupil.call("status")["score"]["mae"] == pytest.approx(errors[: len(labelled)].mean())
    explained = pupil.call("explain", x=x[0].tolist())
    assert explained["base"] + sum(explained["shares"].values()) == pytest.approx(explained["y"])


def test_the_transforms_weights_are_of_the_logarithm(client):
    line = taught(client, *latencies(5000, 0), "regress", kernel="linear", transform="log")
    line = line.call("weights")
    assert list(line["weights"].values()) == pytest.approx([0.7, -0.4, 0, 0, 0], abs=0.05)
    assert line["bias"] == pytest.approx(np.log(200), abs=0.1)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_the_transform_takes_zeros_in_any_unit_but_nothing_less(client, unit):
    x, y = latencies(3000, 0)
    y = np.r_[np.zeros(5), np.floor(y[5:] / 100)] * unit
    pupil = Pupil(client, transform="log")
    replies = pupil.serve(x, y)
    assert [reply["y"] for reply in replies[:6]] == [0] * 6
    assert coverage(replies[500:], y[500:]) == pytest.approx(0.9, abs=0.03)
    assert pupil.call("status")["recent"]["mae"] < 0.75 * np.mean(abs(y - np.median(y)))
    [refusal] = pupil.call("learn", x=x[0].tolist(), y=-1)["refused"]
    assert refusal["code"] == "bad_label" and "transform log" in refusal["message"]


def test_the_transform_is_suggested_only_where_it_helps(client):
    x, y = latencies(3000, 0.005)
    plain, logged = (taught(client, x, y, "regress", transform=t) for t in ("none", "log"))
    [suggestion] = plain.call("status")["suggestions"]
    assert (suggestion["option"], suggestion["value"]) == ("transform", "log")
    errors = [np.median(abs(pupil.predict(x)["y"] - y)) for pupil in (plain, logged)]
    assert errors[1] < 0.9 * errors[0] and logged.call("status")["suggestions"] == []
    ordinary = 10 + 2 * x[:, 0] + np.random.default_rng(1).normal(size=len(x))
    for labels in abs(ordinary), y - 100, np.r_[abs(ordinary[:-1]), 1e9]:
        assert taught(client, x, labels, "regress").call("status")["suggestions"] == []


def test_try_runs_the_transform_when_it_is_suggested(daemon, tmp_path):
    x, y = latencies(3000, 0.005)
    ctl = Learnctl(daemon.address, tmp_path)
    words = [ctl.file(table(a=x[:, 0], b=x[:, 1], y=y)), "--target", "y"]
    assert "task=regress transform=log" in ctl("try", *words)
    assert "Try transform=log" in ctl("learn", "m", *words)
