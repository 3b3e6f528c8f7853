"""A page from a second origin on loopback tries, in Chromium, to read and change a daemon."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser import Browser
from harness import request, until
from web import http_daemon, http_port

CREATE = json.dumps(dict(model="planted", task="regress"))

FETCH = """const [url, options, done] = arguments;
    if (Array.isArray(options.body)) options.body = new Uint8Array(options.body);
    fetch(url, options).then(async reply => done([reply.status, await reply.text()]),
                             () => done("blocked"))"""

# The name and the value, with the = between them, make a JSON object.
SUBMIT = """document.body.innerHTML = `
    <form method=post enctype=text/plain action="${arguments[0]}">
    <input name='{"task": "regress", "model": "planted' value='"}'></form>`;
    document.forms[0].submit()"""

EMBED = """const [tag, src, done] = arguments;
    const element = Object.assign(document.createElement(tag), {src});
    element.onload = element.onerror = event => done(event.type);
    document.body.append(element)"""


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        if self.path == "/anonymous":  # its requests have Origin: null
            self.send_header("Content-Security-Policy", "sandbox allow-scripts allow-forms")
        self.end_headers()
        self.wfile.write(b"<!doctype html><body>")


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def other_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def daemon(tmp_path):
    """It has no tokens, so nothing else protects it. It must end with no model."""
    with http_daemon(tmp_path) as running:
        running.url = f"http://127.0.0.1:{http_port(running)}"
        yield running
        assert running.call("list")["models"] == []


@pytest.fixture(params=["127.0.0.1:PORT/", "localhost:PORT/", "127.0.0.1:PORT/anonymous"])
def page(request, browser, other_port):
    browser.get("http://" + request.param.replace("PORT", str(other_port)))
    return browser


def fetch(page, url, **options):
    return page.execute_async_script(FETCH, url, options)


def test_the_same_request_works_from_its_own_page(browser, daemon):
    browser.get(daemon.url + "/healthz")
    assert fetch(browser, "/v1/create", method="POST", body=CREATE)[0] == 200
    daemon.call("drop", model="planted")


def test_a_script_can_neither_change_nor_read(page, daemon):
    for mode in "no-cors", "cors":
        assert (
            fetch(page, daemon.url + "/v1/create", method="POST", body=CREATE, mode=mode)
            == "blocked"
        )
        assert fetch(page, daemon.url + "/metrics", mode=mode) == "blocked"
    assert "another site's page" in daemon.log()  # so the requests did arrive


def test_a_form_changes_nothing(page, daemon):
    page.execute_script(SUBMIT, daemon.url + "/v1/create")
    until(lambda: page.current_url.startswith(daemon.url) and "forbidden" in page.page_source)


def test_nothing_can_be_embedded(page, daemon):
    assert page.execute_async_script(EMBED, "script", daemon.url + "/api.js") == "error"
    page.execute_async_script(EMBED, "iframe", daemon.url + "/")
    page.switch_to.frame(0)
    assert page.execute_script("return location.protocol") == "chrome-error:"


def test_a_name_that_leads_here_gets_nothing(browser, daemon):
    """Chromium takes any such name to loopback, as it would after its owner had rebound it."""
    browser.get(f"http://other.localhost:{http_port(daemon)}/healthz")
    status, text = fetch(browser, "/v1/create", method="POST", body=CREATE)
    assert status == 403 and "give it tokens" in text
    assert fetch(browser, "/metrics")[0] == 403


def test_the_messagepack_port_runs_no_call_from_a_page(page, daemon):
    call = list(request(1, "create", **json.loads(CREATE)))
    url = f"http://{daemon.address}/"
    assert fetch(page, url, method="POST", body=call, mode="no-cors") == "blocked"
