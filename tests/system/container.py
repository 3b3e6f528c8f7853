"""A real systemd in a container with no network. What it writes to /usr goes to an overlay."""

import ctypes
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import PATIENCE, until

CLONE_NEWNET = 0x40000000


def skip_unless_possible():
    if os.geteuid() or subprocess.run(["unshare", "-mnpf", "true"]).returncode:
        pytest.skip("a container needs root and namespaces")


def make_root(root):
    for name in "etc", "usr":
        (root / name).mkdir(parents=True)
    for name in "bin", "sbin", "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    for name in "os-release", "passwd", "group":
        shutil.copy(f"/etc/{name}", root / "etc")
    (root / "etc/machine-id").write_text("1" * 32 + "\n")


def make_control_groups():
    """Two containers in one group would take each other's services for their own."""
    tops = [Path("/sys/fs/cgroup", name) for name in ("", "unified", "systemd")]
    groups = [top / f"learnd-test-{os.getpid()}" for top in tops if (top / "cgroup.procs").exists()]
    for group in groups:
        group.mkdir()
    return groups


class Container:
    """It boots on entering a `with`. `options` are more for systemd-nspawn."""

    def __init__(self, folder, *options):
        skip_unless_possible()
        self.root, self.log = folder / "root", folder / "console"
        make_root(self.root)
        (folder / "usr").mkdir()
        self.options = [f"--overlay=/usr:{folder}/usr:/usr", *options]
        self.options += "--private-network --register=no --keep-unit --link-journal=no".split()

    def __enter__(self):
        self.groups = make_control_groups()
        boot = "--console=pipe --boot -- --unit=basic.target".split()
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                ["systemd-nspawn", "-D", self.root, *self.options, *boot],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: [(g / "cgroup.procs").write_text("0") for g in self.groups],
            )
        try:
            self.init = until(self.find_init)
            self.sh("systemctl start basic.target")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)
        for group in self.groups:
            for inner, _, _ in os.walk(group, topdown=False):
                os.rmdir(inner)

    def find_init(self):
        assert self.process.poll() is None, self.log.read_text()
        pid = self.process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            root = f"/proc/{child}/root"
            if os.path.exists(f"{root}/run/systemd/private") and os.path.samefile(root, self.root):
                return child

    def attempt(self, script):
        command = ["nsenter", "--all", f"--target={self.init}", "sh", "-ec", script]
        return subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)

    def sh(self, script):
        ended = self.attempt(script)
        assert ended.returncode == 0, ended.stderr + self.attempt("journalctl -n 30").stdout
        return ended.stdout.strip()

    def show(self, unit, name):
        return self.sh(f"systemctl show --value --property={name} {unit}")

    def path(self, inner):
        return Path(f"/proc/{self.init}/root{inner}")

    def write(self, inner, text):
        self.path(inner).parent.mkdir(parents=True, exist_ok=True)
        self.path(inner).write_text(text)

    def on_its_network(self, function, *arguments):
        """The sockets that the function opens are on the container's loopback."""

        def enter_and_call():
            with open(f"/proc/{self.init}/ns/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
            return function(*arguments)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()
