"""What is written to disk, and when."""

import re
from pathlib import Path

import pytest
from configured import Configured
from gateway import Gateway
from harness import query, until
from lines import BOTH, metric, over_socket, points, seen

PUMP = "[model pump]\ntask = regress\ntarget = power\n[model new/*]\ntask = regress\ntarget = power"
RAISED = f"commit_interval = 1h\n{PUMP}"
ZSTD = bytes.fromhex("28b52ffd")


def commits(daemon):
    return metric(daemon, "commits_total")


def test_the_count_of_bytes_written_is_the_kernels(tmp_path):
    def both():
        io = Path(f"/proc/{daemon.process.pid}/io").read_text()
        return int(re.search(r"wchar: (\d+)", io)[1]), client.call("ping")["bytes_written"]

    with Configured(tmp_path, RAISED, *BOTH) as daemon, daemon.connect() as client:
        before = both()
        for i in range(250):  # enough to be copied from the log to the database
            client.call("create", model=str(i), task="regress")
        kernel, ours = (new - old for new, old in zip(both(), before))
        assert ours > 4 << 20 and 0.97 * kernel < ours <= kernel  # the rest is replies
        assert metric(daemon, "written_bytes_total") == before[1] + ours
        daemon.stop()
        assert int(re.search(r"written (\d+) bytes", daemon.log())[1]) > before[1] + ours


def test_watching_causes_no_commit_and_is_up_to_date(tmp_path):
    with Configured(tmp_path, RAISED, *BOTH) as daemon:
        before = commits(daemon)
        for round in 1, 2, 3:
            over_socket(daemon, points(50, start=50 * round))
            assert daemon.call("list", prefix="pump")["models"][0]["seen"] == 50 * round
            assert daemon.call("trace", model="pump")["seen"] == 50 * round
        assert commits(daemon) == before
        over_socket(daemon, points(1, "new/1"))
        assert daemon.call("list", prefix="new/1")["total"] == 1


def test_an_answer_still_hastens_the_commit(tmp_path):
    with Configured(tmp_path, RAISED, *BOTH) as daemon:
        over_socket(daemon, points(5))
        daemon.call("learn", model="pump", x={"rpm": 1}, y=2)
        over_socket(daemon, points(5, start=5))
        daemon.crash_and_restart()
        assert seen(daemon) == 6


def test_a_reload_shortens_the_wait_under_way(tmp_path):
    with Configured(tmp_path, "commit_interval = 1h", *BOTH) as daemon:
        daemon.call("create", model="pump", task="regress", target="power")
        before = commits(daemon)
        over_socket(daemon, points(5))
        daemon.reload("commit_interval = 1ms")
        until(lambda: commits(daemon) > before)


@pytest.mark.parametrize("by", ["lines", "mqtt"])
def test_a_plant_writes_less_than_thrice_its_data_and_recovers_to_the_bit(tmp_path, by):
    def exports():
        return [daemon.call("export", model=model) for model in ("soft", "monitor/3")]

    with Gateway(tmp_path, by, pumps=12, interval=60) as gateway:
        daemon = gateway.daemon
        gateway.run(300)
        rise = gateway.run(600)
        assert 9 <= rise["commits"] <= 12
        assert rise["written"] < 3 * rise["lines"]
        before = exports()
        daemon.call("create", model="commit", task="regress")
        daemon.crash_and_restart()
        assert exports() == before


def test_a_compressed_checkpoint_that_is_damaged_is_done_without(tmp_path):
    with Gateway(tmp_path, "lines", pumps=1, interval=60) as gateway:
        daemon = gateway.daemon
        gateway.run(150)
        before = daemon.call("export", model="monitor/0")
        daemon.stop()
        latest = "(SELECT rowid FROM records WHERE model = 'monitor/0' ORDER BY serial DESC)"
        [(data,)] = query(daemon, f"SELECT data FROM records WHERE rowid = {latest}")
        assert data.startswith(ZSTD)
        query(daemon, f"UPDATE records SET data = ? WHERE rowid = {latest}", ZSTD + data[5:])
        daemon.start()
        assert daemon.call("export", model="monitor/0") == before and "was damaged" in daemon.log()
