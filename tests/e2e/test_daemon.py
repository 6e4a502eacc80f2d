"""dingerd as a program: its settings, start-up, signals and exit."""
import json
import os
import signal
import socket
import stat
import subprocess

from harness import AT_ONCE, BIN, PATIENCE_S, ROOT, dinger, wait_for
from http_harness import SHORT_WALL, Stream, admin, fetch, metrics


def dingerd(*flags):
    return subprocess.run([BIN / "dingerd", *map(str, flags)], capture_output=True, text=True,
                          timeout=PATIENCE_S)


def test_the_manual_holds_the_table_of_settings():
    table = dingerd("--help=markdown").stdout
    assert "| `public` | true, false | false |" in table
    assert "| `play_page` | true, false | true |" in table
    assert table in (ROOT / "docs/configuration.md").read_text()


def test_the_highest_limits_on_a_host_reach_each_rules_own(start_server):
    most = {"outs": 100000, "turns_max": 1000000, "seats": 16, "turn_ms": 86400000,
            "pause_ms": 86400000, "show_ms": 86400000, "seat_hold_ms": 86400000}
    limits = {f"--host-{rule.removesuffix('_max').replace('_', '-')}-max": value
              for rule, value in {**most, "outs": 1000000}.items()}
    server = start_server(*(word for limit in limits.items() for word in limit))
    assert most.items() <= server.create(rules=most).joined["rules"].items()
    for rule, value in most.items():
        refusal = server.client().refused("create", name="Ann", rules={rule: value + 1})
        assert rule in refusal["message"] and refusal["message"].endswith(f" to {value}")


def test_check_lists_the_parks_and_changes_nothing(tmp_path):
    (tmp_path / "lot.json").write_text(json.dumps({"name": "sandlot", "wall": SHORT_WALL}))
    done = dingerd("--check", "--park", tmp_path / "lot.json", "--data", tmp_path / "data")
    assert done.returncode == 0 and "sandlot" in done.stdout
    assert not (tmp_path / "data").exists()


def test_a_bad_park_starts_nothing(tmp_path):
    (tmp_path / "lot.json").write_text(json.dumps({"name": "x", "wall": SHORT_WALL, "wind_mhp": 1}))
    done = dingerd("--listen", "127.0.0.1:0", "--park", tmp_path, "--data", tmp_path / "data")
    assert done.returncode == 2
    assert "lot.json" in done.stderr and '"wind_mph"' in done.stderr
    assert not (tmp_path / "data").exists()


def test_secrets_are_private_and_outlive_a_restart(server):
    key, token = server.key, (server.data / "admin.token").read_text().strip()
    for path in [server.data, *server.data.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    server.stop()
    assert not (server.data / "server.json").exists()
    server.start()
    assert (server.key, (server.data / "admin.token").read_text().strip()) == (key, token)
    assert key in server.log() and token not in server.log()


def test_a_taken_folder_or_port_is_refused_and_harms_nobody(server, tmp_path):
    done = dingerd("--listen", "127.0.0.1:0", "--data", server.data)
    assert done.returncode == 1 and str(server.data) in done.stderr
    done = dingerd("--listen", "127.0.0.1:0", "--http", server.web, "--data", tmp_path / "other")
    assert done.returncode == 1 and f"--http: cannot listen on TCP {server.web}" in done.stderr
    assert "No rooms" in admin(server, "list")


def test_a_port_that_only_follows_the_games_gives_way(server, tmp_path):
    data = tmp_path / "second"
    with subprocess.Popen([BIN / "dingerd", "--listen", server.web, "--data", data],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as second:
        try:
            wait_for((data / "server.json").exists, "the second server")
            facts = json.loads((data / "server.json").read_text())
            assert facts["game"] == server.web != facts["web"]
            assert fetch(facts["web"], "/healthz").status == 200
        finally:
            second.terminate()
        assert "port_moved" in second.stderr.read()


def test_public_prints_how_to_join(start_server):
    server = start_server("--public", "--public-url", "https://derby.example")
    assert f"UDP {server.port} (the game) and TCP {server.web.split(':')[1]}" in server.log()
    assert f"dinger play --server derby.example:{server.port} --pin {server.key}" in server.log()
    assert "  --pin KEY" in dinger("play", "--help").stdout
    joined = server.create().joined
    assert joined["watch_url"] == "https://derby.example/watch/" + joined["watch_code"]


def test_public_says_whether_browsers_can_play(start_server):
    assert "but not play. For that, put a TLS proxy" in start_server("--public").log()
    trusting = start_server("--public", "--allow-json", "--public-url", "http://den.example")
    assert "unencrypted:\n  http://den.example/play\n" in trusting.log()
    proxied = ("--public", "--proxy", "127.0.0.1", "--public-url", "https://derby.example")
    assert "a browser:\n  https://derby.example/play\n" in start_server(*proxied).log()
    assert "a browser" not in start_server(*proxied, "--play-page=false").log()


def test_a_drain_lets_a_match_end_and_tells_systemd(start_server, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE_S)
        server = start_server(env={**os.environ, "NOTIFY_SOCKET": str(tmp_path / "notify")})
        assert systemd.recv(100) == b"READY=1"
        host = server.create(rules={"turns_max": 1, **AT_ONCE})
        turn = host.start()["next"]["turn"]
        assert fetch(server.web, "/readyz").status == 200
        server.process.terminate()
        assert systemd.recv(100) == b"STOPPING=1\nEXTEND_TIMEOUT_USEC=330000000"

    assert fetch(server.web, "/readyz").status == 503
    assert fetch(server.web, "/healthz").status == 200
    assert server.client().refused("create", name="Cy")["code"] == "draining"
    host.swing(turn)
    host.expect("ended")
    host.expect("error", code="shutting_down")
    assert server.process.wait(PATIENCE_S) == 0


def test_a_drain_has_a_deadline_and_the_match_resumes(start_server):
    server = start_server("--drain-s", 1)
    host = server.create()
    host.start()
    server.process.terminate()
    host.expect("error", code="shutting_down")
    assert server.process.wait(PATIENCE_S) == 0
    back = server.start().client().enter("resume", token=host.joined["token"])
    assert back.joined["phase"] == "playing"


def test_a_second_signal_stops_at_once_and_tells_everyone(server):
    host = server.create()
    host.start()
    stream = Stream(server.web, host.joined["watch_code"])
    server.process.terminate()
    wait_for(lambda: metrics(server)["draining"], "the drain")
    server.process.terminate()
    host.expect("error", code="shutting_down")
    assert stream.expect("error")["code"] == "shutting_down"
    assert stream.next() is None
    assert server.process.wait(PATIENCE_S) == 0


def test_a_hang_up_reloads_the_files_list_of_parks(start_server, tmp_path):
    settings = tmp_path / "settings.json"
    settings.write_text("{}")
    server = start_server("--config", settings)
    assert server.client().refused("create", name="Ann", park="sandlot")["code"] == "no_such_park"
    (tmp_path / "lot.json").write_text(json.dumps({"name": "sandlot", "wall": SHORT_WALL}))
    settings.write_text('{"park": "lot.json"}')
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: '"reloaded"' in server.log(), "the reload")
    assert server.create(park="sandlot").joined["park"]["name"] == "sandlot"
