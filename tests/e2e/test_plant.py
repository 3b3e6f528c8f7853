"""The job of docs/plant.md, with that page's own settings."""

import re
import subprocess

import numpy as np
import pytest
from broker import Broker, await_subscription
from configured import Configured
from harness import BUILD, ROOT, figure, sized, until
from lines import BOTH, over_http, over_socket
from plant import DAY, HOUR, READINGS, START, Pump, in_order
from web import Web

GUIDE = (ROOT / "docs" / "plant.md").read_text()
MODELS = re.search(r"\[model .*?(?=```)", GUIDE, re.S)[0]
SOFT_SENSOR, MONITORS = MODELS.split("\n\n")


def gateway(folder, models=MODELS):
    return Configured(folder, models, *BOTH)


def send(daemon, *timed_lines):
    over_socket(daemon, in_order(*timed_lines))
    daemon.call("create", model="barrier", task="regress")  # answered once all is on disk


def alarm_day(daemon, pump):
    alarm = daemon.call("status", model=f"monitor/{pump.name}")["alarm"]
    return (alarm["since"] / 1000 - START) / DAY if alarm["raised"] else None


def errors(daemon, prefix):
    """The RMSE over all that those models have scored."""
    names = [each["name"] for each in daemon.call("list", prefix=prefix)["models"]]
    scores = [daemon.call("status", model=name) for name in names if not name.endswith("*")]
    squares = [each["score"]["rmse"] ** 2 for each in scores]
    return np.average(squares, weights=[each["seen"] for each in scores]) ** 0.5


def test_a_late_result_finds_the_readings_of_its_sampling_time(tmp_path):
    pumps, scores = [Pump(i, 7, 300) for i in range(sized(16, 400))], {}
    for on_arrival in False, True:
        (folder := tmp_path / str(on_arrival)).mkdir()
        with gateway(folder, SOFT_SENSOR) as daemon:
            results = [pump.lab_lines(on_arrival=on_arrival) for pump in pumps]
            send(daemon, *(pump.lines() for pump in pumps), *results)
            status = daemon.call("status", model="viscosity")
            assert (status["seen"], status["features"]) == (sum(map(len, results)), 2)
            scores[on_arrival] = status["recent"]["rmse"]
    figure(f"soft sensor: RMSE {scores[False]:.2f}; joined on arrival {scores[True]:.2f}")
    assert scores[False] < 0.5 * scores[True]


def test_one_pooled_sensor_starts_better_than_one_for_each_pump(tmp_path):
    pumps = [Pump(i, 7, 300) for i in range(sized(16, 400))]
    separate = SOFT_SENSOR.replace("[model viscosity]", "\n[model own/*]")
    with gateway(tmp_path, SOFT_SENSOR + separate) as daemon:
        send(daemon, *(pump.lines() for pump in pumps), *(pump.lab_lines() for pump in pumps))
        pooled, own = errors(daemon, "viscosity"), errors(daemon, "own/")
    figure(f"first week: RMSE {pooled:.2f} pooled, {own:.2f} separate")
    assert pooled < 0.5 * own


def test_a_step_and_a_ramp_raise_the_alarm(tmp_path):
    count = sized(3, 40)
    steps = [Pump(i, 11, 60) for i in range(count)]
    ramps = [Pump(i, 25, 120) for i in range(count, 2 * count)]
    for pump in steps:
        pump.power *= 1 + 0.2 * pump.after(10)
    for pump in ramps:
        pump.power *= 1 + 0.2 * pump.after(10) * (pump.seconds / DAY - 10) / 30
    with gateway(tmp_path) as daemon:
        send(daemon, *(pump.lines() for pump in steps + ramps))
        delays = [[alarm_day(daemon, pump) - 10 for pump in each] for each in (steps, ramps)]
    step, ramp = ([day for day in each if day >= 0] for each in delays)
    figure(f"alarm: a step in {24 * max(step):.1f} h, a ramp in {min(ramp):.1f}-{max(ramp):.1f} d")
    figure(f"alarm: {2 * count - len(step + ramp)} of {2 * count} were raised before the fault")
    assert len(step + ramp) >= 0.9 * 2 * count and max(step) < 0.5 and max(ramp) < 10


def test_a_fault_that_also_moves_a_reading_raises_it_too(tmp_path):
    pump = Pump(2, 8, 300)
    pump.power *= 1 + 0.2 * pump.after(5)
    pump.temp += 40 * pump.after(5)
    with gateway(tmp_path) as daemon:
        send(daemon, pump.lines())
        assert 5 < alarm_day(daemon, pump) < 7
        daemon.call("set", model="monitor/2", features="temp,flow,rpm")
        alarm = daemon.call("status", model="monitor/2")["alarm"]
        assert alarm["raised"] and alarm["unfamiliar"] > 0.8


def test_a_renewal_ends_though_the_old_reference_objects(tmp_path):
    pump = Pump(3, 9, 300)
    pump.power *= 1 + 0.8 * (pump.after(3) & (pump.rpm < 1400))
    with gateway(tmp_path) as daemon:
        send(daemon, pump.lines(0, 4))
        daemon.call("renew", model="monitor/3")
        send(daemon, pump.lines(4, 7))
        alarm = daemon.call("status", model="monitor/3")["alarm"]
        assert alarm["raised"] and not alarm["studying"]


@pytest.mark.parametrize("noise", [{}, dict(noise=0.05, hidden=0.02)], ids=["usual", "noisy"])
def test_a_healthy_pump_is_quiet_until_month_six(tmp_path, noise):
    pumps, raised = [Pump(i, 182, sized(900, 300), **noise) for i in range(sized(3, 40))], 0
    for pump in pumps:
        pump.stop(40, 47)
        pump.power[::997] *= 50  # glitches
    with gateway(tmp_path, MONITORS) as daemon:
        for day in range(0, 182, 2):
            send(daemon, *(pump.lines(day, day + 2) for pump in pumps))
            for alarm in daemon.call("alarms")["alarms"]:
                raised += daemon.call("clear", model=alarm["model"])["cleared"]
        assert all(
            daemon.call("status", model=f"monitor/{p.name}")["alarm"]["armed"] for p in pumps
        )
    figure(f"healthy {noise}: {raised} alarms in {6 * len(pumps)} pump-months")
    assert raised < 6 * len(pumps)


def test_a_long_stop_costs_nothing(tmp_path):
    pump = Pump(1, 20, 60)
    pump.stop(5, 19)
    after = pump.after(19)
    rows = [dict(zip(READINGS[:3], row)) for row in np.c_[pump.rpm, pump.flow, pump.temp][after]]
    with gateway(tmp_path, MONITORS) as daemon:
        send(daemon, pump.lines(0, 5))
        before = daemon.call("predict", model="monitor/1", rows=rows)
        send(daemon, pump.lines(5, 19))
        assert daemon.call("predict", model="monitor/1", rows=rows) == before
        assert daemon.call("status", model="monitor/1")["records"]["gated"] == 14 * DAY / 60
        send(daemon, pump.lines(19))
        assert alarm_day(daemon, pump) is None


def test_an_alarm_lasts_until_the_operator_acts(tmp_path):
    pump = Pump(7, 14, 120)
    pump.power *= 1 + 0.2 * pump.after(3) - 0.2 * pump.after(4) + 0.3 * pump.after(6)
    pump.power *= 1 + 4 * (pump.after(5) & ~pump.after(5.5)) + 0.25 * pump.after(13)

    def run(start, end):
        send(daemon, pump.lines(start, end))
        return alarm_day(daemon, pump)

    with gateway(tmp_path) as daemon:
        assert run(0, 3) is None
        since = run(3, 5)  # by which time the fault has gone
        assert 3 < since < 3.3
        daemon.crash_and_restart()
        with Web(daemon) as web:
            assert web.metrics()['model_alarm{model="monitor/7"}'] == web.metrics()["alarms"] == 1
        assert daemon.call("clear", model="monitor/7") == {"cleared": True}
        assert daemon.call("alarms") == {"alarms": []}

        daemon.call("pause", model="monitor/7")
        daemon.crash_and_restart()
        assert run(5, 5.5) is None
        daemon.call("resume", model="monitor/7")
        assert run(5.5, 6) is None and run(6, 7) > 6
        daemon.call("clear", model="monitor/7")
        assert run(7, 8) > 7
        daemon.call("renew", model="monitor/7")
        assert run(8, 13) is None and run(13, 14) > 13


def test_crashes_change_nothing(tmp_path):
    pumps, outcomes = [Pump(i, 4, 300) for i in range(3)], []
    pumps[0].power *= 1 + 0.2 * pumps[0].after(3)
    lines = in_order(*(p.lines() for p in pumps), *(p.lab_lines() for p in pumps)).splitlines(True)
    rows = [dict(rpm=1400, flow=70 + i, temp=35 + i) for i in range(5)]
    for crashes in 0, 12:
        (folder := tmp_path / str(crashes)).mkdir()
        with gateway(folder) as daemon:
            for part in np.array_split(lines, crashes + 1):
                assert over_http(daemon, "".join(part)).status == 204
                daemon.crash_and_restart()
            with daemon.connect() as client:
                outcomes.append([client.fingerprint(m, rows) for m in ("viscosity", "monitor/0")])
    assert outcomes[0] == outcomes[1] and outcomes[0][1][0]["alarm"]["raised"]


def test_the_operator_s_commands(tmp_path):
    def ctl(*words):
        command = [BUILD / "learnctl", "--connect", daemon.address, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    pump = Pump(7, 4, 300)
    pump.power *= 1 - 0.3 * pump.after(3)
    with gateway(tmp_path) as daemon:
        send(daemon, pump.lines(0, 1))
        assert "studying" in ctl("status", "monitor/7") and "No alarm" in ctl("alarms")
        send(daemon, pump.lines(1))
        assert re.match(r"monitor/7: raised at 2027-01-0.*% below", ctl("alarms", "monitor/"))
        assert "is paused" in ctl("pause", "monitor/7") and "No alarm" in ctl("alarms", "fan/")
        assert re.search("It is paused.*ALARM", ctl("status", "monitor/7"), re.S)
        assert "cleared" in ctl("clear", "monitor/7") and "no alarm" in ctl("clear", "monitor/7")
        assert "learns again" in ctl("resume", "monitor/7") and "normal" in ctl(
            "renew", "monitor/7"
        )
        assert "only for a sudden fault" in ctl("status", "monitor/7")


def test_the_plant_over_mqtt_with_a_topic_for_each_field(tmp_path):
    pumps = [Pump(i, 4, 600) for i in (1, 2)]
    pumps[1].power *= 1 + 0.3 * pumps[1].after(3)
    chance, messages = np.random.default_rng(0), []
    for i, second in enumerate(pumps[0].seconds.tolist()):
        for pump in pumps:
            for field in chance.permutation(READINGS).tolist():
                reading = {field: getattr(pump, field)[i], "time": START + second + chance.random()}
                messages.append((f"plant/{pump.name}/{field}", reading))
            if second >= 5 * HOUR and second % (4 * HOUR) == HOUR:
                result = dict(viscosity=pump.viscosity[i - 30], time=START + second - 5 * HOUR)
                messages.append((f"lab/{pump.name}", result))
    models = MODELS.replace("pump, lab", "plant/*/*, lab/*").replace("= pump", "= plant/*/*")
    models = models.replace("key = device\n", "") + "window = 60\n"
    with Broker(tmp_path) as broker:
        settings = f"mqtt = {broker.url}\nmqtt_topic = plant/#\nmqtt_topic = lab/#\n"
        with gateway(tmp_path, settings + "mqtt_publish = out\n" + models) as daemon:
            await_subscription(daemon)
            broker.publish_all(messages)
            until(lambda: seen(daemon, "monitor/2") == len(pumps[1].seconds))
            assert seen(daemon, "viscosity") == sum(topic[:3] == "lab" for topic, _ in messages)
            assert alarm_day(daemon, pumps[0]) is None and 3 < alarm_day(daemon, pumps[1]) < 4
            with broker.connect() as ear:
                topic, alarm = ear.subscribe("out/+/+/alarm").receive()
                assert (topic, alarm["raised"]) == ("out/monitor/2/alarm", True)
                daemon.call("clear", model="monitor/2")
                assert until(lambda: not ear.receive()[1]["raised"])
            broker.publish("out/monitor/2/alarm", alarm, retain=True)  # as if it had missed that
            daemon.crash_and_restart()
            with broker.connect() as ear:
                ear.subscribe("out/+/+/alarm")
                assert until(lambda: not ear.receive()[1]["raised"])
            with broker.connect() as ear:
                ear.subscribe("out/viscosity")
                broker.publish("plant/1/temp", dict(temp=30, time=START + 4 * DAY - 590))
                estimate = until(lambda: (m := ear.receive()[1])["time"] % 10**9 == 0 and m)
                assert estimate["device"] == "1" and 3.5 < estimate["y"] < 5.5


def seen(daemon, model):
    return {each["name"]: each["seen"] for each in daemon.call("list")["models"]}.get(model)
