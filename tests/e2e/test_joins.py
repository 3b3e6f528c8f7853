"""Streams that feed several models, conditions, pauses, and records that are joined."""

import itertools

import pytest
from credentials import new_token, signed_in
from harness import Daemon, RpcError
from lines import lines_daemon, over_http

SECOND = 10**9
# One step of this leaves the weights equal to the row, which shows what was joined.
MIRROR = dict(task="regress", kernel="linear", step=1, scale=False, bias=False, target="y")


def tell(client, time, device="a", model="m", **fields):
    time = None if time is None else round(time * SECOND)
    return client.call("record", model=model, x=fields, time=time, device=device)["learned"]


def row_learnt(client):
    return client.call("weights", model="m")["weights"]


def labels(client):
    return client.call("status", model="m")["records"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_parts_join_in_any_order(client, order):
    client.call("create", model="m", window=5, **MIRROR)
    tell(client, 9, a=10, b=20)
    tell(client, 10, device="other", a=30, b=40)
    parts = [dict(a=1), dict(b=2), dict(y=1)]
    assert [tell(client, 10, **parts[i]) for i in order] == [0, 0, 1]
    assert row_learnt(client) == dict(a=1, b=2)


def test_the_nearest_reading_within_the_window_counts(client):
    client.call("create", model="m", window=5, **MIRROR)
    for time in range(30, 98):
        tell(client, time, a=0, b=0, stale=7 if time == 30 else None)
    tell(client, 99, b=2)
    assert tell(client, 100, y=1) == 0 and labels(client)["waiting"] == 1
    assert tell(client, 102, a=3, b=4, on=True, mode="eco") == 1
    assert row_learnt(client) == {"a": 3, "b": 2, "on": 1, "mode=eco": 1}


def test_a_late_label_finds_its_readings_after_a_crash(daemon, client):
    client.call("create", model="m", window=1, lookback=3600, **MIRROR)
    times = range(9000)
    client.pipeline([("record", dict(model="m", x=dict(a=t), time=t * SECOND)) for t in times])
    size = len(client.call("export", model="m")["data"])
    daemon.crash_and_restart()
    with daemon.connect() as again:
        assert [tell(again, time, "", y=1) for time in (100, 5500, 5500)] == [0, 1, 0]
        assert row_learnt(again)["a"] == pytest.approx(5500, abs=4)
        assert labels(again) == dict(gated=0, unmatched=1, waiting=0)
    assert size < 22000


def test_a_wrong_clock_does_no_lasting_harm(client):
    client.call("create", model="m", window=1, lookback=3600, **MIRROR)
    for time in [4e9 + 100 * i for i in range(100)] + [0, 50]:
        tell(client, time, a=time)
    assert tell(client, 50, y=1) == 1 and row_learnt(client) == dict(a=50)


@pytest.mark.parametrize("order", ["yab", "ayb", "aby"])
def test_batches_that_are_ordered_by_field_join(client, order):
    client.call(
        "create", model="m", task="regress", kernel="linear", target="y", window=5, features="a,b"
    )
    ticks = [
        (field, i)
        for start in range(0, 300, 60)
        for field in order
        for i in range(start, start + 60)
    ]
    values = dict(a=lambda i: i % 7, b=lambda i: i % 11, y=lambda i: i % 7 + 2 * (i % 11))
    client.pipeline(
        [("record", dict(model="m", x={f: values[f](i)}, time=10 * i * SECOND)) for f, i in ticks]
    )
    assert client.seen("m") == 300 and row_learnt(client) == pytest.approx(dict(a=1, b=2), abs=0.05)


def test_a_label_from_the_future_holds_up_no_other(client):
    client.call("create", model="m", window=1, **MIRROR)
    tell(client, 10, a=1)
    assert [tell(client, 9e8, y=1), tell(client, 10, y=1)] == [0, 1]


def test_a_label_s_own_tags_are_no_match(client):
    client.call("create", model="m", window=1, lookback=3600, **MIRROR)
    tell(client, 1000, a=1, host="gw")
    for device in "a", "never heard of":
        assert tell(client, 10, device, y=1, host="gw", analyst="b") == 0
    assert labels(client) == dict(gated=0, unmatched=1, waiting=1)


def test_a_late_label_waits_out_a_pause(client):
    client.call("create", model="m", window=1, lookback=3600, **MIRROR)
    tell(client, 10, a=1)
    client.call("pause", model="m")
    assert [tell(client, 500, a=9), tell(client, 10, y=1)] == [0, 0]
    client.call("resume", model="m")
    assert tell(client, 900, a=2) == 1 and row_learnt(client) == dict(a=1)


def test_classes_keep_their_types_through_a_join(client):
    client.call("create", model="m", task="classify", target="y", window=1)
    assert [tell(client, i, a=i, y=y) for i, y in enumerate([True, "b", 3])] == [1, 1, 1]
    classes = client.call("status", model="m")["classes"]
    assert [(each, type(each)) for each in classes] == [(True, bool), ("b", str), (3, int)]


@pytest.mark.parametrize("bad", [dict(a=1e200), dict(a=[1]), dict(a="x" * 2000), dict(y="high")])
def test_a_bad_part_changes_nothing(client, bad):
    client.call("create", model="m", window=1, **MIRROR)
    before = client.call("export", model="m")
    with pytest.raises(RpcError, match="bad_"):
        tell(client, 1, fine=1, **bad)
    assert client.call("export", model="m") == before


def test_too_many_fields_are_refused_with_the_way_out(client):
    client.call("create", model="m", window=1, **MIRROR)
    wide = {f"f{i}": 1 for i in range(257)}
    assert "features" in client.refusal("record", model="m", x=wide).message
    client.call("set", model="m", features="f3")
    assert tell(client, 1, y=1, **wide) == 1 and row_learnt(client) == dict(f3=1)


@pytest.mark.parametrize("window", [None, 1])
@pytest.mark.parametrize(
    "when, passing, failing",
    [
        ("v>100", [100.5], [100, 3, None, "fast"]),
        (" v <= -1 ", [-1, -2], [0]),
        ("v=running", ["running"], ["stopped", 1, None]),
        ("v!=off", ["on", 0], ["off", None]),
        ("v==true", [True, 1], [False]),
        ("v>=1,v<3", [1, 2], [0, 3]),
        ("y>5", [], [1]),
    ],
)
def test_a_condition_gates_learning(client, window, when, passing, failing):
    client.call(
        "create", model="m", task="regress", target="y", features="a", when=when, window=window
    )
    for i, value in enumerate(passing + failing):
        tell(client, 10 * i, a=1, v=value, y=1)
    for time in range(100, 170):  # a field that is missing is awaited for a while
        tell(client, time, a=1)
    status = client.call("status", model="m")
    assert (status["seen"], status["features"]) == (len(passing), len(passing) > 0)
    assert labels(client)["gated"] == len(failing)


@pytest.mark.parametrize(
    "wiring",
    [
        *(dict(when=text) for text in ("rpm", ">1", "rpm>", "rpm>fast", "rpm=>1", "a>1,", 5)),
        dict(lookback=60),
        dict(alarm_after=60),
        dict(alarm=5),
        dict(features=["a", "y"]),
        dict(stream=[]),
    ],
)
def test_bad_wiring_is_refused(client, wiring):
    assert client.refusal("create", model="m", **MIRROR, **wiring).code == "bad_option"


def test_a_paused_model_learns_nothing_and_uses_up_numbers(client):
    client.call("create", model="m", **MIRROR)
    client.call("predict", model="m", x=dict(a=1), id=1)
    assert client.call("pause", model="m") == {"paused": True}
    numbered = dict(model="m", x=dict(a=1), y=1, source="s", seq=1)
    for result in client.call("learn", **numbered), client.call("label", model="m", id=1, y=1):
        assert (result["seen"], result["refused"][0]["code"]) == (0, "paused")
    assert tell(client, 1, a=1, y=1) == 0
    client.call("resume", model="m")
    assert client.call("learn", **numbered)["duplicates"] == 1 and tell(client, 1, a=1, y=1) == 0
    assert client.call("label", model="m", id=1, y=1)["learned"] == tell(client, 2, a=1, y=1) == 1


def test_a_stream_feeds_each_of_its_models_once_and_after_a_restart(tmp_path):
    def counts():
        return {m["name"]: m["seen"] for m in daemon.call("list")["models"] if m["seen"]}

    with lines_daemon(tmp_path) as daemon:
        daemon.call("create", model="pump", stream="pump,pump,p/*", **MIRROR)
        daemon.call("create", model="watch/*", stream="pump,p/*", key="id", **MIRROR)
        daemon.call("create", model="flow", stream="pump", **dict(MIRROR, target="a"))
        daemon.crash_and_restart()
        lines = "pump,id=1 a=0,y=1\npump,id=2 a=0,y=1\np/1 a=0,y=1 5\np/3 a=0,y=1 5\n"
        assert over_http(daemon, lines).status == 204
        assert counts() == {"pump": 4, "flow": 2, "watch/1": 2, "watch/2": 1, "watch/3": 1}
        assert over_http(daemon, "p/1/x a=0,y=1\n").verdict() == (400, "no_such_model")
        daemon.call("set", model="flow", stream=None)
        daemon.call("drop", model="watch/*")
        assert over_http(daemon, "pump,id=1 a=0,y=1\n").status == 204
        assert counts() == {"pump": 5, "flow": 2, "watch/1": 2, "watch/2": 1, "watch/3": 1}


def test_a_token_cannot_listen_to_streams_beyond_its_prefix(tmp_path):
    admin = new_token(tmp_path / "tokens", "admin", "admin")
    tenant = new_token(tmp_path / "tokens", "tenant", "admin", "own/")
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens") as daemon:
        with signed_in(daemon, admin) as client:
            client.call("create", model="spy", stream="pump", **MIRROR)
            data = client.call("export", model="spy")["data"]
        with signed_in(daemon, tenant) as client:
            client.call("create", model="own/a", **MIRROR)
            client.call("create", model="own/b", stream="own/*", **MIRROR)
            refusals = [
                client.refusal("create", model="own/c", stream="own/x,*/x", **MIRROR),
                client.refusal("set", model="own/a", stream="pump"),
                *(client.refusal("import", model=name, data=data) for name in ("own/a", "own/c")),
            ]
            assert {each.code for each in refusals} == {"forbidden"}
