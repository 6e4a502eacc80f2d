"""A server whose wall clock is wrong and is then corrected, by Debian's libfaketime."""
import json
import os
import time
from pathlib import Path

import jwt
import pytest

from harness import AT_ONCE, FAST_BIN, wait_for
from http_harness import ask_admin
from storage_helpers import Player, sql

SECRET = "a secret for the wall clock tests alone"
HOUR_S = 3600
DAY_S = 24 * HOUR_S


class Clock:
    """The wall clock of a server started with `options`. The sanitizers cannot share a process
    with libfaketime, so that server is the plain build."""

    def __init__(self, folder, error_s, **environment):
        self.path = folder / "faketime"
        self.set(error_s)
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.options = {"bin": FAST_BIN, "env": {
            **os.environ, **environment, "LD_PRELOAD": str(library), "FAKETIME_NO_CACHE": "1",
            "FAKETIME_TIMESTAMP_FILE": str(self.path), "FAKETIME_DONT_FAKE_MONOTONIC": "1"}}

    def set(self, error_s):
        self.path.with_suffix(".new").write_text(f"{error_s:+}\n")
        self.path.with_suffix(".new").replace(self.path)


def ticket(expires_in_s):
    return jwt.encode({"sub": "ann", "name": "Ann", "exp": int(time.time()) + expires_in_s}, SECRET)


@pytest.mark.parametrize("error_s", [-HOUR_S, HOUR_S])
def test_tickets_are_judged_by_the_corrected_clock(start_server, tmp_path, error_s):
    clock = Clock(tmp_path, error_s, DINGER_TICKET_SECRET=SECRET)
    server = start_server(**clock.options)
    clock.set(0)
    assert server.client().refused("create", ticket=ticket(-HOUR_S // 2))["code"] == "bad_ticket"
    server.create(ticket=ticket(600))


def play_match(server):
    player = Player(server, rules={**AT_ONCE, "turns_max": 1})
    return player.finish()["match"]


def listed(server):
    return {match["match"]: match for match in ask_admin(server, "/admin/matches").json["matches"]}


def await_retention(server):
    """A closed room's lobby is due at once, and the same pass goes on to the matches. It has the
    thread to itself until the next sync."""
    def syncs():
        return json.loads((server.data / "dinger.synced").read_text())["syncs"]

    visitor = server.create()
    [(room,)] = sql(server.data, "SELECT max(id) FROM rooms")
    closed = ask_admin(server, f"/admin/rooms/{visitor.joined['code']}/close", "POST")
    assert closed.status == 200
    wait_for(lambda: not sql(server.data, "SELECT 1 FROM events WHERE room = ?", room), "a pass")
    before = syncs()
    server.create()
    wait_for(lambda: syncs() > before, "a sync")


@pytest.mark.parametrize("first_s, then_s", [(-3 * DAY_S, 0), (0, 3 * DAY_S), (3 * DAY_S, 0)])
def test_a_change_of_the_clock_deletes_no_match_early_or_late(start_server, tmp_path, first_s,
                                                              then_s):
    clock = Clock(tmp_path, first_s)
    server = start_server("--retention-days", 2, **clock.options)
    errors_s = {play_match(server): first_s}
    clock.set(then_s)
    errors_s[play_match(server)] = then_s
    for _ in range(2):
        await_retention(server)
        matches = listed(server)
        assert matches.keys() == errors_s.keys()
        server.stop()
        server.start()
    for match, error_s in errors_s.items():
        for date in ("started_ms", "ended_ms"):
            assert matches[match][date] / 1000 == pytest.approx(time.time() + error_s, abs=HOUR_S)

    # As after two more days of running.
    server.stop()
    sql(server.data, "UPDATE node SET running_ms = running_ms + ?", 2 * DAY_S * 1000)
    server.start()
    wait_for(lambda: not listed(server), "both to be deleted")
