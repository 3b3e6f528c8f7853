"""What an earlier learnd stored still opens, whole.

tests/formats has an archive for each format: the state folder of a killed daemon, and exports.
Run this file to add the present format's. One that has been released is never made again.
"""

import json
import tarfile
import tempfile
import time
from pathlib import Path

import pytest
from harness import MODELS, ROOT, Daemon, mixed_samples, query

FORMATS = ROOT / "tests" / "formats"


def answers(client, model):
    rows, _ = mixed_samples(client.call("status", model=model)["options"]["task"], 5, seed=1)
    return client.call("predict", model=model, rows=rows)["y"]


def live_a_little(daemon, model, options):
    """Leaves a checkpoint, a journal of every kind of call, and snapshots of every kind."""
    rows, labels = mixed_samples(options["task"], 64)
    daemon.call("create", model=model, **options, label_timeout=1e10)
    daemon.call("learn", model=model, rows=rows[:60], labels=labels[:60], source="s", seq=1)
    daemon.call("predict", model=model, x=rows[60], id="in the checkpoint")
    daemon.call("snapshot", model=model, snapshot="named")
    daemon.call("restore", model=model, snapshot="named")
    data, named = daemon.call("export", model=model)["data"], answers(daemon, model)
    time.sleep(0.01)
    daemon.call("predict", model=model, x=rows[61], id="in the journal")
    daemon.call("predict", model=model, x=rows[62], id="labelled")
    daemon.call("label", model=model, id="labelled", y=labels[62])
    daemon.call("learn", model=model, x=rows[63], y=labels[63], source="s", seq=61)
    snapshots = daemon.call("snapshots", model=model)["snapshots"]
    options = daemon.call("status", model=model)["options"]
    return data, dict(options=options, named=named, snapshots=snapshots, label=labels[0])


def reading(second, **fields):
    return dict(model="plant", x=dict(fields, unit=7), time=second * 10**9)


def run_a_plant(daemon):
    """Leaves wiring, known records, readings and a raised alarm."""
    wiring = dict(stream="pump", target="y", key="unit", window=1, lookback=1e5, when="a>0")
    daemon.call(
        "create", model="plant", task="regress", budget=8, alarm=0.05, alarm_after=0, **wiring
    )
    for start in 0, 300:
        calls = [reading(100 * i, a=1 + i % 2, y=10 + start) for i in range(start, start + 300)]
        with daemon.connect() as client:
            client.pipeline([("record", call) for call in calls])


def check_the_plant(client):
    assert [alarm["model"] for alarm in client.call("alarms")["alarms"]] == ["plant"]
    assert client.call("record", **reading(500, a=2, y=10))["duplicates"] == 1
    assert client.call("record", **reading(500, y=11))["seen"] == 601


def keep_present_format(folder):
    expected = {}
    with Daemon(folder, "--snapshot-interval", "1ms") as daemon:
        for model, options in MODELS.items():
            small = {**options, "budget": 8} if "budget" in options else options
            data, expected[model] = live_a_little(daemon, model, small)
            (folder / f"{model}.export").write_bytes(data)
        run_a_plant(daemon)
        daemon.kill()
    daemon.log_path.unlink()
    (folder / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(folder / "kept", "w:xz") as archive:
        for path in sorted(set(folder.iterdir()) - {folder / "kept"}):
            archive.add(path, path.name)
    [(version,)] = query(daemon, "PRAGMA user_version")
    (FORMATS / f"{version}.tar.xz").write_bytes((folder / "kept").read_bytes())


def test_the_present_format_is_kept(daemon):
    daemon.stop()
    [(version,)] = query(daemon, "PRAGMA user_version")
    assert (FORMATS / f"{version}.tar.xz").exists()


@pytest.mark.parametrize("archive", sorted(FORMATS.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_kept_folder_and_its_exports_open_whole(tmp_path, archive):
    with tarfile.open(archive) as kept:
        kept.extractall(tmp_path)
    models = json.loads((tmp_path / "expected.json").read_text())
    with Daemon(tmp_path, "--snapshot-interval", "0") as daemon, daemon.connect() as client:
        assert [each["name"] for each in client.call("list")["models"]] == sorted(
            [*models, "plant"]
        )
        check_the_plant(client)
        for model, expected in models.items():
            status = client.call("status", model=model, source="s")
            assert (status["seen"], status["next_seq"]) == (62, 62)
            assert expected["options"].items() <= status["options"].items()
            assert client.call("snapshots", model=model)["snapshots"] == expected["snapshots"]
            for id in ("in the checkpoint", "in the journal"):
                assert client.call("label", model=model, id=id, y=expected["label"])["learned"]
            for snapshot in expected["snapshots"]:
                restored = client.call("restore", model=model, snapshot=snapshot["name"])
                assert restored["seen"] == snapshot["seen"]
            client.call("restore", model=model, snapshot="named")
            client.call("import", model="copy", data=(tmp_path / f"{model}.export").read_bytes())
            for name in (model, "copy"):
                assert answers(client, name) == pytest.approx(expected["named"], rel=1e-3, abs=1e-3)
        assert "damaged" not in daemon.log()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keep_present_format(Path(scratch))
