import csv
import io
import json
import os
import pty
import random
import socket
import subprocess
import time

import pytest
from harness import BUILD, PATIENCE, Daemon

COMMANDS = "learn predict label explain status weights create list drop ping".split()
COMMANDS += "snapshot snapshots restore forget export import backup".split()
COMMANDS += "top challenge promote dismiss set alarms clear renew pause resume".split()


class Learnctl:
    """Runs learnctl against one daemon, in a scratch folder."""

    def __init__(self, address, folder):
        self.address, self.folder, self.variables = address, folder, {}

    def start(self, *words, **streams):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [BUILD / "learnctl", *words],
            env={**os.environ, "LEARND_ADDRESS": self.address, **self.variables},
            cwd=self.folder,
            **{**pipes, **streams},
        )

    def __call__(self, *words, status=0, feed=b""):
        """Returns stdout, and keeps stderr in `errors`."""
        process = self.start(*words)
        output, errors = process.communicate(feed, timeout=PATIENCE)
        self.errors = errors.decode()
        assert process.returncode == status, self.errors
        assert "Sanitizer" not in self.errors and "runtime error" not in self.errors
        return output.decode()

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options))

    def fail(self, *words, status=1):
        assert self(*words, status=status) == ""
        return self.errors

    def file(self, content, name="data.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def on_terminal(self, stream, *words):
        """What `stream` shows when it is a terminal."""
        screen, terminal = pty.openpty()
        process = self.start(*words, **{stream: terminal})
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, pytest.raises(OSError):
            while True:
                shown += reader.read(4096)
        process.communicate(timeout=PATIENCE)
        assert process.returncode == 0
        return shown.decode()


@pytest.fixture
def ctl(daemon, tmp_path):
    return Learnctl(daemon.address, tmp_path)


def samples(count):
    """Of y = 2a - 3b + 5, and 4 more for red."""
    rng = random.Random(1)
    for _ in range(count):
        a, b = round(rng.uniform(-5, 5), 3), rng.randrange(10)
        colour = rng.choice(["red", "dark blue"])
        yield a, b, colour, round(2 * a - 3 * b + 5 + 4 * (colour == "red"), 3)


def table(count):
    return "a,b,colour,y\n" + "".join(",".join(map(str, row)) + "\n" for row in samples(count))


def labelled(labels):
    return "x,y\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels))


def rows_of(output):
    return list(csv.reader(io.StringIO(output, newline="")))


def await_seen(client, count):
    deadline = time.monotonic() + PATIENCE
    while [model["seen"] for model in client.call("list")["models"]] != [count]:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_help_and_version(ctl, client):
    overview = ctl("--help")
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert ctl(command, "--help").startswith(f"usage: learnctl {command}")
    assert ctl("--version") == f"learnctl {client.call('ping')['version']}\n"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "name a command"),
        ("lern", "'lern' is not among the commands: try, learn"),
        ("status", "needs a model's name"),
        ("snapshot m", "snapshot needs MODEL SNAPSHOT"),
        ("restore m", "--ago SPAN"),
        ("restore m old --ago 1h", "does not expect 'old' beside --ago"),
        ("restore m --ago 90", "write it like"),
        ("restore m --ago -1h", "write it like"),
        ("restore m --ago 0x1p3s", "write it like"),
        ("restore m --ago 99999999999999999999d", "write it like"),
        ("export m", "export needs MODEL FILE"),
        ("backup", "backup needs DIR"),
        ("backup here there", "does not expect 'there'"),
        ("status m extra", "does not expect 'extra'"),
        ("status m --target y", "takes no --target"),
        ("list --frobnicate", "'--frobnicate' is not an option"),
        ("list a b", "does not expect 'b'"),
        ("list --limit 0", "must be a count"),
        ("list --limit 1.5", "must be a count"),
        ("challenge m", "challenge needs MODEL OPTION=VALUE"),
        ("list --connect", "'--connect' needs a value"),
        ("list --timeout soon", "must be seconds"),
        ("learn m a=1", "needs --target"),
        ("learn m data.csv --format xlsx", "one of: csv, tsv, jsonl, libsvm"),
        ("learn m data.csv --separator 5", "a mark such as"),
        ("learn m data.csv --decimal dot", "one of: point, comma"),
        ("learn m data.csv --dates us", "one of: day-first, month-first"),
        ("learn m data.csv --skip -1", "a count of lines"),
        ("learn m data.csv --target a --target b", "one --target"),
        ("learn m data.csv --target y --source=", "1 to 238 bytes"),
        ("learn data.csv --target y", "then a file or NAME=VALUE"),
        ("predict m a=1 b", "'b' is not of the form"),
        ("create m regress", "'regress' is not of the form"),
    ],
)
def test_usage_mistakes(ctl, line, cause):
    assert cause in ctl.fail(*line.split(), status=2)


def test_an_absent_daemon_and_connect_over_the_environment(daemon, tmp_path):
    ctl = Learnctl(str(tmp_path / "nobody"), tmp_path)
    assert "cannot reach learnd" in ctl.fail("ping") and "learnd --listen" in ctl.errors
    assert ctl("--connect", daemon.address, "ping") == ctl("ping", "--connect", daemon.address)


def test_a_silent_daemon_times_out(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        ctl = Learnctl(f"127.0.0.1:{server.getsockname()[1]}", tmp_path)
        assert "has not answered" in ctl.fail("ping", "--timeout", "0.05")


def test_create_list_and_drop(ctl):
    options = "task=regress kernel=gaussian,linear width=0.5 budget=64 bias=false".split()
    expected = {"kernel": ["gaussian", "linear"], "width": 0.5, "budget": 64, "bias": False}
    assert expected.items() <= ctl.json("create", "m", *options).items()
    shown = ctl("create", "m", *options)
    assert all(option in shown for option in options)
    assert "budget is 'NA'" in ctl.fail("create", "n", "task=regress", "budget=NA")
    assert ctl("list").splitlines()[1].split()[:4] == ["m", "regress", "sgd", "0"]
    assert "learnt nothing yet" in ctl("predict", "m", "a=1")
    assert "Dropped" in ctl("drop", "m")
    assert "'m'" in ctl.fail("--json", "status", "m")
    assert ctl.json("list")["models"] == []


def test_json_is_the_reply_exactly(ctl, client):
    ctl("create", "m", "task=classify", "rule=kaczmarz")
    ctl("learn", "m", ctl.file(labelled([-1, "true", "é"] * 30)), "--target", "y")
    for method, words, more in [
        ("status", [], {}),
        ("weights", [], {}),
        ("predict", ["x=4.5"], {"x": {"x": 4.5}}),
    ]:
        reply = client.call(method, model="m", **more)
        assert ctl.json(method, "m", *words) == json.loads(json.dumps(reply))
    assert list(ctl.json("predict", "m", "x=1")["probabilities"]) == ["-1", "true", "é"]


def test_a_file_teaches_what_its_values_would(ctl, client):
    """Bit for bit, over more batches than are in flight at once."""
    rows = list(samples(20000))
    totals = ctl.json("learn", "file", ctl.file(table(20000)), "--target", "y")
    assert (totals["learned"], totals["seen"], totals["refused"]) == (20000, 20000, [])
    client.call("create", model="wire", task="regress")
    client.call(
        "learn",
        model="wire",
        rows=[dict(zip(["a", "b", "colour"], row)) for row in rows],
        labels=[row[-1] for row in rows],
    )
    assert client.call("status", model="file") == client.call("status", model="wire")


def test_what_a_person_sees(ctl, client):
    ctl("create", "m", "task=regress", "rule=kaczmarz", "replay=5")
    output = ctl("learn", "m", "-", "--target", "y", feed=table(3000).encode())
    assert "Learnt 3,000 rows" in output and "2 numeric, 1 categorical (colour)" in output
    assert "beats both baselines" in output and ctl.errors == ""
    status = client.call("status", model="m")
    scores = status["recent_baselines"]["mean"], status["baselines"]["mean"]
    mean = next(line.split() for line in ctl("status", "m").splitlines() if "  mean" in line)
    assert mean[1:] == [f"{score[key]:.4g}" for score in scores for key in ("rmse", "mae")]
    weights = dict(line.rsplit(None, 1) for line in ctl("weights", "m").splitlines())
    assert [float(weights["a"]), float(weights["b"])] == pytest.approx([2, -3], abs=0.01)
    answer = ctl("predict", "m", "a=1", "b=2", "colour=red")
    assert float(answer.split()[0]) == pytest.approx(5, abs=0.05) and ctl.errors == ""


def test_the_verdict_admits_defeat(ctl):
    ramp = "x,y\n" + "".join(f"1,{i}.5\n" for i in range(500))
    ctl("create", "m", "task=regress", "kernel=linear", "step=0.0001", "scale=false")
    assert "worse than repeating the last" in ctl("learn", "m", ctl.file(ramp), "--target", "y")


def test_one_sample(ctl):
    output = ctl("learn", "m", "a=1", "b=red", "y=3", "--target", "y")
    assert "Created model 'm' to regress" in output and "Learnt 1 row." in output
    assert "'high'" in ctl.fail("learn", "m", "a=1", "y=high", "--target", "y")
    assert ctl.json("learn", "m", "a=2", "y=1", "--target", "y")["seen"] == 2
    conflict = ctl.fail("learn", "m", "a=1", "y=1", "--target", "y", "--task", "classify")
    assert "exists with task 'regress'" in conflict


def test_a_file_may_have_an_equals_sign_in_its_name(ctl):
    assert ctl.json("learn", "m", ctl.file(table(5), "day=1.csv"), "--target", "y")["learned"] == 5


@pytest.mark.parametrize(
    "labels, task",
    [
        (["yes", "no"], "classify"),
        (["True", "FALSE"], "classify"),
        (["+1", "-1"], "classify"),
        (["0.0", "1.0"], "classify"),
        ([1] * 1500 + [0], "classify"),
        ([*range(10)] * 20, "classify"),
        ([3, 7, 2, 5], "regress"),
        ([20, 21, 22] * 50, "regress"),
        ([0] * 500 + [0.5], "regress"),
        ([1.5, "ERR", 2.5], "regress"),
    ],
)
def test_the_task_is_inferred(ctl, labels, task):
    assert f"to {task}, since 'y'" in ctl("learn", "m", ctl.file(labelled(labels)), "--target", "y")
    assert ctl.json("status", "m")["options"]["task"] == task


def test_labels_with_units_do_not_become_classes_unasked(ctl):
    data = ctl.file(labelled(f"{i} kW" for i in range(40)))
    assert "'0 kW'" in ctl.fail("learn", "m", data, "--target", "y")
    assert ctl.json("learn", "m", data, "--target", "y", "--task", "classify")["learned"] == 40


def test_a_class_has_one_type_in_every_batch(ctl):
    labels = [1, 2] * 1000 + ["odd", "1.0", 2, '"1"', "TRUE", "true", 2**53 + 1]
    ctl("learn", "m", ctl.file(labelled(labels)), "--target", "y", "--task", "classify")
    assert repr(ctl.json("status", "m")["classes"]) == repr([1, 2, "odd", True, 2**53 + 1])


def test_timestamps_keep_their_precision(ctl):
    data = "t,y\n" + "".join(f"{1.7e9 + i % 50 / 8},{i % 50}\n" for i in range(2000))
    ctl("create", "m", "task=regress", "rule=kaczmarz", "replay=5")
    ctl("learn", "m", ctl.file(data), "--target", "y")
    assert ctl.json("weights", "m")["weights"]["t"] == pytest.approx(8, rel=1e-2)


def test_missing_ignored_and_wordy_cells(ctl, client):
    data = "id,a,y\n1,1,1.5\n2,NA,2\n3,-200.0,3\n4,?,4\n5,2,\n6,3,-200\n7,0x1f,5\n8,inf,6\n9,4,7\n"
    ctl("create", "m", "task=regress", "rule=kaczmarz")
    flags = "--target y --ignore id --missing -200 --missing ?".split()
    totals = ctl.json("learn", "m", ctl.file(data), *flags)
    assert (totals["learned"], totals["skipped"]) == (7, 2)
    assert "line 8: '0x1f' is text among the numbers of 'a'" in ctl.errors
    assert set(client.call("weights", model="m")["weights"]) == {"a", "a=0x1f", "a=inf"}


FAULTS = {
    "it is empty": "",
    "there are no rows": "a,y\n",
    "no row has a value for 'y'": "a,y\n1,\n",
    "--target 'y' is not among the columns: 'a', 'z'": "a,z\n1,2\n",
    "two columns are named 'a'": "a,b,a,y\n1,2,3,4\n",
    "no column is left": "y\n1\n",
    "looks like data": "1.5,red,3\n2.5,blue,4\n",
    "line 3: a quote is opened here": 'a,y\n1,2\n"3,4\n5,6\n',
    "line 2: a quote is opened here": 'a,y\n"3,4\n' + "5,6\n" * 1100000,
    "line 1: the text is not UTF-8": "größe,y\n1,2\n".encode("latin-1"),
    "give --encoding utf-16": "a,y\n1,2\n".encode("utf-16"),
    "line 2: the line is longer than 4 MiB": "a,y\n" + "x" * (5 << 20) + ",1\n",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_file_is_explained_and_creates_nothing(ctl, cause):
    assert cause in ctl.fail("learn", "m", ctl.file(FAULTS[cause]), "--target", "y")
    assert ctl.json("list")["models"] == []


def test_what_is_not_a_file(ctl):
    assert "is a directory" in ctl.fail("learn", "m", ".", "--target", "y")
    assert "absent.csv: No such file" in ctl.fail("learn", "m", "absent.csv", "--target", "y")


def test_a_late_fault_says_how_far_it_got(ctl):
    ctl("learn", "m", ctl.file(table(2500) + '"open\n'), "--target", "y", status=1)
    assert "line 2502: a quote" in ctl.errors and "after learning 2,500 rows" in ctl.errors
    assert ctl.json("status", "m")["seen"] == 2500


def test_bad_rows_are_refused_alone_with_their_lines(ctl):
    bad = {
        b"1e999,1,red,2": "feature 'a' is inf",
        b"1,2,red": "3 cells, but the header has 4",
        b"1,2,r\xf6d,3": "not UTF-8",
        b'1,2,"5" pipe",3': "a quote is out of place",
        b"1,2," + b"x" * 2000 + b",3": "longer than 1024 bytes",
        b'"1,5",2,red,3': "'a' is '1,5'",
        b"1,2,red,high": "the label is 'high'",
        b"a,b,colour,y": "repeats the header",
    }
    head = table(3000).encode() + b'\n1,2,"two\nlines",3\n'
    data = ctl.file((head + b"\n".join(bad) + b"\n1,2,red,3\n").replace(b"\n", b"\r\n"))
    totals = ctl.json("learn", "m", data, "--target", "y")
    assert (totals["learned"], totals["refused_count"]) == (3002, len(bad))
    for i, cause in enumerate(bad.values()):
        refusal = totals["refused"][i]
        assert (refusal["row"], refusal["line"]) == (3001 + i, 3005 + i)
        assert cause in refusal["message"]
        assert ctl.errors.splitlines()[1 + i].endswith(f"line {3005 + i}: {refusal['message']}")


def test_refusals_are_bounded(ctl):
    data = ctl.file(table(50) + "1e999,1,red,2\nshort\n" * 1500)
    totals = ctl.json("learn", "m", data, "--target", "y")
    assert [refusal["row"] for refusal in totals["refused"]] == list(range(50, 1050))
    assert totals["refused_count"] == 3000
    assert ctl.errors.splitlines()[11:] == ["learnctl: and 2,990 more refused rows"]


def test_a_slow_pipe_is_not_held_back(ctl, client):
    learner = ctl.start("learn", "m", "-", "--target", "y")
    for seen, piece in enumerate([b"a,y\n1,2.5\n2,", b"3.5\r", b"\n3,4.5\n"], 1):
        os.write(learner.stdin.fileno(), piece)
        await_seen(client, seen)
    assert b"Learnt 3 rows" in learner.communicate(timeout=PATIENCE)[0]

    predictor = ctl.start("predict", "m", "-", "--json")
    os.write(predictor.stdin.fileno(), b"a\n3\n")
    assert json.loads(predictor.stdout.readline()) == client.call("predict", model="m", x={"a": 3})
    assert predictor.communicate(timeout=PATIENCE) == (b"", b"")


def test_a_daemon_that_dies_midway(ctl, daemon):
    learner = ctl.start("learn", "m", "-", "--target", "y", "--task", "regress", "--timeout", "1")
    os.write(learner.stdin.fileno(), b"a,y\n1,2\nshort\n")
    assert b"line 3" in learner.stderr.readline()
    daemon.kill()
    _, errors = learner.communicate(b"2,3\n", timeout=PATIENCE)
    assert learner.returncode == 1
    assert b"stopped after learning 1 row" in errors and b"did not come back" in errors
    assert b"run the same command with --source " in errors


def test_the_progress_bar_shows_on_a_terminal_and_is_erased(ctl):
    shown = ctl.on_terminal("stderr", "learn", "m", ctl.file(table(5000)), "--target", "y")
    assert "[" + "#" * 24 + "] 100%  5,000 rows" in shown and shown.endswith("\r\x1b[K")


def test_predictions_keep_their_lines(ctl, client):
    ctl("learn", "m", ctl.file(table(2500)), "--target", "y")
    lines = table(2500).splitlines()
    bad = {0: "1e999,1,red,1", 700: "short", 1500: "1,1e200,red,1", 2499: '1,2,"a"b,1'}
    rows = [dict(zip(["a", "b", "colour"], row)) for row in samples(2500)]
    expected = client.call("predict", model="m", rows=rows)["y"]
    for row, line in bad.items():
        lines[row + 1], expected[row] = line, None
    data = ctl.file("\n".join(lines))

    header, *answers = rows_of(ctl("predict", "m", data))
    assert header == ["prediction", "low", "high"]
    assert [float(y) if y else None for y, _, _ in answers] == pytest.approx(expected, rel=1e-9)
    assert all(f"line {row + 2}: " in ctl.errors for row in bad)
    replies = [json.loads(line) for line in ctl("predict", "m", data, "--json").splitlines()]
    assert [reply["y"] for reply in replies] == expected
    assert replies[0]["error"]["code"] == "bad_feature"


def test_predicting_from_unknown_features_warns(ctl):
    ctl("learn", "m", ctl.file(table(100)), "--target", "y")
    for operand in "A=1", ctl.file("A,B\n1,2\n3,4\n"):
        ctl("predict", "m", operand)
        assert ctl.errors.count("'A' has no effect") == 1


def test_a_row_is_predicted_now_and_labelled_later(ctl):
    ctl("learn", "m", ctl.file(table(100)), "--target", "y")
    for name in "7", "007":
        ctl("predict", "m", "a=1", "b=2", "--id", name)
    assert "Rows awaiting a label: 2" in ctl("status", "m")
    assert "must be a number" in ctl.fail("label", "m", "id=007", "y=high")
    assert "101 samples" in ctl("label", "m", "id=007", "y=-1.5")
    assert "no row awaits" in ctl.fail("label", "m", "id=007", "y=1")
    assert ctl.json("label", "m", "id=7", "y=1")["seen"] == 102
    assert "one row" in ctl.fail("predict", "m", "data.csv", "--id", "1", status=2)


def test_explain_ranks_the_features_and_splits_a_prediction(ctl):
    ctl("learn", "m", ctl.file(table(2000)), "--target", "y")
    ranking = [line.split() for line in ctl("explain", "m").splitlines()[2:]]
    assert [line[0] for line in ranking] == ["b", "a", "colour"]
    assert sum(float(line[1].rstrip("%")) for line in ranking) == pytest.approx(100, abs=0.2)
    lines = ctl("explain", "m", "a=3", "b=9").splitlines()[2:]
    shares = {line.split()[0]: float(line.split()[1]) for line in lines}
    assert shares == pytest.approx({"b": -13.5, "a": 6}, abs=1.5)


def test_quantiles_get_columns_of_their_own(ctl):
    ctl("create", "m", "task=regress", "loss=quantile", "quantiles=0.1,0.9")
    ctl("learn", "m", ctl.file(table(500)), "--target", "y")
    header, good, bad = ctl("predict", "m", ctl.file("a,b\n1,2\n1\n")).splitlines()
    assert header == "prediction,low,high,q0.1,q0.9" and bad == ",,,,"
    assert float(good.split(",")[3]) < float(good.split(",")[4])


def test_output_that_cannot_be_written_is_a_failure(ctl):
    with open("/dev/full", "w") as full:
        process = ctl.start("ping", stdout=full)
    assert b"cannot write" in process.communicate(timeout=PATIENCE)[1] and process.returncode == 1


def test_text_stays_text(ctl):
    classes = ["=1+1", -5, 'a,"b"', "\x1b[2J\x9b", "-x"]
    quoted = ['"' + str(label).replace('"', '""') + '"' for label in classes]
    data = "k\x1b,y\n" + "".join(f"k{i},{label}\n" for i, label in enumerate(quoted)) * 40
    ctl("create", "m", "task=classify", "rule=kaczmarz")
    assert "k\\u001b" in ctl("learn", "m", ctl.file(data), "--target", "y")
    ask = ctl.file("k\x1b\nk0\nk1\nk2\nk3\nk4\n")
    predicted = [row[0] for row in rows_of(ctl("predict", "m", ask))[1:]]
    assert predicted == ["'=1+1", "-5", 'a,"b"', "\x1b[2J\x9b", "'-x"]
    for method, *more in ["predict", ask], ["status"], ["status", "--json"], ["weights"]:
        shown = ctl.on_terminal("stdout", method, "m", *more).lower()
        assert "\\u001b[2j\\u009b" in shown and "\x1b" not in shown


def test_the_task_of_every_public_stream_is_inferred(ctl, streams):
    with open(streams / "scores.tsv") as scores:
        tasks = {row["stream"]: row["task"] for row in csv.DictReader(scores, delimiter="\t")}
    for name in tasks:
        lines = (streams / f"{name}.csv").read_text().splitlines()[:1500]
        ctl("learn", name, ctl.file("\n".join(lines)), "--target", lines[0].split(",")[-1])
        assert ctl.errors == ""
    assert {model["name"]: model["task"] for model in ctl.json("list")["models"]} == tasks


def test_the_turbine_is_learnt_and_survives_a_crash(tmp_path, streams):
    with Daemon(tmp_path) as daemon:
        ctl = Learnctl(daemon.address, tmp_path)
        output = ctl("learn", "turbine", streams / "turbine.csv", "--target", "NOX")
        status = ctl.json("status", "turbine")
        assert "Learnt 36,733 rows" in output and status["seen"] == 36733
        assert status["score"]["rmse"] < 3.77
        before = ctl.json("predict", "turbine", "AT=4.6", "AP=1018.7")
        daemon.kill()
        daemon.start()
        ctl.address = daemon.address
        assert ctl.json("predict", "turbine", "AT=4.6", "AP=1018.7") == before
