"""A stored match of thousands of 4 kB rosters, which release 0.1.0 let a room's members make."""
import http.client
import os
import re
import sqlite3
from contextlib import closing

from harness import wait_for
from http_harness import SHORT_MATCH, ask_admin, connect, fetch

MIB = 1 << 20
# The sanitizer would otherwise keep 256 MB of what was freed.
MEASURED = {"env": {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}}


def store_long_match(server, rosters):
    """Restarts the server. Returns the match's path, its events, and a cursor for each roster."""
    looks = {"name": "\U0001f600" * 16, "data": "d" * 128}
    node = ask_admin(server, "/admin/status").json["node"]
    room = ask_admin(server, f"/admin/rooms?node={node}", "POST",
                     {"rules": {**SHORT_MATCH, "seats": 16}}).json
    host, *guests = [server.join(room["code"], **looks) for _ in range(16)]
    started = host.start()
    guests[-1].send("leave")
    roster = host.expect("roster")
    ask_admin(server, f"/admin/rooms/{room['id']}/close", "POST")
    ended = host.expect("ended")
    server.stop()
    with closing(sqlite3.connect(server.data / "dinger.db")) as database, database:
        end, = database.execute("SELECT last_event FROM matches WHERE id = ?",
                                (ended["match"],)).fetchone()
        middle, = database.execute("SELECT previous FROM events WHERE id = ?", (end,)).fetchone()
        first, = database.execute("SELECT max(id) + 1 FROM events").fetchone()
        ids = range(first, first + rosters)
        database.executemany(
            "INSERT INTO events (id, room, previous, seq, at_ms, epoch, bytes)"
            " SELECT ?, room, ?, seq, at_ms, epoch, bytes FROM events WHERE id = ?",
            zip(ids, [middle, *ids[:-1]], [middle] * (rosters - 1) + [end], strict=True))
        database.execute("UPDATE matches SET last_event = ? WHERE id = ?",
                         (ids[-1], ended["match"]))
    server.start()
    return "/api/matches/" + ended["match"], [started, *[roster] * rosters, ended], ids


def fetch_when_available(address, path):
    """Asks again while a cluster's node says that the match's owner did not answer."""
    def attempt():
        answer = fetch(address, path)
        return (answer.status != 503 or answer.json["code"] != "room_unavailable") and answer
    return wait_for(attempt, "the owner to answer")


def read_pages(address, path):
    events, page = [], {"cursor": 0, "more": True}
    while page["more"]:
        answer = fetch_when_available(address, f"{path}?before={page['cursor']}")
        assert answer.status == 200 and len(answer.body) < 1.1 * MIB
        page = answer.json
        events[:0] = page["events"]
    return events


def ask_without_reading(address, path, source="127.0.0.2", headers=""):
    link = connect(address, source, receive_bytes=2048)
    link.sendall(f"GET {path} HTTP/1.0\r\n{headers}\r\n".encode())
    return link


def head_of(link):
    """Leaves the body unread."""
    response = http.client.HTTPResponse(link)
    response.begin()
    return response


def status_of(link):
    return head_of(link).status


def peak_bytes(server):
    with open(f"/proc/{server.process.pid}/status") as status:
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
