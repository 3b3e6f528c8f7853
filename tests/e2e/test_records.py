"""Flat records, and the options that wire a model to them."""

import math
from datetime import datetime, timedelta, timezone

import msgpack
import numpy as np
import pytest
from configured import Configured
from harness import Client, Daemon, mixed_samples, until

SECOND = 10**9
PUMP = dict(task="regress", kernel="linear", target="power")


def record(model, time, **fields):
    return "record", dict(model=model, x=fields, time=time)


def readings(count, start=0):
    return [
        record("pump", i * SECOND, rpm=i % 50, power=i % 7) for i in range(start, start + count)
    ]


def totals(results):
    return tuple(sum(result[key] for result in results) for key in ("learned", "duplicates"))


def date(text):
    return msgpack.ExtType(1, text.encode())


def test_records_teach_as_samples_do(daemon, client, options):
    rows, labels = mixed_samples(options["task"], 60)
    client.call("create", model="samples", **options)
    client.call("create", model="records", target="y", key="unit", **options)
    expected = client.call("learn", model="samples", rows=rows, labels=labels, predictions=True)
    answers = client.pipeline(
        [
            ("record", dict(model="records", x={"y": y, **x, "unit": 7}, time=i, predictions=True))
            for i, (x, y) in enumerate(zip(rows, labels))
        ]
    )
    assert [answer["y"] for answer in answers] == expected["predictions"]
    daemon.crash_and_restart()
    assert daemon.call("predict", model="records", rows=rows) == daemon.call(
        "predict", model="samples", rows=rows
    )


def test_the_answer_is_what_predict_gave_before(client, options):
    rows, labels = mixed_samples(options["task"], 41)
    client.call("create", model="m", target="y", **options)
    client.call("learn", model="m", rows=rows[:40], labels=labels[:40])
    expected = client.call("predict", model="m", x=rows[40])
    expected.pop("unknown", None)
    asked = client.call("record", model="m", x=rows[40], predictions=True)
    assert asked == dict(expected, model="m", learned=0, duplicates=0)
    taught = client.call("record", model="m", x={**rows[40], "y": 1}, time=5, predictions=True)
    assert taught == dict(asked, learned=1, seen=41, label=1, time=5)


@pytest.mark.parametrize("label", [{}, {"power": None}, {"power": math.nan}])
def test_a_record_without_its_target_changes_nothing(daemon, client, label):
    client.call("create", model="pump", **PUMP)
    client.call("create", model="fan/*", **PUMP)
    before = client.call("export", model="pump")
    for model in "pump", "fan/1":
        assert client.call("record", model=model, x=dict(rpm=1, **label), time=1)["learned"] == 0
    assert client.call("export", model="pump") == before
    assert [model["name"] for model in client.call("list")["models"]] == ["fan/*", "pump"]
    assert "a record without 'power' is only predicted" in daemon.log()


def test_a_model_that_could_never_learn_says_how_to_mend_that(client):
    client.call("create", model="pump", task="regress")
    assert "target=FIELD" in client.refusal("record", model="pump", x={"power": 1}).message
    client.call("set", model="pump", target="power")
    assert client.call("record", model="pump", x={"power": 1})["learned"] == 1


@pytest.mark.parametrize("stop", ["kill", "stop"])
def test_a_resent_record_is_learnt_once_across_a_restart(daemon, stop):
    with daemon.connect() as client:
        client.call("create", model="pump", **PUMP)
        assert totals(client.pipeline(readings(3000))) == (3000, 0)
    getattr(daemon, stop)()
    daemon.start()
    with daemon.connect() as client:
        assert totals(client.pipeline(readings(3010))) == (10, 3000)


def test_only_the_same_time_and_fields_make_a_duplicate(client):
    client.call("create", model="pump", **PUMP)
    first = record("pump", 10**18, rpm=1, site="a", power=2)
    others = [
        record("pump", 10**18 + 1, rpm=1, site="a", power=2),
        record("pump", -5, rpm=1, site="a", power=2),
        record("pump", 10**18, rpm=1, site="b", power=2),
        record("pump", 10**18, rpm=2, site="a", power=1),
        *[record("pump", None, rpm=1, site="a", power=2)] * 2,
    ]
    assert totals(client.pipeline([first, *others])) == (7, 0)
    assert totals(client.pipeline([record("pump", 10**18, power=2, site="a", rpm=1)])) == (0, 1)


def test_the_memory_of_records_is_bounded(client):
    client.call("create", model="pump", **PUMP)
    client.pipeline(readings(2 * 65536 + 10))
    assert len(client.call("export", model="pump")["data"]) < 8 * 65536 + 10000
    assert totals(client.pipeline(readings(100, start=65536))) == (0, 100)
    assert totals(client.pipeline(readings(100))) == (100, 0)


def test_a_refused_record_teaches_nothing_and_may_come_again(client):
    client.call("create", model="pump", **PUMP)
    before = client.call("export", model="pump")
    for _ in range(2):
        assert (
            client.refusal("record", model="pump", x={"power": "high"}, time=1).code == "bad_label"
        )
    assert client.refusal("record", model="pump", x=[1]).code == "bad_request"
    assert client.refusal("record", model="pump", x={}, time=2**63).code == "bad_request"
    assert client.call("export", model="pump") == before


@pytest.mark.parametrize("how", ["restore", "promote", "import"])
def test_wiring_and_known_records_stay_with_the_name(client, how):
    client.call("create", model="pump", task="regress", kernel="linear")
    client.call("snapshot", model="pump", snapshot="bare")
    data = client.call("export", model="pump")["data"]
    client.call("set", model="pump", target="power")
    client.call("challenge", model="pump", rule="kaczmarz")
    client.pipeline(readings(10))
    client.call(
        how,
        model="pump",
        **{"restore": {"snapshot": "bare"}, "import": {"data": data}}.get(how, {}),
    )
    assert totals(client.pipeline(readings(12))) == (2, 10)


def test_set_changes_only_wiring_and_lasts(daemon, client):
    created = client.call("create", model="pump", key="device", **PUMP)
    assert client.refusal("set", model="pump", rule="bregman").code == "bad_option"
    assert client.refusal("set", model="pump", trget="kw").code == "unknown_key"
    for bad in "", 7, "a\nb", "x" * 1025, "device":
        assert client.refusal("set", model="pump", target=bad).code == "bad_option"
    assert client.call("create", model="pump", task="regress", kernel="linear") == created
    assert "with set" in client.refusal("create", model="pump", key="unit", **PUMP).message
    assert "with set" in client.refusal("challenge", model="pump", rule="bregman", key="k").message
    del created["key"]
    changed = client.call("set", model="pump", target="kw", key=None, calendar=True)
    assert changed == dict(created, target="kw", calendar=True)
    daemon.crash_and_restart()
    assert daemon.call("status", model="pump")["options"] == changed


def test_a_restore_does_not_bring_old_wiring_back(client):
    client.call("create", model="pump", **PUMP)
    client.call("snapshot", model="pump", snapshot="wired")
    unwired = client.call("set", model="pump", target=None)
    client.call("restore", model="pump", snapshot="wired")
    assert client.call("status", model="pump")["options"] == unwired


def test_the_log_says_when_a_trained_model_only_predicts(daemon, client):
    client.call("create", model="pump", task="regress")
    client.call("learn", model="pump", x={"rpm": 1}, y=1)
    client.pipeline(readings(3))
    assert daemon.log().count("has no target") == 1
    client.call("set", model="pump", target="Power")
    client.pipeline(readings(3))
    assert daemon.log().count("a record without 'Power'") == 1


def test_wiring_that_the_settings_do_not_name_outlasts_a_reload(tmp_path):
    with Configured(tmp_path, "[model pump]\ntask = regress\nkey = unit\n") as daemon:
        daemon.call("set", model="pump", target="power")
        daemon.reload("[model pump]\ntask = regress\nkey =\n")
        options = daemon.call("status", model="pump")["options"]
        assert options["target"] == "power" and "key" not in options


def test_an_integer_means_the_category_that_is_spelt_so(client):
    client.call("create", model="pump", **PUMP)
    client.pipeline([record("pump", None, line=str(i % 3), power=40 * (i % 3)) for i in range(90)])
    answers = client.call("predict", model="pump", rows=[{"line": 2}, {"line": "2"}])["y"]
    assert answers[0] == answers[1] == pytest.approx(80, abs=5)


def test_a_model_that_cannot_fit_does_not_hold_up_the_others(tmp_path):
    with Daemon(tmp_path, "--max-memory", "8M", "--lines", tmp_path / "lines") as daemon:
        daemon.call("create", model="pump/*", key="id", **PUMP)
        hog = (",".join(f'f{j}="{i}"' for j in range(100)) for i in range(1500))
        lines = [f"pump,id=hog {fields},power=1\n" for fields in hog] + ["pump,id=ok a=1,power=1\n"]
        with Client(str(tmp_path / "lines")) as sender:
            sender.socket.sendall("".join(lines).encode())
            until(lambda: daemon.call("list", prefix="pump/ok")["models"])
        assert "memory" in daemon.log()


def test_a_device_is_wired_as_its_template_and_not_as_its_seed(client):
    client.call("create", model="pooled", task="regress", target="kw")
    client.call("create", model="pump/*", start_from="pooled", target="power", key="device")
    assert client.call("record", model="pump/7", x=dict(device=7, rpm=1, power=2))["learned"] == 1
    assert list(client.call("explain", model="pump/7")["importance"]) == ["rpm"]


def rush_hours(count):
    """Hourly, with a daily swing that is gone at weekends."""
    times = [datetime(2026, 3, 2, tzinfo=timezone.utc) + timedelta(hours=i) for i in range(count)]
    return times, [(t.weekday() < 5) * 10 * math.sin(math.pi * t.hour / 24) ** 4 for t in times]


def test_a_date_becomes_a_few_features_in_whichever_way_it_comes(client):
    times, labels = rush_hours(1500)
    texts = [f"{time:%Y-%m-%d %H:%M}" for time in times]
    stamps = [msgpack.Timestamp.from_datetime(time) for time in times]
    for model in "extension", "stamp", "field", "calendar":
        client.call("create", model=model, task="regress", target="y", calendar=model == "calendar")
    client.call("learn", model="extension", rows=[{"t": date(t)} for t in texts], labels=labels)
    client.call("learn", model="stamp", rows=[{"t": t} for t in stamps], labels=labels)
    client.pipeline([record("field", None, t=t, y=y) for t, y in zip(texts, labels)])
    client.pipeline([record("calendar", t.to_unix_nano(), y=y) for t, y in zip(stamps, labels)])

    status = client.call("status", model="extension")
    assert status["features"] == 13
    assert status["recent"]["rmse"] < 0.3 * np.std(labels)
    for model in "stamp", "field", "calendar":
        assert client.call("status", model=model)["score"] == status["score"]
    assert list(client.call("explain", model="field", x={"t": texts[12]})["shares"]) == ["t"]
    noon = [{"t": "2026-05-06T12:00:00+02:00"}, {"t": "2026-05-09 12:00"}]
    assert client.call("predict", model="extension", rows=noon)["y"] == pytest.approx(
        [10, 0], abs=2
    )
    assert client.call("trace", model="field")["features"] == [{"name": "t", "date": True}]


def test_the_parts_of_a_date_have_their_names(client):
    client.call(
        "create", model="m", task="regress", kernel="linear", scale=False, step=1, bias=False
    )
    client.call("learn", model="m", x={"d": date("1969-12-28"), "t": date("06:00")}, y=1)
    weights = client.call("weights", model="m")["weights"]
    season = 2 * math.pi * -4 / 365.2425
    assert weights == pytest.approx(
        {
            "d=season (sin)": math.sin(season),
            "d=season (cos)": math.cos(season),
            "d=weekend": 1,
            "d=Sunday": 1,
            "t=time of day (sin)": 1,
            "t=time of day (cos)": 0,
        }
    )


def test_a_plain_string_stays_a_category_and_a_false_date_is_refused(client):
    client.call("create", model="m", task="regress")
    client.call("learn", model="m", x={"day": "2026-01-01"}, y=1)
    assert client.call("trace", model="m")["features"][0]["categories"] == ["2026-01-01"]
    false = [
        "2026-02-29",
        "2026-13-01",
        "2026-00-10",
        "24:01",
        "12:60",
        "2026-01-01 ",
        "12:00+1",
        "",
    ]
    rows = [{"t": date(text)} for text in false] + [{"t": msgpack.ExtType(2, b"12:00")}]
    rows.append({str(i): date("12:00") for i in range(65)})
    result = client.call("learn", model="m", rows=rows, labels=[1] * len(rows))
    assert [each["code"] for each in result["refused"]] == ["bad_feature"] * 9 + ["limit_exceeded"]
