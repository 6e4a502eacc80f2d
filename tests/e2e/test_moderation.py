"""Banning and erasing accounts on one server."""
import json
import sqlite3
import time
from contextlib import closing

from harness import dinger, wait_for
from http_harness import admin, ask_admin, metrics, play_match, short_rules
from moderation_helpers import (ACCOUNT, ERASED, TRACE, copy_match_into_backlog, erase, leave, mate,
                                person, play_together, replay, team_total, teams, traces,
                                wait_until_erased)
from storage_helpers import LONG_MATCH, back_up, sql, verified
from websocket_harness import WebClient
from write_stored_data import STORED, WITH_TICKETS


def refusal(server, **fields):
    return server.client().refused("create", name="any", **fields)["code"]


def test_a_banned_account_is_put_out_wherever_it_is(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    hosts = [server.create(**mate(name), rules=LONG_MATCH) for name in ("Ann", "Bo")]
    playing, absent = (server.join(host.joined["code"], **person()) for host in hosts)
    watching = WebClient(server.web).enter("join", code=hosts[0].joined["watch_code"], **person())
    hosts[0].start()
    absent.hang_up()
    assert teams(server) == [["Ann", "zebedee"]]

    admin(server, "ban-account", ACCOUNT, "aims too well")
    playing.expect("error", code="banned")
    watching.expect("error", code="banned")
    for host in hosts:
        while len(host.expect("roster")["players"]) != 1 or len(host.events) < 2:
            pass
    assert teams(server) == [] and "aims too well" in admin(server, "bans")
    server.kill()
    assert refusal(server.start(), **person()) == "banned"

    admin(server, "unban-account", ACCOUNT)
    assert teams(server) == [["Ann", "zebedee"]]
    assert ask_admin(server, "/admin/bans").json["bans"] == []
    for client in (playing, absent):
        error = server.client().refused("resume", token=client.joined["token"])
        assert error["code"] == "bad_token"
    server.create(**person())
    assert "admin_ban" in server.log() and "admin_unban" in server.log()


def test_a_ban_runs_out_whether_or_not_the_server_runs(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    admin(server, "ban-account", ACCOUNT, "--seconds", 1)
    wait_for(lambda: "ban_ended" in server.log(), "the ban's end")
    assert teams(server)
    leave(server.create(**person()))

    ask_admin(server, "/admin/bans", "POST", {"account": ACCOUNT, "seconds": 1})
    server.kill()
    (until_s,), = sql(server.data, "SELECT until_s FROM account_bans WHERE holds")
    wait_for(lambda: time.time() > until_s, "the ban's end")
    assert teams(server.start()) and ask_admin(server, "/admin/bans").json["bans"] == []
    server.create(**person())


def test_all_of_a_busy_accounts_rows_come_back_when_its_ban_is_lifted(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    server.stop()
    copy_match_into_backlog(server.data, 300)
    assert team_total(server.start()) == 301
    admin(server, "ban-account", ACCOUNT)
    assert team_total(server) == 0
    admin(server, "unban-account", ACCOUNT)
    wait_for(lambda: team_total(server) == 301, "the rows to come back")


def test_bans_are_checked_and_come_in_pages(server):
    for body, cause in [({}, "address: "), ({"account": ""}, "account: "),
                        ({"account": "a", "address": "10.0.0.1"}, "account: "),
                        ({"account": "a", "seconds": 0}, "seconds: "),
                        ({"address": "10.0.0.1", "seconds": 5}, "seconds: ")]:
        answer = ask_admin(server, "/admin/bans", "POST", body)
        assert answer.status == 400 and answer.json["message"].startswith(cause)
    assert ask_admin(server, "/admin/bans?account=a", "DELETE").status == 404
    assert dinger("admin", "ban", "10.0.0.1", "--seconds", 5, "--data", server.data).returncode == 2
    admin(server, "ban", "10.0.0.1")
    accounts = [f"cheat{n}" for n in range(201)]
    for account in accounts:
        ask_admin(server, "/admin/bans", "POST", {"account": account})
    assert ask_admin(server, "/admin/bans").json["more"]
    address, *bans = json.loads(admin(server, "bans", "--json"))["bans"]
    assert address["address"] == "10.0.0.1"
    assert sorted(ban["account"] for ban in bans) == sorted(accounts)
    assert ask_admin(server, "/admin/bans?account=" + bans[7]["account"]).json["bans"] == [bans[7]]


def test_an_erased_account_leaves_no_trace_and_its_team_plays_on(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    finished = play_together(server)
    before = replay(server, finished).json
    ask_admin(server, "/admin/rooms", "POST", {"accounts": [ACCOUNT]}, key="one")

    playing, left, visited, lobby = (server.create(**mate(), rules=LONG_MATCH) for _ in range(4))
    seated, leaver, waiter = (server.join(host.joined["code"], **person())
                              for host in (playing, left, lobby))
    for host, client in ((playing, seated), (left, leaver)):
        client.swing(host.swing(host.start()["next"]["turn"])["next"]["turn"], data="zebedee's")
    leave(leaver)
    visited.start()
    leave(server.join(visited.joined["code"], **person()), visited)
    alone = server.create(**person(), rules=LONG_MATCH)
    alone.swing(alone.start()["next"]["turn"])
    assert traces(server.data)

    erase(server)
    for client in (seated, waiter, alone):
        client.expect("error", code="kicked")
    wait_until_erased(server)
    assert traces(server.folder) == []
    assert TRACE not in back_up(server, tmp_path / "backup.db").read_bytes()
    assert teams(server) == [["Ann", ERASED]]
    after = replay(server, finished).json
    assert [each["seq"] for each in after["events"]] == [each["seq"] for each in before["events"]]
    assert after["team_score"] == before["team_score"]
    assert [(player["name"], player.get("erased")) for player in after["players"]] == [
        ("Ann", None), (ERASED, True)]
    late = server.join(left.joined["watch_code"], epoch=left.joined["epoch"], seq=2)
    late.expect("roster")
    assert TRACE.decode() not in json.dumps(late.events)

    server.kill()
    server.start()
    for host in (playing, left):
        assert ask_admin(server, f"/admin/rooms/{host.joined['code']}/close", "POST").status == 200
    for match in ask_admin(server, "/admin/matches").json["matches"][-2:]:
        assert [player.get("erased") for player in match["players"]] == [None, True]
    assert traces(server.folder) == [] and verified(server.data)["turns"] == 7

    again = play_together(server)
    server.stop()
    assert replay(server.start(), again).json["players"][1]["name"] == "zebedee"
    assert ["Ann", "zebedee"] in teams(server)
    admin(server, "erase", ACCOUNT)
    wait_until_erased(server)
    assert traces(server.folder) == []


def test_an_erasure_takes_the_account_that_is_named_and_no_other(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    for account in ("ann", ".."):
        play_match(server, public=True, **person(account, account))
    for garbled in ("ann%00x", "ann?x", "%C5sa"):
        assert ask_admin(server, "/admin/accounts/" + garbled, "DELETE").status == 400, garbled
    assert ask_admin(server, "/admin/bans?account=ann%00x").status == 400
    admin(server, "erase", "..")
    wait_until_erased(server)
    assert teams(server) == [["ann"]]


def test_an_erased_account_stays_banned(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    ban = {"account": ACCOUNT, "reason": "zebedee cheats"}
    ask_admin(server, "/admin/bans", "POST", ban, key="k")
    assert teams(server) == []
    digest = erase(server)["digest"]
    wait_until_erased(server)
    assert len(teams(server)) == 1
    assert traces(server.folder) == [] and refusal(server, **person()) == "banned"
    ban, = ask_admin(server, "/admin/bans").json["bans"]
    assert "account" not in ban and ban["digest"] == digest and digest in server.log()
    admin(server, "unban-account", ACCOUNT)
    assert traces(server.folder) == []
    server.create(**person())


def test_an_erasure_that_a_reader_holds_up_is_finished_after_a_kill(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    with closing(sqlite3.connect(server.data / "dinger.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM events").fetchall()
        assert not erase(server)["done"] and metrics(server)["erasures_pending"] == 1
        leave(server.create(**mate()))
        server.kill()
    server.start()
    wait_for(lambda: "accounts erased" in server.log(), "the erasure")
    assert traces(server.folder) == []


def test_what_format_1_stored_is_erased_too(start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
        database.executescript("PRAGMA secure_delete = FAST; CREATE TABLE gone AS"
                               " SELECT replace(hex(zeroblob(99000)), '00', 'Åsa');"
                               " DROP TABLE gone")
    totals = verified(data)
    server = start_server(**WITH_TICKETS)
    for name in ("Åsa", "李明"):
        assert traces(data, name.encode())
        erase(server, "id-" + name)
        wait_until_erased(server)
        assert traces(data, name.encode()) == []
    assert verified(data) == totals


def test_copies_that_format_1_left_inside_its_pages_are_overwritten(start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
        database.executescript("""
            PRAGMA secure_delete = ON;
            CREATE TABLE names (key INTEGER PRIMARY KEY, name TEXT) WITHOUT ROWID;
            WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
            INSERT INTO names SELECT i * i * i % 1000003 * 100000 + i,
                iif(i % 4, 'other', 'zebedee') || hex(zeroblob(20 + i % 31)) FROM n;
            DELETE FROM names WHERE name LIKE 'zebedee%'""")
    assert traces(data) == ["dinger.db"]
    start_server().stop()
    assert traces(data) == []
    assert sql(data, "PRAGMA integrity_check") == [("ok",)]


def test_a_database_that_an_operator_has_set_to_shrink_stays_sound(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    server.stop()
    copy_match_into_backlog(server.data, 600)
    with closing(sqlite3.connect(server.data / "dinger.db")) as database:
        database.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    admin(server.start(), "ban-account", ACCOUNT)
    assert team_total(server) == 0
    server.stop()
    assert sql(server.data, "PRAGMA auto_vacuum") == [(2,)]
    assert sql(server.data, "PRAGMA integrity_check") == [("ok",)]


def test_the_command_says_when_the_stored_boards_are_unfinished(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path), **WITH_TICKETS)
    play_together(server)
    server.stop()
    copy_match_into_backlog(server.data, 3)
    leaders = dinger("leaders", "--data", server.data, "--json")
    assert json.loads(leaders.stdout)["team_total"] == 1 and "not complete" in leaders.stderr
    leaders = dinger("leaders", "--data", server.start().data, "--json")
    assert json.loads(leaders.stdout)["team_total"] == 4 and leaders.stderr == ""
