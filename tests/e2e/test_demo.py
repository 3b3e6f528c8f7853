import os
import re
import signal
import subprocess

import pytest
from harness import BUILD, PATIENCE, ROOT

DEMO = ROOT / "docs" / "demo.sh"


def assert_cleaned_up(folder, output):
    assert list(folder.iterdir()) == []
    for process in re.findall(r"as process (\d+)", output):
        with pytest.raises(ProcessLookupError):
            os.kill(int(process), 0)


def start_demo(build, folder):
    folder.mkdir(exist_ok=True)
    return subprocess.Popen(
        [DEMO, build],
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wrap_learnctl(folder, script):
    """A build folder whose learnctl runs `script` first."""
    (folder / "learnd").symlink_to(BUILD / "learnd")
    (folder / "learnctl").write_text(f'#!/bin/sh\n{script}\nexec "{BUILD}/learnctl" "$@"\n')
    (folder / "learnctl").chmod(0o755)
    return folder


def test_the_error_falls_and_the_answer_survives(tmp_path):
    demo = start_demo(BUILD, tmp_path)
    output, errors = demo.communicate(timeout=PATIENCE)
    assert (demo.returncode, errors) == (0, "")
    table = re.findall(r"^ +\d+ +([\d.]+) +([\d.]+) +([\d.]+) ", output, re.MULTILINE)
    mean, last_value, model = map(float, table[-1])
    assert len(table) == 7 and model < min(mean, last_value, float(table[0][2])) / 5
    before, after = re.findall(r"([\d.]+)  \(interval", output)
    truth = float(re.search(r"simulation says ([\d.]+)", output)[1])
    assert before == after and float(before) == pytest.approx(truth, rel=0.05)
    assert len(set(re.findall(r"as process (\d+)", output))) == 2
    assert_cleaned_up(tmp_path, output)


def test_a_changed_answer_fails_the_demo(tmp_path):
    build = wrap_learnctl(tmp_path, 'case "$*" in *--json*) echo $$;; esac')
    demo = start_demo(build, tmp_path / "scratch")
    output, errors = demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 1 and "the answer changed" in errors
    assert_cleaned_up(tmp_path / "scratch", output)


def test_an_interrupt_cleans_up(tmp_path):
    gate = tmp_path / "gate"
    build = wrap_learnctl(tmp_path, f'until [ -e "{gate}" ]; do sleep 0.01; done')
    demo = start_demo(build, tmp_path / "scratch")
    listening = next(line for line in demo.stdout if "as process" in line)
    demo.send_signal(signal.SIGINT)
    gate.touch()
    demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 130
    assert_cleaned_up(tmp_path / "scratch", listening)
