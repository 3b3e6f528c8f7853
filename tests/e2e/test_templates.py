"""Templates, and models that start from another."""

import pytest
from harness import MODELS, SANITIZED, Daemon, floats, mixed_samples, numeric_samples

SAMPLE = dict(x={"a": 1}, y=1)
ROWS, LABELS = numeric_samples("regress", 500)


def names(client):
    return [model["name"] for model in client.call("list")["models"]]


def answers(client, model):
    return client.call("predict", model=model, rows=ROWS[:20])["y"]


def pooled(client):
    client.call("create", model="pooled", task="regress", budget=32)
    client.call("learn", model="pooled", rows=ROWS, labels=LABELS, source="s", seq=1)


def test_the_first_sample_makes_the_model_that_create_would(daemon, client, options):
    rows, labels = mixed_samples(options["task"], 200)
    client.call("create", model="pump/*", **options)
    client.call("create", model="plain", **options)
    daemon.crash_and_restart()
    for model in ("pump/7", "plain"):
        assert daemon.call("learn", model=model, rows=rows, labels=labels)["seen"] == 200
    daemon.crash_and_restart()
    assert daemon.call("export", model="pump/7") == daemon.call("export", model="plain")
    assert names(daemon) == ["plain", "pump/*", "pump/7"]


def test_the_longest_template_wins(client):
    for budget, template in enumerate(["*", "pump/*", "pump/north/*", "pump/7*"], 10):
        client.call("create", model=template, task="regress", budget=budget)
    expected = {"fan": 10, "pump/": 11, "pump/north": 11, "pump/north/1": 12, "pump/7": 13}
    for model, budget in {**expected, "m" * 255: 10}.items():
        client.call("learn", model=model, **SAMPLE)
        assert client.call("status", model=model)["options"]["budget"] == budget


def test_asking_makes_no_model_unless_a_label_is_to_come(client):
    client.call("create", model="pump/*", task="regress")
    assert client.call("predict", model="pump/1", x={"a": 1})["seen"] == 0
    assert len(client.call("predict", model="pump/1", rows=ROWS * 40)["y"]) == 20_000
    assert client.refusal("status", model="pump/1").code == "no_such_model"
    client.call("predict", model="pump/2", x={"a": 1}, id=1)
    assert client.call("label", model="pump/2", id=1, y=3)["seen"] == 1
    assert names(client) == ["pump/*", "pump/2"]


@pytest.mark.parametrize(
    "model, keys, code",
    [
        ("pump/1", dict(x={"a": 1}), "bad_request"),
        ("pump/1", dict(source="s", seq=5, **SAMPLE), "seq_gap"),
        ("pump/\n", SAMPLE, "bad_request"),
        ("pump/" + "x" * 251, SAMPLE, "no_such_model"),
        ("pump/*", SAMPLE, "bad_request"),
        ("pump/1*", SAMPLE, "bad_request"),
        ("pump", SAMPLE, "no_such_model"),
    ],
)
def test_a_request_that_fails_leaves_no_model(client, model, keys, code):
    client.call("create", model="pump/*", task="regress")
    assert client.refusal("learn", model=model, **keys).code == code
    assert names(client) == ["pump/*"]


def test_create_with_no_options_uses_the_template_and_with_options_its_own(client):
    options = client.call("create", model="pump/*", **MODELS["bregman"])
    assert client.call("create", model="pump/1") == client.call("create", model="pump/1") == options
    assert client.call("create", model="pump/3", task=None) == options
    assert client.call("create", model="pump/2", task="classify")["rule"] == "sgd"
    assert "task is required" in client.refusal("create", model="fan").message


def test_dropping_a_template_leaves_its_models(client):
    client.call("create", model="pump/*", task="regress")
    client.call("learn", model="pump/1", **SAMPLE)
    client.call("drop", model="pump/*")
    assert client.call("learn", model="pump/1", **SAMPLE)["seen"] == 2
    assert client.refusal("learn", model="pump/2", **SAMPLE).code == "no_such_model"


def test_devices_count_towards_the_limit_on_models(tmp_path):
    with Daemon(tmp_path, "--max-models", "2") as daemon, daemon.connect() as client:
        client.call("create", model="*", task="regress")
        client.call("learn", model="one", **SAMPLE)
        assert "max_models" in client.refusal("learn", model="two", **SAMPLE).message


def test_writers_that_race_to_a_new_device_all_teach_one_model(daemon, client):
    pooled(client)
    client.call("create", model="pump/*", start_from="pooled")
    daemon.crash_and_restart()  # so that the template and its seed must be loaded
    writers = [daemon.connect() for _ in range(12)]
    with daemon.paused():
        for i, writer in enumerate(writers):
            writer.send("learn", model=f"pump/{i % 2}", **SAMPLE)
    seen = [writer.finish()[0][3]["seen"] for writer in writers]
    assert sorted(seen) == sorted([*range(1, 7)] * 2)


def test_a_model_that_starts_from_another_knows_all_it_knew_and_has_no_past(client):
    pooled(client)
    client.call("predict", model="pooled", x=ROWS[0], id=1)
    options = client.call("create", model="new", start_from="pooled")
    status = client.call("status", model="new", source="s")
    assert options["budget"] == 32 and answers(client, "new") == answers(client, "pooled")
    assert (status["seen"], status["next_seq"], status["start_from"]) == (0, 1, "pooled")
    assert status["score"]["rmse"] is None and status["pending"]["waiting"] == 0
    client.call("learn", model="new", **SAMPLE)
    assert client.call("create", model="new", start_from="pooled") == options
    assert (client.seen("new"), client.seen("pooled")) == (1, 500)


def test_a_start_that_cannot_be_made_is_refused(client):
    pooled(client)
    for keys, code in [
        (dict(model="new", start_from="absent"), "no_such_model"),
        (dict(model="new", start_from="pooled", task="classify"), "bad_option"),
        (dict(model="pooled", start_from="pooled"), "model_exists"),
    ]:
        assert client.refusal("create", **keys).code == code
    assert names(client) == ["pooled"]


def test_a_device_starts_from_the_seed_as_it_is_then_or_else_as_it_was(daemon, client):
    pooled(client)
    client.call("create", model="pump/*", start_from="pooled")
    earlier = answers(client, "pooled")
    client.call("learn", model="pooled", rows=ROWS, labels=LABELS)
    daemon.crash_and_restart()
    daemon.call("create", model="pump/1")
    assert answers(daemon, "pump/1") == answers(daemon, "pump/2") == answers(daemon, "pooled")
    daemon.call("drop", model="pooled")
    assert answers(daemon, "pump/2") == earlier != answers(daemon, "pump/1")


def test_a_device_that_starts_from_the_pool_does_far_better_at_first(client):
    pooled(client)
    client.call("create", model="warm/*", start_from="pooled")
    client.call("create", model="cold/*", task="regress", budget=32)
    rows, labels = numeric_samples("regress", 30, seed=1)
    errors = []
    for model in ("warm/1", "cold/1"):
        client.call("learn", model=model, rows=rows, labels=labels)
        errors.append(client.call("status", model=model)["score"]["mae"])
    assert errors[0] < errors[1] / 2


def test_an_imported_template_gives_what_it_holds_and_follows_no_other_model(client):
    pooled(client)
    client.call("create", model="copy", start_from="pooled")
    client.call("import", model="pump/*", **client.call("export", model="copy"))
    client.call("learn", model="pooled", rows=ROWS, labels=LABELS)
    assert answers(client, "pump/1") == answers(client, "copy") != answers(client, "pooled")


def test_copying_leaves_the_seed_as_it_was_at_every_age(client, rule):
    for model in ("pooled", "twin"):
        client.call("create", model=model, task="regress", **rule)
    client.call("create", model="pump/*", start_from="pooled")
    calls = []
    for x, y in zip(ROWS[:300], LABELS):
        calls += [("learn", dict(model=model, x=x, y=y)) for model in ("pooled", "twin")]
        calls += [("predict", dict(model=model, x=ROWS[-1])) for model in ("pump/1", "pooled")]
    results = client.pipeline(calls)
    assert [each["y"] for each in results[2::4]] == [each["y"] for each in results[3::4]]
    assert client.call("export", model="pooled") == client.call("export", model="twin")


def test_an_imported_template_has_no_challenger_to_name_a_seed(client):
    pooled(client)
    client.call("create", model="m", task="regress")
    client.call("challenge", model="m", start_from="pooled")
    client.call("import", model="pump/*", **client.call("export", model="m"))
    assert client.refusal("promote", model="pump/*").code == "no_challenger"


def test_a_crowd_of_new_devices_waits_for_room_and_holds_no_copies(tmp_path):
    rows, labels = numeric_samples("regress", 1500, columns=30)
    with Daemon(tmp_path, "--max-memory", "16M") as daemon:
        daemon.call("create", model="pooled", task="regress")
        daemon.call("learn", model="pooled", rows=floats(rows), columns=30, labels=labels)
        daemon.call("create", model="pump/*", start_from="pooled")
        daemon.crash_and_restart()
        devices = [daemon.connect() for _ in range(150)]
        with daemon.paused():
            for i, device in enumerate(devices):
                device.send("learn", model=f"pump/{i}", **SAMPLE)
        assert [device.finish()[0][2] for device in devices] == [None] * len(devices)
        assert SANITIZED or daemon.memory("VmHWM") < 40 << 20
