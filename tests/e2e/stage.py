"""Where one page's examples run: a folder, and servers that stand in for those that they name."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from functools import cached_property

import stand_ins
from broker import Broker, await_subscription
from credentials import Certificate, new_token
from harness import BUILD, PATIENCE, ROOT, Daemon, run_daemon, until
from test_library import build, static_libraries

FREE = "127.0.0.1:0"
BROKER_PORT = "1883"
LISTENERS = {"7733": "listening on", "7734": "serving HTTP on", "8094": "taking lines on"}
ALL_LISTENERS = "--listen", FREE, "--http", FREE, "--lines", FREE

ADDRESS = re.compile(r"(\[[\da-f:]+\]|\b[a-z][\w.-]*|\d+(?:\.\d+){3}):(\d{4,5})\b")
PAIR = re.compile(r'"([\w.-]+)", (7733|7734|8094)\b')
URL_WITHOUT_PORT = re.compile(r"://(?!/|127\.0\.0\.1:\d)")
SYSTEM_PATH = re.compile(r"(?<![\w./])/(?=(?:etc|run|var|tmp|srv|opt|home)/)")
NEEDS_MODEL = re.compile(r"learnctl (?!create|learn|import|drop|list)\w+ ([\w/]+)")

# Only the stage starts daemons; curl must fail on an error; and what never ends passes if it
# is still running after a moment.
PRELUDE = """set -eo pipefail
briefly() { timeout --foreground 0.3 "$@" || [ $? = 124 ]; }
learnctl() { case $1 in watch | top) briefly learnctl "$@" ;; *) command learnctl "$@" ;; esac; }
learnd() { [[ $* =~ --(new-token|check|help|version) ]] && command learnd "$@"; }
curl() { command curl -q --no-progress-meter --fail-with-body "$@"; }
cc() { command cc ${LEARND_SANITIZE:+-fsanitize=$LEARND_SANITIZE} "$@"; }
mosquitto_pub() { command mosquitto_pub -h 127.0.0.1 -p "$BROKER_PORT" "$@"; }
mosquitto_sub() { briefly mosquitto_sub -h 127.0.0.1 -p "$BROKER_PORT" "$@"; }
"""

INTERPRETER = """import json, os, sys
done, names = os.fdopen(os.dup(1), "w"), {"__name__": "__main__"}
os.dup2(2, 1)
for line in sys.stdin:
    exec(json.loads(line), names)
    print(file=done, flush=True)
"""

FRAGMENT = """#include <learnd.h>
#include <stdlib.h>
int main(void) { struct learnd_error error = {0};\n%s\nlearnd_close(link); return *error.code; }
"""


class Served(Daemon):
    """Started by a command line as it stands, but never on the default address."""

    def __init__(self, log_path, flags, **popen):
        listen = [] if "--listen" in flags else ["--listen", FREE]
        self.command, self.popen = [BUILD / "learnd", *listen, *flags], popen
        self.log_path = log_path
        self.start()

    def address_for(self, port):
        return until(lambda: re.search(rf"{LISTENERS[port]} (127.*)\n", self.log()))[1]


class Stage(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.daemons = folder, []
        stand_ins.furnish(folder)
        self.environment = {k: v for k, v in os.environ.items() if re.search("SAN|^CC$", k)} | {
            "HOME": str(folder),
            "PATH": f"{BUILD}:{folder}/bin:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT / "client/python"),
            "PKG_CONFIG_PATH": str(folder),
            "CURL_CA_BUNDLE": "ca.pem",
            "TERM": "xterm",
        }
        self.local = None

    def start(self, name, *flags):
        where = dict(cwd=self.folder, env=self.environment)
        self.daemons.append(self.enter_context(Served(self.folder / f"{name}.log", flags, **where)))
        return self.daemons[-1]

    def serve(self, *flags):
        """From now on, this is the daemon on this machine."""
        if self.local:
            self.local.stop()
        self.local = self.start(f"local-{len(self.daemons)}", *flags)
        self.environment["LEARND_ADDRESS"] = self.local.address

    @cached_property
    def remote(self):
        """A host under `example`, which wants TLS and a token."""
        authority = Certificate(self.folder, "ca")
        self.secret = new_token(self.folder / "remote.tokens", "ops")
        for name in "ops.token", "sensors.secret":
            stand_ins.write(self.folder / name, self.secret)
        identity = Certificate(self.folder, "remote", authority).flags
        flags = "--state", "remote", "--tokens", "remote.tokens", "--http", FREE
        return self.start("remote", *flags, *identity)

    @cached_property
    def broker(self):
        return self.enter_context(Broker(self.folder))

    def stand_in_for(self, host, port):
        if port == BROKER_PORT:
            return f"127.0.0.1:{self.broker.port}"
        assert port in LISTENERS, f"nothing stands in for {host}:{port}"
        return (self.remote if "example" in host else self.local).address_for(port)

    def confine(self, text, address):
        """Turns every address into one of ours, and the system's paths into the folder's."""
        text = ADDRESS.sub(lambda found: address(*found.groups()), text)
        text = PAIR.sub(lambda m: '"%s", %s' % tuple(address(*m.groups()).split(":")), text)
        assert not URL_WITHOUT_PORT.search(text), "nothing stands in for a URL without a port"
        return SYSTEM_PATH.sub("./", text)

    def for_client(self, text):
        if not self.local:
            self.serve(*ALL_LISTENERS)
        if "mosquitto_" in text:
            assert not re.search(
                r"mosquitto_.* (-[hpL]|--host|--port|--url) ", text
            ), "name no broker"
            self.environment["BROKER_PORT"] = str(self.broker.port)
        text = self.confine(text, self.stand_in_for)
        self.provide_files(text)
        return text

    def for_server(self, text, keep_wildcards=False):
        """A wildcard is kept only for --check, which listens nowhere."""

        def address(host, port):
            if port == BROKER_PORT:
                return self.stand_in_for(host, port)
            return f"{host}:{port}" if keep_wildcards and host in ("0.0.0.0", "[::]") else FREE

        text = self.confine(text, address)
        if "server.pem" in text and not (self.folder / "server.pem").exists():
            Certificate(self.folder, "server")
        if "learnd.tokens" in text and not (self.folder / "learnd.tokens").exists():
            new_token(self.folder / "learnd.tokens", "first")
        self.provide_files(text)
        return text

    def provide_files(self, text):
        for name, contents in stand_ins.FILES.items():
            if name in text and not (self.folder / name).exists():
                stand_ins.write(self.folder / name, contents())
        if "pkg-config" in text:
            stand_ins.write(self.folder / "learnd.pc", stand_ins.package_config())
        if "run/other.socket" in text and not (self.folder / "other").exists():
            self.start("other", "--state", "other", "--listen", "./run/other.socket")

    def provide_models(self, script):
        for name in set(NEEDS_MODEL.findall(script)) & set(stand_ins.MODELS):
            made = re.search(rf"learnctl (create|learn) {name}\s", script)
            if not made and name not in [m["name"] for m in self.local.call("list")["models"]]:
                stand_ins.train(self.local, name)
            if not made and f"restore {name} --ago" in script:
                self.local.call("snapshot", model=name, snapshot=f"before-{uuid.uuid4().hex}")

    def execute(self, *command, meanwhile=lambda: None, **variables):
        """Whatever it leaves running in the background ends with it."""
        with open(self.folder / "output", "w+") as output:
            streams = dict(stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            where = dict(cwd=self.folder, env=self.environment | variables, start_new_session=True)
            process = subprocess.Popen(command, **streams, **where)
            try:
                for _ in range(10 * PATIENCE):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
                        break
                    meanwhile()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == 0, (self.folder / "output").read_text(errors="replace")

    def check_settings(self, *flags):
        checked = run_daemon("--check", *flags, cwd=self.folder, env=self.environment)
        assert checked.returncode == 0, checked.stderr

    def run_server(self, line):
        def flags(**how):
            return [w for w in shlex.split(self.for_server(line, **how), True)[1:] if w != "&"]

        self.check_settings(*flags(keep_wildcards=True))
        self.serve(*flags())

    def run_shell(self, script):
        script = re.sub(r"--ago \S+", "--ago 0s", self.for_client(script))  # nothing here is old
        script = script.replace("build/learn", "learn")
        self.provide_models(script)
        self.execute("bash", "-c", PRELUDE + script)

    def run_ini(self, text):
        """Settings for a broker are put to use, so that what is published there is learnt."""
        path = self.folder / "learnd.conf"
        stand_ins.write(path, self.for_server(text, keep_wildcards=True))
        self.check_settings("--tokens" if "[token " in text else "--config", path)
        stand_ins.write(path, self.for_server(text))
        if re.search(r"^mqtt = mqtt://", text, re.M):
            self.serve("--config", path)
            await_subscription(self.local)

    def run_c(self, text):
        """The library reads no variables, so a program takes its address as an argument."""
        assert "argv[1]" in text or ADDRESS.search(text), "it would dial the default address"
        source = self.folder / "example.c"
        stand_ins.write(source, self.for_client(text if "main(" in text else FRAGMENT % text))
        program = build(source, self.folder / "example", *static_libraries())
        token = {"LEARND_TOKEN": self.secret} if "example" in text else {}
        self.execute(program, self.local.address, meanwhile=self.cause_anomaly, **token)

    def cause_anomaly(self):
        """For a program that waits for one."""
        self.provide_models("learnctl status pump/7")
        self.local.call("predict", model="pump/7", x={"rpm": 1e6})

    @cached_property
    def interpreter(self):
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        command = ["timeout", str(PATIENCE), sys.executable, "-c", INTERPRETER]
        where = dict(cwd=self.folder, env=self.environment)
        return self.enter_context(subprocess.Popen(command, **pipes, **where))

    def run_python(self, text):
        """A page's blocks share their variables."""
        text = self.for_client(text)
        print(json.dumps(text), file=self.interpreter.stdin, flush=True)
        assert self.interpreter.stdout.readline(), "see the traceback on stderr"

    def complaints(self):
        """What the daemons logged, once they have dealt with all that was sent."""
        for daemon in self.daemons:
            if daemon.process.poll() is None:
                daemon.stop()
        return re.findall(r".*(?:warning|error): .*", "".join(d.log() for d in self.daemons))
