"""`dinger load` counts truly, and says so when it cannot."""
import collections
import json
import random
import resource
import signal
import subprocess
import time
from functools import partial
from types import SimpleNamespace

import pytest

from flood import memory_bytes
from harness import BIN, FAST_BIN, dinger, frozen, wait_for
from http_harness import ask_admin, metrics
from relay import Relay

# Other tests share the machine, and only one test here is about the tool's own lag.
TOLERANT = ("--max-lag-ms", 30000)
SMALL = ("--rooms", 3, "--players", 2, "--spectators", 2, "--swing-every-ms", 100)


def load(server, *options, **run_options):
    done = dinger("load", "--server", server.game, "--web", server.web, "--json", *TOLERANT,
                  "--websocket-url", f"ws://{server.web}", *options, **run_options)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert report["passed"] == (done.returncode == 0)
    return report


@pytest.fixture
def begin_load():
    """Returns a load once its members have joined."""
    processes = []

    def begin(server, *options, bin=BIN):
        command = [bin / "dinger", "load", "--server", server.game, "--json", *SMALL, *options]
        processes.append(subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE,
                                          stderr=subprocess.PIPE, text=True))
        assert any("members joined" in line for line in processes[-1].stderr)
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.wait()


def finish(process):
    output, complaints = process.communicate(timeout=60)
    return json.loads(output), complaints


def freeze(process, seconds):
    with frozen(process):
        time.sleep(seconds)


@pytest.mark.parametrize("options", [
    (), ("--dialect", "json", "--game", "passing"), ("--processes", 4, "--park", "tower"),
    ("--storm-every-seconds", 0.4), ("--transport", "websocket", "--storm-every-seconds", 0.4),
    ("--transport", "websocket", "--dialect", "json"),
    ("--own-sockets", "--storm-every-seconds", 0.4)])
def test_every_member_gets_every_result(server, options):
    report = load(server, *SMALL, "--viewers", 1, "--seconds", 1, "--outs", 1,
                  "--verify-every", 1, *options)
    assert report["passed"] and report["valid"]
    assert (report["members"], report["swings"], report["deliveries"]) == (15, 30, 150)
    assert report["lost"] == report["desyncs"] == 0 < report["verified"]
    assert report["matches"] >= 1
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p99"]
    assert report["reconnects"] >= 12 or "--storm-every-seconds" not in options


def test_churn_storms_and_slow_spectators_lose_nothing(server):
    report = load(server, *SMALL, "--viewers", 1, "--seconds", 1.5, "--churn", 20,
                  "--slow-spectators", 1, "--storm-every-seconds", 0.5)
    assert report["passed"] and report["swings"] == 45 and report["churned"] > 0
    assert 45 <= report["deliveries"] <= 45 * 4


def test_a_frozen_server_shows_in_the_tail(server, begin_load):
    process = begin_load(server, "--seconds", 3, "--max-p99-ms", 1000, "--max-lag-ms", 900)
    freeze(server.process, 2)
    report, complaints = finish(process)
    assert report["swings"] == 90 and report["lost"] == 0
    # Twenty swings in each room fell due meanwhile. A closed loop would show only one.
    assert report["latency_ms"]["p50"] > 300 and report["latency_ms"]["p99"] > 1800
    assert report["valid"] and process.returncode == 1 and "p99" in complaints


def test_an_unanswered_swing_is_lost(server, begin_load):
    process = begin_load(server, "--seconds", 2, "--grace-ms", 300, *TOLERANT)
    server.kill()
    report, complaints = finish(process)
    assert report["lost"] > 0 and report["lost"] + report["deliveries"] == 3 * 20 * 4
    assert process.returncode == 1 and "results lost" in complaints


def test_a_starved_tool_blames_itself(server, begin_load):
    process = begin_load(server, "--seconds", 2)
    freeze(process, 1)
    report, complaints = finish(process)
    assert not report["valid"] and report["lost"] == 0
    assert report["send_lag_ms"]["max"] > 800 and report["read_lag_ms"] > 800
    assert process.returncode == 1 and "the tool itself lagged" in complaints


def test_ctrl_c_ends_the_play_and_still_reports(server, begin_load):
    process = begin_load(server, "--seconds", 600, *TOLERANT)
    wait_for(lambda: metrics(server)["swings_total"], "a swing")
    process.send_signal(signal.SIGINT)
    report, _ = finish(process)
    assert report["passed"] and report["deliveries"] == 4 * report["swings"] > 0


def test_refused_members_fail_the_run(start_server):
    report = load(start_server("--members-max", 10), *SMALL, "--seconds", 0.3)
    assert (report["members"], report["refused"], report["lost"]) == (10, 2, 0)
    assert report["errors"] == {"server_full": 2} and not report["passed"]


@pytest.mark.parametrize("options", [(), ("--own-sockets",)])
def test_it_starts_processes_only_when_files_run_short(server, options):
    report = load(server, "--rooms", 2, "--spectators", 70, "--seconds", 0.2, *options,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
    assert report["passed"] and report["members"] == 148
    assert (report["processes"] > 1) == bool(options)


def test_bots_that_share_a_port_are_separate_clients_and_change_port_to_reconnect(server):
    with Relay(server) as relay:
        report = load(server, *SMALL, "--server", relay.address, "--seconds", 1,
                      "--storm-every-seconds", 0.6)
        clients = set(relay.backs)
    assert report["passed"] and report["reconnects"] == 12
    assert len(clients) == 24
    assert len({ip for ip, _ in clients}) == 12 and len({port for _, port in clients}) == 2


def test_a_studios_own_rules_swings_tickets_and_key(start_server, tmp_path):
    (tmp_path / "secret").write_text("s" * 40)
    (tmp_path / "rules").write_text('{"outs": 1}')
    (tmp_path / "swings").write_text('\ufeff{"zone": "Miss"}\r\n\r\n{"zone": "miss", "aim": 1}',
                                     newline="")
    server = start_server("--ticket-secret-file", tmp_path / "secret")
    options = [*SMALL, "--seconds", 0.7, "--pin", server.key, "--rules", tmp_path / "rules",
               "--swings", tmp_path / "swings"]
    report = load(server, *options, "--ticket-secret", tmp_path / "secret")
    assert report["passed"] and report["matches"] == 3 * (7 // 3)

    refused = dinger("load", "--server", server.game, *options)
    assert refused.returncode == 1 and "bad_ticket" in refused.stderr
    (tmp_path / "swings").write_text('{"zone": "nice"}\n{"zone": "nice", "aimm": 1}\n')
    slip = dinger("load", "--server", server.game, *options)
    assert slip.returncode == 2 and "line 2" in slip.stderr and "aimm" in slip.stderr


def test_the_table_has_a_histogram_of_every_delivery(server):
    done = dinger("load", "--server", server.game, *SMALL, *TOLERANT, "--seconds", 0.5)
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("  <")]
    assert done.returncode == 0 and sum(int(row[3]) for row in rows) == 60


def test_matches_finish_through_a_relay_that_loses_a_fifth_each_way(server):
    dice, dropped = random.Random(1), collections.Counter()

    def lose(direction, datagram):
        if dice.random() >= 0.2:
            return datagram
        dropped[direction] += 1

    with Relay(server, up=partial(lose, "up"), down=partial(lose, "down")) as relay:
        report = load(server, *SMALL, "--server", relay.address, "--seconds", 2, "--outs", 1,
                      "--verify-every", 1, "--grace-ms", 90000)
    assert report["passed"] and report["deliveries"] == 3 * 20 * 4 and report["matches"] >= 3
    assert dropped["up"] > 20 and dropped["down"] > 20


def test_ten_thousand_bots_on_one_port_lose_nothing(start_server):
    report = load(start_server(bin=FAST_BIN), "--rooms", 1250, "--spectators", 4,
                  "--swing-every-ms", 1000, "--seconds", 2, "--grace-ms", 60000, bin=FAST_BIN)
    assert report["passed"] and (report["members"], report["deliveries"]) == (10000, 20000)


def test_a_bot_takes_about_three_kilobytes(start_server, begin_load):
    server = start_server(bin=FAST_BIN)
    few, many = (begin_load(server, "--rooms", rooms, "--players", 4, "--spectators", 4,
                            "--swing-every-ms", 0, "--processes", 1, bin=FAST_BIN)
                 for rooms in (50, 300))
    few, many = (memory_bytes(SimpleNamespace(process=each)) for each in (few, many))
    assert 0 < (many - few) / 2000 < 3500


def test_bots_that_went_idle_come_back(server, begin_load, tmp_path):
    (tmp_path / "rules.json").write_text('{"turn_ms": 400, "outs": 100}')
    # They never swing, so only `ready` can bring them back.
    begin_load(server, "--seconds", 30, "--rules", tmp_path / "rules.json", "--swing-every-ms", 0)
    fan = server.join(ask_admin(server, "/admin/rooms").json["rooms"][0]["watch_code"])

    def await_idle(count):
        while sum(player["idle"] for player in fan.expect("roster")["players"]) != count:
            pass
    await_idle(1)
    await_idle(0)
    assert all(event["type"] != "ended" for event in fan.events)
