"""HTTP's deadlines, which are too long to wait for in the quick tests."""

import select

from credentials import new_token
from harness import cpu_seconds
from web import Web, head, http_daemon, raw, rest_of


def test_strangers_and_then_stalled_clients_are_cut_off_but_not_idle_ones(tmp_path):
    secret = new_token(tmp_path / "tokens", "admin")
    with http_daemon(tmp_path, "--tokens", tmp_path / "tokens") as daemon:
        with Web(daemon, secret) as idle, raw(daemon) as stalled, raw(daemon) as trickler:
            idle.call("ping")
            stalled.sendall(head("ping", f"Authorization: Bearer {secret}", "Content-Length: 2"))
            before = cpu_seconds(daemon)
            for byte in head("ping"):
                trickler.sendall(bytes([byte]))
                if ended := select.select([trickler, stalled], [], [], 0.7)[0]:
                    break
            assert ended == [trickler] and rest_of(trickler) == b""
            assert rest_of(stalled) == b""
            assert idle.call("ping")
            assert cpu_seconds(daemon) - before < 0.2
