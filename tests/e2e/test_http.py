"""Calls as JSON, health and metrics."""

import base64
import json
import socket
import time
import urllib.request

import pytest
from harness import floats, mixed_samples, numeric_samples
from web import Reply, Web, encoded, head, http_address, http_daemon, post, raw


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with http_daemon(tmp_path_factory.mktemp("http")) as daemon:
        daemon.call("create", model="pump", task="regress")
        yield daemon


@pytest.fixture
def web(shared):
    with Web(shared) as connected:
        yield connected


def test_it_is_off_until_named(daemon):
    assert "HTTP" not in daemon.log()


def test_urllib_needs_no_header(shared):
    def call(method, body):
        url = f"http://{http_address(shared)}/v1/{method}"
        return json.load(
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body)
        )

    call("create", b'{"model": "urllib", "task": "regress"}')
    assert call("learn", b'{"model": "urllib", "x": {"a b&c=%20": 1}, "y": 2}')["learned"] == 1
    assert call("ping", b"")["vector"] == shared.call("ping")["vector"]


def test_a_unix_socket_serves_too(tmp_path):
    with http_daemon(tmp_path, "--http", tmp_path / "http") as daemon:
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(tmp_path / "http"))
            link.sendall(post("ping", {}))
            assert Reply.read(link).json() == daemon.call("ping")


@pytest.mark.parametrize("task", ["regress", "classify"])
def test_json_teaches_and_answers_as_messagepack_does(shared, web, task):
    rows, labels = mixed_samples(task, 600)
    answers = []
    for call, model in (web.call, f"json {task}"), (shared.call, f"packed {task}"):
        replies = [
            call("create", model=model, task=task, budget=32),
            call("learn", model=model, rows=rows, labels=labels, predictions=True),
            call("predict", model=model, rows=rows),
            call("explain", model=model, x=rows[0]),
        ]
        answers.append(json.dumps(replies))  # which spells keys, and tells 1 from 1.0
    assert answers[0] == answers[1]


def test_labels_keep_their_types_and_keys_become_strings(web):
    labels = [2**62 + 1, -3, True, 'é"\\\n']
    web.call("create", model="types", task="classify")
    web.call("learn", model="types", rows=[[i] for i in range(4)], labels=labels)
    assert repr(web.call("status", model="types")["classes"]) == repr(labels)
    keys = web.call("predict", model="types", x=[1])["probabilities"].keys()
    assert keys == {"4611686018427387905", "-3", "true", 'é"\\\n'}


def test_what_is_not_known_is_null(web):
    assert web.call("status", model="pump")["score"] == {"rmse": None, "mae": None}


@pytest.mark.parametrize("count", [1, 2, 3, 3000])
def test_packed_rows_go_as_base64(shared, web, count):
    rows, labels = numeric_samples("regress", count)
    packed = dict(rows=floats(rows), labels=floats(labels), weights=floats([2] * count))
    for call, spell, model in (web.call, encoded, f"a{count}"), (shared.call, bytes, f"b{count}"):
        call("create", model=model, task="regress", kernel="linear")
        call("learn", model=model, columns=5, **{key: spell(packed[key]) for key in packed})
    assert web.call("weights", model=f"a{count}") == shared.call("weights", model=f"b{count}")


def test_an_export_goes_out_and_in_as_base64(shared, web):
    rows, labels = numeric_samples("regress", 300)
    web.call("create", model="original", task="regress")
    web.call("learn", model="original", rows=rows, labels=labels)
    data = web.call("export", model="original")["data"]
    assert base64.b64decode(data, validate=True) == shared.call("export", model="original")["data"]
    web.call("import", model="copy", data=data)
    assert web.call("predict", model="copy", rows=rows) == web.call(
        "predict", model="original", rows=rows
    )


REFUSALS = [
    ("status", '{"model": "nobody"}', 404, "no_such_model", "nobody"),
    ("lern", "", 404, "unknown_method", "learn"),
    ("status", '{"model": "pump", "modle": 1}', 400, "unknown_key", "modle"),
    ("create", '{"model": "pump", "task": "classify"}', 409, "model_exists", "pump"),
    ("ping", "[]", 400, "bad_request", "JSON object"),
    ("ping", "model=pump", 400, "bad_message", "line 1, column 5"),
    ("ping", "{} {}", 400, "bad_message", "end of file"),
    ("ping", '{"a": 1, "a": 2}', 400, "bad_message", "duplicate"),
    ("ping", b'{"a": "\xff"}', 400, "bad_message", "0xff"),
    ("ping", "{\x1b}", 400, "bad_message", "\\u001b"),
    ("predict", '{"model": "pump", "x": [NaN]}', 400, "bad_message", "'NaN'"),
    ("predict", '{"model": "pump", "x": [1e999]}', 400, "bad_message", "overflow"),
    ("predict", '{"x": %s}' % ("[" * 17 + "]" * 17), 413, "limit_exceeded", "16 deep"),
    ("predict", "[" * 100000, 413, "limit_exceeded", "depth"),
    ("import", '{"model": "m", "data": "AA=A"}', 400, "bad_request", "base64"),
    ("import", '{"model": "m", "data": "AAA"}', 400, "bad_request", "base64"),
    ("import", '{"model": "m", "data": "AAAA"}', 400, "bad_export", ""),
    ("import", '{"model": "m", "data": "AAAA", "more": true}', 400, "bad_request", "one piece"),
    ("auth", '{"token": "a"}', 400, "bad_request", "Authorization: Bearer"),
    ("backup", "", 400, "bad_request", "learnctl backup"),
    ("list?limit=1", "", 400, "bad_request", "URL"),
]


@pytest.mark.parametrize("method, body, status, code, clue", REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_its_cause_and_keeps_the_connection(web, method, body, status, code, clue):
    reply = web.ask("POST", f"/v1/{method}", body)
    assert reply.verdict() == (status, code) and clue in reply.json()["message"]
    assert web.call("status", model="pump")["seen"] == 0


def test_a_gap_says_what_was_expected(web):
    reply = web.post("learn", model="pump", x=[1], y=1, source="s", seq=5)
    assert reply.verdict() == (409, "seq_gap") and reply.json()["expected"] == 1


def test_each_path_has_its_verbs(web):
    for verb, path, allowed in ("GET", "/v1/drop", "POST"), ("POST", "/metrics", "GET, HEAD"):
        reply = web.ask(verb, path, '{"model": "pump"}')
        assert (reply.status, reply.headers["Allow"]) == (405, allowed)
    assert web.get("/../etc/passwd").status == 404
    assert web.ask("HEAD", "/healthz").status == 200
    assert web.get("/healthz").body == b"ok\n"
    assert web.get("/").headers["Content-Type"].startswith("text/html")
    assert web.call("status", model="pump")


def test_a_body_may_be_chunked_or_wait_for_leave(shared, web):
    assert web.ask("POST", "/v1/status", iter([b'{"model"', b': "pump"}'])).json()["seen"] == 0
    with raw(shared) as link:
        link.sendall(head("ping", "Content-Length: 2", "Expect: 100-continue"))
        assert link.recv(100).startswith(b"HTTP/1.1 100")
        link.sendall(b"{}")
        assert Reply.read(link).status == 200


def test_no_reply_waits_for_an_acknowledgement(shared):
    """Such a wait would take 40 ms every time; the best of many is far from that."""

    def round_trip(link):
        start = time.monotonic()
        link.sendall(post("status", dict(model="pump")))
        Reply.read(link)
        return time.monotonic() - start

    with raw(shared) as link:
        assert min([round_trip(link) for _ in range(60)][30:]) < 0.035


def test_metrics_count_what_was_done(tmp_path):
    with http_daemon(tmp_path) as daemon, Web(daemon) as web:
        name = 'a "b" \\ é'
        web.call("create", model=name, task="regress")
        for _ in range(2):
            web.call(
                "learn", model=name, rows=[[1], [2], [3]], labels=[1, 2, "x"], source="s", seq=1
            )
        daemon.call("predict", model=name, rows=[[1]] * 5)
        web.post("status", model="nobody")
        web.post("ping", {"Origin": "null"})
        listed, metrics = web.call("list")["models"][0], web.metrics()
    label = '{model="a \\"b\\" \\\\ é"}'
    expected = {
        'calls_total{method="learn"}': 2,
        'call_failures_total{code="no_such_model"}': 1,
        "rows_learned_total": 2,
        "rows_refused_total": 1,
        "rows_duplicate_total": 3,
        "rows_predicted_total": 5,
        "models": 1,
        "models_in_memory": 1,
        "http_connections": 1,
        "http_refusals_total": 1,
        "storage_failing": 0,
        "model_seen" + label: 2,
        "model_drifts" + label: 0,
        "model_recent_error" + label: listed["recent"],
        "model_baseline_error" + label: listed["baseline"],
        "model_changed_timestamp_seconds" + label: listed["time"] / 1000,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, rel=1e-13)
    assert metrics["commits_total"] >= 3 and metrics["commit_seconds_total"] > 0
    assert 0 < metrics["memory_bytes"] < metrics["memory_limit_bytes"]


def test_metrics_name_only_the_worst_hundred(tmp_path):
    with http_daemon(tmp_path) as daemon, Web(daemon) as web, daemon.connect() as client:
        options = dict(task="regress", kernel="linear")
        client.pipeline([("create", dict(model=f"m{i}", **options)) for i in range(150)])
        client.call("learn", model="m99", rows=[[1]] * 200, labels=[1, 2] * 100)
        metrics = web.metrics()
    assert metrics["models"] == 150 and metrics['model_seen{model="m99"}'] == 200
    assert sum(name.startswith("model_seen") for name in metrics) == 100
