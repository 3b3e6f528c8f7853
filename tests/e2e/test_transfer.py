"""Export, import and backup."""

import struct
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from harness import MODELS, Daemon, floats, mixed_samples, query, until

SAMPLE = dict(x={"a": 1}, y=1)


def trained(client, model="m", options=MODELS["sgd"], **more):
    rows, labels = mixed_samples(options["task"], 300)
    client.call("create", model=model, **options)
    client.call("learn", model=model, rows=rows, labels=labels, **more)
    client.call("predict", model=model, x=rows[0], id=1)
    return export(client, model)


def export(client, model="m"):
    return client.call("export", model=model)["data"]


def folder(tmp_path):
    (tmp_path / "other").mkdir()
    return tmp_path / "other"


def test_an_imported_model_goes_on_exactly_as_the_exported_one(daemon, client, options):
    data = trained(client, options=options)
    assert client.call("import", model="copy", data=data) == {"seen": 300, "undo": None}
    daemon.crash_and_restart()
    rows, labels = mixed_samples(options["task"], 100, seed=1)
    for model in ("m", "copy"):
        daemon.call("label", model=model, id=1, y=labels[0])
        daemon.call("learn", model=model, rows=rows, labels=labels)
    assert export(daemon, "copy") == export(daemon) != data


def test_a_model_moves_to_another_type_of_processor(tmp_path, client, options):
    data = trained(client, options=options)
    rows, _ = mixed_samples(options["task"], 50, seed=1)
    with Daemon(folder(tmp_path), "--vector", "portable") as other:
        other.call("import", model="m", data=data)
        assert export(other) == data
        here, there = (side.call("predict", model="m", rows=rows)["y"] for side in (client, other))
    assert there == pytest.approx(here, rel=1e-3, abs=1e-3)


def test_wild_predictions_leave_the_export_as_it_was(client, rule):
    data = trained(client, options=dict(task="regress", **rule))
    wild = [{"a": (-10.0) ** (i % 90), f"new {i}": i, "site": str(i)} for i in range(10_000)]
    client.pipeline([("predict", dict(model="m", x=row)) for row in wild])
    assert export(client) == data


def test_a_spoilt_export_is_refused_and_the_live_model_is_intact(client):
    def flipped(at):
        return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]

    data = trained(client)
    places = [*range(40), *range(40, len(data), 211), len(data) - 1]
    spoilt = [data[:at] for at in places] + [flipped(at) for at in places] + [data + b"\n"]
    for model in ("m", "new"):
        codes = {client.refusal("import", model=model, data=each).code for each in spoilt}
        assert codes == {"bad_export"}
    newer = data[:8] + struct.pack("<I", 99) + data[12:]
    assert "format 99" in client.refusal("import", model="m", data=newer).message
    assert client.refusal("import", model="bad\n", data=data).code == "bad_request"
    assert export(client) == data and len(client.call("list")["models"]) == 1


def test_an_import_over_a_model_can_be_undone(daemon, client):
    old, new = trained(client), trained(client, "other", MODELS["bregman-classes"])
    undo = client.call("import", model="m", data=new)["undo"]
    daemon.crash_and_restart()
    assert export(daemon) == new
    daemon.call("restore", model="m", snapshot=undo)
    assert export(daemon) == old


def test_writers_numbers_move_with_a_model_and_are_never_rewound(client):
    def next_seq(model, source):
        return client.call("status", model=model, source=source)["next_seq"]

    data = trained(client, source="s", seq=1)
    client.call("import", model="moved", data=data)
    assert next_seq("moved", "s") == 301
    client.call("learn", model="moved", source="s", seq=301, **SAMPLE)
    client.call("learn", model="moved", source="t", seq=1, **SAMPLE)
    client.call("import", model="moved", data=data)
    assert (next_seq("moved", "s"), next_seq("moved", "t")) == (302, 2)
    client.call("import", model="m", data=export(client, "moved"))
    assert next_seq("m", "s") == 302


def test_an_import_may_come_in_pieces(daemon, client):
    data = trained(client)
    assert client.call("import", model="n", data=data[:9], more=True) == {"received": 9}
    assert client.refusal("import", model="n", data=data).code == "bad_export"
    for at in (0, 1000):
        client.call("import", model="n", data=data[at : at + 1000], more=True)
    assert daemon.call("import", model="meanwhile", data=data)["seen"] == 300
    assert client.call("import", model="n", data=data[2000:])["seen"] == 300
    assert export(client, "n") == data


def backup(client, between_pieces=lambda: None):
    copy = client.call("backup")
    while len(copy["data"]) < copy["size"]:
        between_pieces()
        copy["data"] += client.call("backup", offset=len(copy["data"]))["data"]
    return copy["data"]


def started_from(data, place):
    (place / "state").mkdir()
    (place / "state" / "learnd.db").write_bytes(data)
    return Daemon(place)


def make_bulky(client):
    """Enough for a backup of several steps and pieces."""
    for model in "abc":
        client.call("create", model=model, task="regress", kernel="linear")
        client.call("learn", model=model, rows=floats(range(40_000)), columns=20_000, labels=[1, 2])


def test_a_backup_holds_everything_up_to_its_call(tmp_path, daemon, client):
    trained(client)
    client.call("snapshot", model="m", snapshot="s")
    client.call("predict", model="m", x={"a": 1}, id="not yet committed")
    data = backup(client)
    assert sorted(file.name for file in daemon.state.iterdir()) == ["learnd.db", "learnd.db-wal"]
    with started_from(data, folder(tmp_path)) as other:
        assert export(other) == export(client)
        assert other.call("snapshots", model="m") == client.call("snapshots", model="m")


def test_a_backup_of_a_busy_daemon_is_of_one_moment(tmp_path, daemon, client):
    def write_in_step():
        with daemon.connect() as writer:
            while not done.is_set():
                for model in ("first", "second"):
                    writer.call("learn", model=model, **SAMPLE)

    make_bulky(client)
    for model in ("first", "second"):
        trained(client, model)
    done = Event()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_in_step)
        try:
            data = backup(client, lambda: client.call("drop", model="a") and make_bulky(client))
        finally:
            done.set()
        writing.result()
    assert len(data) > 2 * (4 << 20)
    with started_from(data, folder(tmp_path)) as other:
        seen = {model["name"]: model["seen"] for model in other.call("list")["models"]}
        assert "damaged" not in other.log()
    assert seen["first"] - seen["second"] in (0, 1) and seen["a"] == seen["c"] == 2
    assert query(other, "PRAGMA integrity_check") == [("ok",)]


def test_a_backup_belongs_to_its_connection_and_goes_with_it(daemon, client):
    make_bulky(client)
    before = daemon.descriptors()
    with daemon.connect() as reader:
        size = reader.call("backup")["size"]
        assert client.refusal("backup", offset=1).code == "bad_request"
        assert reader.refusal("backup", offset=size).code == "bad_request"
        reader.send("backup")
    until(lambda: daemon.descriptors() == before)
