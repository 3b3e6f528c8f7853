"""The Python client teaches a model just what plain calls with the same values would."""

import datetime
import decimal
import os
import re
import shutil
import subprocess
import sys

import msgpack
import numpy as np
import pandas as pd
import pytest
from harness import ROOT, mixed_samples, numeric_samples
from packaged import SOURCE, learnd

LINEAR = dict(task="regress", rule="kaczmarz")
COUNT = 600
NOISE = np.random.default_rng(0).normal(size=(COUNT, 2))
STEPS = np.arange(COUNT) * 7 % 50


@pytest.fixture
def python(daemon):
    with learnd.Client(daemon.address) as connected:
        yield connected


@pytest.fixture
def sent(monkeypatch):
    """The params of every request that goes out."""
    requests, send = [], learnd.channel.Channel.send

    def spy(channel, data):
        requests.append(msgpack.unpackb(data, strict_map_key=False, unicode_errors="replace")[3][0])
        send(channel, data)

    monkeypatch.setattr(learnd.channel.Channel, "send", spy)
    return requests


def date(text):
    return msgpack.ExtType(1, text.encode())


def assert_taught(client, model, rows, labels, **more):
    """That `model` is what these plain rows make of a new one."""
    client.call("create", model="plain", **model.status()["options"])
    assert client.call("learn", model="plain", rows=rows, labels=labels, **more)["refused"] == []
    assert client.fingerprint(model.name, rows[:20]) == client.fingerprint("plain", rows[:20])
    client.call("drop", model="plain")


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_one_row_at_a_time(python, client, task):
    model = python.model("m", task, budget=16)
    rows, labels = mixed_samples(task, 30)
    for row, label in zip(rows, labels):
        model.learn_one(row, label, w=2)
    assert_taught(client, model, rows, labels, weight=2)
    reply = client.call("predict", model="m", x=rows[0])
    assert (model.predict_one(rows[0]), model.predict_details(rows[0])) == (reply["y"], reply)
    assert model.predict(rows).tolist() == client.call("predict", model="m", rows=rows)["y"]
    if task == "classify":
        assert model.predict_proba_one(rows[0]) == reply["probabilities"]
    else:
        assert not hasattr(model, "classes_")
        with pytest.raises(learnd.Error, match="predicts numbers"):
            model.predict_proba(rows)


@pytest.mark.parametrize(
    "classes", [["z", "a", "m"], [True, False], [2**53 + 1, -1, 2**24 + 1], [3, 1, 2]], ids=str
)
def test_classes_keep_their_type_and_order_the_probabilities(python, classes):
    model = python.model("m", "classify", rule="kaczmarz")
    assert model.predict_proba(NOISE).shape == (COUNT, 0) and model.predict_one([1, 2]) is None
    which = STEPS % len(classes)
    x, y = np.eye(3)[which], np.array(classes)[which]
    assert model.partial_fit(x, y, classes=classes) is model
    assert model.classes_.tolist() == sorted(classes) and model.classes_.dtype == y.dtype
    assert model.predict(x).dtype == y.dtype and (model.predict(x) == y).all()
    assert (model.classes_[model.predict_proba(x).argmax(axis=1)] == y).all()
    assert model.predict_proba(x[:0]).shape == (0, len(classes))


def test_labels_of_several_types_stay_apart(python):
    model = python.model("m", "classify").partial_fit([[1], [2], [3]], ["7", 7, np.int8(5)])
    assert model.classes_.tolist() == [5, 7, "7"]


LAYOUTS = {
    "float32": lambda x: x.astype("f4"),
    "float64": lambda x: x,
    "big-endian": lambda x: x.astype(">f4"),
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "masked": lambda x: np.ma.masked_equal(np.nan_to_num(x, nan=-9), -9),
    "frame": pd.DataFrame,
    "nullable": lambda x: pd.DataFrame(x).astype("Float64"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_go_packed_however_they_lie(python, client, sent, layout):
    rows, labels = numeric_samples("regress", COUNT)
    x, weights = np.array(rows), (STEPS % 3).tolist()
    x[5, 1] = np.nan
    model = python.model("m", **LINEAR)
    model.partial_fit(LAYOUTS[layout](x), np.c_[labels], sample_weight=pd.Series(weights))
    assert all(isinstance(sent[-1][key], bytes) for key in ("rows", "labels", "weights"))
    assert_taught(client, model, x.tolist(), labels, weights=weights)
    wanted = client.call("predict", model="m", rows=x.tolist())["y"]
    assert model.predict(LAYOUTS[layout](x)).tolist() == wanted


def test_ordinary_doubles_are_narrowed(python, sent):
    rare = np.where(STEPS == 0, NOISE[:, 0], 0)
    x = np.c_[NOISE * [1e-6, 1e5], 1013 + 5 * NOISE[:, 0], rare, np.ones(COUNT), NOISE * np.nan]
    python.model("m", **LINEAR).partial_fit(x, NOISE[:, 0])
    assert sent[-1]["rows"] == x.astype("<f4").tobytes()
    assert sent[-1]["labels"] == NOISE[:, 0].tolist()


DELICATE = {
    "timestamp": 1.7e9 + STEPS,
    "timestamps of years": 1.7e9 + STEPS * 1e6 + 1,
    "stray zero": np.where(STEPS == 0, 0, 1e6 + STEPS / 1000),
    "gaps": np.where(STEPS % 2, np.nan, 1e6 + STEPS / 1000),
    "latitude": 52.52 + STEPS * 1e-6,
    "counter": 2**24 + STEPS,
    "one large integer": np.where(np.arange(COUNT) == 1, -(2**24) - 1, STEPS),
    "constant": np.full(COUNT, 0.1),
    "huge": STEPS * 1e60,
    "tiny": STEPS * 1e-60,
}


@pytest.mark.parametrize("column", DELICATE)
def test_what_float32_would_spoil_goes_exactly(python, client, sent, column):
    x, y = np.c_[STEPS % 7, DELICATE[column]], 1.7e9 + STEPS
    frame = pd.DataFrame({"a": STEPS % 7, "b": DELICATE[column]})
    records = frame.to_dict("records")
    for i, (table, rows) in enumerate(
        [(x, x.tolist()), (frame, records), (frame[:9], records[:9])]
    ):
        model = python.model(f"m{i}", **LINEAR).partial_fit(table, y[: len(rows)])
        np.testing.assert_equal(sent[-1]["rows"], rows)
        assert_taught(client, model, rows, y[: len(rows)].tolist())


def test_a_frame_of_every_type(python, client):
    times = pd.to_datetime(["2027-01-31 17:05:59", None])
    frame = pd.DataFrame(
        {
            "text": ["a", np.nan],
            "string": pd.array(["b", None], "string"),
            "category": pd.Categorical([7.0, None]),
            "band": pd.cut([1, np.nan], [0, 2]),
            "flag": [True, False],
            "maybe": pd.array([True, None], "boolean"),
            "count": pd.array([2**40 + 1, None], "Int64"),
            "naive": times,
            "zoned": times.tz_localize(datetime.timezone(datetime.timedelta(hours=9))),
            "day": [datetime.date(2027, 7, 1), None],
            "lapse": pd.to_timedelta([90, None], "s"),
            3: [decimal.Decimal("1.5"), pd.NA],
        }
    )
    full = dict(text="a", string="b", category="7", band="(0, 2]", flag=True, maybe=True)
    full |= dict(count=2**40 + 1, naive=date("2027-01-31T17:05:59"))
    full |= dict(zoned=date("2027-01-31T17:05:59+09:00"), day=date("2027-07-01"), lapse=90)
    full["3"] = 1.5
    model = python.model("m", **LINEAR).partial_fit(frame, pd.Series([1, 2], dtype="Int64"))
    assert_taught(client, model, [full, dict.fromkeys(full) | dict(flag=False)], [1, 2])


def test_single_values_of_numpy_and_pandas(python, sent):
    pairs = [
        (np.float32(1.5), 1.5),
        (np.longdouble(2), 2.0),
        (np.uint64(2**63), 2**63),
        (2**80, 2.0**80),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.array(4), 4),
        (np.datetime64("2027-03"), date("2027-03-01")),
        (np.datetime64("2027-03-02T04", "ns"), date("2027-03-02T04:00:00")),
        (datetime.time(17, 5), date("17:05:00")),
        (pd.Period("2027-03"), date("2027-03-01T00:00:00")),
        (np.timedelta64(1500, "ms"), 1.5),
        *[(gap, None) for gap in (np.datetime64("NaT"), pd.NaT, pd.NA, np.ma.masked)],
    ]
    model = python.model("m", **LINEAR)
    model.learn_one([given for given, _ in pairs], np.float16(2), np.int32(1))
    assert repr(sent[-1]["rows"]) == repr([[wanted for _, wanted in pairs]])
    model.predict_one(pd.Series({"a": 1, "b": "c"}))
    assert sent[-1]["x"] == {"a": 1, "b": "c"}
    model.partial_fit(np.array([(1, "c")], [("a", "i4"), ("b", "U1")]), [1])
    assert sent[-1]["rows"] == [{"a": 1, "b": "c"}]


def test_empty_and_misshapen_input(python):
    model = python.model("m", **LINEAR)
    for empty in [], np.empty((0, 3)), np.array([]), pd.DataFrame({"a": [], "b": []}):
        assert model.partial_fit(empty, []).predict(empty).shape == (0,)
    for x, y, cause in [
        (np.ones(3), [1, 2, 3], "reshape"),
        (np.ones((3, 1)), [1, 2], "3 rows but 2 labels"),
        (np.ones((2, 1)), np.ones((2, 2)), "one value for each row"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [1], "two columns named 'a'"),
        ([[{1}]], [1], "type set"),
        (np.ones((1, 1), complex), [1], "type complex"),
    ]:
        with pytest.raises(learnd.Error, match=cause):
            model.partial_fit(x, y)
    assert model.status()["seen"] == 0
    assert model.partial_fit(np.empty((2, 0)), [1, 1]).status()["seen"] == 2


def test_refused_rows_are_raised_once_the_rest_is_learnt(python, sent):
    x, y = np.ones((40_000, 2), "f4"), np.ones(40_000)
    x[3, 0], y[39_000] = np.inf, np.nan
    model = python.model("m", **LINEAR)
    with pytest.raises(learnd.Refused, match="rows refused: 2, first row 3") as raised:
        model.partial_fit(x, y)
    assert [each[:2] for each in raised.value.refused] == [
        (3, "bad_feature"),
        (39_000, "bad_label"),
    ]
    assert [params["seq"] for params in sent[1:]] == [1, 16385, 32769]
    for row, label in ([1, 2], None), (["\ud800"], 1):
        with pytest.raises(learnd.Refused):
            model.learn_one(row, label)
    assert model.status()["seen"] == 39_998
    with pytest.raises(learnd.Error, match="from row 4096: row 4"):
        model.predict(np.roll(x, 4097, axis=0))


def test_a_value_that_cannot_be_sent_says_where_learning_stopped(python):
    model = python.model("m", **LINEAR)
    with pytest.raises(learnd.Error, match="type object") as raised:
        model.partial_fit([[np.inf]] + [[1]] * 20_000 + [[object()]], np.ones(20_002))
    assert (raised.value.row, len(raised.value.refused)) == (16384, 1)
    assert model.status()["seen"] == 16383


def test_long_texts_make_smaller_requests(python, sent):
    rows = [dict.fromkeys("abcdefgh", "x" * 1000)] * 1200
    assert python.model("m", **LINEAR).partial_fit(rows, [1] * 1200).status()["seen"] == 1200
    assert [len(params["rows"]) for params in sent[1:-1]] == [600, 600]


def test_columns_that_the_model_never_saw_get_a_warning(python):
    model = python.model("m", **LINEAR).partial_fit(pd.DataFrame({"a": [1, 2]}), [1, 2])
    with pytest.warns(UserWarning, match=r"never seen the features \['0'\]") as caught:
        model.predict(np.ones((1, 1)))
    assert caught[0].filename == __file__


def test_late_labels(python):
    model = python.model("m", **LINEAR)
    model.predict_one({"a": 1}, id="order 1")
    with pytest.raises(learnd.Refused, match="bad_label"):
        model.label("order 1", "three")
    model.label("order 1", 3)
    with pytest.raises(learnd.Error, match="unknown_id"):
        model.label("order 1", 3)
    assert python.call("status", model="m")["seen"] == 1


def test_pip_installs_it_and_it_does_not_need_pandas(daemon, tmp_path):
    """pip builds in the folder that it is given, so it gets a copy."""
    copy = shutil.copytree(SOURCE, tmp_path / "copy")
    offline = "--isolated", "install", "-q", "--no-index", "--no-build-isolation", "--no-cache-dir"
    pip = [sys.executable, "-m", "pip", *offline, "--no-deps", "--target", tmp_path / "site", copy]
    subprocess.run(pip, check=True)
    script = """if True:
        import importlib.metadata, sys, learnd, numpy
        model = learnd.Client().model("m", "regress").partial_fit(numpy.eye(2), [1, 2])
        model.learn_one({"a": numpy.int8(1)}, 2)
        print(learnd.__file__, importlib.metadata.version("learnd"), "pandas" in sys.modules)"""
    environment = os.environ | dict(PYTHONPATH=tmp_path / "site", LEARND_ADDRESS=daemon.address)
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    version = re.search(r'LEARND_VERSION "(.*)"', (ROOT / "proto/limits.h").read_text())[1]
    assert said.split() == [str(tmp_path / "site/learnd/__init__.py"), version, "False"]
    assert (tmp_path / "site/learnd/py.typed").exists() and daemon.call("list")["total"] == 1
