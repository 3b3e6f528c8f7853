"""What `make install` and `make deb` give, from a clone of HEAD that is deleted before use."""

import os
import pty
import re
import select
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from container import Container
from harness import PATIENCE, ROOT, Daemon

VERSION = re.search(r'LEARND_VERSION "(.*)"', (ROOT / "proto/limits.h").read_text())[1]
EXAMPLE = re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1]
CSV = "rpm,kw\n" + "".join(
    f"{600 + i * 37 % 1000},{2.4 + i * 37 % 1000 / 250}\n" for i in range(500)
)
PLAIN = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}  # and nothing from an outer make


def run(*command, cwd="/", **variables):
    done = subprocess.run(command, cwd=cwd, env=PLAIN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def clone_into(folder):
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), folder / "clone")
    return folder / "clone"


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def assert_predicts_4_kw(output):
    assert float(re.search(r"\d+\.?\d*", output)[0]) == pytest.approx(4, abs=0.1), output


# make install


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Everything that needs the clone: an installation, and a second that is redone and undone."""
    folder = tmp_path_factory.mktemp("install")
    clone, prefix, stage, other = (
        clone_into(folder),
        folder / "opt",
        folder / "a stage",
        folder / "b",
    )
    flags = dict(CFLAGS="-O0 -frecord-gcc-switches", CPPFLAGS="-fno-ident", LDFLAGS="-Wl,-z,now")
    run("make", f"-j{os.cpu_count()}", "LTO=", cwd=clone, **flags)
    run("make", "install", f"PREFIX={prefix}", f"DESTDIR={stage}", cwd=clone)
    assert not prefix.exists()
    (stage / prefix.relative_to("/")).rename(prefix)
    assert files_in(stage) == set()

    places = [f"DESTDIR={other}", "PREFIX=/usr", "libdir=/usr/lib64", "bindir=/usr/sbin"]
    run("make", "install", *places, cwd=clone)
    (other / "etc/learnd/learnd.conf").write_text("max_models = 7\n")
    run("make", "install", *places, cwd=clone)
    moved = files_in(other)
    run("make", "uninstall", *places, cwd=clone)

    awkward = ["make", "install", f"DESTDIR={folder}/c", "PREFIX=/R&D"]
    refusal = subprocess.run(awkward, cwd=clone, env=PLAIN, capture_output=True, text=True)
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    return SimpleNamespace(prefix=prefix, other=other, moved=moved, refusal=refusal)


@pytest.fixture(scope="module")
def prefix(built):
    return built.prefix


@pytest.fixture(scope="module")
def daemon(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    settings = prefix / "etc/learnd/learnd.conf"
    with Daemon(folder, "--config", settings, executable=prefix / "bin/learnd") as running:
        yield running


def test_the_installed_programs_learn_a_file_and_predict(prefix, daemon, tmp_path):
    (tmp_path / "pump.csv").write_text(CSV)
    learnctl = [prefix / "bin/learnctl", "--connect", daemon.address]
    run(*learnctl, "learn", "csv", "pump.csv", "--target", "kw", cwd=tmp_path)
    assert_predicts_4_kw(run(*learnctl, "predict", "csv", "rpm=1000"))


@pytest.mark.parametrize("static", [[], ["--static"]], ids=["shared", "static"])
def test_a_program_builds_through_pkg_config(prefix, daemon, tmp_path, static):
    (tmp_path / "pump.c").write_text(EXAMPLE)
    query = ["pkg-config", *static, "--cflags", "--libs", f"learnd = {VERSION}"]
    flags = run(*query, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()
    run("cc", *static, "pump.c", *flags, cwd=tmp_path)
    assert ("[liblearnd.so.0]" in run("readelf", "-d", tmp_path / "a.out")) != bool(static)
    assert_predicts_4_kw(run(tmp_path / "a.out", daemon.address, LD_LIBRARY_PATH=f"{prefix}/lib"))


@pytest.mark.parametrize("file", ["bin/learnd", "bin/learnctl", "lib/liblearnd.so"])
def test_the_callers_flags_are_used(prefix, file):
    assert "-fno-ident" in run("readelf", "-p", ".GCC.command.line", prefix / file)
    assert "BIND_NOW" in run("readelf", "-d", prefix / file)


def test_the_units_name_the_installed_files(prefix):
    service = prefix / "lib/systemd/system/learnd.service"
    start = f"ExecStart={prefix}/bin/learnd --config {prefix}/etc/learnd/learnd.conf"
    assert start in service.read_text()
    assert not re.search("[ =:](/usr/bin|/etc)/learn", service.read_text())
    name, path = re.search("^LoadCredential=(.*):(.*)", service.read_text(), re.M).groups()
    assert name == path[1:].replace("/", "_")
    run(
        "systemd-analyze", "verify", "--recursive-errors=no", service, MANPATH=f"{prefix}/share/man"
    )


def test_folders_can_be_chosen_one_by_one(built):
    assert {
        "usr/sbin/learnd",
        "usr/lib64/pkgconfig/learnd.pc",
        "usr/include/learnd.h",
    } < built.moved


def test_the_operators_settings_alone_outlast_installing_and_uninstalling(built):
    assert files_in(built.other) == {"etc/learnd/learnd.conf"}
    assert (built.other / "etc/learnd/learnd.conf").read_text() == "max_models = 7\n"


def test_a_prefix_that_a_unit_cannot_hold_is_refused(built):
    assert built.refusal.returncode != 0 and "Cannot install in /R&D" in built.refusal.stderr
    assert not (built.prefix.parent / "c").exists()


# Man pages


def man(prefix, page):
    command = ["man", "--warnings", "-M", prefix / "share/man", page]
    shown = subprocess.run(command, env=PLAIN, capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert not re.search(r"<!--|\]\(|\|---", shown.stdout)
    return shown.stdout


def flags_of(prefix, program, *command):
    text = run(prefix / "bin" / program, *command, "--help")
    return set(re.findall(r"(?:^  |^  --help, )(--[a-z-]+)", text, re.M)) | {"--help", "--version"}


def commands_of(prefix):
    text = run(prefix / "bin/learnctl", "--help")
    return set(re.findall(r"^  ([a-z]+) ", text, re.M))


def test_the_man_pages_have_every_command_flag_setting_and_function(prefix):
    def words(page):
        return set(re.findall(r"[\w-]+", man(prefix, page)))

    commands = commands_of(prefix)
    flags = set().union(*(flags_of(prefix, "learnctl", command) for command in commands))
    settings = re.findall(
        "^  --([a-z-]+)", run(prefix / "bin/learnd", "-h").split("\nSettings")[1], re.M
    )
    functions = run("nm", "-Dj", "--defined-only", prefix / "lib/liblearnd.so").split()
    assert "--target" in flags and "max-memory" in settings and "learnd_learn" in functions
    assert commands - set(re.findall(r"^   (\w+)", man(prefix, "learnctl"), re.M)) == set()
    assert flags - words("learnctl") == set()
    assert flags_of(prefix, "learnd") - words("learnd") == set()
    assert {name.replace("-", "_") for name in settings} - words("learnd.conf") == set()
    assert set(functions) - words("liblearnd") == set()


# Completion

SHELLS = {
    "bash": ("bash --norc -i", ". /usr/share/bash-completion/bash_completion"),
    "zsh": (
        "zsh -f -i",
        "fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload compinit; compinit -uD",
    ),
}
AWKWARD = [
    "1 two  spaces",
    "2$(touch ran)",
    "3`touch ran`",
    "4'; touch ran; '",
    '5"; touch ran; "',
    "6\\!*?[a]{b,c}~#&|<>\\",
    "7:host=a@b/é温",
    '8", "name": "x',
]


class Terminal:
    """A real shell, in which `words` stands before a command line to record its arguments."""

    def __init__(self, shell, folder, variables):
        command, setup = SHELLS[shell]
        self.folder, (self.keyboard, screen) = folder, pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command.split()],
            cwd=folder,
            env=PLAIN | variables | {"TERM": "dumb", "HOME": str(folder)},
            **dict.fromkeys(["stdin", "stdout", "stderr"], screen),
        )
        os.close(screen)
        self.type(setup + r"; PS1=$'ready\x3e'; words() { printf '%s\n' " + '"$@" >.words; }\n')

    def type(self, keys):
        """Returns what is shown up to the next empty prompt."""
        os.write(self.keyboard, keys.encode())
        shown = b""
        while not re.search(rb"\n[^\n]*ready>(\x1b\[[?\d]*\w)*$", shown):
            assert select.select([self.keyboard], [], [], PATIENCE)[0], shown
            shown += os.read(self.keyboard, 1 << 16)
        return shown.decode()

    def completed(self, keys):
        """The last argument, after these keys and a tab."""
        self.type(keys + "\t\x01words \n")
        return (self.folder / ".words").read_text().splitlines()[-1]

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)


@pytest.fixture(scope="module", params=SHELLS)
def terminal(request, prefix, daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "my data.csv").touch()
    (folder / "my folder").mkdir()
    for model in [*AWKWARD, "turbine", "--json", *(f"pump/{i:03}" for i in range(101))]:
        daemon.call("create", model=model, task="regress")
    daemon.call("snapshot", model="turbine", snapshot=f"with-{request.param}")
    variables = {"PATH": f"{prefix}/bin:{PLAIN['PATH']}", "XDG_DATA_DIRS": f"{prefix}/share"}
    opened = Terminal(request.param, folder, variables | {"LEARND_ADDRESS": daemon.address})
    opened.shell = request.param
    yield opened
    opened.close()


@pytest.mark.parametrize(
    "keys, word",
    [
        ("learnctl wei", "weights"),
        ("learnctl --timeout 5 --json pin", "ping"),
        ("learnctl learn turbine --tar", "--target"),
        ("learnctl status turbine --tar", "--tar"),
        ("learnctl status tu", "turbine"),
        ("learnctl status 1\\ t", AWKWARD[0]),
        ("learnctl list tu", "turbine"),
        ("learnctl status pump/1", "pump/100"),
        ("learnctl status pump/", "pump/"),
        ("learnctl learn --target tu", "tu"),
        ("learnctl learn --target kw tu", "turbine"),
        ("learnctl status -- --j", "--json"),
        ("learnctl learn turbine my\\ d", "my data.csv"),
        ("learnctl --token-file my\\ d", "my data.csv"),
        ("learnctl --token-file=my\\ d", "--token-file=my data.csv"),
        ("learnctl backup my", "my folder"),
        ("learnctl --connect ./absent status tu", "tu"),
        ("learnctl --connect=./absent status tu", "tu"),
        ("learnd --max-mem", "--max-memory"),
        ("learnd --vers", "--version"),
        ("learnd --config my\\ d", "my data.csv"),
    ],
)
def test_a_word_is_completed(terminal, keys, word):
    assert terminal.completed(keys) in (word, word + "/")


def test_a_snapshot_is_completed(terminal):
    word = f"with-{terminal.shell}"
    assert terminal.completed(f"learnctl restore turbine {word[:-2]}") == word


def test_a_silent_daemon_does_not_hang_the_shell(terminal, daemon):
    with daemon.paused():
        assert terminal.completed("learnctl --timeout 600 status tu") == "tu"


def test_a_models_name_stays_text(terminal):
    for name in AWKWARD:
        assert terminal.completed(f"learnctl status {name[0]}") == name
    assert terminal.completed("learnctl status 7:host=a@") == AWKWARD[6]
    for quote in "'\"":
        assert terminal.completed(f"learnctl status {quote}1 t") == AWKWARD[0]
    assert not (terminal.folder / "ran").exists()


@pytest.mark.parametrize("quote", "'\"")
def test_a_models_name_cannot_end_an_open_quote(terminal, quote):
    for name in AWKWARD[1:5]:
        if terminal.shell == "zsh":
            assert terminal.completed(f"learnctl status {quote}{name[0]}") == name
        else:  # it is not offered
            assert terminal.completed(f"learnctl status {quote}{name[0]}\t{quote} x") == "x"
    assert not (terminal.folder / "ran").exists()


# make deb

PACKAGES = ["learnd", "learnctl", "liblearnd0", "liblearnd-dev"]


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    clone = clone_into(folder)
    run("make", "deb", cwd=clone, CFLAGS="-O0")
    assert run("git", "status", "--porcelain", "--ignored", cwd=clone) == "!! build/\n"
    assert os.listdir(folder) == ["clone"]
    (clone / "build/deb").rename(folder / "debs")
    shutil.rmtree(clone)
    return folder / "debs"


def test_the_packages_have_the_programs_version():
    assert run("dpkg-parsechangelog", "--show-field=Version", cwd=ROOT).strip() == VERSION


def test_the_packages_ask_for_all_that_the_build_needs():
    needed = set(re.findall(r"^build (\S+)", (ROOT / ".ci/packages").read_text(), re.M))
    named = set(re.split(r"[\s,]+", (ROOT / "debian/control").read_text().split("\n\n")[0]))
    assert needed - named == {"build-essential"}


def test_lintian_finds_no_error_no_warning_and_no_lack_of_hardening(debs):
    report = run(
        "lintian", "-I", "--no-override", "--fail-on=error,warning", *debs.glob("*.changes")
    )
    assert "hardening" not in report


class Machine(Container):
    def install(self, *packages):
        self.sh("dpkg --no-triggers -i " + " ".join(f"/debs/{name}_*.deb" for name in packages))


@pytest.fixture
def machine(debs, tmp_path):
    for folder in "dpkg", "root/var/lib/dpkg":
        (tmp_path / folder).mkdir(parents=True)
    database = f"--overlay=/var/lib/dpkg:{tmp_path}/dpkg:/var/lib/dpkg"
    mounts = database, f"--bind-ro={debs}:/debs", "--bind-ro=/etc/alternatives"
    with Machine(tmp_path, *mounts) as container:
        container.sh("rm -f /usr/sbin/policy-rc.d")  # with which images keep services from starting
        container.install(*PACKAGES)
        container.sh("systemctl is-active learnd")
        container.write("/pump.csv", CSV)
        container.sh("learnctl learn csv /pump.csv --target kw")
        yield container


def test_the_packages_give_a_running_service_and_a_library(machine):
    assert machine.sh("systemctl is-enabled learnd learnd.socket").split() == ["enabled"] * 2
    assert machine.show("learnd.socket", "Listen") == "127.0.0.1:7733 (Stream)"
    status = machine.sh(f"cat /proc/{machine.show('learnd', 'MainPID')}/status")
    assert "Seccomp:\t2" in status and "Uid:\t0" not in status
    assert_predicts_4_kw(machine.sh("learnctl predict csv rpm=1000"))
    machine.write("/pump.c", EXAMPLE)
    assert_predicts_4_kw(machine.sh("cc /pump.c $(pkg-config --cflags --libs learnd); ./a.out"))


def test_an_upgrade_restarts_the_daemon_behind_an_open_socket(machine):
    def invocations():
        return [machine.show(unit, "InvocationID") for unit in ("learnd", "learnd.socket")]

    machine.sh("echo 'max_models = 7' >>/etc/learnd/learnd.conf")
    service, socket = invocations()
    pings = "until [ -e /upgraded ]; do learnctl ping; sleep 0.01; done"
    with ThreadPoolExecutor(1) as client:
        answers = client.submit(machine.sh, pings)
        try:
            machine.install("learnd")
        finally:
            machine.write("/upgraded", "")
    assert "answers" in answers.result()
    assert invocations()[0] != service and invocations()[1] == socket
    assert machine.sh("tail -n 1 /etc/learnd/learnd.conf") == "max_models = 7"


def test_the_models_outlast_removal_and_purging(machine):
    before = machine.sh("learnctl --json predict csv rpm=1000")
    machine.sh("dpkg --no-triggers --remove learnd; test -e /etc/learnd/learnd.conf")
    assert {machine.show(unit, "ActiveState") for unit in ("learnd", "learnd.socket")} == {
        "inactive"
    }
    assert "The models are kept" in machine.sh("dpkg --no-triggers --purge learnd")
    assert machine.sh("find /etc -name 'learnd*'") == ""
    machine.install("learnd")
    assert machine.sh("learnctl --json predict csv rpm=1000") == before
