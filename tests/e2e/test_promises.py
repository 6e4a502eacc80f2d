"""Fairness and limits that need a real process: a slow disk, a stall, a changing machine."""
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from harness import AT_ONCE, FAST_BIN, frozen
from http_harness import Stream, ask_admin, fetch, metrics


def test_a_swing_in_time_counts_behind_a_slow_commit(server):
    ann = server.create(rules={"turn_ms": 1000})
    bo = server.join(ann.joined["code"])
    with closing(sqlite3.connect(server.data / "dinger.db")) as database:
        closes_s = ann.start()["next"]["closes_in_ms"] / 1000 + time.monotonic()
        database.execute("BEGIN IMMEDIATE")
        bo.send("ready")
        # An emote is not stored, so its echo shows that the server has read what came before it.
        bo.send("emote", data="commit under way")
        ann.expect("emote")
        ann.send("swing", turn=1, zone="perfect")
        # No longer than needed, since a lock that is held for 2 s counts as a failed write.
        ann.wait(lambda: time.monotonic() > closes_s + 0.02, "the deadline to pass")
        ann.send("emote", data="deadline passed")
        assert ann.expect("emote", "roster", "result")["type"] == "emote"
    assert not ann.expect("result").get("timed_out")


def test_a_stall_refuses_newcomers_but_not_those_who_return(start_server):
    server = start_server(bin=FAST_BIN)
    ann = server.create(rules={"turn_ms": 500, "outs": 100, **AT_ONCE})
    viewer = Stream(server.web, ann.joined["watch_code"])
    viewer.expect("joined")
    load = subprocess.Popen([FAST_BIN / "dinger", "load", "--server", server.game, "--rooms", "280",
                             "--seconds", "60"], stdout=subprocess.DEVNULL)
    try:
        # Time in a handshake never counts as load, so the stall must not begin in one.
        ann.wait(lambda: metrics(server)["players"] == 1 + 280 * 4, "the load to join")
        ann.wait(lambda: metrics(server)["swings_total"] > 0, "the load to play")
        late = server.client()
        # The stall counts only from when the loop was next due, and must fill a window of 2 s.
        # The load alone may leave no timer due for seconds, so a short turn's clock runs too.
        ann.start()
        with frozen(server.process):
            time.sleep(3)
        ann.wait(lambda: fetch(server.web, "/readyz").json.get("code") == "overloaded", "overload")
        assert late.refused("create", name="Bo")["code"] == "server_full"
        code = ann.joined["watch_code"]
        assert Stream(server.web, code).status == 503
        Stream(server.web, code, headers={"Last-Event-ID": viewer.last_id}).expect("resumed")
        ann.wait(lambda: fetch(server.web, "/readyz").status == 200, "the overload to pass")
        late.enter("create", name="Bo")
    finally:
        load.kill()
        load.wait()


def test_below_the_reserve_a_match_finishes_and_none_starts(start_server):
    server = start_server()
    ann, bo = (server.create(rules={"turns_max": 1, **AT_ONCE}) for _ in range(2))
    ann.start()
    server.kill()
    server.flags += ["--reserve-mb", "1000000"]
    server.start()
    ann, bo = (server.client().enter("resume", token=one.joined["token"]) for one in (ann, bo))
    ann.swing(1)
    ann.expect("ended")
    assert "disk space" in ann.refused("start")["message"]
    newcomer = server.client().refused("join", name="Cy", code=bo.joined["code"])
    assert newcomer["code"] == "server_full"
    assert ask_admin(server, f"/admin/rooms/{bo.joined['code']}/close", "POST").status == 200
    assert ask_admin(server, "/admin/bans", "POST", {"address": "192.0.2.1"}).status == 200


def test_an_address_that_meets_a_limit_is_logged_once(start_server):
    server = start_server("--address-rooms-burst", 1, "--address-rooms-per-second", 1)
    clients = [server.client(source="127.0.0.9") for _ in range(4)]
    # They arrive together, so the address earns nothing back between them.
    with frozen(server.process):
        for client in clients:
            client.send("create", name="Ann")
    codes = [client.expect("joined", "error")["code"] for client in clients]
    assert codes.count("rate_limited") == 3
    lines = [json.loads(line) for line in server.log().splitlines() if "address_limited" in line]
    assert len(lines) == 1 and "127.0.0.9 has met its limit of address_rooms" in lines[0]["message"]


def test_busy_connections_share_their_addresss_limit_and_a_quiet_one_does_not(start_server):
    server = start_server("--address-messages-burst", 20, "--address-messages-per-second", 1)
    ann, busy = server.create(), server.client()
    for _ in range(10):
        busy.send("list")
    assert busy.expect("error")["code"] == "rate_limited"
    ann.send("list")
    ann.expect("rooms")


def test_a_quick_join_that_finds_nothing_costs_the_same_with_many_rooms(start_server):
    server = start_server("--trust", "127.0.0.1", "--messages-per-second", 1000000, bin=FAST_BIN)

    def loop_seconds():
        """The other threads are left out, since they sync the new rooms at a time of their own."""
        with open(f"/proc/{server.process.pid}/schedstat") as figures:
            return int(figures.read().split()[0]) / 1e9

    def cpu_seconds():
        client, before = server.client(), loop_seconds()
        for _ in range(20):
            for _ in range(20):
                client.send("quick_join", name="Ann", park="nowhere")
            client.wait(lambda: len(client.inbox) == 20, "the refusals")
            assert {error["code"] for error in client.inbox} == {"no_such_park"}
            client.inbox.clear()
        return loop_seconds() - before

    with_none = cpu_seconds()
    for _ in range(4000):
        assert ask_admin(server, "/admin/rooms", "POST", {"public": True}).status == 200
    assert 0 < cpu_seconds() < 2 * with_none + 0.02


FOLLOW_THE_ADDRESS = """
import subprocess, sys
from harness import Server, wait_for
from http_harness import ask_admin
def ip(*words):
    subprocess.run(["ip", *words], check=True)
ip("link", "set", "lo", "up")
ip("link", "add", "here", "up", "type", "veth", "peer", "name", "there")
ip("link", "set", "there", "up")
server = Server(sys.argv[1], "--http", "0.0.0.0:7420").start()
try:
    room = ask_admin(server, "/admin/rooms", "POST").json["id"]
    for address in ("192.0.2.1", "192.0.2.2"):
        ip("address", "flush", "here")
        ip("address", "add", address + "/24", "dev", "here")
        wait_for(lambda: address in ask_admin(server, "/admin/rooms/" + room).json["watch_url"],
                 address)
finally:
    server.stop()
"""


def test_watch_links_follow_the_machines_address(tmp_path):
    subprocess.run(["unshare", "--map-root-user", "--net", sys.executable, "-c", FOLLOW_THE_ADDRESS,
                    tmp_path], check=True, cwd=os.path.dirname(__file__))
