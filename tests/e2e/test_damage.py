"""Files that vanish, rot or are restored: the server notices, says so, and serves what it can."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import AT_ONCE, BIN, PATIENCE_S, Server, dinger, wait_for
from http_harness import ask_admin, fetch
from storage_helpers import Player, back_up, readiness, restore, sql, stored_events, verified

NOBODY = 65534
SHORT_MATCH = {**AT_ONCE, "turns_max": 2}


def faults(data):
    verify = dinger("verify", "--data", data)
    assert verify.returncode == 1, verify.stdout
    return verify.stdout + verify.stderr


def failed_start(data, bin=BIN, **options):
    start = subprocess.run([bin / "dingerd", "--data", data, "--listen", "127.0.0.1:0", "--http",
                            "127.0.0.1:0", "--admin", "127.0.0.1:0"], capture_output=True,
                           text=True, timeout=PATIENCE_S, **options)
    assert start.returncode == 1, start.stderr
    return start.stderr


def await_sync(server):
    """Until all that is stored so far is known to be synced."""
    def noted():
        return json.loads((server.data / "dinger.synced").read_text())["syncs"]

    [(counted,)] = sql(server.data, "SELECT syncs FROM node")
    server.create("Sync")
    wait_for(lambda: noted() > counted, "a sync")


# ---- Under a running server ----

def replace(path):
    shutil.copy(path, path.with_name("copy"))
    path.with_name("copy").replace(path)


LOSSES = {
    "folder deleted": shutil.rmtree,
    "database deleted": lambda data: (data / "dinger.db").unlink(),
    "database replaced": lambda data: replace(data / "dinger.db"),
    "database emptied": lambda data: os.truncate(data / "dinger.db", 0),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_no_result_is_announced_once_the_database_is_lost(server, loss):
    player = Player(server)
    player.play(2)
    LOSSES[loss](server.data)
    player.send_turn()
    assert player.client.expect("result", "error").get("code") == "storage_failed"
    assert readiness(server) == 503
    wait_for(lambda: "dinger.db" in server.log().partition("storage_failed")[2], "the cause")


@pytest.mark.parametrize("name", ["", "dinger.db", "dinger.db-wal"])
def test_an_idle_server_notices_a_move_and_plays_on_when_it_is_undone(server, tmp_path, name):
    player = Player(server)
    player.play(2)
    (server.data / name).rename(tmp_path / "moved")
    wait_for(lambda: readiness(server) == 503, "the move to be noticed")
    assert server.client().refused("create", name="Cy")["code"] == "storage_failed"
    (tmp_path / "moved").rename(server.data / name)
    wait_for(lambda: readiness(server) == 200, "the server to be ready")
    player.play(2)
    server.kill()
    assert verified(server.data)["turns"] == 4


def test_a_deleted_database_can_be_copied_out_of_the_running_server(server, tmp_path):
    player = Player(server)
    player.play(3)
    shutil.rmtree(server.data)
    wait_for(lambda: readiness(server) == 503, "the loss to be noticed")
    files = {Path(os.readlink(file)).name: file
             for file in Path(f"/proc/{server.process.pid}/fd").iterdir() if file.is_file()}
    wait_for(lambda: files["dinger.db-wal (deleted)"].stat().st_size == 0, "the log to be emptied")
    shutil.copy(files["dinger.db (deleted)"], tmp_path / "rescued.db")
    server.stop()
    server.data.mkdir()
    restore(server, tmp_path / "rescued.db")
    server.start()
    player.resume()
    player.play(1)
    assert verified(server.data)["turns"] == 4


def test_a_backup_copied_over_a_running_database_is_left_unharmed(server, tmp_path):
    Player(server).play(40)
    backup = back_up(server, tmp_path / "backup.db")
    shutil.copy(backup, server.data / "dinger.db")
    wait_for(lambda: readiness(server) == 503, "the overwrite to be noticed")
    server.stop()
    assert "move dinger.db-wal" in failed_start(server.data)
    assert (server.data / "dinger.db").read_bytes() == backup.read_bytes()


def cut_and_regrow(log, length):
    """What a cut leaves once the next commit has been written."""
    size = log.stat().st_size
    with open(log, "r+b") as file:
        file.seek(length)
        file.write(bytes(size - length))


@pytest.mark.parametrize("cut, length, noticed_at_once", [
    (os.truncate, 0, True), (os.truncate, 3000, True),
    (cut_and_regrow, 0, True), (cut_and_regrow, 3000, False)])
def test_a_log_that_was_cut_is_never_copied_into_the_database(server, cut, length, noticed_at_once):
    player = Player(server)
    player.play(3)
    server.stop()
    server.start()
    player.resume()
    player.play(3)
    await_sync(server)
    database = (server.data / "dinger.db").read_bytes()
    cut(server.data / "dinger.db-wal", length)
    if noticed_at_once:
        wait_for(lambda: readiness(server) == 503, "the cut to be noticed")
        player.send_turn()
        assert player.client.expect("result", "error").get("code") == "storage_failed"
    server.stop()
    assert "dinger.db-wal has been cut short" in server.log()
    assert (server.data / "dinger.db").read_bytes() == database

    server.start()
    wait_for(lambda: "storage_behind" in server.log(), "the loss to be reported")
    assert server.client().enter("resume", token=player.joined["token"]).joined["turns"] == 3


def test_another_programs_checkpoint_is_no_damage(server):
    player = Player(server)
    for _ in range(3):
        player.play(2)
        wait_for(lambda: sql(server.data, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)],
                 "the log to be emptied")
    server.stop()
    assert "storage_failed" not in server.log()
    assert verified(server.data)["turns"] == 6


# ---- After a crash ----

def flip_a_bit_in_the_log(data):
    log = bytearray((data / "dinger.db-wal").read_bytes())
    log[100] ^= 1
    (data / "dinger.db-wal").write_bytes(log)


DAMAGES = {
    "log flipped": flip_a_bit_in_the_log,
    "log deleted": lambda data: (data / "dinger.db-wal").unlink(),
    "database emptied": lambda data: os.truncate(data / "dinger.db", 0),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_store_that_is_behind_what_was_synced_says_so(server, damage):
    Player(server).play(3)
    await_sync(server)
    server.kill()
    DAMAGES[damage](server.data)
    assert "lost" in faults(server.data)

    server.start()
    wait_for(lambda: "storage_behind" in server.log(), "a line in the log")
    Player(server).play(1)
    server.stop()
    server.start()
    wait_for(lambda: "storage_damaged" in server.log(), "a reminder")
    assert faults(server.data).count("stored data was lost") == 1
    sql(server.data, "DELETE FROM damage")
    verified(server.data)


def test_a_quiet_log_is_emptied_so_that_damage_to_it_loses_nothing(server):
    player = Player(server)
    player.play(3)

    def log_restarts():
        return (server.data / "dinger.db-wal").read_bytes()[12:16]

    before = log_restarts()
    player.client.wait(lambda: log_restarts() != before, "the log to restart")
    server.kill()
    flip_a_bit_in_the_log(server.data)
    server.start()
    player.resume()
    assert verified(server.data)["turns"] == 3


LAST_EVENT = "id = (SELECT max(id) FROM events WHERE room = 1)"


@pytest.mark.parametrize("damage", [
    f"UPDATE events SET bytes = substr(bytes, 1, 20) WHERE {LAST_EVENT}",
    f"UPDATE events SET bytes = CAST(x'f2' || substr(bytes, 2) AS BLOB) WHERE {LAST_EVENT}",
    "DELETE FROM events WHERE room = 1 AND seq = 4",
    "UPDATE rooms SET record = substr(record, 1, 40) WHERE id = 1",
    f"UPDATE events SET room = 65 WHERE {LAST_EVENT}",
    f"UPDATE events SET epoch = epoch - 1 WHERE {LAST_EVENT}",
])
def test_a_damaged_room_is_set_aside_and_the_rest_are_served(server, damage):
    damaged, sound = Player(server), Player(server)
    for player in (damaged, sound):
        player.play(4)
    server.kill()
    sql(server.data, damage)
    kept = "SELECT record, (SELECT count(*) FROM events WHERE room = 1) FROM "
    before = sql(server.data, kept + "rooms WHERE id = 1")

    for _ in range(2):
        server.start()
        sound.resume()
        sound.play(1)
        server.client().refused("resume", token=damaged.joined["token"])
        [match] = ask_admin(server, "/admin/matches").json["matches"]
        assert (match["match"], match["reason"]) == (*damaged.matches(), "closed")
        server.stop()
    assert server.log().count("room_set_aside") == 1
    assert sql(server.data, kept + "damage WHERE room = 1") == before
    assert "room 1 was set aside" in faults(server.data)


@pytest.mark.parametrize("table, column, row, text", [
    ("events", "bytes", "substr(bytes, 1, 1) = x'81'", b"classic"),
    ("rooms", "record", "id = 1", b"eu-west")])
def test_a_flipped_bit_that_still_decodes_is_never_served(server, table, column, row, text):
    player = Player(server, room_data="eu-west")
    player.play(2)
    [match] = player.matches()
    server.stop()
    [(stored,)] = sql(server.data, f"SELECT {column} FROM {table} WHERE {row}")
    flipped = stored.replace(text, text[:-1] + bytes([text[-1] ^ 1]), 1)
    sql(server.data, f"UPDATE {table} SET {column} = ? WHERE {row}", flipped)
    assert "checksum is wrong" in faults(server.data)

    server.start()
    server.client().refused("resume", token=player.joined["token"])
    assert "checksum is wrong" in server.log().partition("room_set_aside")[2]
    if table == "events":
        assert fetch(server.web, f"/api/matches/{match}").status >= 500
        for command in ("replay", "verify"):
            done = dinger(command, match, "--data", server.data)
            assert done.returncode == 1 and "checksum is wrong" in done.stderr


def zero_page_of(data, query):
    [(page_bytes,)] = sql(data, "PRAGMA page_size")
    [(blob,)] = sql(data, query)
    stored = bytearray((data / "dinger.db").read_bytes())
    assert blob in stored
    while blob in stored:
        start = stored.index(blob) // page_bytes * page_bytes
        stored[start:start + page_bytes] = bytes(page_bytes)
    (data / "dinger.db").write_bytes(stored)


@pytest.mark.parametrize("event", ["room = 1 AND seq = 20", LAST_EVENT], ids=["middle", "last"])
def test_a_damaged_page_of_events_stops_only_its_rooms(server, event):
    damaged = Player(server)
    damaged.play(40)
    Player(server).play(20)  # It may share a page with the first room.
    served = Player(server)
    served.play(30)
    server.stop()
    zero_page_of(server.data, f"SELECT bytes FROM events WHERE {event}")

    for _ in range(2):
        server.start()
        server.client().refused("resume", token=damaged.joined["token"])
        served.resume()
        served.play(2)
        assert readiness(server) == 200
        server.stop()
    assert "room 1 was set aside" in faults(server.data)
    assert "storage_failed" not in server.log()


def test_a_damaged_page_that_recovery_does_not_read_stops_nothing(server):
    player = Player(server)
    player.play(100)
    server.stop()
    # Without their checksums, these can be made too old for recovery to want them.
    sql(server.data, "UPDATE events SET at_ms = 0, checksum = NULL WHERE seq < 40")
    sql(server.data, "INSERT INTO litter SELECT 0, id FROM events WHERE seq = 20")
    zero_page_of(server.data, "SELECT bytes FROM events WHERE seq = 20")

    server.start()
    wait_for(lambda: "cannot be deleted" in server.log(), "retention to give up")
    player.resume()
    player.play(40)
    assert "storage_failed" not in server.log()


@pytest.mark.parametrize("query", ["SELECT substr(record, 1, 40) FROM rooms",
                                   f"SELECT bytes FROM events WHERE {LAST_EVENT}"])
def test_a_start_that_cannot_go_on_names_the_restore(server, query):
    Player(server).play(30)
    server.stop()
    zero_page_of(server.data, query)
    assert "restore a backup" in failed_start(server.data)


# ---- Restores ----

def test_a_spectator_from_before_a_restore_gets_a_snapshot(server, tmp_path):
    player = Player(server)
    player.play(2)
    turn = player.turn()
    backup = back_up(server, tmp_path / "backup.db")
    server.kill()
    server.start()
    player.resume()
    fan = server.join(player.joined["watch_code"])
    player.play(3)
    seen = fan.expect("result", turn=turn + 2)
    server.stop()

    restore(server, backup)
    server.start()
    other = server.client().enter("resume", token=player.joined["token"])
    for each in range(turn, turn + 6):
        latest = other.swing(each, "nice")
    back = server.join(player.joined["watch_code"], epoch=fan.joined["epoch"], seq=seen["seq"])
    assert back.joined, "it was told that its past still holds"
    assert back.joined["team_score"] == latest["team_score"]


def test_a_restore_is_no_damage_and_keeps_a_backends_cursor(server, tmp_path):
    backup = back_up(server, tmp_path / "backup.db")
    server.stop()
    server.start()
    Player(server, rules=SHORT_MATCH).finish()
    cursor = ask_admin(server, "/admin/matches").json["cursor"]
    server.stop()

    restore(server, backup)
    verified(server.data)
    server.start()
    ended = Player(server, rules=SHORT_MATCH).finish()
    page = ask_admin(server, f"/admin/matches?after={cursor}").json
    assert [match["match"] for match in page["matches"]] == [ended["match"]]
    server.stop()
    verified(server.data)
    assert "storage_behind" not in server.log()


# ---- As another user ----

@pytest.fixture
def open_folder():
    """One that any user can reach, with the programs in it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in ("dinger", "dingerd"):
            shutil.copy(BIN / program, folder)
        yield folder


UNPRIVILEGED = {"user": NOBODY, "group": NOBODY} if os.getuid() == 0 else {}


@pytest.mark.parametrize("companions", [(), ("-wal",), ("-wal", "-shm")], ids=len)
def test_commands_read_a_read_only_copy(server, open_folder, companions):
    player = Player(server, rules=SHORT_MATCH, public=True)
    match = player.finish()["match"]
    server.kill() if companions else server.stop()
    copy = open_folder / "a copy?#%41"
    copy.mkdir()
    for name in ("dinger.synced", "dinger.db", *(f"dinger.db{end}" for end in companions)):
        Path(shutil.copy(server.data / name, copy)).chmod(0o444)
    copy.chmod(0o555)

    def run(*words):
        done = dinger(*words, "--data", copy, bin=open_folder, **UNPRIVILEGED)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert json.loads(run("verify", "--json"))["turns"] == 2
    assert match in run("matches") and match in run("replay", "last", "--json")
    assert "Best team scores" in run("leaders")
    run("backup", open_folder / "dinger.db")
    assert stored_events(open_folder, match) == player.matches()[match]


@pytest.mark.skipif(not UNPRIVILEGED, reason="only root can give a file to another user")
@pytest.mark.parametrize("mode", [0o600, 0o644], ids=oct)
def test_a_server_names_the_owner_of_a_database_that_it_cannot_open(server, open_folder, mode):
    player = Player(server)
    data = open_folder / "data"
    data.mkdir()
    os.chown(data, NOBODY, NOBODY)
    back_up(server, data / "dinger.db").chmod(mode)
    assert "its owner is user root" in failed_start(data, open_folder, **UNPRIVILEGED)

    subprocess.run(["chown", f"--reference={data}", data / "dinger.db"], check=True)
    player.server = Server(open_folder, bin=open_folder, **UNPRIVILEGED)
    try:
        player.server.start()
        player.resume()
    finally:
        player.server.stop()
