"""Headless Chromium on the dashboard, and a simulated plant for it to show."""

import os
import re
import shutil
from urllib.parse import urlencode

import numpy as np
from harness import until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --hide-scrollbars"


def origin_of(daemon):
    return "http://" + until(lambda: re.search(r"serving HTTP on (.*)\n", daemon.log()))[1]


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "INFO", "performance": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def emulate(self, width=1280, height=900, scheme="light", scale=1):
        screen = dict(width=width, height=height, deviceScaleFactor=scale, mobile=False)
        media = dict(features=[dict(name="prefers-color-scheme", value=scheme)])
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def visit(self, daemon, **address):
        self.get(f"{origin_of(daemon)}/#{urlencode(address)}")

    def one(self, selector):
        return until(lambda: self.find_elements("css selector", selector))[0]

    def texts(self, selector):
        """Of the elements that can be seen."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(element => element.checkVisibility()).map(element => element.innerText)"""
        return self.execute_script(script, selector)

    def await_text(self, selector, text):
        until(lambda: text in " ".join(self.texts(selector)))

    def lines(self, card):
        """What a card's chart draws: each line's points, by its label."""
        script = """return Chart.getChart(arguments[0]).data.datasets
            .map(({label, data}) => [label, data.map(({x, y}) => [x, y])])"""
        return dict(self.execute_script(script, self.one(f"{card} canvas")))


def teach(client, model, columns, labels):
    rows = [dict(zip(columns, row)) for row in zip(*(c.tolist() for c in columns.values()))]
    client.call("learn", model=model, rows=rows, labels=labels.tolist())


def pump_readings(count, seed, worn_from=None, noise=0.6):
    """Columns, and the power drawn. A worn pump draws more, and differently."""
    random = np.random.default_rng(seed)
    cycle = np.arange(count) / 6
    rpm = 1450 + 170 * np.sin(cycle) + 90 * np.sin(cycle / 2.7) + random.normal(0, 12, count)
    pressure = 4.2 + 0.7 * np.sin(cycle / 1.7) + random.normal(0, 0.05, count)
    water = random.normal(18, 3, count)
    valve = random.choice(["open", "half", "bypass"], count).repeat(4)[:count]
    power = 11 * (rpm / 1450) ** 2 + 1.4 * pressure - 0.05 * water - 1.2 * (valve == "half")
    if worn_from:
        power += (np.arange(count) >= worn_from) * (2.5 + 3 * (pressure - 4.2))
    columns = dict(rpm=rpm, pressure=pressure, valve=valve, temperature=water)
    return columns, power + random.normal(0, noise, count)


def simulate_plant(client):
    """One model of each kind that the dashboard tells apart."""
    client.call("create", model="pump/*", task="regress")
    teach(client, "pump/7", *pump_readings(2, seed=0))
    client.call("challenge", model="pump/7", rule="kaczmarz")
    teach(client, "pump/7", *pump_readings(8000, seed=7, worn_from=5000))
    teach(client, "pump/8", *pump_readings(1500, seed=8, noise=30))
    teach(client, "pump/9", *pump_readings(40, seed=9))

    columns, power = pump_readings(3000, seed=1)
    client.call("create", model="alarm", task="classify")
    teach(
        client,
        "alarm",
        columns,
        np.array(["idle", "normal", "overload"])[np.digitize(power, [14, 19])],
    )
    client.call("create", model="tank", task="regress", rule="kaczmarz")
    teach(client, "tank", columns, np.cumsum(np.random.default_rng(2).normal(size=3000)))
    client.call("create", model="boiler", task="regress")
