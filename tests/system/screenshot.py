"""Takes the picture in docs/dashboard.md, of a simulated pump: `make screenshot`."""

import tempfile

from browser import Browser, simulate_plant
from harness import ROOT, Daemon

with tempfile.TemporaryDirectory() as folder, Daemon(folder, "--http", "127.0.0.1:0") as daemon:
    with daemon.connect() as client, Browser() as browser:
        simulate_plant(client)
        browser.emulate(1280, 1270)
        browser.visit(daemon, model="pump/7")
        browser.await_text("#importance", "rpm")
        browser.execute_script("document.querySelector('#try button').click()")
        browser.await_text("output", "Between")
        browser.save_screenshot(str(ROOT / "docs/dashboard.png"))
