"""However samples are sent they teach the same, and the replies tell the truth about it."""

import math

import numpy as np
import pytest
from harness import MODELS, floats, mixed_samples, numeric_samples, request

NAMES = ["0", "1", "2", "3", "4"]
LINEAR_RULES = [dict(kernel="linear"), dict(rule="kaczmarz"), dict(rule="bregman")]


def train(client, model, options, requests):
    """Creates a model and pipelines `requests` to it. Returns what it predicted for each row."""
    client.call("create", model=model, **options)
    numbers = [client.send("learn", model=model, predictions=True, **each) for each in requests]
    replies = {number: result for _, number, _, result in (client.receive() for _ in numbers)}
    return [prediction for number in numbers for prediction in replies[number]["predictions"]]


def singly(rows, labels):
    return [dict(x=x, y=y) for x, y in zip(rows, labels)]


def batched(rows, labels, size=None):
    size = size or len(rows)
    starts = range(0, len(rows), size)
    return [dict(rows=rows[at : at + size], labels=labels[at : at + size]) for at in starts]


def packed(batches, columns, pack_labels=floats):
    return [
        dict(rows=floats(batch["rows"]), columns=columns, labels=pack_labels(batch["labels"]))
        for batch in batches
    ]


def assert_same_models(client, options, probes, forms):
    outcomes = {
        name: (train(client, name, options, requests), client.fingerprint(name, probes))
        for name, requests in forms.items()
    }
    expected, *_ = outcomes.values()
    assert [name for name, outcome in outcomes.items() if outcome != expected] == []


def test_every_form_of_numbers_gives_the_same_model(client, options):
    rows, labels = numeric_samples(options["task"], 3000)
    for row in rows[3::7]:
        row[3] = math.nan
    forms = {
        "single": singly(rows, labels),
        "small batches": batched(rows, labels, 7),
        "one batch": batched(rows, labels),
        "named": batched([dict(zip(NAMES, row)) for row in rows], labels, 100),
        "integer keys": batched([dict(enumerate(row)) for row in rows], labels),
        "packed": packed(batched(rows, labels), 5),
        "packed with names": packed(batched(rows, labels, 33), NAMES),
        "packed with listed labels": packed(batched(rows, labels, 1001), 5, list),
    }
    assert_same_models(client, options, rows[:20], forms)


def test_batch_size_does_not_matter_to_mixed_rows(client, options):
    rows, labels = mixed_samples(options["task"], 2000)
    forms = {f"by {size}": batched(rows, labels, size) for size in (13, 2000)}
    assert_same_models(client, options, rows[-20:], {"single": singly(rows, labels), **forms})


def test_packed_columns_may_change_between_requests(client, options):
    rows, labels = numeric_samples(options["task"], 300)
    forms = {"named": [], "packed": []}
    for batch, names in zip(batched(rows, labels, 100), ["abcde", "edcba", "axcye"]):
        forms["named"].append(dict(batch, rows=[dict(zip(names, row)) for row in batch["rows"]]))
        forms["packed"] += packed([batch], list(names))
    assert_same_models(client, options, forms["named"][2]["rows"], forms)


def test_every_form_of_weights_gives_the_same_model(client, options):
    rows, labels = numeric_samples(options["task"], 200)
    weights = [0.5] * 100 + [2] * 100
    halves = batched(rows, labels, 100)
    forms = {
        "single": [dict(one, weight=w) for one, w in zip(singly(rows, labels), weights)],
        "shared": [dict(halves[0], weight=0.5), dict(halves[1], weight=2)],
        "listed": [dict(rows=rows, labels=labels, weights=weights)],
        "packed": [dict(rows=rows, labels=labels, weights=floats(weights))],
    }
    assert_same_models(client, options, rows, forms)
    train(client, "unweighted", options, halves)
    assert client.fingerprint("unweighted", rows) != client.fingerprint("single", rows)


def test_nil_nan_and_no_key_are_all_missing(client, options):
    rows, labels = numeric_samples(options["task"], 300)

    def with_gaps(**gap):
        named = [dict(zip("abcde", row)) for row in rows]
        return [dict(zip("abcd", rows[i]), **gap) if i % 3 == 2 else named[i] for i in range(300)]

    forms = {"absent": with_gaps(), "nil": with_gaps(e=None), "nan": with_gaps(e=math.nan)}
    predictions = [train(client, name, options, batched(forms[name], labels)) for name in forms]
    assert predictions[1] == predictions[2]
    assert predictions[0] == pytest.approx(predictions[1], rel=1e-4)


def test_every_form_of_predict_gives_the_same_answers(client, options):
    rows, labels = numeric_samples(options["task"], 3000)
    train(client, "m", options, batched(rows, labels))
    many = client.call("predict", model="m", rows=rows)
    assert client.call("predict", model="m", rows=floats(rows), columns=5) == many
    assert client.call("predict", model="m", rows=floats(rows), columns=NAMES) == many
    for i in (0, 1500, 2999):
        one = client.call("predict", model="m", x=rows[i])
        assert one == {key: value if key == "seen" else value[i] for key, value in many.items()}


def test_predictions_are_what_predict_said_just_before(client, options):
    rows, labels = mixed_samples(options["task"], 300)
    undisturbed = train(client, "undisturbed", options, batched(rows, labels))
    client.call("create", model="m", **options)
    messages = [
        request(3 * i, "predict", model="m", x={"a": 1e50, "site": "moon", f"new {i}": 1})
        + request(3 * i + 1, "predict", model="m", x=x)
        + request(3 * i + 2, "learn", model="m", x=x, y=y, predictions=True)
        for i, (x, y) in enumerate(zip(rows, labels))
    ]
    results = [result for _, _, _, result in sorted(client.finish(b"".join(messages)))]
    assert [result["y"] for result in results[1::3]] == undisturbed
    assert [result["predictions"][0] for result in results[2::3]] == undisturbed


def test_an_empty_batch_changes_nothing(client):
    client.call("create", model="m", task="regress")
    for empty in (dict(rows=[]), dict(rows=b"", columns=3)):
        assert client.call("learn", model="m", labels=[], **empty)["seen"] == 0
        assert client.call("predict", model="m", **empty) == {
            "y": [],
            "interval": [],
            "novelty": [],
            "seen": 0,
        }


def test_a_new_model_answers_and_has_no_score(client, options):
    client.call("create", model="m", **options)
    status, answer = client.fingerprint("m", [{"a": 1}])
    assert set(status["score"].values()) == {None}
    assert (answer["y"], answer["seen"]) == ([0 if options["task"] == "regress" else None], 0)


def test_regression_scores_match_numpy(client):
    rows, labels = numeric_samples("regress", 3500)
    y = np.array(labels)
    guesses = {
        "model": train(client, "m", MODELS["sgd"], batched(rows, labels)),
        "mean": np.r_[0, np.cumsum(y)[:-1] / np.arange(1, len(y))],
        "last_value": np.r_[0, y[:-1]],
    }
    status = client.call("status", model="m")
    for own, baselines, start in [("score", "baselines", 0), ("recent", "recent_baselines", 2000)]:
        for name, score in dict(status[baselines], model=status[own]).items():
            errors = np.abs(guesses[name] - y)[start:]
            expected = {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.mean(errors)}
            assert score == pytest.approx(expected, rel=1e-9), (own, name)


def test_classification_scores_match_numpy(daemon, client):
    rows, labels = numeric_samples("classify", 500)
    client.call("create", model="m", **MODELS["sgd-classes"])
    messages = [
        request(i, "predict", model="m", x=x) + request(500 + i, "learn", model="m", x=x, y=y)
        for i, (x, y) in enumerate(zip(rows, labels))
    ]
    answers = [result for _, _, _, result in sorted(client.finish(b"".join(messages)))[:500]]
    chances = [answer["probabilities"].get(y, 0) for answer, y in zip(answers, labels)]
    majority = [None]
    for i, y in enumerate(labels, 1):
        majority.append(max(majority[-1], y, key=labels[:i].count))

    def error_rate(guesses):
        return pytest.approx(np.mean([guess != y for guess, y in zip(guesses, labels)]))

    status = daemon.call("status", model="m")
    assert status["score"]["error_rate"] == error_rate(answer["y"] for answer in answers)
    assert status["score"]["log_loss"] == pytest.approx(-np.log(np.maximum(chances, 1e-6)).mean())
    assert status["baselines"]["majority"]["error_rate"] == error_rate(majority)
    assert status["baselines"]["last_value"]["error_rate"] == error_rate([None] + labels)


def test_labels_come_back_in_the_callers_type(client):
    rows, labels = numeric_samples("regress", 200)
    outcomes = []
    for pair in [
        (0, 1),
        (-1, 1),
        (False, True),
        ("no", "yes"),
        ("0", 0),
        (-(2**63), 2**64 - 1),
    ]:
        model, spelt = repr(pair), [repr(label) for label in pair]
        train(client, model, dict(task="classify"), batched(rows, [pair[y > 10] for y in labels]))
        status, answer = client.fingerprint(model, rows)
        assert sorted(map(repr, status["classes"])) == sorted(spelt)
        assert sorted(map(repr, answer["probabilities"][0])) == sorted(spelt)
        errors = status["score"]["error_rate"], status["score"]["log_loss"]
        outcomes.append((errors, [spelt.index(repr(y)) for y in answer["y"]]))
    assert outcomes == outcomes[:1] * len(outcomes)


def test_a_whole_float_label_means_that_integer(client):
    train(client, "m", dict(task="classify"), batched([[1]] * 4, [2.0, 2, -3.0, -0.0]))
    assert repr(client.call("status", model="m")["classes"]) == "[2, -3, 0]"


@pytest.mark.parametrize("rule", [{}, *LINEAR_RULES], ids=str)
def test_a_late_class_and_its_category_are_learnt(client, rule):
    fruit = {"red": "cherry", "green": "lime", "blue": "plum"}
    colours = ["red", "green"] * 500 + list(fruit) * 100
    rows = [{"colour": colour} for colour in colours]
    train(client, "m", dict(task="classify", **rule), batched(rows, [fruit[c] for c in colours]))
    status, answer = client.fingerprint("m", rows[-3:])
    assert answer["y"] == status["classes"] == list(fruit.values())
    assert status["features"] == 1 + len(fruit)


BAD_SAMPLES = [
    ({"new": 1, "a": math.inf}, 1, 1, "bad_feature", "'a'"),
    ({"site": "new", "b": -1e200}, 1, 1, "bad_feature", "'b'"),
    ({"a": [1]}, 1, 1, "bad_feature", "an array"),
    ({"a": b"1"}, 1, 1, "bad_feature", "a bin"),
    ({1.5: 1}, 1, 1, "bad_feature", "1.5"),
    ({7: 1, "7": 2}, 1, 1, "bad_feature", "twice"),
    ("row", 77, 1, "bad_feature", "'row'"),
    (None, 1, 1, "bad_feature", "nil"),
    ({"new": 1}, math.nan, 1, "bad_label", "nan"),
    ({"new": 1}, math.inf, 1, "bad_label", "inf"),
    ({"new": 1}, None, 1, "bad_label", "nil"),
    ({"new": 1}, [1], 1, "bad_label", "an array"),
    ({"new": 1}, 77, -1, "bad_weight", "-1"),
    ({"new": 1}, 77, math.inf, "bad_weight", "inf"),
    ({"new": 1}, 77, math.nan, "bad_weight", "nan"),
    ({"new": 1}, 77, "heavy", "bad_weight", "weight"),
]


def test_a_bad_row_is_refused_alone_and_teaches_nothing(client, options):
    rows, labels = mixed_samples(options["task"], 200)
    expected = train(client, "clean", options, batched(rows, labels))
    samples = [(x, y, 1) for x, y in zip(rows, labels)]
    for i, bad in enumerate(BAD_SAMPLES):
        samples.insert(10 * i, bad[:3])
        expected.insert(10 * i, None)
    client.call("create", model="m", **options)
    batch = dict(zip(["rows", "labels", "weights"], zip(*samples)))
    reply = client.call("learn", model="m", predictions=True, **batch)
    assert (reply["learned"], reply["seen"], reply["predictions"]) == (200, 200, expected)
    assert len(reply["refused"]) == len(BAD_SAMPLES)
    for i, (refused, (*_, code, cause)) in enumerate(zip(reply["refused"], BAD_SAMPLES)):
        assert (refused["row"], refused["code"]) == (10 * i, code) and cause in refused["message"]
    assert client.fingerprint("m", rows) == client.fingerprint("clean", rows)


def test_a_bad_packed_row_is_refused_alone_and_teaches_nothing(client, options):
    rows, labels = numeric_samples(options["task"], 100)
    expected = train(client, "clean", options, batched(rows, labels))
    bad = [1, 2, -math.inf, 4, 5]
    rows = [bad, *rows[:50], bad, rows[0], *rows[50:]]
    labels = [1, *labels[:50], 1, math.nan, *labels[50:]]
    predictions = train(client, "m", options, packed(batched(rows, labels), NAMES))
    assert predictions == [None, *expected[:50], None, None, *expected[50:]]


def test_weight_zero_teaches_nothing(client, options):
    rows, labels = mixed_samples(options["task"], 200)
    first, second = batched(rows, labels, 100)
    expected = train(client, "clean", options, [first, second])
    ignored = dict(x={"a": 1e6, "new": 1}, y=77, weight=0)
    assert train(client, "m", options, [first, ignored, second])[101:] == expected[100:]


@pytest.mark.parametrize("rule", LINEAR_RULES, ids=str)
def test_a_step_that_diverges_is_named_and_leaves_finite_weights(client, rule):
    rows, labels = numeric_samples("regress", 1000)
    client.call("create", model="m", task="regress", step=1000, scale=False, **rule)
    refused = client.call("learn", model="m", rows=rows, labels=labels)["refused"]
    assert {row["code"] for row in refused} == {"diverged"} and "step" in refused[0]["message"]
    assert np.isfinite(list(client.call("weights", model="m")["weights"].values())).all()


def weighed(row, weights, bias):
    terms = [(f"{k}={v}", 1) if isinstance(v, str) else (k, v) for k, v in row.items()]
    return bias + sum(weights[name] * value for name, value in terms)


def rows_in_raw_units(task):
    rows, labels = numeric_samples(task, 600)
    return [dict(zip("abcde", row), site=f"s{i % 3}") for i, row in enumerate(rows)], labels


@pytest.mark.parametrize("form", [{}, dict(bias=False), dict(sparse=True), dict(scale=False)])
@pytest.mark.parametrize("rule", LINEAR_RULES, ids=str)
def test_weights_reproduce_predictions_in_the_callers_units(client, rule, form):
    rows, labels = rows_in_raw_units("regress")
    train(client, "m", dict(task="regress", **rule, **form), batched(rows, labels))
    line = client.call("weights", model="m")
    expected = client.call("predict", model="m", rows=rows)["y"]
    assert min(labels) > 0
    assert [max(weighed(row, **line), 0) for row in rows] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("rule", LINEAR_RULES, ids=str)
def test_weights_reproduce_two_classes_and_then_three(client, rule):
    rows, labels = rows_in_raw_units("classify")
    train(client, "m", dict(task="classify", **rule), batched(rows[:300], labels[:300]))
    line = client.call("weights", model="m")
    assert line.pop("class") == 1
    expected = client.call("predict", model="m", rows=rows)["y"]
    assert [weighed(row, **line) > 0 for row in rows] == expected

    client.call("learn", model="m", rows=rows[300:], labels=labels[300:])
    lines = client.call("weights", model="m")
    weights = [{name: each[y] for name, each in lines["weights"].items()} for y in range(3)]
    scores = [[weighed(row, weights[y], lines["bias"][y]) for y in range(3)] for row in rows]
    assert np.argmax(scores, axis=1).tolist() == client.call("predict", model="m", rows=rows)["y"]


def test_many_interleaved_models_stay_apart(daemon, client):
    kinds = list(MODELS.values())
    data = [mixed_samples(options["task"], 40, seed) for seed, options in enumerate(kinds)]
    alone = []
    for k, options in enumerate(kinds):
        train(client, f"alone {k}", options, batched(*data[k]))
        alone.append(client.fingerprint(f"alone {k}", data[k][0]))
    models = {f"m{i}": i % len(kinds) for i in range(300)}
    messages = [request(0, "create", model=name, **kinds[k]) for name, k in models.items()]
    messages += [
        request(0, "learn", model=name, x=data[k][0][i], y=data[k][1][i])
        for i in range(40)
        for name, k in models.items()
    ]
    client.finish(b"".join(messages))
    with daemon.connect() as reader:
        assert all(reader.fingerprint(name, data[k][0]) == alone[k] for name, k in models.items())
