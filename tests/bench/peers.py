"""The programs that learnd is measured against. They live outside the repository."""

import json
import subprocess
import sys

import numpy as np
from harness import SHARED

FOLDER = SHARED / "peers"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def require():
    if not FOLDER.is_dir():
        sys.exit(f"The peers are not in {FOLDER}; set LEARND_SHARED to the folder above them.")


def vowpal_wabbit(width):
    """Samples a second from its cache file, and as a daemon: the best of three noisy runs."""
    python = output(FOLDER / "install").strip()
    runs = [json.loads(output(python, FOLDER / "vw_speed.py", str(width))) for _ in range(3)]
    return {mode: max(run[mode] for run in runs) for mode in runs[0]}


class Prototype:
    """The study of the default learner, compiled for this very processor."""

    def __init__(self, scratch):
        self.program, self.scratch = scratch / "prototype", scratch
        flags = ["-O3", "-march=native", "-ffast-math"]
        output("cc", *flags, FOLDER / "prototype.c", "-lm", "-o", self.program)

    def save(self, rows, labels):
        path = self.scratch / "rows.csv"
        np.savetxt(path, np.column_stack([rows, labels]), "%.7g", ",", header="header")
        return path

    def rate(self, task, path):
        return float(output(self.program, task, path).split()[1])
