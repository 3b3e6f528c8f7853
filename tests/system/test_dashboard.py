"""The dashboard, in headless Chromium."""

import json
import re
import shutil
import subprocess
import time

import pytest
from browser import Browser, origin_of, pump_readings, simulate_plant, teach
from credentials import new_token, signed_in
from harness import BUILD, Daemon, query, until

HTTP = ["--http", "127.0.0.1:0"]
HURRY = "{ const wait = setTimeout; setTimeout = (work, ms) => wait(work, ms / 20); }"
NAMES = "#models td:first-child"


@pytest.fixture(scope="module")
def chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are needed")
    with Browser() as started:
        started.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": HURRY})
        yield started


def requests(browser):
    """The addresses that were asked for since the last time."""
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    sent = (event["params"] for event in events if event["method"] == "Network.requestWillBeSent")
    return [each["request"]["url"] for each in sent if each["documentURL"].startswith("http")]


@pytest.fixture
def browser(chromium):
    """No test may leave an error in the console, or a request to another origin.

    Chromium logs each refused call, so a test that means to meet one lists it in `refusals`.
    """
    chromium.emulate()
    chromium.refusals = []
    yield chromium
    origin = chromium.execute_script("return location.origin")
    chromium.get("about:blank")
    log, asked = chromium.get_log("browser"), requests(chromium)
    expected = [re.compile(rf"/v1/\w+ - Failed to load .*{cause}") for cause in chromium.refusals]
    assert [line for line in log if not any(e.search(line["message"]) for e in expected)] == []
    assert asked and [url for url in asked if not url.startswith((origin + "/", "data:"))] == []


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("plant"), *HTTP) as running:
        with running.connect() as client:
            simulate_plant(client)
        yield running


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path, *HTTP) as running:
        yield running


def add_pump(daemon, count, **options):
    daemon.call("create", model="pump", task="regress", **options)
    teach(daemon, "pump", *pump_readings(count, seed=1))


def test_the_models_come_worst_first_with_a_verdict_in_words(plant, browser):
    browser.visit(plant)
    browser.await_text("#total", "7 in all")
    verdicts = list(zip(browser.texts(NAMES), browser.texts(".badge")))
    assert verdicts == [
        ("tank", "Worse"),
        ("pump/8", "No better"),
        ("alarm", "Better"),
        ("pump/7", "Better"),
        ("pump/9", "Learning"),
        ("boiler", "New"),
        ("pump/*", "Template"),
    ]
    (pump,) = plant.call("list", prefix="pump/7")["models"]
    gain = int(100 * (1 - pump["recent"] / pump["baseline"]))
    assert f"{gain}% less error than the baseline" in browser.texts("#models tbody tr")[3]


def test_search_and_pages_are_in_the_link(daemon, browser):
    with daemon.connect() as client:
        names = [f"fan/{i:04}" for i in range(2000)]
        client.pipeline([("create", dict(model=name, task="regress")) for name in names])
    browser.visit(daemon)
    browser.await_text(".pager", "Page 1 of 80")
    browser.one("[type=search]").send_keys("fan/07")
    browser.await_text("#total", "100 found")
    browser.find_element("link text", "Last").click()
    until(lambda: browser.texts(NAMES) == names[775:800])
    browser.refresh()
    until(lambda: browser.texts(NAMES) == names[775:800])
    browser.find_element("link text", "fan/0777").click()
    browser.await_text("#verdict", "Nothing learnt yet")
    browser.back()
    browser.await_text(".pager", "Page 4 of 4")
    browser.visit(daemon, page=81)
    browser.await_text("main", "There is no such page")
    browser.visit(daemon, search="pump")
    browser.await_text("main", "No model's name contains that")


def test_a_model_shows_what_the_daemon_knows_of_it(plant, browser):
    status, trace = plant.call("status", model="pump/7"), plant.call("trace", model="pump/7")
    browser.visit(plant, model="pump/7")
    browser.await_text("#importance", "rpm")
    errors, outcomes = browser.lines("#errors"), browser.lines("#outcomes")
    for label, key in [("Model", "model"), ("Mean", "usual"), ("Last value", "last_value")]:
        assert [y for _, y in errors[label][:40]] == [s[key] for s in trace["errors"][:40]]
    latest = trace["predictions"]
    assert outcomes["Predicted"] == [[o["seen"], o["y"]] for o in latest]
    assert outcomes["Interval"] == [[o["seen"], o["interval"][1]] for o in latest]
    assert outcomes["Actual"] == [
        [o["seen"], o["label"]] for o in latest if o["interval"][0] < o["label"] < o["interval"][1]
    ]
    assert len(outcomes["Actual"] + outcomes["Actual, outside"]) == 120
    (event,) = status["drift"]["events"]
    assert browser.texts("#drift td")[0] == f"{event['seen']:,}"
    importance = plant.call("explain", model="pump/7")["importance"]
    assert browser.texts("#importance bdi") == list(importance)
    assert f"{status['challenger']['recent']['challenger']:.3g}" in browser.texts("#challenger")[0]


def test_an_alarm_and_a_pause_show(daemon, browser):
    daemon.call("create", model="m", task="regress", target="y", alarm=0.05, alarm_after=0)
    records = [
        dict(model="m", x=dict(y=10 if i < 300 else 12), time=i * 10**10) for i in range(400)
    ]
    with daemon.connect() as client:
        client.pipeline([("record", each) for each in records] + [("pause", dict(model="m"))])
    browser.visit(daemon, model="m")
    browser.await_text("#alarm", "above its reference")
    browser.await_text("#paused", "paused")


def test_a_classifier_shows_which_classes_it_confuses(plant, browser):
    latest = plant.call("trace", model="alarm")["predictions"]
    pairs, classes = [(o["label"], o["y"]) for o in latest], ["idle", "normal", "overload"]
    browser.visit(plant, model="alarm")
    browser.await_text(".confusion", "Was idle")
    counts = [str(pairs.count((was, said))) for was in classes for said in classes]
    assert browser.texts(".confusion td") == counts
    assert len(browser.texts(".marks .bad")) == sum(was != said for was, said in pairs) > 0


@pytest.mark.parametrize("model", ["pump/7", "alarm"])
def test_the_form_predicts_the_row_that_was_typed(plant, browser, model):
    browser.visit(plant, model=model)
    browser.await_text("#try", "temperature")
    inputs = browser.find_elements("css selector", "#try input")
    assert float(inputs[0].get_attribute("value")) == pytest.approx(1450, abs=20)
    for box, value in zip(inputs, ["1700", "4.5", "half", ""]):
        box.clear()
        box.send_keys(value)
    browser.one("#try button").click()
    (said,) = until(lambda: browser.texts("output strong"))
    y = plant.call("predict", model=model, x=dict(rpm=1700, pressure=4.5, valve="half"))["y"]
    assert said == y if model == "alarm" else float(said) == pytest.approx(y, abs=0.05)
    inputs[0].send_keys("000\n")
    browser.await_text("output", "unlike those it has learnt")


def test_a_file_from_learnctl_fills_the_whole_chart(daemon, browser, tmp_path):
    columns, power = pump_readings(30_000, seed=3)
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), power))
    (tmp_path / "pump.csv").write_text("\n".join([",".join([*columns, "power"]), *lines]))
    learn = ["--connect", daemon.address, "learn", "pump", tmp_path / "pump.csv"]
    subprocess.run([BUILD / "learnctl", *learn, "--target", "power"], check=True)
    browser.visit(daemon, model="pump")
    browser.await_text("#verdict", "Better")
    line = browser.lines("#errors")["Model"]
    assert len(line) >= 40 and line[0][0] < 500 and line[-1][0] > 29_000


def test_it_follows_the_daemon_and_keeps_what_was_typed(daemon, browser):
    browser.visit(daemon)
    browser.await_text("main", "There are no models yet")
    daemon.call("create", model="pump", task="regress")
    browser.one("#models a").click()
    browser.await_text("#errors", "Nothing to show yet")
    teach(daemon, "pump", *pump_readings(200, seed=1))
    browser.one("#try [list]").send_keys(" wide")
    teach(daemon, "pump", *pump_readings(100, seed=2))
    until(lambda: browser.texts(".tiles dt + dd")[2] == "300")
    assert browser.lines("#outcomes")["Predicted"][-1][0] == 300
    assert browser.switch_to.active_element.get_attribute("value").endswith(" wide")


def test_a_hidden_tab_asks_for_nothing(plant, browser):
    count = "return performance.getEntriesByType('resource').length"
    browser.visit(plant)
    browser.await_text("#pulse", "Live")
    browser.minimize_window()
    until(lambda: browser.execute_script("return document.hidden"))
    time.sleep(1.2)  # for a call under way
    before = browser.execute_script(count)
    time.sleep(2.2)
    after = browser.execute_script(count)
    browser.maximize_window()
    assert after == before
    until(lambda: browser.execute_script(count) > after + 1)


def test_through_a_restart_it_says_what_it_lacks(daemon, browser):
    browser.refusals = ["net::ERR_"]
    add_pump(daemon, 500)
    daemon.call("snapshot", model="pump", snapshot="early")
    browser.visit(daemon, model="pump")
    browser.await_text("#importance", "rpm")
    daemon.command[-1] = origin_of(daemon).removeprefix("http://")
    daemon.kill()
    browser.await_text("#trouble", "does not answer")
    assert "500" in browser.texts(".tiles dd")
    daemon.start()
    until(lambda: not browser.texts("#trouble"))
    browser.refresh()
    browser.await_text("#outcomes", "Nothing was recorded of its first 500 samples")
    recent = daemon.call("status", model="pump")["recent"]["rmse"]
    assert browser.lines("#errors")["Model, at snapshots"] == [[500, recent]]


def test_templates_and_models_that_are_damaged_or_absent(daemon, browser):
    browser.refusals = ["status of (404|5..)"]
    add_pump(daemon, 200)
    daemon.call("create", model="fan/*", task="classify")
    daemon.stop()
    query(daemon, "UPDATE records SET checksum = checksum + 1 WHERE model = 'pump'")
    daemon.start()
    for model, said in [("pump", "is damaged"), ("x", "does not exist"), ("fan/*", "a template")]:
        browser.visit(daemon, model=model)
        browser.await_text(".notice", said)
        assert not browser.texts("#errors")
    browser.visit(daemon)
    until(lambda: browser.texts(".badge") == ["Damaged", "Template"])


def test_names_stay_text(daemon, browser):
    name = "<b id=planted>a&b=#?%20'\"</b>"
    daemon.call("create", model=name, task="classify")
    rows = [{name: name if i % 2 else "plain", "__proto__": i % 5} for i in range(200)]
    daemon.call("learn", model=name, rows=rows, labels=[row[name] for row in rows])
    browser.visit(daemon)
    browser.one("#models a").click()
    browser.await_text("#importance", name)
    browser.one("#try input").clear()
    browser.one("#try input").send_keys(name + "\n")
    browser.await_text("output strong", name)
    assert browser.texts("h1") == [name] and f"Was {name}" in browser.texts(".confusion th")
    assert browser.texts("#try bdi")[:2] == [name, "__proto__"]
    assert not browser.find_elements("id", "planted")


def test_a_token_is_asked_for_and_kept_only_in_the_tab(tmp_path, browser):
    browser.refusals = ["status of 401", "net::ERR_"]
    admin = new_token(tmp_path / "tokens", "admin")
    viewer = new_token(tmp_path / "tokens", "viewer", "predict")
    with Daemon(tmp_path, *HTTP, "--tokens", tmp_path / "tokens") as daemon:
        with signed_in(daemon, admin) as client:
            add_pump(client, 200)
        browser.visit(daemon, model="pump")
        browser.one("#sign-in input").send_keys("mistyped\n")
        browser.await_text("#sign-in", "not accepted")
        browser.one("#sign-in input").send_keys(viewer + "\n")
        browser.await_text("#importance", "rpm")
        browser.refresh()
        browser.await_text("#importance", "rpm")
        kept = "return [Object.values(sessionStorage), localStorage.length, document.cookie]"
        assert browser.execute_script(kept) == [[viewer], 0, ""]
        assert browser.current_url.endswith("/#model=pump")
        browser.one("#sign-out").click()
        browser.await_text("h1", "Sign in")
        assert browser.execute_script(kept)[0] == []


@pytest.mark.parametrize("address", [{}, dict(model="pump/7"), dict(model="alarm")])
def test_it_fits_a_phone_in_the_dark(plant, browser, address):
    browser.emulate(360, 740, "dark")
    browser.visit(plant, **address)
    browser.await_text("#pulse", "Live")
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert browser.one("input").size["width"] > 120
    background = browser.one("body").value_of_css_property("background-color")
    assert max(map(int, re.findall(r"\d+", background)[:3])) < 50
