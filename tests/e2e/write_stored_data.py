"""Writes a small data folder with every kind of record and event, for test_stored_data.py.

`write_stored_data.py NAME` adds tests/stored/NAME.sql, and NAME.jsonl with what clients were told.
Run it for a release that stores something new, and name the pair in the test. Old pairs stay.
"""
import json
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import jwt

from harness import AT_ONCE, ROOT, Server
from http_harness import ask_admin, fetch, play_match, short_rules

STORED = ROOT / "tests/stored"
SECRET = "a secret for the stored test data alone"
WITH_TICKETS = {"env": {**os.environ, "DINGER_TICKET_SECRET": SECRET}}
LONG_MATCH = {**AT_ONCE, "turns_max": 100, "turn_ms": 600000}
THROW = {"dx_px": 0, "dy_px": -300, "duration_ms": 180}


def ticket(name):
    return jwt.encode({"sub": f"id-{name}", "name": name, "exp": int(time.time()) + 600}, SECRET)


def throw(client, turn, **swipe):
    client.send("throw", turn=turn, **{**THROW, **swipe})
    return client.expect("result", turn=turn)


def finish_matches(server):
    """One for each reason to end. Returns their hosts."""
    ranked = play_match(server, ticket=ticket("Åsa"), public=True)
    ranked.send("leave")

    idle = server.create(ticket=ticket("Bo"), game="passing", rules={"outs": 1, "turn_ms": 1})
    idle.start()
    idle.expect("ended", reason="outs")

    leaver = server.create(ticket=ticket("Cy"), game="passing", rules=LONG_MATCH)
    throw(leaver, leaver.start()["next"]["turn"])
    leaver.send("leave")
    leaver.wait_closed()

    closed = server.create(ticket=ticket("Di"), park="windy")
    closed.start()
    assert ask_admin(server, f"/admin/rooms/{closed.joined['code']}/close", "POST").status == 200
    closed.expect("ended", reason="closed")
    return [ranked, idle, leaver, closed]


def leave_matches_running(server):
    """Returns their hosts, and the request id of the first."""
    request = "a-request-id-of-some-length"
    ann = server.create(ticket=ticket("Ann"), request=request, rules=LONG_MATCH, bats="left",
                        batter_curve=2, data='cap "7"\n', room_data="eu", ranked=True)
    server.join(ann.joined["code"], ticket=ticket("李明")).hang_up()
    ann.expect("roster", seq=3)
    ann.start(park="moon", rules={"outs": 50})
    for turn, zone in enumerate(("perfect", "miss", "sour", "nice"), 1):
        ann.swing(turn, zone, aim=turn / 4 - 0.5, bat=[0.5, 1], data=zone)
    ann.send("lock")
    ann.expect("roster", locked=True)

    ed = server.create(ticket=ticket("Ed"), game="passing", rules=LONG_MATCH, public=True)
    ed.start()
    for turn in (1, 2, 3):
        throw(ed, turn, dx_px=(turn - 1) * 90)
    return [ann, ed], request


def describe(server):
    """Fills the store. Returns a line for each live room, match and leaderboard."""
    finished = finish_matches(server)
    running, request = leave_matches_running(server)
    empty = ask_admin(server, "/admin/rooms", "POST", {"room_data": "by a backend"}).json
    lines = []
    for host in (*running, finished[1], None):
        seat = {key: host.joined[key] for key in ("code", "token", "player")} if host else None
        watch_code = host.joined["watch_code"] if host else empty["watch_code"]
        lines.append({"room": server.join(watch_code).joined, "seat": seat})
    lines[0]["request"] = request
    for host in finished + running:
        [match] = [event["match"] for event in host.events if event["type"] == "started"]
        lines.append({"path": f"/api/matches/{match}"})
    lines.append({"path": "/api/leaderboard"})
    for line in lines:
        if "path" in line:
            line["answer"] = fetch(server.web, line["path"]).json
    return lines


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        pragmas = [f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
                   for name in ("page_size", "application_id", "user_version")]
        return [*pragmas, *database.iterdump()]


def write_lines(path, lines):
    with open(path, "x", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)


def main(name):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, *short_rules(Path(folder)), **WITH_TICKETS).start()
        try:
            lines = describe(server)
        finally:
            server.kill()
        write_lines(STORED / f"{name}.sql", dump(server.data / "dinger.db"))
    write_lines(STORED / f"{name}.jsonl", (json.dumps(line, ensure_ascii=False) for line in lines))


if __name__ == "__main__":
    main(sys.argv[1])
