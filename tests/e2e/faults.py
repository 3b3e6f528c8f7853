"""The other end of tests/faults: a daemon that meets a planned fault, and a power cut."""

import os
import re
import signal
import struct
import subprocess
from pathlib import Path

from harness import BUILD, Daemon, until

SECTOR = 512
UNDO = struct.Struct(f"qqq{SECTOR}s")
POWER_CUTS = ["all is lost", "some writes survive", "some sectors survive"]


class FaultyDaemon(Daemon):
    """It is not started at first, and a start may fail. tests/faults/plan.h explains `plan`."""

    def __init__(self, folder, *flags, program="learnd-faulty", **plan):
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.state, self.log_path = Path(folder) / "state", Path(folder) / "learnd.log"
        self.command = [BUILD / program, "--state", self.state, "--listen", "127.0.0.1:0", *flags]
        self.plan, self.process = plan, None

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            self.kill()

    def launch(self):
        environment = os.environ | {name: str(value) for name, value in self.plan.items()}
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(self.command, stderr=log, env=environment)

    def start(self):
        """Returns whether it came to listen."""

        def listening():
            return re.search(r"listening on (.*)\n", self.log())

        self.launch()
        until(lambda: listening() or self.process.poll() is not None)
        self.address = listening() and listening()[1]
        return bool(self.address)

    def struck(self):
        return "fault: struck" in self.log()

    def release(self):
        self.process.send_signal(signal.SIGUSR1)

    def tally(self):
        """After an exit: the chances that the fault had, and the bytes that were never freed."""
        found = re.search(r"fault: (\d+) chances, (\d+) bytes leaked", self.log())
        assert found, self.log()
        return int(found[1]), int(found[2])


def undo_writes(content, undos, cut, chance):
    """Going back in time, each sector stops at the latest of its versions that reached the disk."""
    odds = 0 if cut == "all is lost" else chance.choice([0.1, 0.5, 0.9, 0.99])
    size, settled, fates = len(content), set(), {}
    for change, size_before, offset, sector in reversed(undos):
        unit = change if cut == "some writes survive" else (change, offset)
        if fates.setdefault(unit, chance.random() < odds):
            settled.add(offset)
        if offset not in settled:
            content.extend(bytes(max(0, offset - len(content))))
            content[offset : offset + SECTOR] = sector
        if not settled:
            size = size_before
    return content[:size]


def cut_power(state, cut, chance):
    """For a folder whose daemon is dead. Returns whether any write was unsynced."""
    any_unsynced = False
    for listing in sorted(state.glob("*.unsynced")):
        file, data = listing.with_suffix(""), listing.read_bytes()
        undos = list(UNDO.iter_unpack(data[: len(data) - len(data) % UNDO.size]))
        if undos and file.exists():
            file.write_bytes(undo_writes(bytearray(file.read_bytes()), undos, cut, chance))
            any_unsynced = True
        listing.unlink()
    return any_unsynced
