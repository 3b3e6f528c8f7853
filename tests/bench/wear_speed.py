"""What a plant of 400 pumps writes to disk, once its soft sensor holds a day of readings.

wear_speed.py [lines|mqtt [COMMIT_INTERVAL [SECONDS]]]

By default it runs long enough for each pump's model to take a checkpoint."""

import sys
import tempfile
from pathlib import Path

from gateway import Gateway
from harness import cpu_seconds

PUMPS, WARM_UP = 400, 600


def main(by="lines", interval=60, seconds=6000):
    interval, seconds = int(interval), int(seconds)
    with tempfile.TemporaryDirectory() as folder:
        with Gateway(Path(folder), by, PUMPS, interval, quick=WARM_UP) as gateway:
            gateway.run(WARM_UP)
            rise, daemon = gateway.run(seconds), gateway.daemon
            memory, peak = daemon.memory() >> 20, daemon.memory("VmHWM") >> 20
            daemon.crash_and_restart()
            recovery = cpu_seconds(daemon)
            daemon.kill()
    written, pace = rise["written"], rise["written"] / seconds
    print(f"by {by}, commit_interval = {interval}s: {rise['commits']:.0f} commits in {seconds} s")
    print(f"  {pace / PUMPS:.0f} bytes a reading, {pace * 86400 / 1e9:.1f} GB a day")
    print("  " + ", ".join(f"{written / rise[form]:.2f} times the {form}" for form in gateway.sent))
    print(f"  {rise['cpu'] / seconds:.1%} of a core; {memory} MiB, and {peak} at the peak")
    print(f"  {recovery:.2f} s of processor time to start and load the soft sensor after a kill")


if __name__ == "__main__":
    main(*sys.argv[1:])
