"""The file of settings, the file of tokens, and --check."""

import hashlib
import re
import resource
import shlex
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from credentials import Certificate, LoopbackClient, new_token
from harness import BUILD, ROOT, SANITIZED, Daemon, run_daemon


def digest(secret):
    return hashlib.sha256(secret.encode()).hexdigest()


SECTION = f"[token a]\nsha256 = {digest('open')}\nrights = learn\n"
CLEAN = f"# learnd\nmax_memory = 96M\nallow = 127.0.0.1\nallow = ::1\n{SECTION}prefix = pump/\n"


def check(folder, content, *flags):
    path = folder / "learnd.conf"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run_daemon("--check", "--config", path, *flags)


def in_force(ended):
    """What --check prints, as lists of values by name."""
    assert ended.returncode == 0, ended.stderr
    settings = {}
    for name, value in re.findall(r"^(\w+) = (.*)$", ended.stdout, re.M):
        settings.setdefault(name, []).append(value)
    return settings


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN[9:],
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\t  ").replace(" ", "\t"),
        CLEAN.replace(" = ", "="),
        CLEAN.replace(" = ", ": "),
        CLEAN.replace("\n", "  # why\n"),
        CLEAN.replace("\n", " ; why\n\n"),
        re.sub("= (.*)", r'= "\1"', CLEAN).replace("[token a]", '[ token "a" ]'),
        re.sub("= (.*)", r"= '\1' # why", CLEAN),
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\xa0"),
        "#" + "long " * 1000 + "\n" + CLEAN,
        "# réglages\n".encode("latin-1") + CLEAN.encode(),
    ],
    ids=range(15),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    assert in_force(check(tmp_path, content)) == in_force(check(tmp_path, CLEAN))
    with Daemon(tmp_path, "--config", tmp_path / "learnd.conf") as daemon:
        assert daemon.call("auth", token="open") == dict(rights="learn", prefix="pump/")


MISTAKES = [
    ("\r\n\r\nmax_memroy = 1G", 3, "'max_memroy'; did you mean max_memory?"),
    ("Max-Models = 1", 1, "did you mean max_models?"),
    ("tls_cert = x", 1, "did you mean tls_certificate?"),
    ("port = 7733", 1, "there are: state, listen"),
    ("max_models = 1\nmax_models = 2", 2, "already set on line 1"),
    ("max_models 1", 1, "KEY = VALUE"),
    ("max_models =", 1, "empty"),
    ("listen = 7733", 1, "HOST:PORT"),
    ("allow = 10.1.2.3/2", 1, "first address"),
    ("state = ~/models", 1, "~ is not expanded"),
    ('state = "/a #b"', 1, "quote is not closed"),
    ("state = “/a”", 1, "curly"),
    ("state = /" + "a" * 9000, 1, "too long"),
    ("[learnd]\nmax_models = 1", 1, "[token NAME]"),
    ("[token a] rights = admin", 1, "alone on its line"),
    ("[token]", 1, "needs a name"),
    ("\n[token a]\n", 2, "lacks sha256"),
    (SECTION.replace("rights", "#") + "[token b]", 1, "lacks rights"),
    (SECTION.replace("learn", "lern"), 3, "did you mean learn?"),
    (SECTION.replace(digest("open"), digest("")), 2, "empty secret"),
    (SECTION.replace(digest("open"), digest("open")[2:]), 2, "64 hexadecimal"),
    (SECTION + "prefx = a", 4, "did you mean prefix?"),
    (SECTION + "prefix = # a", 4, "prefix is empty"),
    (SECTION + "prefix = pump/*", 4, "not a pattern"),
    (SECTION + "rights = admin", 4, "already has rights"),
    (SECTION + "allow = ::1", 4, "above the first [section]"),
    (SECTION + SECTION, 4, "already a token of that name"),
    (SECTION + SECTION.replace(" a]", " b]"), 5, "same secret"),
    (CLEAN.encode("utf-16"), 1, "UTF-8"),
]


@pytest.mark.parametrize("content, line, cause", MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_mistake_is_named_with_its_line(tmp_path, content, line, cause):
    ended = check(tmp_path, content)
    assert ended.returncode == 2 and f"{tmp_path}/learnd.conf:{line}: " in ended.stderr
    assert cause in ended.stderr


@pytest.mark.parametrize(
    "name, good, bad",
    [
        (
            "max_memory",
            {"512M": "512M", "1.5 gib": "1536M", "2048MB": "2G", "1048577": "1048577B"},
            ["512", "0M", "-1G", "1,5G", "1e3M", "0x1G", "2X", "G", "inf", "9" * 30 + "T"],
        ),
        (
            "snapshot_interval",
            {"0": "0", "0s": "0", "5ms": "5ms", "1.001s": "1001ms", "120 min": "2h", "1d": "1d"},
            ["10", "-1s", "0.1ms", "1h30m", "never"],
        ),
        ("max_models", {"1": "1", "010": "10"}, ["0", "1.5", "1,000", "10k", "+1", "9" * 30]),
    ],
)
def test_quantities(tmp_path, name, good, bad):
    for value, meaning in good.items():
        assert in_force(check(tmp_path, f"{name} = {value}"))[name] == [meaning]
    for value in bad:
        assert f"{name}: '{value}': it must be" in check(tmp_path, f"{name} = {value}").stderr


def test_flags_override_the_file_and_replace_its_lists(tmp_path):
    flags = ["--max-memory", "1G", "--allow", "127.0.0.2", "--allow", "127.0.1.0/24"]
    settings = in_force(check(tmp_path, "max_models = 7\n" + CLEAN, *flags))
    assert (settings["max_memory"], settings["max_models"]) == (["1G"], ["7"])
    assert settings["allow"] == ["127.0.0.2/32", "127.0.1.0/24"]


def test_paths_start_at_the_file_and_a_check_touches_none(tmp_path):
    settings = in_force(check(tmp_path, "state = models\nlisten = socket\nlisten = 127.0.0.1:0"))
    assert settings["state"] == [f"{tmp_path}/models"]
    assert settings["listen"] == [f"{tmp_path}/socket", "127.0.0.1:0"]
    assert [path.name for path in tmp_path.iterdir()] == ["learnd.conf"]


def test_a_check_passes_beside_the_running_daemon(daemon):
    run_daemon("--check", "--state", daemon.state, "--listen", daemon.address, check=True)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need a vast address space")
def test_memory_defaults_to_three_quarters_of_what_there_is():
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    assert in_force(run_daemon("--check", preexec_fn=confine))["max_memory"] == ["150M"]


def test_help_gives_the_true_defaults_and_the_manual_has_every_setting():
    settings = run_daemon("--help").stdout.split("Settings")[1].replace("-", "_")
    defaults = in_force(run_daemon("--check"))
    for name in ("listen", "max_models", "max_connections", "snapshot_interval"):
        assert re.search(rf"__{name} .*\({defaults[name][0]}\)", settings)
    manual = (ROOT / "docs/configuration.md").read_text()
    assert re.findall(r"^\| `(\w+)` \|", manual, re.M) == re.findall(r"__(\w+)", settings)


def test_a_new_token_is_stored_only_as_its_digest(tmp_path):
    path = tmp_path / "tokens"
    ended = run_daemon("--tokens", path, "--new-token", "a", "--rights", "learn", umask=0)
    [secret] = ended.stdout.splitlines()
    assert path.read_text() == SECTION.replace(digest("open"), digest(secret))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and ended.stderr == ""


def test_tokens_made_at_once_all_work_beside_one_written_by_hand(tmp_path):
    path, prefixes = tmp_path / "tokens", ["a ", '"b"', "#c", "d=e;", "[f]", "é'"]
    path.write_text(SECTION.rstrip())
    with ThreadPoolExecutor(6) as makers:
        secrets = list(
            makers.map(lambda i: new_token(path, f"t {i}", "learn", prefixes[i]), range(6))
        )
    with Daemon(tmp_path, "--tokens", path) as daemon:
        found = [daemon.call("auth", token=secret)["prefix"] for secret in ["open", *secrets]]
    assert found == ["", *prefixes]


@pytest.mark.parametrize(
    "flags",
    [
        ["--new-token", "a", "--rights", "learn"],
        ["--new-token", "b"],
        ["--rights", "learn"],
        ["--new-token", "b", "--rights", "root"],
        ["--new-token", "b]\nrights = admin", "--rights", "learn"],
        ["--new-token", "b", "--rights", "learn", "--prefix", "p\n[token c]"],
        ["--new-token", "b", "--rights", "learn", "--prefix", "p #1"],
        ["--new-token", "b", "--rights", "learn", "--prefix", ""],
    ],
)
def test_a_bad_order_for_a_token_changes_nothing(tmp_path, flags):
    (tmp_path / "tokens").write_text(SECTION)
    ended = run_daemon("--tokens", tmp_path / "tokens", *flags)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert (tmp_path / "tokens").read_text() == SECTION


def test_a_token_that_cannot_be_saved_whole_is_not_made(tmp_path):
    def confine():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(SECTION) + 30,) * 2)

    (tmp_path / "tokens").write_text(SECTION)
    flags = ["--tokens", tmp_path / "tokens", "--new-token", "b", "--rights", "learn"]
    ended = run_daemon(*flags, preexec_fn=confine)
    assert (ended.returncode, ended.stdout) == (1, "") and "cannot write" in ended.stderr
    assert (tmp_path / "tokens").read_text() == SECTION


@pytest.mark.parametrize("content", [None, "", "# none yet\n", "[token a]\n", "max_models = 1"])
def test_a_tokens_file_without_a_token_never_means_an_open_daemon(tmp_path, content):
    if content is not None:
        (tmp_path / "tokens").write_text(content)
    for path in (tmp_path / "tokens", tmp_path):
        ended = run_daemon("--tokens", path, "--state", tmp_path / "s", "--listen", "127.0.0.1:0")
        assert ended.returncode == 2 and str(path) in ended.stderr


def test_a_secret_pasted_in_the_wrong_place_is_not_repeated(tmp_path):
    made, own = new_token(tmp_path / "tokens", "a"), "0f1e2d3c4b5a69788796"
    lines = ["{}", "{} = 1", "token = {}", "sha256 = {}", "rights = {}", "[{}]", "[token {}]"]
    endings = [
        check(tmp_path, start + line.format(secret))
        for secret in (made, own)
        for line in lines
        for start in ("", "[token a]\n")
    ]
    endings += [check(tmp_path, f"{key} = {made}") for key in ("tokens", "allow", "max_models")]
    endings += [run_daemon("--check", *flags) for flags in (["--token", made], [f"--{made}"])]
    for ended in endings:
        assert ended.returncode == 2 and made[14:24] not in ended.stderr and own not in ended.stderr


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "[::ffff:0.0.0.0]:0"])
def test_an_open_listener_is_refused_before_anything_is_done(tmp_path, address):
    flags = ["--state", tmp_path / "state", "--listen", tmp_path / "socket", "--listen", address]
    for others in ([], ["--check"], ["--allow", "127.0.0.1"]):
        ended = run_daemon(*flags, *others)
        assert ended.returncode == 2 and f"will not listen on {address}" in ended.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_refusals_advice_works_as_written(tmp_path):
    refusal = run_daemon("--check", "--listen", "0.0.0.0:0").stderr
    command, flags = map(shlex.split, re.findall("`(.*?)`", refusal))
    secret = subprocess.check_output([BUILD / command[0], *command[1:]], cwd=tmp_path, text=True)
    with Daemon(tmp_path, *flags, "--listen", "0.0.0.0:0", listen="0.0.0.0:0", cwd=tmp_path) as d:
        with LoopbackClient(d) as client:
            assert client.refusal("list").code == "unauthenticated"
            assert client.call("auth", token=secret.strip())["rights"] == "admin"
        assert d.log().count("can be read on the network") == 1


def test_lines_beyond_loopback_need_allowed_addresses_or_certificates(tmp_path):
    wide = "lines = 0.0.0.0:8094\n"
    assert check(tmp_path, "lines = 127.0.0.1:8094").stderr == ""
    for content in wide, wide + SECTION:
        ended = check(tmp_path, content)
        assert ended.returncode == 2 and "set tls_client_ca or allow" in ended.stderr
    ended = check(tmp_path, wide + "allow = 10.1.0.0/16")
    assert in_force(ended)["lines"] == ["0.0.0.0:8094"]
    assert ": samples sent to 0.0.0.0:8094 can be read" in ended.stderr
    own = Certificate(tmp_path, "own")
    assert check(tmp_path, wide, *own.flags).returncode == 2
    ended = check(tmp_path, wide, *own.flags, "--tls-client-ca", own.path)
    assert (ended.returncode, ended.stderr) == (0, "")
