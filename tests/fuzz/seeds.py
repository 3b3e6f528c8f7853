"""Writes the fuzz targets' seeds and dictionary: seeds.py SOW FOLDER, where SOW is sow.c built."""

import json
import math
import subprocess
import sys
from pathlib import Path

import msgpack
from harness import MODELS, floats, mixed_samples, notification, numeric_samples, request
from web import encoded

# Beside the kinds that every test covers, those with code of their own.
KINDS = MODELS | {
    "sum": dict(task="regress", kernel=["polynomial", "spline", "exponential"], budget=8),
    "additive": dict(task="classify", kernel="additive", loss="exponential", history=2, budget=8),
    "replay-classes": dict(task="classify", rule="kaczmarz", replay=2, budget=8),
    "raw": dict(task="regress", kernel="linear", loss="huber", scale=False, penalty=0.01),
    "stepped": dict(task="regress", rule="bregman", loss="epsilon", step=0.01, step_decay=0.5),
}
AWKWARD = [
    math.nan,
    math.inf,
    -1,
    1e-300,
    1e18,
    1e100,
    -1e100,
    2**64 - 1,
    -(2**63),
    "",
    b"",
    {},
]
FORMATS = [None, True, 1.5, 200, 70000, 2**40, -200, -70000, "é" * 20, b"bin", [0] * 16]


def small(options):
    """A budget that a few rows fill."""
    keeps_rows = "budget" in options or options.get("kernel", "linear") != "linear"
    return options | dict(max_pending=3) | (dict(budget=6) if keeps_rows else {})


def lessons(task, count):
    rows, labels = mixed_samples(task, count)
    names = ["no", True, -7] if task == "classify" else None
    labels = [names[label] for label in labels] if names else labels
    half = count // 2
    return [
        ("learn", dict(rows=rows[:half], labels=labels[:half], source="writer", seq=1)),
        ("predict", dict(x=rows[0], id=1)),
        ("learn", dict(rows=rows[half:], labels=labels[half:], weight=2, anomalies=True)),
        ("predict", dict(x=rows[1], id=2)),
        ("predict", dict(x=rows[2], id="late")),
        ("label", dict(id="late", y=labels[2], predictions=True)),
    ]


def packed_lessons(task, count):
    rows, labels = numeric_samples(task, count, columns=3)
    return [
        ("learn", dict(rows=floats(rows), columns=3, labels=floats(labels), weights=[1] * count)),
        ("predict", dict(rows=floats(rows[:2]), columns=["2", "1", "0"])),
        ("predict", dict(x=rows[0], id=1)),
        ("learn", dict(x=rows[1], y=labels[1])),
    ]


QUESTIONS = [
    ("status", dict(source="writer")),
    ("weights", {}),
    ("explain", dict(x={"a": 1.5, "site": "site 1"})),
    ("trace", {}),
]


def versions(export):
    half = len(export) // 2
    return [
        ("snapshot", dict(snapshot="early")),
        ("learn", dict(x=[1.5, 2.5], y=5)),
        ("predict", dict(x=[0.5, 1.5], id=3)),
        ("snapshots", {}),
        ("restore", dict(snapshot="early")),
        ("label", dict(id=3, y=6, predictions=True)),
        ("forget", dict(snapshot="early")),
        ("export", {}),
        ("import", dict(data=export[:half], more=True)),
        ("import", dict(data=export[half:])),
        ("drop", {}),
    ]


def fleet(options, task):
    """These name their own models."""
    calls = [("create", dict(options, model="m")), *named(lessons(task, 4))]
    calls += [("create", dict(model="d/*", start_from="m")), ("predict", dict(model="d/1", x=[1]))]
    device = [("predict", dict(x=[1], id=7)), ("challenge", dict(rule="bregman"))]
    device += [*lessons(task, 4), *QUESTIONS, ("promote", {}), ("label", dict(id=7, y=1))]
    device += [("challenge", dict(start_from="m")), ("dismiss", {})]
    fields = dict(y=1, unit=7, a=0.5, day="2026-01-31T12:00:00.5+01:00")
    device += [("set", dict(target="y", key="unit", calendar=True))]
    device += [("subscribe", dict(events=["prediction", "anomaly"], threshold=2))]
    device += [("record", dict(x=fields, time=10**18, predictions=True))] * 2
    device += [("set", dict(default_label=0)), *[("predict", dict(x=[i], id=i)) for i in (4, 5, 6)]]
    device += [("label", dict(id=i, y=1, anomalies=True)) for i in (5, 4)]
    watching = dict(alarm=0.05, alarm_after=0) if task == "regress" else {}
    device += [("set", dict(watching, window=1, lookback=9, when="a>0,m=on", features="a,m"))]
    device += [("renew", {}), ("record", dict(x=dict(a=1, m="on"), time=5, device="7"))]
    device += [("record", dict(x=dict(y=1, unit=7), time=6, predictions=True)), ("export", {})]
    device += [("pause", {}), ("resume", {}), ("clear", {}), ("set", dict(stream="p/*,lab"))]
    calls += [(method, dict(params, model="d/1")) for method, params in device]
    calls += [("list", dict(prefix="d", contains="/", after="d", limit=1))]
    return calls + [("list", dict(order="worst", offset=1))]


def named(calls):
    return [(method, dict(model="m", **params)) for method, params in calls]


def script(calls):
    return b"".join(msgpack.packb(method) + msgpack.packb([params]) for method, params in calls)


def sow(program, options, calls):
    given = msgpack.packb(options) + script(named(calls))
    return subprocess.run([program], input=given, stdout=subprocess.PIPE, check=True).stdout


def plant_seeds(program):
    """Before a reference is made, and after."""
    options = dict(task="regress", budget=4, target="y", key="unit", when="a>0", calendar=True)
    options |= dict(window=1, lookback=1e6, alarm=0.05, alarm_after=0)
    for count in 5, 260:
        fields = [dict(unit=i % 2, a=1 + i % 5, mode="on", y=i % 5) for i in range(count)]
        calls = [("record", dict(x=x, time=i * 10**9)) for i, x in enumerate(fields)]
        yield "import", f"plant-{count}", sow(program, options, calls)


def held_seeds(program):
    """Rows that wait, and rows that are held: in the sample, and safe from it."""
    calls = [("predict", dict(x=[i], id=i)) for i in range(70)]
    calls += [("label", dict(id=i, y="yes", weight=2)) for i in (3, 2)]
    for name, options in {"safe": {}, "sampled": dict(default_label="no")}.items():
        options |= dict(task="classify", kernel="linear")
        yield "import", f"held-{name}", sow(program, options, calls)


def model_seeds(program):
    """For each seed: its target, its name and its bytes."""
    yield from plant_seeds(program)
    yield from held_seeds(program)
    for kind, options in KINDS.items():
        options, task = small(options), options["task"]
        create, empty = [("create", options)], sow(program, options, [])
        yield "import", f"{kind}-new", empty
        yield "import", f"{kind}-mixed", sow(program, options, lessons(task, 30))
        yield "import", f"{kind}-packed", sow(program, options, packed_lessons(task, 700))
        yield "arguments", kind, script(named(create + lessons(task, 6) + QUESTIONS))
        yield "arguments", f"{kind}-fleet", script(fleet(options, task))
        calls = create + packed_lessons(task, 40) + versions(empty)
        yield "arguments", f"{kind}-versions", script(named(calls))


def other_seeds():
    calls = [("list", {}), ("ping", {}), ("auth", dict(token="secret")), ("backup", {})]
    calls += [("backup", dict(offset=4096))]
    yield "arguments", "daemon", script(named([("create", MODELS["linear"])]) + calls)
    labels = floats([i % 3 if i < 300 else i * 37 % 101 for i in range(400)])
    drifting = ("learn", dict(rows=floats([1] * 400), columns=1, labels=labels, source="w", seq=1))
    resent = [drifting, ("learn", drifting[1] | dict(seq=399)), ("status", {})]
    yield "arguments", "drift", script(named([("create", MODELS["kaczmarz"])] + resent))
    for i, (method, params) in enumerate(calls + named(lessons("classify", 4) + QUESTIONS)):
        yield "frame", f"call-{i}", request(i, method, **params) + notification(method, **params)
    extensions = [msgpack.ExtType(1, bytes(size)) for size in (1, 2, 3, 4, 8, 16, 300)]
    yield "frame", "formats", request(2**32, "predict", x=FORMATS + extensions)


def http_seeds():
    calls = lessons("classify", 4) + packed_lessons("regress", 2) + versions(b"export")
    for i, (_, params) in enumerate(named(calls)):
        yield "http", f"call-{i}", json.dumps(params, default=encoded).encode()
    for i, host in enumerate(["localhost:80", "127.0.0.1", "[::1]:80"]):
        yield "http", f"headers-{i}", f"{host}\nhttp://{host}\nsame-origin\nBearer a".encode()


def words():
    """Every method, key and option, as MessagePack, and some values."""
    calls = (
        lessons("classify", 4) + packed_lessons("regress", 2) + versions(b"") + fleet({}, "regress")
    )
    for method, params in calls + [("create", options) for options in KINDS.values()]:
        yield from [method, *params]
        yield from (value for value in params.values() if isinstance(value, str))
    yield from "threshold width degree offset delta epsilon coverage label_timeout".split()
    yield from "penalty_decay max_pending learnt logistic hinge squared".split()
    yield from AWKWARD + FORMATS


def main(program, folder):
    for target, name, seed in [*model_seeds(program), *other_seeds(), *http_seeds()]:
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / name).write_bytes(seed)
    escaped = {"".join(f"\\x{byte:02x}" for byte in msgpack.packb(word)) for word in words()}
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in sorted(escaped)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
