"""[model NAME] sections."""

import os
import random
import re
import resource
import subprocess

import pytest
from configured import Configured
from faults import FaultyDaemon
from harness import BUILD, MODELS, PATIENCE, numeric_samples, query, run_daemon, sized, until

ROWS, LABELS = numeric_samples("regress", 50)


def section(name, **options):
    def written(value):
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    lines = [f"{key} = {written(value).lower()}\n" for key, value in options.items()]
    return f"[model {name}]\n" + "".join(lines)


def options_of(daemon, model):
    return daemon.call("status", model=model)["options"]


def teach(daemon, model):
    daemon.call("learn", model=model, rows=ROWS, labels=LABELS)


MISTAKES = [
    ("[model m]\ntask = regress\nbugdet = 9", 3, "did you mean budget?"),
    ("[model m]\nstart_form = a", 2, "did you mean start_from?"),
    ("[model m]\nmodel = a", 2, "there are: start_from, task, rule"),
    ("[model m]\ntask = regres\n", 2, "did you mean regress?"),
    ("[model m]\ntask = regress\nkernel = linear, gausian", 3, "did you mean gaussian?"),
    ("[model m]\ntask = guess", 2, "one of: regress, classify"),
    ("[model m]\nbudget = 1\ntask = regress", 2, "from 2 to"),
    ("[model m]\nscale = yes\ntask = regress", 2, "true or false"),
    ("[model m]\nstep =\ntask = regress", 2, "step is ''"),
    ("[model m]\ndelta = 1\ntask = regress\n[model n]", 2, "no effect without loss huber"),
    ("\n[model m]\nrule = sgd\n", 2, "task is required"),
    ("[model m]\ntask = regress\ntask = classify", 3, "already set on line 2"),
    ("[model m]\ntask = regress\nstart_from = n", 2, "task cannot go with start_from"),
    ("[model m]\nstart_from = n\ncalendar = yes", 3, "true or false"),
    ("[model m]\nstart_from = n\n[model n]\ntask = regress", 1, "must come before"),
    ("[model m]\ntask = regress\n[model m]", 3, "already has a section, on line 1"),
    ("[model m]\ntask = regress\nmax_models = 1", 3, "above the first [section]"),
    (f"[model {'n' * 256}]", 1, "1 to 255 bytes"),
]


@pytest.mark.parametrize("content, line, cause", MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_mistake_is_named_with_its_line(tmp_path, content, line, cause):
    (tmp_path / "learnd.conf").write_text(content)
    ended = run_daemon("--check", "--config", tmp_path / "learnd.conf")
    assert ended.returncode == 2
    assert f"learnd.conf:{line}: " in ended.stderr and cause in ended.stderr


def test_each_kind_is_made_as_create_would_and_a_restart_finds_no_difference(tmp_path):
    kinds = MODELS | {"n" * 255: dict(task="regress", kernel=["linear", "gaussian"])}
    with Configured(tmp_path, "".join(section(name, **kinds[name]) for name in kinds)) as daemon:
        for number, (name, options) in enumerate(kinds.items()):
            assert options_of(daemon, name) == daemon.call("create", model=f"{number}", **options)
        daemon.stop()
        daemon.start()
        assert "model '" not in daemon.log()


def test_an_edit_keeps_what_is_learnt_and_the_advice_works_as_written(tmp_path):
    name = "it's pump 7"
    with Configured(tmp_path, section(name, task="regress")) as daemon:
        teach(daemon, name)
        with daemon.connect() as client:
            before = client.fingerprint(name, ROWS)
            daemon.reload(section(name, task="regress", loss="quantile", quantiles=[0.1, 0.9]))
            assert client.fingerprint(name, ROWS) == before
        assert "line 1 has another loss" in daemon.log()
        environment = os.environ | {"PATH": str(BUILD), "LEARND_ADDRESS": daemon.address}
        for command in re.findall("`(.*?)`", daemon.log()):
            subprocess.run(command, shell=True, env=environment, check=True)
            teach(daemon, name)
        daemon.reload()
        assert options_of(daemon, name)["quantiles"] == [0.1, 0.9]
        assert daemon.log().count("keeps what it has learnt") == 1


def test_only_a_model_with_nothing_to_lose_takes_new_options(tmp_path):
    names = "blank", "taught", "waiting", "challenged"
    with Configured(tmp_path, "".join(section(name, task="regress") for name in names)) as daemon:
        teach(daemon, "taught")
        daemon.call("predict", model="waiting", x={"a": 1}, id="first")
        daemon.call("challenge", model="challenged", rule="kaczmarz")
        daemon.reload("".join(section(name, task="classify") for name in names))
        tasks = [options_of(daemon, name)["task"] for name in names]
        assert tasks == ["classify"] + 3 * ["regress"]
        assert "learnctl drop taught" in daemon.log()
        daemon.reload("")
        assert [options_of(daemon, name)["task"] for name in names] == tasks


def test_an_edited_template_governs_new_devices_only(tmp_path):
    pooled = section("pooled", task="regress", rule="bregman")
    with Configured(tmp_path, pooled + section("p/*", task="regress", rule="kaczmarz")) as daemon:
        teach(daemon, "p/1")
        daemon.reload(pooled + section("p/*", start_from="absent"))
        assert "there is no model 'absent'" in daemon.log()
        teach(daemon, "p/2")
        daemon.reload(pooled + section("p/*", start_from="pooled"))
        teach(daemon, "pooled")
        daemon.crash_and_restart()
        assert "new options" not in daemon.log()
        answers = [daemon.call("predict", model=m, rows=ROWS) for m in ("pooled", "p/new")]
        assert answers[0]["y"] == answers[1]["y"]
        teach(daemon, "p/3")
        rules = [options_of(daemon, f"p/{number}")["rule"] for number in (1, 2, 3)]
        assert rules == ["kaczmarz", "kaczmarz", "bregman"]
        daemon.reload(pooled + section("p/*", task="regress", rule="bregman"))
        assert "start_from" not in daemon.call("status", model="p/*")


def test_a_damaged_model_is_left_for_mending_and_the_rest_are_made(tmp_path):
    with Configured(tmp_path, section("m", task="regress")) as daemon:
        teach(daemon, "m")
        daemon.stop()
        query(daemon, "UPDATE records SET data = x'00'")
        daemon.config.write_text(section("m", task="classify") + section("n", task="regress"))
        daemon.start()
        assert "model 'm' is not set up as line 1 says" in daemon.log()
        with daemon.connect() as client:
            assert client.refusal("status", model="m").code == "damaged_model"
            assert client.seen("n") == 0


def test_a_full_disk_does_not_stop_the_start(tmp_path):
    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))

    with Configured(tmp_path, section("m", task="regress") + section("blank", task="regress")) as d:
        teach(d, "m")
        d.stop()
        d.config.write_text(section("new", task="regress") + section("blank", task="classify"))
        d.popen["preexec_fn"] = leave_no_room
        d.start()
        assert "'blank' is not set up" in d.log() and d.call("status", model="m")["seen"] == 50
        resource.prlimit(d.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: "commits succeed again" in d.log())
        d.reload()
        assert options_of(d, "blank")["task"] == "classify" and options_of(d, "new")


def test_a_stop_in_the_midst_of_them_is_clean(tmp_path):
    with Configured(tmp_path, "") as daemon:
        many = "".join(section(f"m{i}", task="regress", kernel="linear") for i in range(20000))
        daemon.config.write_text(many)
        with subprocess.Popen([BUILD / "learnd", "--reload", str(daemon.process.pid)]) as asker:
            until(lambda: "'m0'" in str(daemon.call("list", limit=1)))
            daemon.stop()
            asker.terminate()


def test_a_failed_allocation_in_a_start_or_a_reload_neither_crashes_nor_leaks(tmp_path):
    linear, config = dict(task="regress", kernel="linear"), tmp_path / "learnd.conf"
    before = "".join(section(name, **linear) for name in ("seed", "p/*", "m"))
    after = section("p/*", start_from="seed") + section("m", task="regress", rule="bregman")

    def start_and_reload(at):
        config.write_text(before)
        plan = dict(FAULT="allocation", FAULT_AT=at)
        with FaultyDaemon(tmp_path / str(at), "--config", config, **plan) as daemon:
            if daemon.start():
                config.write_text(after)
                assert run_daemon("--reload", str(daemon.process.pid)).returncode in (0, 2)
                daemon.process.terminate()
            assert daemon.process.wait(PATIENCE) in (0, 1), daemon.log()
            return daemon.tally()

    chances, kept = start_and_reload(10**9)
    for at in random.Random(0).sample(range(1, chances), sized(25, chances - 1)):
        assert start_and_reload(at)[1] <= kept, at


@pytest.mark.parametrize("name", ["7", "1e3", "true", "nan", "flow, litres"])
def test_a_target_or_key_is_text_whatever_it_looks_like(tmp_path, name):
    settings = section("a", task="regress", target=name) + section("b/*", task="regress", key=name)
    with Configured(tmp_path, settings) as daemon:
        assert options_of(daemon, "a")["target"] == options_of(daemon, "b/*")["key"] == name


def test_a_model_that_starts_from_another_may_be_wired_anew(tmp_path):
    seed = section("seed", task="regress", budget=9, target="power")
    with Configured(tmp_path, seed + section("p/*", key="id", start_from="seed")) as daemon:
        assert dict(budget=9, target="power", key="id").items() <= options_of(daemon, "p/*").items()
        daemon.reload(seed + section("p/*", start_from="seed", target="flow", calendar=True))
        teach(daemon, "p/1")
        wanted = dict(budget=9, target="flow", calendar=True)
        assert wanted.items() <= options_of(daemon, "p/1").items()
