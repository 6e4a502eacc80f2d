"""Storage format 1 let one client store any number of rosters in a match. Such a match opens, ends,
verifies and replays in far less memory than its events take."""
import resource
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from harness import FAST_BIN, wait_for
from http_harness import ask_admin
from storage_helpers import LONG_MATCH, restore, sql
from write_stored_data import STORED

ROSTERS = 30_000
MEMORY_KB_MAX = 40_000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def position(seq, at_ms):
    """How both an event and a record's match begin."""
    return varint(2 * seq) + varint(2 * at_ms)


def record_as_of(record, old, new):
    start = record.index(old)
    length = record[start - 2] - 128 + (record[start - 1] << 7) + len(new) - len(old)
    return record[:start - 2] + varint(length) + new + record[start + len(old):]


def write_in_format_1(source, path):
    """Copies a store whose one room ends with a join, and repeats that roster."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
        database.execute("ATTACH ? AS source", (str(source),))
        for (table,) in database.execute(
                "SELECT name FROM main.sqlite_schema WHERE type = 'table'").fetchall():
            columns = ", ".join(row[1] for row in database.execute(f"PRAGMA table_info({table})"))
            database.execute(f"DELETE FROM main.{table}")
            database.execute(f"INSERT INTO main.{table} SELECT {columns} FROM source.{table}")
        database.execute("UPDATE node SET epoch = 1")
        last, room, _, seq, at_ms, _, roster = database.execute(
            "SELECT * FROM events ORDER BY id DESC").fetchone()
        assert len(roster) * ROSTERS > 2 * MEMORY_KB_MAX * 1000
        old = position(seq, at_ms)
        database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, 1, ?)", (
            (last + n, room, last + n - 1, seq + n, at_ms,
             roster.replace(old, position(seq + n, at_ms), 1)) for n in range(1, ROSTERS + 1)))
        [(record,)] = database.execute("SELECT record FROM rooms")
        database.execute("UPDATE rooms SET last_event = ?, record_seq = ?, record = ?", (
            last + ROSTERS, seq + ROSTERS,
            record_as_of(record, old, position(seq + ROSTERS, at_ms))))


def count_lines_in_little_memory(*arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_KB_MAX * 1000,) * 2)

    with subprocess.Popen([FAST_BIN / "dinger", *arguments], stdout=subprocess.PIPE,
                          preexec_fn=limit) as process:
        lines = sum(1 for _ in process.stdout)
    assert process.returncode == 0
    return lines


def test_a_format_1_match_of_30000_rosters_takes_little_memory(start_server, tmp_path):
    def player(number):
        return {"name": f"{number:02}" + "語" * 20, "data": "x" * 128}

    server = start_server(bin=FAST_BIN)
    host = server.create(**player(0), rules={**LONG_MATCH, "seats": 16, "turn_ms": 600000})
    result = host.swing(host.start()["next"]["turn"])
    for number in range(1, 16):
        server.join(host.joined["code"], **player(number))
    server.kill()
    write_in_format_1(server.data / "dinger.db", tmp_path / "old.db")
    restore(server, tmp_path / "old.db")
    (tmp_path / "old.db").unlink()
    assert count_lines_in_little_memory("verify", "--data", server.data) == 1

    server.start()
    assert sql(server.data, "SELECT counted_event > ?, turns FROM tallies", ROSTERS) == [(1, 1)]
    assert ask_admin(server, f"/admin/rooms/{host.joined['code']}/close", "POST").status == 200
    [match] = wait_for(lambda: ask_admin(server, "/admin/matches").json["matches"], "the end")
    assert (match["team_score"], match["turns"]) == (result["score"], 1)
    assert [(each["name"], each["data"]) for each in match["players"]] == [
        tuple(player(number).values()) for number in range(16)]
    assert match["players"][0]["score"] == result["score"]
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) < MEMORY_KB_MAX
    server.stop()

    assert count_lines_in_little_memory("verify", "--data", server.data) == 1
    assert count_lines_in_little_memory("replay", "last", "--json", "--data", server.data) > ROSTERS
    (server.data / "dinger.db").unlink()
