"""What the manual's examples take for granted: files, programs and trained models."""

import gzip
import json
import random
import re

from harness import ROOT
from test_library import static_libraries


def pump_rows(count=300):
    chance = random.Random(0)
    for _ in range(count):
        rpm, valve = chance.randrange(600, 1600), chance.choice(["open", "shut"])
        yield {"rpm": rpm, "valve": valve}, rpm / (250 if valve == "open" else 500)


def table(*names, label=lambda y: y):
    """The last column is the label, and the others are numbers that bear on it."""
    rows = [
        [x["rpm"] / (1 + i) for i in range(len(names) - 1)] + [label(y)] for x, y in pump_rows()
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in [names, *rows])


def json_lines():
    records = [x | {"motor": {"kw": y}, "meta": "note"} for x, y in pump_rows()]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def package_config():
    libraries = " ".join(map(str, static_libraries()))
    return f"Name: learnd\nDescription: -\nVersion: 0\nCflags: -I{ROOT}/client\nLibs: {libraries}\n"


# Each is written when an example first names it.
FILES = {
    "turbine.csv": lambda: table("AT", "AP", "NOX"),
    "history.csv": lambda: table("rpm", "power"),
    "air-quality.csv": lambda: table("T", "CO(GT)"),
    "room.csv": lambda: table("id", "Light", "Occupancy", label=lambda y: int(y > 3)),
    "payments.csv": lambda: table("amount", "fraud", label=lambda y: int(y > 6)),
    "requests.csv": lambda: table("bytes", "ms"),
    "a9a.libsvm": lambda: "".join(f"{(y > 3) * 2 - 1} {1 + int(y)}:1\n" for _, y in pump_rows()),
    "pumps.jsonl.gz": lambda: gzip.compress(json_lines()),
    "pump.c": lambda: re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1],
    "etc/learnd/learnd.conf": (ROOT / "systemd/learnd.conf").read_text,
}

PROGRAMS = {"sensor": f"cat <<'END'\n{table('rpm', 'kw')}END"}

MODELS = {"pump": "regress", "monitor/7": "regress", "pump/7": "regress", "churn": "classify"}


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())


def furnish(folder):
    """What every page starts with."""
    (folder / "run/learnd").mkdir(parents=True)
    for name, script in PROGRAMS.items():
        write(folder / "bin" / name, f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)


def train(daemon, name):
    rows, labels = zip(*pump_rows())
    if MODELS[name] == "classify":
        labels = [y > 3 for y in labels]
    with daemon.connect() as client:
        client.call("create", model=name, task=MODELS[name])
        client.call("learn", model=name, rows=rows, labels=labels)
