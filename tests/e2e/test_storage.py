"""Real crashes, full disks and shutdowns. `make crash-test` runs the first with 100 kills."""
import errno
import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import AT_ONCE, BIN, PATIENCE_S, Server, dinger, frozen, wait_for
from http_harness import fetch, metrics
from storage_helpers import Player, back_up, readiness, restore, sql, stored_events, verified

KILLS = int(os.environ.get("KILLS", 3))
GAMES = ("derby", "passing")
BOT_ROOMS = 12


@pytest.fixture
def background(tmp_path):
    """Starts a `dinger` command against a server. Its `printed()` gives its JSON lines so far."""
    processes = []

    def start(server, *arguments):
        path = tmp_path / f"background{len(processes)}.out"
        command = [BIN / "dinger", *map(str, arguments), "--server", server.game, "--json"]
        with open(path, "w") as out, open(path.with_suffix(".log"), "w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=log,
                                       start_new_session=True)
        process.printed = lambda: [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        processes.append(process)
        return process

    yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def start_bots(background, server, game):
    return background(server, "load", "--game", game, "--rooms", BOT_ROOMS, "--players", 2,
                      "--spectators", 1, "--swing-every-ms", 100, "--seconds", 3600,
                      "--grace-ms", PATIENCE_S * 1000)


def stored_bot_results(server):
    """Their row ids. Gather them as a run goes, since load tests' matches are soon deleted."""
    return set(sql(server.data, """SELECT id FROM events WHERE substr(bytes, 1, 1) = x'82'
                                   AND room IN (SELECT room FROM matches WHERE load)"""))


def test_kill_9_under_load_loses_and_doubles_nothing(start_server, background):
    dice = random.Random(int(os.environ.get("SEED", 1)))
    server = start_server("--trust", "127.0.0.0/8")
    players = [Player(server, game, {**AT_ONCE, "outs": 30, "turn_ms": 600000}) for game in GAMES]
    # Watchers and bots come back by themselves, through libdinger.
    watchers = [background(server, "watch", player.joined["watch_code"]) for player in players]
    loads = [start_bots(background, server, game) for game in GAMES]

    def all_are_back():
        return metrics(server)["members"] == len(GAMES) * (2 + 3 * BOT_ROOMS)

    bot_results = set()
    for kill in range(KILLS):
        # A member with no answer due takes up to a keep-alive to notice, so not every time.
        if kill % 3 == 0:
            wait_for(all_are_back, "everyone to be back")
        wait_for(lambda: metrics(server)["swings_total"] >= BOT_ROOMS, "bots to play")
        for player in players:
            player.play(dice.randrange(1, 20))
        for player in players:
            player.send_turn()
        time.sleep(dice.random() ** 3 / 200)
        server.kill()
        for player in players:
            player.client.service()

        assert verified(server.data)["skipped"] == 0
        bot_results |= stored_bot_results(server)
        server.start()
        for player in players:
            player.resume()

    for player, watcher in zip(players, watchers):
        player.play(2)
        player.assert_all_it_saw_is_stored(lambda match: stored_events(server.data, match))
        last = player.events[-1]
        wait_for(lambda: watcher.printed()[-1] == last, "the watcher to catch up")
        snapshot, *watched = watcher.printed()
        assert watched == [event for event in player.events if event["seq"] > snapshot["seq"]]
    wait_for(all_are_back, "everyone to be back")
    for load in loads:
        load.send_signal(signal.SIGINT)
    for load in loads:
        load.wait(2 * PATIENCE_S)
    # Each swing was stored just once. A report's `lost` cannot show that, for it also counts what
    # a snapshot stood in for, when late bots ran far ahead of a member that was still away.
    reports = [load.printed()[-1] for load in loads]
    bot_results |= stored_bot_results(server)
    assert len(bot_results) == sum(report["swings"] for report in reports)
    for report in reports:
        assert report["out_of_order"] == report["desyncs"] == report["dropped"] == 0
    print(f"{KILLS} kills:", verified(server.data))


def test_a_swing_sent_again_after_a_crash_counts_once(server):
    player = Player(server)
    player.play(3)
    result = player.events[-1]
    server.kill()
    server.start()
    again = server.client().enter("resume", token=player.joined["token"])
    for key in ("code", "watch_code", "player"):
        assert again.joined[key] == player.joined[key]
    assert again.swing(result["turn"], "miss") == result
    assert again.joined["team_score"] == result["team_score"]
    assert verified(server.data)["turns"] == 3


def test_a_client_that_is_ahead_after_a_power_cut_gets_a_snapshot(server, tmp_path):
    player = Player(server)
    player.play(2)
    kept = player.events[-1]
    synced = back_up(server, tmp_path / "synced.db")
    player.play(2)
    server.kill()
    restore(server, synced)
    server.start()

    # The room goes on past the lost events, so their numbers now mean something else.
    other = server.client().enter("resume", token=player.joined["token"])
    assert other.joined["team_score"] == kept["team_score"]
    for turn in range(kept["turn"] + 1, kept["turn"] + 5):
        latest = other.swing(turn, "nice")
    ahead = server.client().enter("resume", token=player.joined["token"], epoch=player.epoch,
                                  seq=player.events[-1]["seq"])
    assert ahead.joined["team_score"] == latest["team_score"]


def test_a_server_that_stalls_past_the_end_of_a_turn_opens_it_again(server):
    ann = server.create(rules={"turn_ms": 3000})
    turn = ann.start()["next"]
    # A stall is one that outlasts the turn by more than a second.
    with frozen(server.process):
        time.sleep(turn["closes_in_ms"] / 1000 + 1.1)
    assert ann.expect("roster", "result")["next"] == turn
    assert "timed_out" not in ann.swing(turn["turn"])


def play_until_held(player):
    for _ in range(900):
        turn = player.send_turn()
        answer = player.client.expect("result", "error")
        if answer["type"] == "error":
            assert answer["code"] == "storage_failed"
            return turn
        assert answer["next"], "the disk never filled"
    pytest.fail("the disk never filled")


def assert_play_waits_for_the_disk(server, player, make_room):
    turn = play_until_held(player)
    assert readiness(server) == 503
    assert server.client().refused("create", name="Cy")["code"] == "storage_failed"
    wait_for(lambda: "storage_failed" in server.log(), "a line in the log")
    assert player.turn() == turn

    make_room()
    wait_for(lambda: readiness(server) == 200, "the server to be ready")
    # The turn is opened afresh, so that the wait costs the batter nothing.
    player.client.wait(lambda: player.events[-1]["type"] == "roster", "the turn to reopen")
    player.client.inbox.clear()
    player.play(5)
    server.create("Cy")
    assert not any(event.get("timed_out") for event in player.events)
    player.assert_all_it_saw_is_stored(
        lambda match: fetch(server.web, f"/api/matches/{match}").json["events"])


def test_a_file_size_limit_holds_play_until_it_is_lifted(server):
    player = Player(server)
    player.play(3)

    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(100_000)
    assert_play_waits_for_the_disk(server, player, lambda: limit(resource.RLIM_INFINITY))
    server.kill()
    assert verified(server.data)["turns"] == sum(e["type"] == "result" for e in player.events)


def test_a_whole_team_is_told_when_another_room_has_met_a_failing_disk(server):
    player = Player(server)
    ann = server.create(rules={"turn_ms": 600000})
    bo = server.join(ann.joined["code"])
    ann.start()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
    play_until_held(player)
    assert ann.refused("swing", turn=1, zone="nice")["code"] == "storage_failed"
    assert bo.expect("error", timeout_s=10)["code"] == "storage_failed"


class SmallDiskServer(Server):
    """Has a 4 MiB tmpfs for its data, in a mount namespace of its own."""

    def __init__(self, folder, *flags):
        super().__init__(folder, *flags, bin=folder)
        self.data.mkdir()
        wrapper = folder / "dingerd"
        wrapper.write_text('#!/bin/sh\nexec unshare -rm sh -c \'mount -t tmpfs -o size=4m tmpfs '
                           f'"$2" && exec "$0" "$@"\' "{BIN}/dingerd" "$@"\n')
        wrapper.chmod(0o700)

    def inside(self, name):
        return Path(f"/proc/{self.process.pid}/root{self.data}/{name}")

    def _facts(self):
        assert self.process.poll() is None, self.log()
        facts = self.inside("server.json")
        return facts.exists() and json.loads(facts.read_text())

    def fill(self, size):
        try:
            self.inside("ballast").write_bytes(bytes(size))
        except OSError as error:
            assert error.errno == errno.ENOSPC


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", tmp_path]).returncode:
        pytest.skip("this system lets no user mount a tmpfs")
    server = SmallDiskServer(tmp_path, "--reserve-mb", 1)
    yield server.start()
    server.stop()


def test_a_filling_disk_refuses_new_rooms_first_and_then_holds_play(small_disk):
    server = small_disk
    player = Player(server)
    server.fill(3 << 20)
    wait_for(lambda: readiness(server) == 503, "the reserve to be noticed")
    refusal = server.client().refused("create", name="Cy")
    assert refusal["code"] == "server_full" and "disk" in refusal["message"]
    player.play(3)

    server.fill(4 << 20)
    assert_play_waits_for_the_disk(server, player, server.inside("ballast").unlink)


def start_another(data):
    return subprocess.run([BIN / "dingerd", "--data", data, "--listen", "127.0.0.1:0", "--http",
                           "127.0.0.1:0", "--admin", "127.0.0.1:0"], capture_output=True, text=True,
                          timeout=PATIENCE_S)


def test_a_second_server_and_a_newer_schema_are_refused(server):
    player = Player(server)
    facts = (server.data / "server.json").read_text()
    second = start_another(server.data)
    assert second.returncode == 1 and "another server is using" in second.stderr
    assert (server.data / "server.json").read_text() == facts
    player.play(2)

    server.stop()
    sql(server.data, "PRAGMA user_version = 99")
    before = (server.data / "dinger.db").read_bytes()
    for refused in (start_another(server.data), dinger("verify", "--data", server.data)):
        assert refused.returncode == 1 and "schema version 99 is newer" in refused.stderr
    assert (server.data / "dinger.db").read_bytes() == before


def test_files_are_private_and_hold_no_token(start_server):
    server = start_server(umask=0)
    request = "a-secret-request-id"
    player = Player(server, request=request)
    player.play(2)
    server.kill()
    files = list(server.data.iterdir())
    assert {"dinger.db", "dinger.db-wal", "dinger.db-shm"} <= {file.name for file in files}
    assert not [file for file in (server.data, *files) if file.stat().st_mode & 0o077]
    everything = b"".join(file.read_bytes() for file in (*files, server.log_path))
    assert player.joined["code"].encode() in everything
    token = player.joined["token"]
    for secret in (token[2:].encode(), bytes.fromhex(token[2:]), request.encode()):
        assert secret not in everything


def drain(server):
    server.process.send_signal(signal.SIGTERM)
    wait_for(lambda: readiness(server) == 503, "the drain to begin")


def test_a_drain_lets_the_match_end_and_the_room_outlives_it(server):
    player = Player(server, rules={**AT_ONCE, "outs": 3})
    drain(server)
    assert server.client().refused("create", name="Cy")["code"] == "draining"
    assert player.finish()["reason"] == "outs"
    assert player.client.expect("error")["code"] == "shutting_down"
    assert server.process.wait(PATIENCE_S) == 0
    server.start()
    player.resume()
    player.play(2)


@pytest.mark.parametrize("cause", ["deadline", "second signal"])
def test_a_stop_during_a_drain_ends_no_match(start_server, cause):
    server = start_server("--drain-s", 1 if cause == "deadline" else 3600)
    player = Player(server)
    player.play(3)
    server.process.send_signal(signal.SIGTERM)
    if cause == "second signal":
        wait_for(lambda: metrics(server)["draining"], "the drain to begin")
        server.process.send_signal(signal.SIGTERM)
    assert player.client.expect("error")["code"] == "shutting_down"
    assert server.process.wait(PATIENCE_S) == 0

    server.start()
    player.resume()
    player.play(3)
    assert len(player.matches()) == 1
    player.assert_all_it_saw_is_stored(lambda match: stored_events(server.data, match))


def test_a_backup_taken_during_play_runs_as_a_server(server, start_server, background, tmp_path):
    player = Player(server)
    start_bots(background, server, "derby")
    wait_for(lambda: metrics(server)["swings_total"], "bots to play")
    player.play(4)
    copy = tmp_path / "server1/data/dinger.db"
    copy.parent.mkdir(parents=True)
    assert dinger("backup", copy, "--data", server.data).returncode == 0
    assert copy.stat().st_mode & 0o777 == 0o600
    assert dinger("backup", copy, "--data", server.data).returncode == 2
    assert verified(copy.parent)["turns"] > 4

    player.server = start_server()
    player.resume()
    player.play(2)
